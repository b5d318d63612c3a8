//! Mistakes made on purpose, each beside the correct computation from the same noise.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::diffusion::{Schedule, Transition};
use crate::ui::session::client::Client;
use crate::ui::session::{ChainFrames, ModelSpec, Session, Shown};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Slip {
    NoNoise,
    PlusSign,
    ShortChain,
    NoTime,
}

impl Slip {
    /// Makes the mistake in a DDPM step, if it is one of sampling.
    pub fn spoil(self, step: &mut Transition, schedule: &Schedule) {
        match self {
            Self::NoNoise => step.sigma = 0.0,
            Self::PlusSign => *step = step.with_plus_sign(schedule),
            Self::ShortChain | Self::NoTime => {}
        }
    }

    /// The correct model, the one that slips, and the chain's steps.
    fn models(self) -> ([&'static str; 2], usize) {
        match self {
            Self::NoNoise | Self::PlusSign => (["spiral-ddpm"; 2], 200),
            Self::ShortChain => (["mnist", "mnist-short"], 25),
            Self::NoTime => (["spiral-ddpm", "spiral-untimed"], 200),
        }
    }
}

pub struct Breakage {
    pub slip: Slip,
    /// The correct run and the broken one, which has the cursor.
    pub sessions: [Session; 2],
    calm: bool,
    started: bool,
}

impl Breakage {
    pub fn open(client: &Client, slip: Slip, calm: bool) -> Self {
        let sessions = slip.models().0.map(|name| Session::open(client, ModelSpec::pretrained(name), false));
        Self { slip, sessions, calm, started: false }
    }

    pub fn update(&mut self) {
        if self.started || !self.sessions.iter().all(Session::is_ready) {
            return;
        }
        self.started = true;
        for session in &mut self.sessions {
            let mut experiment = session.training.experiment.clone();
            experiment.sampler.steps = self.slip.models().1;
            experiment.sampler.guidance = 1.0;
            session.edit(experiment);
            session.choices.shown = Shown::State;
            session.choices.count = if session.is_on_images() { 12 } else { 1000 };
        }
        let broken = &mut self.sessions[1];
        broken.choices.slip = Some(self.slip);
        if !self.calm {
            broken.restart_playback();
        }
    }

    pub fn play(&mut self, seconds: f32) {
        if self.started {
            self.sessions.iter_mut().for_each(|session| session.update(seconds));
            if self.slip == Slip::ShortChain {
                self.sessions[1].request_forward_chain();
            }
        }
    }

    /// Both chains, and the number of the latest frame up to the cursor that both have.
    pub fn frame(&self) -> Option<([&ChainFrames; 2], usize)> {
        let [correct, broken] = self.sessions.each_ref().map(|session| session.chains.reverse.chain.as_ref());
        let (correct, broken) = correct.zip(broken)?;
        Some((
            [correct, broken],
            broken.computed_index_at(self.sessions[1].t())?.min(correct.frames.len().checked_sub(1)?),
        ))
    }
}
