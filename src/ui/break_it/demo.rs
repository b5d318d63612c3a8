//! The runs behind one slip: a correct one and a broken one, which sample from the same noise.

use crate::ui::item_options::ItemOptions;
use crate::ui::session::Slot;
use crate::ui::session::client::Client;
use crate::ui::session::{ChainFrames, ModelSpec, Overlays, Session, Slip};

/// The shipped models that show a slip, and the length of their chains.
struct SlipModels {
    correct: &'static str,
    broken: &'static str,
    steps: usize,
}

impl SlipModels {
    fn of(slip: Slip) -> Self {
        match slip {
            Slip::NoNoise | Slip::PlusSign => Self { correct: "spiral-ddpm", broken: "spiral-ddpm", steps: 200 },
            Slip::ShortChain => Self { correct: "mnist", broken: "mnist-short", steps: 25 },
            Slip::NoTime => Self { correct: "spiral-ddpm", broken: "spiral-untimed", steps: 200 },
        }
    }
}

pub struct SlipDemo {
    pub slip: Slip,
    pub correct: Session,
    /// This one has the cursor.
    pub broken: Session,
    reduced_motion: bool,
    started: bool,
}

pub struct ChainPair<'a> {
    pub correct: &'a ChainFrames,
    pub broken: &'a ChainFrames,
    /// Of the cursor's frame, which a chain may not have reached.
    pub index: usize,
}

impl SlipDemo {
    pub fn open(client: &Client, slip: Slip, reduced_motion: bool) -> Self {
        let models = SlipModels::of(slip);
        let open = |name| Session::open(client, ModelSpec::pretrained(name), false);
        Self { slip, correct: open(models.correct), broken: open(models.broken), reduced_motion, started: false }
    }

    pub fn sessions(&mut self) -> [&mut Session; 2] {
        [&mut self.correct, &mut self.broken]
    }

    pub fn update(&mut self, seconds: f32) {
        if !self.started && self.correct.is_ready() && self.broken.is_ready() {
            self.start();
        }
        if self.started {
            self.correct.update(seconds);
            self.broken.update(seconds);
            if self.slip == Slip::ShortChain {
                self.broken.request_forward_chain();
            }
        }
    }

    fn start(&mut self) {
        self.started = true;
        let steps = SlipModels::of(self.slip).steps;
        for session in self.sessions() {
            let mut experiment = session.training.experiment.clone();
            experiment.sampler.steps = steps;
            experiment.sampler.guidance = 1.0;
            session.edit(experiment);
            session.choices.overlays = Overlays::default();
            session.choices.followed = None;
            session.choices.count = ItemOptions::of(session.training.origin.shape).slip_samples;
        }
        self.broken.slip = Some(self.slip);
        self.play();
    }

    /// From the start, unless the user asks for reduced motion.
    pub fn play(&mut self) {
        if self.started && !self.reduced_motion {
            self.broken.restart_playback();
        }
    }

    pub fn chains(&self) -> Option<ChainPair<'_>> {
        let correct = self.correct.jobs.chain(Slot::Reverse)?;
        let broken = self.broken.jobs.chain(Slot::Reverse)?;
        Some(ChainPair { correct, broken, index: broken.timeline.index_of(self.broken.cursor()) })
    }
}
