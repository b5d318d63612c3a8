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
    /// Makes the one mistake that is in neither a formula nor a model.
    pub fn apply_to(self, plan: &mut Plan, schedule: &Schedule) {
        for (index, step) in plan.transitions.iter_mut().enumerate().filter(|_| self == Self::NoAnnealing) {
            *step = step.without_annealing(schedule.least_noisy(), index == 0);
        }
    }
}
