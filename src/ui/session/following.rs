//! Following one sample, and changing its course.

use glam::Vec2;

use super::{Cursor, Direction, Followed, Intervention, Session, Slot, Topic, Training};
use crate::diffusion::{Level, Role};
use crate::lab::service::protocol::KEYFRAME_INTERVAL;
use crate::lab::{Example, Inspection, Neighbours, Start};

impl Session {
    pub fn follow(&mut self, item: usize) {
        self.hold_weights();
        self.choices.followed = Some(Followed::Item(item));
    }

    /// Starts a particle at the cursor's level, or one step before the end if the cursor is there.
    pub fn drop_particle(&mut self, at: Vec2) {
        self.hold_weights();
        let [level, _] = self.stride();
        let timeline = self.timeline();
        // Of several frames at that level, the one from which the sampler's next step starts.
        let remaining =
            self.training.experiment.sampler.plan_from(&self.training.schedule, None, level).transitions.len();
        self.playhead.cursor = Cursor { time: level.time, frame: timeline.last_index().checked_sub(remaining) };
        self.choices.followed = Some(Followed::Particle { at: at.into(), level });
    }

    /// The followed item, if the chain on the stage has it.
    pub fn followed_item(&self) -> Option<usize> {
        self.choices.followed_item(self.main_chain()?)
    }

    /// The label of whatever is followed in the reverse chain, if the data has classes.
    pub fn followed_label(&self) -> Option<u32> {
        self.jobs.chain(Slot::Retrace)?.request.labels.first().copied()
    }

    /// The state, level and label of whatever is followed, or else of the first sample on the stage.
    pub fn followed_state(&self) -> Option<(Vec<f32>, Level, u32)> {
        if let Some(inspection) = self.inspection() {
            return Some((inspection.x, inspection.step.from, self.followed_label().unwrap_or(0)));
        }
        let chain = self.main_chain()?;
        let item = self.followed_item().unwrap_or(0);
        let timeline = self.timeline();
        let frame =
            &chain.frames[chain.computed_index(timeline.cursor(timeline.transition_of(self.playhead.cursor)))?];
        let level = if frame.level.is_data() { self.training.schedule.least_noisy() } else { frame.level };
        Some((frame.x.items(item..item + 1), level, chain.request.labels.get(item).copied().unwrap_or(0)))
    }

    /// The reverse transition at the cursor, for whatever is followed.
    pub fn inspection(&self) -> Option<Inspection> {
        let retrace = self.jobs.chain(Slot::Retrace).filter(|_| self.choices.direction == Direction::Reverse)?;
        let timeline = self.timeline();
        let index = timeline.transition_of(self.playhead.cursor);
        let index = match self.choices.followed? {
            Followed::Item(_) => index % KEYFRAME_INTERVAL,
            // A particle's chain starts later than the stage's, and they end together.
            Followed::Particle { .. } => (index + retrace.timeline.last_index()).checked_sub(timeline.last_index())?,
        };
        let inspection = retrace.inspect(&self.training.schedule, index)?;
        ([inspection.step.from, inspection.step.to] == self.stride()).then_some(inspection)
    }

    /// The followed data item as a training example, and the step of the weights that judged it.
    pub fn example(&self) -> Option<(Example, u32)> {
        let chain = self.jobs.chain(Slot::Example)?;
        let Start::Noised(clean) = &chain.request.start else { return None };
        let noised = chain.exact(0)?;
        let parts = [clean.clone(), noised.z.clone(), noised.x.clone()];
        let Training { experiment, schedule, .. } = &self.training;
        let example = Example::new(experiment, schedule, noised.level.whole_step()?, parts, &chain.exact(1)?.output);
        Some((example, chain.training_step()?))
    }

    /// The finished samples' nearest training items, once they have been asked for and found.
    pub fn neighbours(&self) -> Option<&Neighbours> {
        self.jobs.measurement(Topic::of::<Neighbours>())?.found()
    }

    /// A first guess is no state of the chain, so it has no futures.
    pub fn can_branch(&self) -> bool {
        !self.level().is_data() && self.inspection().is_some_and(|inspection| inspection.step.role != Role::Corrector)
    }

    /// Runs several futures of the followed sample from the cursor.
    pub fn branch(&mut self) {
        let Some(Inspection { step, x, previous, .. }) = self.inspection().filter(|_| self.can_branch()) else {
            return;
        };
        let earlier = self.timeline().visits.into_iter().rfind(|visit| visit.level.time > step.from.time);
        self.intervene(Intervention {
            start: Start::Given { x, estimate: previous },
            level: step.from,
            before: earlier.map(|visit| visit.level).filter(|_| step.from_previous != 0.0),
            label: self.followed_label(),
            steering: self.choices.steering().cloned(),
            inpainting: self.jobs.chain(Slot::Retrace).and_then(|retrace| retrace.request.inpainting.clone()),
        });
    }

    pub fn intervene(&mut self, intervention: Intervention) {
        self.choices.intervene(intervention);
        self.restart_playback();
    }

    pub fn end_intervention(&mut self) {
        if let Some(intervention) = self.choices.intervention.take() {
            self.choices.follow_afresh();
            self.seek(intervention.level.time);
        }
    }
}
