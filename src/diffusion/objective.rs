use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Schedule, Variance};

const MIN_SNR_GAMMA: f64 = 5.0;

/// What the network predicts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Output {
    /// The noise ε.
    Epsilon,
    /// v = √ᾱₜ ε − √(1 − ᾱₜ) x₀.
    V,
}

impl Output {
    /// The factors on x₀ and on ε that give the right output.
    pub(crate) fn goal(self, schedule: &Schedule, t: usize) -> [f64; 2] {
        match self {
            Self::Epsilon => [0.0, 1.0],
            Self::V => [-schedule.spread(t), schedule.signal(t)],
        }
    }

    /// The factors on xₜ and on the output that give x̂₀.
    pub(crate) fn to_estimate(self, schedule: &Schedule, t: usize) -> [f64; 2] {
        let (signal, spread) = (schedule.signal(t), schedule.spread(t));
        match self {
            Self::Epsilon => [1.0 / signal, -spread / signal],
            Self::V => [signal, -spread],
        }
    }

    /// The factors on xₜ and on the output that give ε̂.
    pub(crate) fn to_noise(self, schedule: &Schedule, t: usize) -> [f64; 2] {
        match self {
            Self::Epsilon => [0.0, 1.0],
            Self::V => [schedule.spread(t), schedule.signal(t)],
        }
    }
}

/// The weight wₜ on ‖ε − ε_θ‖² in the loss.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Weighting {
    /// 1.
    Simple,
    /// βₜ² / (2σₜ²αₜ(1 − ᾱₜ)), from the variational bound.
    Bound,
    /// βₜ² / (αₜ(1 − ᾱₜ)), the squared error of the mean.
    MeanError,
    /// 1/ᾱₜ, the squared error of v.
    VError,
    /// min(SNRₜ, 5) / SNRₜ.
    MinSnr,
}

impl Weighting {
    /// wₜ for t in 1…T. Only [`Weighting::Bound`] depends on `variance`.
    pub fn weight(self, schedule: &Schedule, t: usize, variance: Variance) -> f64 {
        let beta = schedule.beta(t);
        let mean_error = beta * (beta / schedule.noise_variance(t)) / (1.0 - beta);
        match self {
            Self::Simple => 1.0,
            Self::Bound => mean_error / (2.0 * schedule.bound_variance(t, variance)),
            Self::MeanError => mean_error,
            Self::VError => 1.0 / schedule.alpha_bar(t),
            Self::MinSnr => (MIN_SNR_GAMMA / schedule.log_snr(t).exp()).min(1.0),
        }
    }
}

/// What the network predicts, and how its errors count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Objective {
    /// What the network predicts.
    pub output: Output,
    /// The weight of each t.
    pub weighting: Weighting,
}

impl Objective {
    /// The weight on the output's own squared error. The two factors can be 1e9 and 1e-9, so
    /// they meet here in f64.
    pub(crate) fn output_weight(&self, schedule: &Schedule, t: usize, variance: Variance) -> f64 {
        if (self.output, self.weighting) == (Output::V, Weighting::VError) {
            // Exact, and still defined where ᾱₜ underflows.
            return 1.0;
        }
        let [_, noise_from_output] = self.output.to_noise(schedule, t);
        self.weighting.weight(schedule, t, variance) * noise_from_output.powi(2)
    }
}
