//! The runs behind the tab: a correct one and a broken one, which train on the same batches and sample from the same noise.

use super::cases::{Case, Mistake};
use super::writing::Writing;
use crate::compute::Shape;
use crate::diffusion::{Sampler, Spacing};
use crate::ui::item_options::ItemOptions;
use crate::ui::session::client::Client;
use crate::ui::session::{
    Action, ChainFrames, DemoView, Denoisers, Direction, ModelSlot, ModelSpec, ModelView, Overlays, Session, Slip,
};
use crate::ui::view::Lines;

/// The shipped model that was trained by the paper's lines.
const PAPERS_MODEL: &str = "spiral-ddpm";
/// Enough for the spiral to take shape.
pub const TRAINING_STEPS: u32 = 2500;
/// The strides of the user's own lines, which are few so that a change soon shows, and those of a mistake's.
const OWN_STRIDES: (usize, Spacing) = (50, Spacing::Quadratic);
const PRESET_STRIDES: (usize, Spacing) = (200, Spacing::Even);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Opening,
    Training,
    Sampling,
}

pub struct SlipDemo {
    /// Without one, it runs the user's own lines.
    pub slip: Option<Slip>,
    correct: ModelSlot,
    broken: ModelSlot,
    /// Those last seen, unless the mistake is in no line.
    lines: Option<Lines>,
    /// The last of them that could run.
    writing: Option<Writing>,
    /// Why the present ones cannot.
    refusal: Option<String>,
    /// What a link shows of it, in place of playing from the start.
    linked: Option<DemoView>,
    reduced_motion: bool,
    phase: Phase,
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
    pub slip: Option<Slip>,
    pub correct: &'a Session,
    pub broken: &'a Session,
    pub writing: Option<&'a Writing>,
    /// Why the broken side has nothing to show.
    pub refusal: Option<&'a str>,
    pub is_training: bool,
}

impl SlipDemo {
    pub fn open(client: &Client, slip: Option<Slip>, linked: Option<DemoView>, reduced_motion: bool) -> Self {
        let specs = match slip.map(|slip| Case::of(slip).mistake) {
            Some(Mistake::Elsewhere { models, .. }) => models(),
            _ => [PAPERS_MODEL; 2].map(ModelSpec::pretrained),
        };
        let [correct, broken] = specs.map(|spec| ModelSlot::new(client, spec, false));
        let phase = Phase::Opening;
        Self { slip, correct, broken, lines: None, writing: None, refusal: None, linked, reduced_motion, phase }
    }

    pub fn models(&mut self) -> [&mut ModelSlot; 2] {
        [&mut self.correct, &mut self.broken]
    }

    pub fn opened(&self) -> Option<OpenDemo<'_>> {
        Some(OpenDemo {
            slip: self.slip,
            correct: self.correct.session()?,
            broken: self.broken.session()?,
            writing: self.writing.as_ref(),
            refusal: self.refusal.as_deref(),
            is_training: self.phase == Phase::Training,
        })
    }

    /// Runs the mistake's lines, or else these, if they have changed.
    pub fn follow(&mut self, own: &Lines) {
        let Some(lines) = Case::lines(self.slip, own).filter(|lines| Some(lines) != self.lines.as_ref()) else {
            return;
        };
        let (steps, spacing) = if self.slip.is_some() { PRESET_STRIDES } else { OWN_STRIDES };
        let written = Writing::of(&lines, steps, spacing);
        self.lines = Some(lines);
        self.refusal = written.as_ref().err().map(ToString::to_string);
        // The correct side runs even while no line has been written.
        let papers = || Writing::of(&Lines::new(), steps, spacing).expect("the paper's lines are sound");
        let writing = written.ok().or_else(|| self.writing.clone()).unwrap_or_else(papers);
        let earlier = self.writing.replace(writing.clone());
        if earlier.and_then(|earlier| earlier.training) != writing.training {
            let specs = match writing.training {
                Some(both) => both.map(|experiment| ModelSpec::untrained(experiment, Shape::POINT, None)),
                None => [PAPERS_MODEL; 2].map(ModelSpec::pretrained),
            };
            self.models().into_iter().zip(specs).for_each(|(model, spec)| model.replace(spec));
            self.phase = Phase::Opening;
        } else if self.phase != Phase::Opening {
            self.set_samplers();
        }
    }

    pub fn update(&mut self, seconds: f32) {
        let trains = self.writing.as_ref().is_some_and(|writing| writing.training.is_some());
        if self.phase == Phase::Opening && self.correct.is_ready() && self.broken.is_ready() {
            self.phase = if trains { Phase::Training } else { Phase::Sampling };
            for session in self.models().into_iter().filter_map(ModelSlot::session_mut) {
                session.training.budget = TRAINING_STEPS;
            }
            self.set_samplers();
            if trains {
                self.models().into_iter().for_each(|model| model.carry_out(Action::Train));
            } else {
                self.start_sampling();
            }
        }
        let has_stopped = |model: &mut ModelSlot| model.session().is_some_and(|session| !session.training.running);
        if self.phase == Phase::Training && self.models().into_iter().all(has_stopped) {
            self.start_sampling();
        }
        if self.phase != Phase::Opening {
            self.models().into_iter().for_each(|model| model.update(seconds));
        }
    }

    fn set_samplers(&mut self) {
        let written = self.writing.as_ref().map(|writing| writing.samplers);
        let steps = match self.slip.map(|slip| Case::of(slip).mistake) {
            Some(Mistake::Elsewhere { steps, .. }) => Some(steps),
            _ => None,
        };
        let is_training = self.phase == Phase::Training;
        for (side, model) in self.models().into_iter().enumerate() {
            let Some(mut experiment) = model.settings().cloned() else { continue };
            let own = Sampler { steps: steps.unwrap_or(experiment.sampler.steps), guidance: 1.0, ..experiment.sampler };
            experiment.sampler = written.map_or(own, |samplers| samplers[side]);
            model.carry_out(Action::Edit(experiment.into()));
            if is_training {
                model.carry_out(Action::WatchTraining);
            }
        }
    }

    fn start_sampling(&mut self) {
        self.phase = Phase::Sampling;
        let slip = self.slip;
        let linked = self.linked.take().map(|linked| linked.view);
        for model in self.models() {
            let view = model.session().map(|session| arrangement(session, slip, linked.as_ref()));
            view.into_iter().for_each(|view| model.carry_out(Action::Show(view.into())));
        }
        self.broken.session_mut().into_iter().for_each(|session| session.slip = slip);
        // After an edit the samples are wanted at once, so only a mistake plays unasked.
        if linked.is_none() && slip.is_some() {
            self.play();
        }
    }

    /// From the start, unless the user asks for reduced motion.
    pub fn play(&self) {
        if let Some(demo) = self.opened().filter(|_| self.phase == Phase::Sampling && !self.reduced_motion) {
            demo.leader().send(Action::PlayFromStart);
        }
    }
}

/// Only the cursor is the user's to choose, so only that is taken from a link.
fn arrangement(session: &Session, slip: Option<Slip>, linked: Option<&ModelView>) -> ModelView {
    let mut choices = session.usual_view().choices;
    choices.direction = Direction::Reverse;
    choices.denoisers = if slip == Some(Slip::NoAnnealing) { Denoisers::Exact } else { Denoisers::Network };
    choices.overlays = Overlays::default();
    choices.followed = None;
    choices.count = ItemOptions::of(session.training.origin.shape).slip_samples;
    ModelView { choices, ..linked.cloned().unwrap_or_default() }
}

impl<'a> OpenDemo<'a> {
    /// The one with the cursor. A chain that is not annealed stays at one t, so it has no time to scrub through.
    pub fn leader(self) -> &'a Session {
        if self.slip == Some(Slip::NoAnnealing) { self.correct } else { self.broken }
    }

    /// While they train, their previews.
    pub fn chains(self) -> Option<ChainPair<'a>> {
        let correct = self.correct.stage().chain()?;
        let broken = self.broken.stage().chain()?;
        let stage = self.leader().stage();
        Some(ChainPair { correct, broken, index: stage.timeline().index_of(stage.cursor()) })
    }
}
