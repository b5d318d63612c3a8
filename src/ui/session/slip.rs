//! The mistakes that the Break it tab makes on purpose.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::diffusion::{Plan, Schedule};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Slip {
    NoNoise,
    PlusSign,
    ShortChain,
    NoTime,
    NoAnnealing,
}

impl Slip {
    /// Makes the mistake in each step, if it is one of sampling.
    pub fn apply_to(self, plan: &mut Plan, schedule: &Schedule) {
        for (index, step) in plan.transitions.iter_mut().enumerate() {
            match self {
                Self::NoNoise => step.sigma = 0.0,
                Self::PlusSign => *step = step.with_plus_sign(),
                Self::NoAnnealing => *step = step.without_annealing(schedule.least_noisy(), index == 0),
                Self::ShortChain | Self::NoTime => {}
            }
        }
    }
}
