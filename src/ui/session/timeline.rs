//! The frames of a chain, and how a cursor finds its own among them.

use crate::diffusion::{Level, Visit};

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
        self.states().count() - 1
    }

    /// The indices of the frames that are no first guesses.
    pub fn states(&self) -> impl Iterator<Item = usize> {
        (0..=self.last_index()).filter(|&index| !self.visits[index].predicted)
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
