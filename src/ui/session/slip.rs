//! The mistakes that the Break it tab makes on purpose.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::diffusion::Transition;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Slip {
    NoNoise,
    PlusSign,
    ShortChain,
    NoTime,
}

impl Slip {
    /// Makes the mistake in a DDPM step, if it is one of sampling.
    pub fn apply_to(self, step: &mut Transition) {
        match self {
            Self::NoNoise => step.sigma = 0.0,
            Self::PlusSign => *step = step.with_plus_sign(),
            Self::ShortChain | Self::NoTime => {}
        }
    }
}
