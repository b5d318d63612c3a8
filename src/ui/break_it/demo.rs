//! The runs behind one slip: a correct one and a broken one, which sample from the same noise.

use crate::ui::item_options::ItemOptions;
use crate::ui::session::Slot;
use crate::ui::session::client::Client;
use crate::ui::session::{ChainFrames, Denoisers, Direction, ModelSpec, Overlays, Session, Slip};

/// The models that show a slip, and the length of their chains.
struct SlipModels {
    correct: ModelSpec,
    broken: ModelSpec,
    steps: usize,
}

impl SlipModels {
    fn of(slip: Slip) -> Self {
        let shipped = |correct, broken, steps| Self {
            correct: ModelSpec::pretrained(correct),
            broken: ModelSpec::pretrained(broken),
            steps,
        };
        match slip {
            Slip::NoNoise | Slip::PlusSign => shipped("spiral-ddpm", "spiral-ddpm", 200),
            Slip::ShortChain => shipped("mnist", "mnist-short", 25),
            Slip::NoTime => shipped("spiral-ddpm", "spiral-untimed", 200),
            Slip::NoAnnealing => Self { correct: ModelSpec::two_modes(), broken: ModelSpec::two_modes(), steps: 10 },
        }
    }
}

pub struct SlipDemo {
    pub slip: Slip,
    pub correct: Session,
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
        let open = |model| Session::open(client, model, false);
        Self { slip, correct: open(models.correct), broken: open(models.broken), reduced_motion, started: false }
    }

    /// The one with the cursor. A chain that is not annealed stays at one t, so it has no time to scrub through.
    pub fn leader(&self) -> &Session {
        if self.slip == Slip::NoAnnealing { &self.correct } else { &self.broken }
    }

    pub fn leader_mut(&mut self) -> &mut Session {
        if self.slip == Slip::NoAnnealing { &mut self.correct } else { &mut self.broken }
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
        let is_exact = self.slip == Slip::NoAnnealing;
        for session in self.sessions() {
            if is_exact {
                session.choices.denoisers = Denoisers::Exact;
                session.set_direction(Direction::Reverse);
            }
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
            self.leader_mut().restart_playback();
        }
    }

    pub fn chains(&self) -> Option<ChainPair<'_>> {
        let correct = self.correct.jobs.chain(Slot::Reverse)?;
        let broken = self.broken.jobs.chain(Slot::Reverse)?;
        Some(ChainPair { correct, broken, index: self.leader().timeline().index_of(self.leader().cursor()) })
    }
}
