//! What a reflowed model keeps of the model that it began as, whose pairs of noise and sample it trains on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::Experiment;
use crate::compute::Shape;
use crate::error::{Result, check_range};

/// The samples that are kept take at most 64 MiB.
const MOST_VALUES: usize = 16 << 20;
const LARGEST_ROUND: usize = 256;
const MOST_STEPS: usize = 1000;

/// The model as it was when reflow began.
#[derive(Clone, Debug, PartialEq)]
pub struct Teacher {
    pub experiment: Experiment,
    pub step: u32,
    pub samples_seen: u64,
    pub average: Arc<[f32]>,
    pub pairs: PairPlan,
    pub made: MadeSamples,
}

/// How a teacher's pairs are made. This decides the student's batches, so a checkpoint records it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PairPlan {
    /// Pairs come this many at a time, so that training starts at once.
    pub round: usize,
    /// The student's steps from one round to the next.
    pub interval: u32,
    /// The number of rounds, after which no more come.
    pub rounds: usize,
    /// The solver's steps for each pair.
    pub steps: usize,
}

impl PairPlan {
    /// A checkpoint that records no plan was trained by this one.
    pub fn usual(shape: Shape) -> Self {
        let plan = if shape.is_image() {
            Self { round: 16, interval: 2, rounds: 1024, steps: 12 }
        } else {
            Self { round: 256, interval: 10, rounds: 128, steps: 40 }
        };
        Self { rounds: plan.rounds.min(plan.most_rounds(shape)), ..plan }
    }

    fn most_rounds(self, shape: Shape) -> usize {
        MOST_VALUES / shape.len() / self.round
    }

    pub fn validate(self, shape: Shape) -> Result<()> {
        check_range("the pairs in a round", self.round, 1, LARGEST_ROUND)?;
        check_range("the interval between rounds", self.interval, 1, u32::MAX)?;
        check_range("the rounds of pairs", self.rounds, 1, self.most_rounds(shape))?;
        check_range("the steps for a pair", self.steps, 1, MOST_STEPS)
    }
}

impl Teacher {
    /// How many pairs the student's step draws from.
    pub fn pairs_for(&self, step: u32) -> usize {
        let PairPlan { round, interval, rounds, .. } = self.pairs;
        round * rounds.min(1 + (step.saturating_sub(self.step) / interval) as usize)
    }
}

/// The samples of a teacher's first noises, which its copies share. They follow from the teacher, so no file holds them
/// and they never make two teachers differ.
#[derive(Clone, Debug, Default)]
pub struct MadeSamples(Arc<Mutex<Vec<f32>>>);

impl PartialEq for MadeSamples {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl MadeSamples {
    pub fn lock(&self) -> MutexGuard<'_, Vec<f32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
