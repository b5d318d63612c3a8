//! The short chains that show how training has gone: one for each milestone, and the newest.

use std::sync::Arc;

use super::ChainFrames;
use crate::diffusion::Sampler;
use crate::lab::Frozen;
use crate::lab::service::preview::is_milestone;

/// Each is on show for this many seconds, however fast the machine trains.
pub const DWELL: f64 = 0.45;

#[derive(Clone, Copy, Default)]
enum Shown {
    #[default]
    Newest,
    /// The first from this step on, as the user chose.
    Chosen(u32),
    /// The same, on the way to the newest, with the time at which it was first drawn.
    Passing(u32, Option<f64>),
}

#[derive(Default)]
pub struct Previews {
    /// In the order of their steps.
    kept: Vec<ChainFrames>,
    /// The sampler that made each.
    samplers: Vec<Sampler>,
    shown: Shown,
}

fn step_of(chain: &ChainFrames) -> u32 {
    chain.training_step().expect("a preview is of a network")
}

impl Previews {
    pub fn all(&self) -> &[ChainFrames] {
        &self.kept
    }

    pub fn steps(&self) -> Vec<u32> {
        self.kept.iter().map(step_of).collect()
    }

    /// Of the one on show.
    pub fn index(&self) -> usize {
        let earlier = &self.kept[..self.kept.len().saturating_sub(1)];
        match self.shown {
            Shown::Newest => earlier.len(),
            Shown::Chosen(step) | Shown::Passing(step, _) => earlier.partition_point(|chain| step_of(chain) < step),
        }
    }

    pub fn shown(&self) -> Option<&ChainFrames> {
        self.kept.get(self.index())
    }

    pub fn shown_sampler(&self) -> Option<Sampler> {
        self.samplers.get(self.index()).copied()
    }

    pub fn shown_weights(&self) -> Option<&Arc<Frozen>> {
        self.shown()?.request.denoiser.frozen()
    }

    /// The trained weights that are kept for good.
    pub fn milestones(&self) -> impl Iterator<Item = &Arc<Frozen>> {
        self.kept
            .iter()
            .filter_map(|chain| chain.request.denoiser.frozen())
            .filter(|weights| weights.step > 0 && is_milestone(weights.step))
    }

    /// Those of an earlier preview, if the user has gone back to one.
    pub(super) fn chosen_weights(&self) -> Option<&Arc<Frozen>> {
        self.shown_weights().filter(|_| matches!(self.shown, Shown::Chosen(_)))
    }

    pub(super) fn choose(&mut self, index: usize) {
        let is_earlier = index + 1 < self.kept.len();
        self.shown = if is_earlier { Shown::Chosen(step_of(&self.kept[index])) } else { Shown::Newest };
    }

    pub(super) fn show_newest(&mut self) {
        self.shown = Shown::Newest;
    }

    /// From now on, none is passed over.
    pub(super) fn show_each(&mut self, from_step: u32) {
        self.shown = Shown::Passing(from_step, None);
    }

    /// Whether others wait their turn on the stage.
    pub fn has_waiting(&self) -> bool {
        matches!(self.shown, Shown::Passing(..)) && self.index() + 1 < self.kept.len()
    }

    /// Moves on if the one on show has had its turn. Returns the seconds until the next does, if one is waiting.
    pub fn pass_on(&mut self, now: f64) -> Option<f64> {
        let Shown::Passing(mut step, since) = self.shown else { return None };
        let mut since = since.unwrap_or(now);
        if self.has_waiting() && now - since >= DWELL {
            step = step_of(&self.kept[self.index() + 1]);
            since = now;
        }
        self.shown = Shown::Passing(step, Some(since));
        self.has_waiting().then_some(since + DWELL - now)
    }

    pub(super) fn push(&mut self, chain: ChainFrames, sampler: Sampler) {
        self.kept.retain(|earlier| step_of(earlier) < step_of(&chain));
        if self.kept.len() > 1 {
            self.kept.pop_if(|last| !is_milestone(step_of(last)));
        }
        self.samplers.truncate(self.kept.len());
        self.samplers.push(sampler);
        self.kept.push(chain);
    }
}
