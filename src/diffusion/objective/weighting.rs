use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use crate::diffusion::formula::{Scalars, TypedFormula};
use crate::diffusion::variants::named_variants;
use crate::diffusion::{Schedule, Variance};

const MIN_SNR_GAMMA: f64 = 5.0;

/// The weight wₜ on ‖ε − ε_θ‖² in the loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr)]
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
    /// 1/ᾱₜ, the squared error of v. It is EDM's weight too.
    VError,
    /// min(SNRₜ, 5) / SNRₜ.
    MinSnr,
    /// (1 + σ)² with σ = √((1 − ᾱₜ)/ᾱₜ), the squared error of a flow's velocity.
    FlowError,
    /// This formula.
    Typed(TypedFormula),
}

named_variants!(Weighting: Simple, Bound, MeanError, VError, MinSnr, FlowError; typed: Typed);

impl Weighting {
    /// wₜ for t in 1…T. Only [`Weighting::Bound`] depends on `variance`, and takes β̃ₜ for a learned one.
    pub fn weight(self, schedule: &Schedule, t: usize, variance: Variance) -> f64 {
        let beta = schedule.beta(t);
        let mean_error = beta * (beta / schedule.level(t).noise_variance()) / (1.0 - beta);
        match self {
            Self::Simple => 1.0,
            Self::Bound => mean_error / (2.0 * schedule.bound_variance(t, variance)),
            Self::MeanError => mean_error,
            Self::VError => 1.0 / schedule.alpha_bar(t),
            Self::FlowError => (1.0 + schedule.level(t).sigma()).powi(2),
            Self::MinSnr => (MIN_SNR_GAMMA / schedule.level(t).log_snr().exp()).min(1.0),
            Self::Typed(formula) => formula.at(&Scalars::at(schedule, schedule.level(t))).number,
        }
    }
}
