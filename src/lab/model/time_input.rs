use serde::{Deserialize, Serialize};

use crate::compute::BufferContents;
use crate::diffusion::Level;
use crate::nn::Architecture;

/// What a network is told about the noise level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TimeInput {
    /// Its t.
    Step,
    /// Its log SNR, on a scale like that of t. So a schedule can move without changing what the weights mean.
    LogSnr,
    Hidden,
}

impl TimeInput {
    /// The features of each level.
    pub fn table(self, architecture: &Architecture, levels: &[Level]) -> BufferContents {
        let time = |level: &Level| match self {
            Self::Step => level.time,
            Self::LogSnr => (500.0 - 35.0 * level.log_snr()).clamp(0.0, 1000.0),
            Self::Hidden => 0.0,
        };
        architecture.time_table(&Vec::from_iter(levels.iter().map(time)))
    }
}
