//! Three ways to write one noisy state. Everything is computed in the first, and the others are multiples of it.

use serde::{Deserialize, Serialize};

use super::Level;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Coordinates {
    /// DDPM's x = √ᾱ x₀ + √(1 − ᾱ) ε, which keeps a unit variance.
    #[default]
    Preserving,
    /// Score matching's y = x₀ + σε, whose variance explodes.
    Exploding,
    /// A flow's z = (1 − τ)x₀ + τε.
    Straight,
}

impl Coordinates {
    /// The state in these coordinates, as a multiple of x.
    pub fn scale(self, level: Level) -> f64 {
        match self {
            Self::Preserving => 1.0,
            Self::Exploding => level.signal().recip(),
            Self::Straight => (level.signal() + level.noise()).recip(),
        }
    }

    /// What they call a level: t, σ or τ.
    pub fn clock(self, level: Level) -> f64 {
        match self {
            Self::Preserving => level.time,
            Self::Exploding => level.sigma(),
            Self::Straight => level.tau(),
        }
    }
}
