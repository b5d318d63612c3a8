//! A chain's frames as the screen keeps them, so that scrubbing never waits on the lab.

use super::job_state::JobState;
use super::{Cursor, Timeline};
use crate::compute::Shape;
use crate::diffusion::{Schedule, Transition};
use crate::lab::sampling::inspection::root_mean_square_gap;
use crate::lab::service::protocol::{Job, JobEvent, KEYFRAME_INTERVAL, ShownFrame};
use crate::lab::{ChainRequest, Frame, Inspection, Precision, Quantised, Start};

#[derive(Clone, Debug)]
pub struct ChainFrames {
    pub request: ChainRequest,
    /// Which of the plan's frames these are. A reverse chain has them all.
    pub(super) indices: Vec<usize>,
    pub timeline: Timeline,
    /// Those computed so far.
    pub frames: Vec<ShownFrame>,
    /// Why the frames stop short.
    pub failure: Option<String>,
    pub(super) state: JobState,
    /// How many frames that it already has are still to come again, after it was resumed.
    repeats: usize,
}

impl ChainFrames {
    /// Room for every frame of the plan.
    pub(super) fn new(request: ChainRequest) -> Self {
        let indices = (0..=request.plan.transitions.len()).collect();
        Self::only(request, indices)
    }

    /// Room for the frames with these indices.
    pub(super) fn only(request: ChainRequest, indices: Vec<usize>) -> Self {
        let visits = request.plan.visits();
        let timeline = Timeline { visits: indices.iter().map(|&index| visits[index]).collect() };
        Self { request, indices, timeline, frames: Vec::new(), failure: None, state: JobState::Running, repeats: 0 }
    }

    pub(super) fn take(&mut self, event: JobEvent) {
        match event {
            JobEvent::Frame(_) if self.repeats > 0 => self.repeats -= 1,
            JobEvent::Frame(frame) => self.frames.push(frame),
            JobEvent::Result(_) => {}
            JobEvent::Finished(failure) => {
                self.state = JobState::ended(&failure);
                self.failure = failure;
            }
        }
    }

    pub(super) fn refuse(&mut self, reason: String) {
        self.take(JobEvent::Finished(Some(reason)));
    }

    pub(super) fn stop(&mut self) {
        self.state = JobState::Stopped;
        self.failure = Some("you stopped this chain before its end. Play goes on with it".into());
    }

    /// Makes a stopped chain wait for the rest of its frames.
    pub(super) fn resume(&mut self) {
        self.state = JobState::Running;
        self.failure = None;
        self.repeats = self.frames.len() - self.last_keyframe();
    }

    fn last_keyframe(&self) -> usize {
        let usable = self.frames.len().min(self.timeline.last_index());
        usable.saturating_sub(1) / KEYFRAME_INTERVAL * KEYFRAME_INTERVAL
    }

    /// The job that computes what is missing, from the last keyframe on.
    pub(super) fn job(&self) -> Job {
        let first = self.last_keyframe();
        let mut request = Box::new(self.request.clone());
        let mut frames = self.indices[first..].to_vec();
        if let Some(keyframe) = self.exact(first) {
            let done = self.indices[first];
            request.start = Start::Given { x: keyframe.x.clone(), estimate: keyframe.estimate.clone() };
            request.plan.transitions.drain(..done);
            frames.iter_mut().for_each(|index| *index -= done);
        }
        Job::Chain { request, frames }
    }

    /// Whether its missing frames will never come.
    pub fn has_failed(&self) -> bool {
        self.state == JobState::Failed
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.request.items.len()
    }

    /// Whether every frame has all that the inspector shows.
    pub(super) fn has_details(&self) -> bool {
        self.request.precision == Precision::Details
    }

    pub fn is_complete(&self) -> bool {
        self.frames.len() == self.timeline.visits.len()
    }

    /// The frames computed so far, without a sampler's first guesses.
    pub fn states(&self) -> impl Iterator<Item = &ShownFrame> {
        self.frames.iter().zip(&self.timeline.visits).filter(|(_, visit)| !visit.predicted).map(|(frame, _)| frame)
    }

    /// The cursor's frame, or the last computed if the chain has not come so far.
    pub fn computed_index(&self, cursor: Cursor) -> Option<usize> {
        self.frames.len().checked_sub(1).map(|last| self.timeline.index_of(cursor).min(last))
    }

    /// For a reverse chain: the transition that leaves the cursor's frame, or the last.
    pub fn transition(&self, cursor: Cursor) -> &Transition {
        &self.request.plan.transitions[self.timeline.transition_of(cursor)]
    }

    /// x̂₀ as seen from a frame. It is computed by the transition that leaves it.
    pub fn estimate(&self, index: usize) -> Option<&Quantised> {
        let last = self.timeline.last_index();
        if index == last && self.timeline.level(last).is_data() {
            return self.frames.get(index).map(|frame| &frame.x);
        }
        self.frames.get((index + 1).min(last)).map(|frame| &frame.estimate)
    }

    pub fn exact(&self, index: usize) -> Option<&Frame> {
        self.frames.get(index)?.exact.as_ref()
    }

    /// For a chain that reports its details: transition `index`, taken apart.
    pub fn inspect(&self, schedule: &Schedule, index: usize) -> Option<Inspection> {
        let transition = *self.request.plan.transitions.get(index)?;
        Some(Inspection::new(&self.request, schedule, transition, self.exact(index)?, self.exact(index + 1)?))
    }

    /// For a forward chain: a frame's mean as a multiple of x₀, and its variance about that, by least squares over all values.
    pub fn moments(&self, index: usize) -> [f64; 2] {
        let [clean, noisy] = [0, index].map(|index| self.frames[index].x.items(0..self.count()));
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            clean.iter().zip(&noisy).map(|(&x0, &x)| term(x0.into(), x.into())).sum::<f64>() / clean.len() as f64
        };
        let factor = mean(&|x0, x| x0 * x) / mean(&|x0, _| x0 * x0);
        [factor, mean(&|x0, x| (x - factor * x0).powi(2))]
    }

    /// Once a steered chain has ended: the root mean square, over values, of its samples' gap to the target.
    pub fn steering_gap(&self, shape: Shape) -> Option<f64> {
        let gaps = self.request.steering.as_ref()?.gaps(shape, &self.exact(self.timeline.last_index())?.x);
        Some(root_mean_square_gap(&gaps, &vec![0.0; gaps.len()]))
    }

    /// The root mean square of a frame's ‖xₜ‖.
    pub fn size(&self, index: usize) -> f64 {
        let squares = self.frames[index].x.items(0..self.count()).into_iter().map(|value| f64::from(value).powi(2));
        (squares.sum::<f64>() / self.count() as f64).sqrt()
    }

    /// The training step of the weights behind it.
    pub fn training_step(&self) -> Option<u32> {
        self.request.denoiser.frozen().map(|frozen| frozen.step)
    }
}
