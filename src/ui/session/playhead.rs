use super::{ChainFrames, Cursor};
use crate::compute::Shape;

/// A whole chain plays in about this many seconds, unless that would hold a frame for longer than the second.
const CHAIN_SECONDS: f32 = 6.0;
const LONGEST_FRAME_SECONDS: f32 = 0.6;

/// The one cursor that the stage and every plot share, and its playback.
#[derive(Default)]
pub struct Playhead {
    pub cursor: Cursor,
    /// While playing, the part of a frame that has passed.
    playing: Option<f32>,
}

impl Playhead {
    pub fn paused_at(cursor: Cursor) -> Self {
        Self { cursor, playing: None }
    }

    pub fn playing_from(cursor: Cursor) -> Self {
        Self { cursor, playing: Some(0.0) }
    }

    pub fn is_playing(&self) -> bool {
        self.playing.is_some()
    }

    /// The part of the way to the next frame that playback has come.
    pub fn glide(&self) -> f32 {
        self.playing.unwrap_or(0.0)
    }

    pub fn pause(&mut self) {
        self.playing = None;
    }

    /// Whether it plays, and has a frame to go on to.
    pub fn is_moving(&self, chain: &ChainFrames) -> bool {
        self.is_playing() && chain.timeline.index_of(self.cursor) < reach(chain)
    }

    /// Plays on through `chain`, slowest where the picture changes most, but waits for frames that are still being computed. It passes those that never
    /// will be, since a chain beside this one may have them.
    pub fn advanced(&self, seconds: f32, chain: &ChainFrames, shape: Shape) -> Option<Self> {
        let glide = self.playing?;
        let timeline = &chain.timeline;
        let progress = timeline.progress(shape);
        let duration =
            |index: usize| (CHAIN_SECONDS * (progress[index + 1] - progress[index]) as f32).min(LONGEST_FRAME_SECONDS);
        let reach = reach(chain);
        let mut index = timeline.index_of(self.cursor);
        let mut left = seconds + if index < reach { glide * duration(index) } else { 0.0 };
        while index < reach && left >= duration(index) {
            left -= duration(index);
            index += 1;
        }
        let glide = if index < reach { left / duration(index) } else { 0.0 };
        Some(Self { cursor: timeline.cursor(index), playing: (index < timeline.last_index()).then_some(glide) })
    }
}

/// The last frame that playback can go to for now.
fn reach(chain: &ChainFrames) -> usize {
    if chain.has_failed() { chain.timeline.last_index() } else { chain.frames.len().saturating_sub(1) }
}
