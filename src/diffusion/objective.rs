use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Schedule, Variance};
use crate::error::{Error, Result};

const MIN_SNR_GAMMA: f64 = 5.0;
/// A pair is ill-conditioned if its loss is carried by one step and less than this share of the others,
/// or if it multiplies an error by more than this factor.
const LEAST_SHARE_OF_STEPS: f64 = 0.03;
const LARGEST_AMPLIFICATION: f64 = 1e3;
/// The same in mid-chain, where it is no rare step.
const LARGEST_USUAL_AMPLIFICATION: f64 = 30.0;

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
    /// The clean data x₀.
    X0,
    /// The posterior's mean μ̃ₜ.
    Mean,
}

impl Output {
    /// The factors on x₀ and on ε that give the right output.
    pub(crate) fn goal(self, schedule: &Schedule, t: usize) -> [f64; 2] {
        match self {
            Self::Epsilon => [0.0, 1.0],
            Self::V => [-schedule.spread(t), schedule.signal(t)],
            Self::X0 => [1.0, 0.0],
            Self::Mean => [schedule.signal(t - 1), schedule.stride(t, t - 1).posterior_from_xt * schedule.spread(t)],
        }
    }

    /// The factors on xₜ and on the output that give x̂₀.
    pub(crate) fn to_estimate(self, schedule: &Schedule, t: usize) -> [f64; 2] {
        let signal = schedule.signal(t);
        let spread = schedule.spread(t);
        match self {
            Self::Epsilon => [1.0 / signal, -spread / signal],
            Self::V => [signal, -spread],
            Self::X0 => [0.0, 1.0],
            Self::Mean => {
                let step = schedule.stride(t, t - 1);
                [-step.posterior_from_xt, 1.0].map(|factor| factor / step.posterior_from_x0)
            }
        }
    }

    /// The factors on xₜ and on the output that give ε̂.
    pub(crate) fn to_noise(self, schedule: &Schedule, t: usize) -> [f64; 2] {
        match self {
            Self::Epsilon => [0.0, 1.0],
            Self::V => [schedule.spread(t), schedule.signal(t)],
            Self::X0 => [1.0, -schedule.signal(t)].map(|factor| factor / schedule.spread(t)),
            Self::Mean => {
                let beta = schedule.beta(t);
                [1.0, -(1.0 - beta).sqrt()].map(|factor| factor * schedule.spread(t) / beta)
            }
        }
    }

    /// The factors on xₜ and on the output that give μ_θ.
    pub(crate) fn to_mean(self, schedule: &Schedule, t: usize) -> [f64; 2] {
        let step = schedule.stride(t, t - 1);
        let [from_x, from_output] = self.to_estimate(schedule, t);
        [step.posterior_from_xt + step.posterior_from_x0 * from_x, step.posterior_from_x0 * from_output]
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
    /// wₜ for t in 1…T. Only [`Weighting::Bound`] depends on `variance`, and takes β̃ₜ for a learned one.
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
    /// Whether a second output learns σₜ² from the bound's terms (Nichol and Dhariwal, 2021).
    #[serde(default)]
    pub learned_variance: bool,
}

impl Objective {
    pub(crate) fn check_variance(&self, variance: Variance) -> Result<()> {
        if variance == Variance::Learned && !self.learned_variance {
            return Err(Error::Setting("this model has not learned a variance; choose beta or posterior".into()));
        }
        Ok(())
    }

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

    /// Why this output and weighting train or sample badly on this schedule, if they do.
    pub(crate) fn warning(&self, schedule: &Schedule, variance: Variance) -> Option<String> {
        let Self { output, weighting, .. } = self;
        let last = schedule.timesteps();
        let worst = |value: &dyn Fn(usize) -> f64| (1..=last).map(|t| (value(t), t)).max_by(|a, b| a.0.total_cmp(&b.0));
        let weight = |t| self.output_weight(schedule, t, variance);
        let [sum, squares] = [1, 2].map(|power| (1..=last).map(|t| weight(t).powi(power)).sum::<f64>());
        // The number of equal weights that would have the same sum and sum of squares.
        let carrying = sum * sum / squares;
        let mut reasons = Vec::new();
        if carrying - 1.0 < LEAST_SHARE_OF_STEPS * (last - 1) as f64 {
            reasons.push(format!(
                "weighting {weighting} puts nearly all the weight on output {output} into about {carrying:.0} of the {last} \
                 steps, near t = {}, so most batches teach it little",
                worst(&weight)?.1
            ));
        }
        let (factor, t) = worst(&|t| output.to_estimate(schedule, t)[1].abs())?;
        if factor > LARGEST_AMPLIFICATION {
            reasons.push(format!(
                "an error in output {output} is {factor:.0} times larger in x̂₀ at t = {t}, so a chain may diverge"
            ));
        }
        let middle = last.div_ceil(2);
        let factor = output.to_noise(schedule, middle)[1].abs();
        if factor > LARGEST_USUAL_AMPLIFICATION {
            reasons.push(format!(
                "even at t = {middle}, an error in output {output} is {factor:.0} times larger in ε̂, so it learns slowly"
            ));
        }
        (!reasons.is_empty()).then(|| format!("this pair is ill-conditioned: {}", reasons.join("; and ")))
    }
}
