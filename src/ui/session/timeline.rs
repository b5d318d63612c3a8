//! Moving through a chain.

use glam::Vec2;

use super::chain_frames::nearest_index;
use super::{ChainFrames, Denoisers, Direction, Followed, Intervention, Session, Weights};
use crate::diffusion::strided_times;
use crate::lab::runtime::protocol::RunCommand;
use crate::lab::{Inpainting, Start};

/// A whole chain plays in about this many seconds, unless that is slower than a frame in 0.6 s.
const PLAY_SECONDS: f32 = 5.0;
/// Beyond any usual chain's items, so that each intervention's noise is its own.
const ITEMS_PER_INTERVENTION: usize = 100_000;

impl Session {
    /// Whether the stage follows training's previews instead of a chain of its own.
    pub fn is_live(&self) -> bool {
        self.choices.direction == Direction::Reverse
            && matches!(self.weights, Weights::Live)
            && self.choices.denoisers != Denoisers::Exact
    }

    /// The chain that the cursor moves through.
    pub fn main_chain(&self) -> Option<&ChainFrames> {
        match self.choices.direction {
            Direction::Forward => self.chains.forward.chain.as_ref(),
            Direction::Reverse if self.is_live() => self.training.preview.as_ref(),
            Direction::Reverse => self.chains.reverse.chain.as_ref(),
        }
    }

    /// The frames' times, from noise to data, whichever way the chain runs.
    pub fn times(&self) -> Vec<usize> {
        if let Some(preview) = self.training.preview.as_ref().filter(|_| self.is_live()) {
            return preview.times.clone();
        }
        let times = strided_times(self.training.schedule.timesteps(), self.training.experiment.sampler.steps);
        match self.choices.intervention.as_ref().filter(|_| self.choices.direction == Direction::Reverse) {
            Some(intervention) => times_from(intervention.t, &times),
            None => times,
        }
    }

    /// The cursor, on the nearest frame.
    pub fn t(&self) -> usize {
        let times = self.times();
        times[nearest_index(&times, self.t)]
    }

    /// The step that leaves the cursor toward the data, or the last step if the cursor is there.
    pub fn stride(&self) -> (usize, usize) {
        let times = self.times();
        let index = nearest_index(&times, self.t).min(times.len() - 2);
        (times[index], times[index + 1])
    }

    pub fn is_playing(&self) -> bool {
        self.playing.is_some()
    }

    /// Gives the reverse chain weights of its own, so that training cannot change frames already seen.
    pub fn hold_weights(&mut self) {
        self.training.example = None;
        if self.choices.direction == Direction::Reverse && matches!(self.weights, Weights::Live) {
            let job = self.client.fresh_id();
            self.weights = Weights::Awaited(job);
            self.training.send(&self.client, RunCommand::Freeze(job));
        }
    }

    /// Starts a new chain on the newest weights, paused at t = T.
    pub fn sample(&mut self) {
        // The first keeps the previews' noise, so it explains the samples just seen.
        self.choices.draws += u32::from(!matches!(self.weights, Weights::Live));
        self.choices.direction = Direction::Reverse;
        self.choices.intervention = None;
        self.weights = Weights::Live;
        self.forget_particle();
        self.seek(self.training.schedule.timesteps());
    }

    pub fn set_direction(&mut self, direction: Direction) {
        if direction != self.choices.direction {
            self.choices.direction = direction;
            self.choices.followed = None;
            self.seek(self.t);
        }
    }

    pub fn seek(&mut self, t: usize) {
        self.hold_weights();
        self.t = t;
        self.playing = None;
    }

    /// Moves by whole frames; positive is toward the data.
    pub fn move_by(&mut self, frames: isize) {
        self.hold_weights();
        let times = self.times();
        self.seek(times[nearest_index(&times, self.t).saturating_add_signed(frames).min(times.len() - 1)]);
    }

    /// The times at which this direction begins and ends.
    fn ends(&self) -> (usize, usize) {
        let noisiest = self.times()[0];
        if self.choices.direction == Direction::Forward { (0, noisiest) } else { (noisiest, 0) }
    }

    pub fn toggle_playback(&mut self) {
        self.hold_weights();
        if self.playing.take().is_some() {
            return;
        }
        if self.t() == self.ends().1 {
            self.t = self.ends().0;
        }
        self.playing = Some(0.0);
    }

    pub fn restart_playback(&mut self) {
        self.hold_weights();
        self.t = self.ends().0;
        self.playing = Some(0.0);
    }

    /// Asks for what is missing, and moves playback on by `seconds`.
    pub fn update(&mut self, seconds: f32) {
        self.request_chains();
        let Some(passed) = self.playing else { return };
        let Some(chain) = self.main_chain() else { return };
        let passed = passed + seconds * (chain.times.len() as f32 / PLAY_SECONDS).max(1.0 / 0.6);
        let here = chain.index_at(self.t);
        // Playback waits for frames that are still being computed.
        let next = (here + passed as usize).min(chain.frames.len().saturating_sub(1).max(here));
        let ended = next + 1 == chain.times.len() || (chain.failure.is_some() && next + 1 >= chain.frames.len());
        self.t = chain.times[next];
        self.playing = (!ended).then_some(passed.fract());
    }

    pub fn follow(&mut self, item: usize) {
        self.hold_weights();
        self.choices.followed = Some(Followed::Item(item));
    }

    /// Starts a particle at the cursor's t, or one step before the end if the cursor is there.
    pub fn drop_particle(&mut self, at: Vec2) {
        self.hold_weights();
        self.t = self.stride().0;
        self.choices.followed = Some(Followed::Particle { at, t: self.t });
    }

    fn forget_particle(&mut self) {
        self.choices.followed.take_if(|followed| matches!(followed, Followed::Particle { .. }));
    }

    pub fn can_branch(&self) -> bool {
        self.t() > 0 && self.inspection().is_some()
    }

    /// Runs several futures of the followed sample from the cursor.
    pub fn branch(&mut self) {
        let Some((inspection, trace)) =
            self.inspection().zip(self.chains.trace.chain.as_ref()).filter(|_| self.can_branch())
        else {
            return;
        };
        let t = inspection.step.from;
        let label = trace.request.labels.first().copied();
        let before =
            self.times().into_iter().rfind(|&earlier| earlier > t).filter(|_| inspection.step.from_previous != 0.0);
        let inpainting = trace.request.inpainting.clone();
        self.intervene(
            format!("Futures of one sample from t = {t}"),
            Start::Given { x: inspection.x, estimate: inspection.previous },
            t,
            label,
            inpainting,
        );
        self.choices.intervention.iter_mut().for_each(|intervention| intervention.before = before);
    }

    pub fn intervene(
        &mut self,
        title: String,
        start: Start,
        t: usize,
        label: Option<u32>,
        inpainting: Option<Inpainting>,
    ) {
        // Kept small enough that item numbers times an image's size fit the generator's index.
        self.interventions = self.interventions % 20 + 1;
        let first_item = self.interventions * ITEMS_PER_INTERVENTION;
        self.choices.intervention = Some(Intervention { title, start, t, before: None, label, inpainting, first_item });
        self.choices.direction = Direction::Reverse;
        self.choices.followed = None;
        self.restart_playback();
    }

    pub fn end_intervention(&mut self) {
        if let Some(intervention) = self.choices.intervention.take() {
            self.choices.followed = None;
            self.seek(intervention.t);
        }
    }
}

/// `start`, and then the times that come after it.
pub fn times_from(start: usize, times: &[usize]) -> Vec<usize> {
    std::iter::once(start).chain(times.iter().copied().filter(|&t| t < start)).collect()
}
