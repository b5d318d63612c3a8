//! The chain on a session's stage, and moving through it.

use super::chain_requests::ChainRequests;
use super::job_cache::JobCache;
use super::model_session::Weights;
use super::playhead::Playhead;
use super::{ChainFrames, Cursor, Denoisers, Direction, Followed, Session, Slot, Timeline};
use crate::diffusion::Level;
use crate::lab::Denoiser;
use crate::lab::model::abilities::Task;

const STAGE_SLOTS: [Slot; 3] = [Slot::Forward, Slot::Reverse, Slot::Beside];

impl Session {
    /// Asks the lab for what is missing, and moves playback on by `seconds`.
    pub fn update(&mut self, seconds: f32) {
        self.request_chains();
        let shape = self.training.origin.shape;
        if let Some(playhead) = self.main_chain().and_then(|chain| self.playhead.advanced(seconds, chain, shape)) {
            self.playhead = playhead;
        }
    }

    pub fn request_chains(&mut self) {
        if !self.training.experiment.abilities().can(Task::SCORE) {
            self.choices.drop_what_needs_independence();
        }
        if self.is_ready() && self.is_live() {
            self.training.set_preview_class(self.choices.class);
        }
        self.request(|requests, jobs| requests.send(jobs));
    }

    /// Keeps the forward chain at hand while the reverse one is on the stage.
    pub fn request_forward_chain(&mut self) {
        self.request(|requests, jobs| jobs.want(Slot::Forward, requests.forward_jumps()));
    }

    /// The chain of the time–space view, on the newest weights unless the exact denoiser is chosen.
    pub fn paths(&mut self, noisy: bool) -> Option<&ChainFrames> {
        let is_exact = self.choices.denoisers == Denoisers::Exact;
        if let Some(denoiser) =
            if is_exact { Some(Denoiser::Exact) } else { self.training.current_weights().map(Denoiser::Network) }
        {
            self.request(|requests, jobs| jobs.follow(Slot::Paths { noisy }, Some(requests.paths(denoiser, noisy))));
        }
        self.jobs.chain(Slot::Paths { noisy })
    }

    /// A finished chain on the newest weights, for a snapshot of training. It takes the place of the stage's.
    pub fn thinned_chain(&mut self) -> Option<&ChainFrames> {
        let weights = self.training.current_weights()?;
        self.request(|requests, jobs| jobs.want(Slot::Reverse, Some(requests.thinned(weights))));
        self.jobs.chain(Slot::Reverse).filter(|_| !self.jobs.is_running(Slot::Reverse))
    }

    pub(super) fn request(&mut self, send: impl FnOnce(&ChainRequests, &mut JobCache)) {
        let Some(data) = self.data.as_ref().filter(|_| self.is_ready()) else { return };
        let held = if let Weights::Held(frozen) = &self.weights { Some(frozen) } else { None };
        let cursor = self.cursor();
        let level = self.level();
        let is_live = self.is_live();
        let Self { ref training, ref choices, field_area, slip, .. } = *self;
        send(
            &ChainRequests { training, data, choices, held, is_live, cursor, level, field_area, slip },
            &mut self.jobs,
        );
    }

    /// Whether a chain on the stage, or anything drawn over one, is still being computed.
    pub fn is_stage_busy(&self) -> bool {
        let overlays = [Slot::Retrace, Slot::Example, Slot::Field, Slot::ExactField];
        STAGE_SLOTS.into_iter().chain(overlays).any(|slot| self.jobs.is_running(slot))
    }

    pub fn stop_computing(&mut self) {
        self.playhead.pause();
        STAGE_SLOTS.into_iter().for_each(|slot| self.jobs.stop(slot));
    }

    /// Whether the stage follows training's previews instead of a chain of its own.
    pub fn is_live(&self) -> bool {
        self.choices.direction == Direction::Reverse
            && matches!(self.weights, Weights::Live)
            && self.choices.denoisers != Denoisers::Exact
    }

    /// The chain that the cursor moves through.
    pub fn main_chain(&self) -> Option<&ChainFrames> {
        match self.choices.direction {
            Direction::Forward => self.jobs.chain(Slot::Forward),
            Direction::Reverse if self.is_live() => self.training.previews.shown(),
            Direction::Reverse => self.jobs.chain(Slot::Reverse),
        }
    }

    /// What to say in place of the stage's first frame.
    pub fn why_no_frames(&self) -> &'static str {
        match self.main_chain() {
            None if self.lacks_data() && self.choices.direction == Direction::Forward => {
                "The forward chain needs the model's data."
            }
            Some(chain) if chain.failure.is_some() && chain.frames.is_empty() => {
                "The chain on the stage has no frames."
            }
            _ => "Computing…",
        }
    }

    /// The stage's frames from noise to data, whichever way the chain runs.
    pub fn timeline(&self) -> Timeline {
        match (self.choices.direction, self.training.previews.shown()) {
            (Direction::Forward, _) => Timeline::of(self.training.forward_levels()),
            (Direction::Reverse, Some(preview)) if self.is_live() => preview.timeline.clone(),
            (Direction::Reverse, _) => Timeline { visits: self.choices.reverse_plan(&self.training).visits() },
        }
    }

    /// The cursor, on its frame.
    pub fn cursor(&self) -> Cursor {
        let timeline = self.timeline();
        timeline.cursor(timeline.index_of(self.playhead.cursor))
    }

    /// The level of the cursor's frame.
    pub fn level(&self) -> Level {
        let timeline = self.timeline();
        timeline.level(timeline.index_of(self.playhead.cursor))
    }

    /// The two ends of the transition that leaves the cursor toward the data, or of the last.
    pub fn stride(&self) -> [Level; 2] {
        let timeline = self.timeline();
        let index = timeline.transition_of(self.playhead.cursor);
        [timeline.level(index), timeline.level(index + 1)]
    }

    pub fn is_playing(&self) -> bool {
        self.playhead.is_playing()
    }

    /// The part of the way to the next frame that playback has come.
    pub fn glide(&self) -> f32 {
        self.playhead.glide()
    }

    /// Gives the reverse chain weights of its own, so that training cannot change frames already seen.
    pub fn hold_weights(&mut self) {
        self.training.example = None;
        if self.choices.direction == Direction::Reverse && matches!(self.weights, Weights::Live) {
            self.weights = match self.training.previews.chosen_weights() {
                Some(earlier) => Weights::Held(earlier.clone()),
                None => Weights::Awaited(self.training.freeze()),
            };
        }
    }

    /// Starts a new chain on the newest weights, paused at its noisiest frame.
    pub fn sample(&mut self) {
        // The first keeps the previews' noise, so it explains the samples just seen.
        self.choices.draws = self.choices.draws.wrapping_add((!matches!(self.weights, Weights::Live)).into());
        self.choices.direction = Direction::Reverse;
        self.choices.intervention = None;
        if matches!(self.choices.followed, Some(Followed::Particle { .. })) {
            self.choices.follow_afresh();
        }
        self.training.previews.show_newest();
        self.weights = Weights::Live;
        self.seek_noise();
    }

    pub fn set_direction(&mut self, direction: Direction) {
        if direction != self.choices.direction {
            self.choices.direction = direction;
            self.choices.follow_afresh();
            self.go_to(self.playhead.cursor);
        }
    }

    pub fn go_to(&mut self, cursor: Cursor) {
        self.hold_weights();
        self.playhead = Playhead::paused_at(cursor);
    }

    pub fn seek(&mut self, time: f64) {
        self.go_to(Cursor::at(time));
    }

    pub fn seek_noise(&mut self) {
        self.seek(self.training.schedule.noisiest().time);
    }

    /// Moves by whole frames; positive is toward the data.
    pub fn move_by(&mut self, frames: isize) {
        self.hold_weights();
        let timeline = self.timeline();
        let index = timeline.index_of(self.playhead.cursor).saturating_add_signed(frames);
        self.go_to(timeline.cursor(index.min(timeline.last_index())));
    }

    /// Where this direction begins and ends.
    fn ends(&self) -> [Level; 2] {
        let noisiest = self.timeline().level(0);
        if self.choices.direction == Direction::Forward { [Level::DATA, noisiest] } else { [noisiest, Level::DATA] }
    }

    pub fn toggle_playback(&mut self) {
        self.hold_weights();
        if self.is_playing() {
            self.playhead.pause();
        } else if self.level() == self.ends()[1] {
            self.restart_playback();
        } else {
            self.play_from(self.playhead.cursor);
        }
    }

    pub fn restart_playback(&mut self) {
        self.hold_weights();
        self.play_from(Cursor::at(self.ends()[0].time));
    }

    fn play_from(&mut self, cursor: Cursor) {
        STAGE_SLOTS.into_iter().for_each(|slot| self.jobs.resume(slot));
        self.playhead = Playhead::playing_from(cursor);
    }
}
