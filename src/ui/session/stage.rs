//! What is on a session's stage: the chain, the frame at the cursor and the followed sample.

use std::sync::Arc;

use super::job_cache::JobCache;
use super::playhead::Playhead;
use super::{
    ChainFrames, Choices, Cursor, Data, Denoisers, Direction, Followed, Intervention, Slot, Timeline, Topic, Training,
};
use crate::diffusion::{Level, Role};
use crate::lab::service::protocol::{JobId, KEYFRAME_INTERVAL};
use crate::lab::{Example, Frozen, Inspection, Neighbours, Start};

pub(super) const CHAIN_SLOTS: [Slot; 3] = [Slot::Forward, Slot::Reverse, Slot::Beside];

/// The weights behind the reverse chain.
pub(super) enum Weights {
    /// The stage follows training's previews.
    Live,
    Awaited(JobId),
    /// As they were when the chain began.
    Held(Arc<Frozen>),
}

impl Weights {
    pub fn held(&self) -> Option<&Arc<Frozen>> {
        if let Self::Held(frozen) = self { Some(frozen) } else { None }
    }
}

#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub(super) training: &'a Training,
    pub(super) data: &'a Data,
    pub(super) choices: &'a Choices,
    pub(super) jobs: &'a JobCache,
    pub(super) weights: &'a Weights,
    pub(super) playhead: &'a Playhead,
}

impl<'a> Stage<'a> {
    /// Whether one of its chains, or anything drawn over one, is still being computed.
    pub fn is_busy(self) -> bool {
        let overlays = [Slot::Retrace, Slot::Example, Slot::Field, Slot::ExactField];
        CHAIN_SLOTS.into_iter().chain(overlays).any(|slot| self.jobs.is_running(slot))
    }

    /// Whether it follows training's previews instead of a chain of its own.
    pub fn is_live(self) -> bool {
        self.choices.direction == Direction::Reverse
            && matches!(self.weights, Weights::Live)
            && self.choices.denoisers != Denoisers::Exact
    }

    /// The chain that the cursor moves through.
    pub fn chain(self) -> Option<&'a ChainFrames> {
        match self.choices.direction {
            Direction::Forward => self.jobs.chain(Slot::Forward),
            Direction::Reverse if self.is_live() => self.training.previews.shown(),
            Direction::Reverse => self.jobs.chain(Slot::Reverse),
        }
    }

    /// What to say in place of the first frame.
    pub fn why_no_frames(self) -> &'static str {
        match self.chain() {
            None if self.data.awaits_samples() && self.choices.direction == Direction::Forward => {
                "This model came without data, so it is making a sample to start from…"
            }
            None if self.data.is_absent() && self.choices.direction == Direction::Forward => {
                "The forward chain needs the model's data."
            }
            Some(chain) if chain.failure.is_some() && chain.frames.is_empty() => {
                "The chain on the stage has no frames."
            }
            _ => "Computing…",
        }
    }

    /// Its frames from noise to data, whichever way the chain runs.
    pub fn timeline(self) -> Timeline {
        match (self.choices.direction, self.training.previews.shown()) {
            (Direction::Forward, _) => Timeline::of(self.training.forward_levels()),
            (Direction::Reverse, Some(preview)) if self.is_live() => preview.timeline.clone(),
            (Direction::Reverse, _) => Timeline { visits: self.choices.reverse_plan(self.training).visits() },
        }
    }

    /// The cursor, on its frame.
    pub fn cursor(self) -> Cursor {
        let timeline = self.timeline();
        timeline.cursor(timeline.index_of(self.playhead.cursor))
    }

    /// The level of the cursor's frame.
    pub fn level(self) -> Level {
        let timeline = self.timeline();
        timeline.level(timeline.index_of(self.playhead.cursor))
    }

    /// The two ends of the transition that leaves the cursor toward the data, or of the last.
    pub fn stride(self) -> [Level; 2] {
        let timeline = self.timeline();
        let index = timeline.transition_of(self.playhead.cursor);
        [timeline.level(index), timeline.level(index + 1)]
    }

    /// Where this direction begins and ends.
    pub(super) fn ends(self) -> [Level; 2] {
        let noisiest = self.timeline().level(0);
        if self.choices.direction == Direction::Forward { [Level::DATA, noisiest] } else { [noisiest, Level::DATA] }
    }

    pub fn is_playing(self) -> bool {
        self.playhead.is_playing()
    }

    /// Playback that waits for the lab needs no drawing until a frame arrives.
    pub fn is_moving(self) -> bool {
        self.chain().is_some_and(|chain| self.playhead.is_moving(chain))
    }

    /// The part of the way to the next frame that playback has come.
    pub fn glide(self) -> f32 {
        self.playhead.glide()
    }

    /// The followed item, if the chain has it.
    pub fn followed_item(self) -> Option<usize> {
        self.choices.followed_item(self.chain()?)
    }

    /// The chain that has the followed sample in full detail.
    fn detailed(self) -> Option<&'a ChainFrames> {
        let own = self.chain().filter(|chain| chain.has_details() && self.followed_item().is_some());
        own.or(self.jobs.chain(Slot::Retrace))
    }

    /// The label of whatever is followed in the reverse chain, if the data has classes.
    pub fn followed_label(self) -> Option<u32> {
        self.detailed()?.request.labels.first().copied()
    }

    /// The state, level and label of whatever is followed, or else of the first sample.
    pub fn followed_state(self) -> Option<(Vec<f32>, Level, u32)> {
        if let Some(inspection) = self.inspection() {
            return Some((inspection.x, inspection.step.from, self.followed_label().unwrap_or(0)));
        }
        let chain = self.chain()?;
        let item = self.followed_item().unwrap_or(0);
        let timeline = self.timeline();
        let frame =
            &chain.frames[chain.computed_index(timeline.cursor(timeline.transition_of(self.playhead.cursor)))?];
        let level = if frame.level.is_data() { self.training.schedule.least_noisy() } else { frame.level };
        Some((frame.x.items(item..item + 1), level, chain.request.labels.get(item).copied().unwrap_or(0)))
    }

    /// The reverse transition at the cursor, for whatever is followed.
    pub fn inspection(self) -> Option<Inspection> {
        let retrace = self.detailed().filter(|_| self.choices.direction == Direction::Reverse)?;
        let timeline = self.timeline();
        let index = timeline.transition_of(self.playhead.cursor);
        let index = match self.choices.followed? {
            Followed::Item(_) if self.chain().is_some_and(ChainFrames::has_details) => index,
            Followed::Item(_) => index % KEYFRAME_INTERVAL,
            // A particle's chain starts later than the stage's, and they end together.
            Followed::Particle { .. } => (index + retrace.timeline.last_index()).checked_sub(timeline.last_index())?,
        };
        let inspection = retrace.inspect(&self.training.schedule, index)?;
        ([inspection.step.from, inspection.step.to] == self.stride()).then_some(inspection)
    }

    /// The followed data item as a training example, and the step of the weights that judged it.
    pub fn example(self) -> Option<(Example, u32)> {
        let chain = self.jobs.chain(Slot::Example)?;
        let Start::Noised(clean) = &chain.request.start else { return None };
        let noised = chain.exact(0)?;
        let parts = [clean.clone(), noised.z.clone(), noised.x.clone()];
        let Training { experiment, schedule, .. } = self.training;
        let example = Example::new(experiment, schedule, noised.level.whole_step()?, parts, &chain.exact(1)?.output);
        Some((example, chain.training_step()?))
    }

    /// The finished samples' nearest training items, once they have been asked for and found.
    pub fn neighbours(self) -> Option<&'a Neighbours> {
        self.jobs.measurement(Topic::of::<Neighbours>())?.found()
    }

    /// Several futures of the followed sample from the cursor. A first guess is no state of the chain, so it has none.
    pub fn branching(self) -> Option<Intervention> {
        let has_futures = |inspection: &Inspection| !self.level().is_data() && inspection.step.role != Role::Corrector;
        let Inspection { step, x, previous, .. } = self.inspection().filter(has_futures)?;
        let earlier = self.timeline().visits.into_iter().rfind(|visit| visit.level.time > step.from.time);
        Some(Intervention {
            start: Start::Given { x, estimate: previous },
            level: step.from,
            before: earlier.map(|visit| visit.level).filter(|_| step.from_previous != 0.0),
            label: self.followed_label(),
            steering: self.choices.steering().cloned(),
            inpainting: self.detailed().and_then(|retrace| retrace.request.inpainting.clone()),
        })
    }
}
