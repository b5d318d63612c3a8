//! The runs behind one slip: a correct one and a broken one, which sample from the same noise.

use crate::ui::item_options::ItemOptions;
use crate::ui::session::client::Client;
use crate::ui::session::{
    Action, ChainFrames, DemoView, Denoisers, Direction, ModelSlot, ModelSpec, ModelView, Overlays, Session, Slip, Slot,
};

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
    correct: ModelSlot,
    broken: ModelSlot,
    /// What a link shows of it, in place of playing from the start.
    linked: Option<DemoView>,
    reduced_motion: bool,
    started: bool,
}

pub struct ChainPair<'a> {
    pub correct: &'a ChainFrames,
    pub broken: &'a ChainFrames,
    /// Of the cursor's frame, which a chain may not have reached.
    pub index: usize,
}

/// A demo whose two models are open.
#[derive(Clone, Copy)]
pub struct OpenDemo<'a> {
    pub slip: Slip,
    pub correct: &'a Session,
    pub broken: &'a Session,
}

impl SlipDemo {
    pub fn open(client: &Client, slip: Slip, linked: Option<DemoView>, reduced_motion: bool) -> Self {
        let models = SlipModels::of(slip);
        let open = |model| ModelSlot::new(client, model, false);
        Self {
            slip,
            correct: open(models.correct),
            broken: open(models.broken),
            linked,
            reduced_motion,
            started: false,
        }
    }

    pub fn models(&mut self) -> [&mut ModelSlot; 2] {
        [&mut self.correct, &mut self.broken]
    }

    pub fn opened(&self) -> Option<OpenDemo<'_>> {
        Some(OpenDemo { slip: self.slip, correct: self.correct.session()?, broken: self.broken.session()? })
    }

    pub fn update(&mut self, seconds: f32) {
        if !self.started && self.correct.is_ready() && self.broken.is_ready() {
            self.start();
        }
        if self.started {
            self.models().into_iter().for_each(|model| model.update(seconds));
        }
    }

    fn start(&mut self) {
        self.started = true;
        let slip = self.slip;
        let linked = self.linked.take().map(|linked| linked.view);
        for model in self.models() {
            let actions = model.session().map(|session| arrangement(session, slip, linked.as_ref()));
            actions.into_iter().flatten().for_each(|action| model.carry_out(action));
        }
        self.broken.session_mut().into_iter().for_each(|session| session.slip = Some(slip));
        if linked.is_none() {
            self.play();
        }
    }

    /// From the start, unless the user asks for reduced motion.
    pub fn play(&self) {
        if let Some(demo) = self.opened().filter(|_| self.started && !self.reduced_motion) {
            demo.leader().send(Action::PlayFromStart);
        }
    }
}

/// Only the cursor is the user's to choose, so only that is taken from a link.
fn arrangement(session: &Session, slip: Slip, linked: Option<&ModelView>) -> [Action; 2] {
    let mut experiment = session.training.experiment.clone();
    experiment.sampler.steps = SlipModels::of(slip).steps;
    experiment.sampler.guidance = 1.0;
    let mut choices = session.usual_view().choices;
    choices.direction = Direction::Reverse;
    choices.denoisers = if slip == Slip::NoAnnealing { Denoisers::Exact } else { Denoisers::Network };
    choices.overlays = Overlays::default();
    choices.followed = None;
    choices.count = ItemOptions::of(session.training.origin.shape).slip_samples;
    let view = ModelView { choices, ..linked.cloned().unwrap_or_default() };
    [Action::Edit(experiment.into()), Action::Show(view.into())]
}

impl<'a> OpenDemo<'a> {
    /// The one with the cursor. A chain that is not annealed stays at one t, so it has no time to scrub through.
    pub fn leader(self) -> &'a Session {
        if self.slip == Slip::NoAnnealing { self.correct } else { self.broken }
    }

    pub fn chains(self) -> Option<ChainPair<'a>> {
        let correct = self.correct.jobs.chain(Slot::Reverse)?;
        let broken = self.broken.jobs.chain(Slot::Reverse)?;
        let stage = self.leader().stage();
        Some(ChainPair { correct, broken, index: stage.timeline().index_of(stage.cursor()) })
    }
}
