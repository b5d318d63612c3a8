//! The frames of a chain, and how a cursor finds its own among them.

use crate::compute::Shape;
use crate::diffusion::{Level, Visit};
use crate::ui::item_options::ItemOptions;

/// The scale, in log SNR, over which a picture emerges from noise.
const PROGRESS_WIDTH: f64 = 1.7;

/// A place in a chain. It outlives any one chain: after a change of sampler it lands on the nearest frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cursor {
    pub time: f64,
    /// Tells apart the frames that are at that time. It counts only while the frame with this index is one of them.
    pub frame: Option<usize>,
}

impl Cursor {
    pub fn at(time: f64) -> Self {
        Self { time, frame: None }
    }
}

/// Where each frame of a chain is, whether it has been computed yet or not. There are at least two.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    pub visits: Vec<Visit>,
}

impl Timeline {
    /// With one frame at each level.
    pub fn of(levels: Vec<Level>) -> Self {
        Self { visits: levels.into_iter().map(|level| Visit { level, predicted: false }).collect() }
    }

    pub fn last_index(&self) -> usize {
        self.visits.len() - 1
    }

    /// The sampler's steps. One step can take several frames.
    pub fn steps(&self) -> usize {
        self.visits.array_windows().filter(|[before, after]| before.level != after.level).count()
    }

    /// The indices of the frames that are no first guesses.
    pub fn states(&self) -> impl Iterator<Item = usize> {
        (0..=self.last_index()).filter(|&index| !self.visits[index].predicted)
    }

    /// How much of the picture's change lies before each frame, from 0 to 1. Most of it comes within a factor of five
    /// of one noise level, and a tenth is spread over all frames alike.
    pub fn progress(&self, shape: Shape) -> Vec<f64> {
        let middle = -2.0 * ItemOptions::of(shape).telling_noise.ln();
        let clarity = |index| 1.0 / (1.0 + ((middle - self.level(index).log_snr()) / PROGRESS_WIDTH).exp());
        let mut sums = vec![0.0];
        // The frames of one level share the change that its step makes.
        for frames in self.visits[..self.last_index()].chunk_by(|a, b| a.level == b.level) {
            let first = sums.len() - 1;
            let change = (clarity(first + frames.len()) - clarity(first)).abs() / frames.len() as f64;
            (first..first + frames.len())
                .for_each(|index| sums.push(sums[index] + 0.9 * change + 0.1 / self.last_index() as f64));
        }
        sums.iter().map(|sum| sum / sums[self.last_index()]).collect()
    }

    /// At most `count` states, the first and the last among them, with about equal change between neighbours.
    pub fn telling_states(&self, shape: Shape, count: usize) -> Vec<usize> {
        let progress = self.progress(shape);
        let states = Vec::from_iter(self.states());
        let count = count.min(states.len());
        let mut chosen = vec![0];
        for place in 1..count {
            let previous = chosen[place - 1];
            let remaining = count - place;
            let goal = egui::lerp(progress[states[previous]]..=1.0, 1.0 / remaining as f64);
            let miss = |&index: &usize| (progress[states[index]] - goal).abs();
            chosen.extend((previous + 1..=states.len() - remaining).min_by(|a, b| miss(a).total_cmp(&miss(b))));
        }
        chosen.into_iter().map(|index| states[index]).collect()
    }

    pub fn level(&self, index: usize) -> Level {
        self.visits[index].level
    }

    pub fn cursor(&self, index: usize) -> Cursor {
        Cursor { time: self.level(index).time, frame: Some(index) }
    }

    /// The cursor's frame, or else the nearest that is no first guess.
    pub fn index_of(&self, cursor: Cursor) -> usize {
        let distance = |&index: &usize| (self.level(index).time - cursor.time).abs();
        // A link rounds its time to a whole step.
        let own = cursor.frame.filter(|index| *index <= self.last_index() && distance(index) <= 0.5);

        own.or_else(|| self.states().min_by(|a, b| distance(a).total_cmp(&distance(b))))
            .expect("a chain starts at a state")
    }

    /// The index of the transition that leaves the cursor's frame, or of the last if the cursor is at the end.
    pub fn transition_of(&self, cursor: Cursor) -> usize {
        self.index_of(cursor).min(self.last_index() - 1)
    }
}
