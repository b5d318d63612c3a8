//! What the network predicts, and how much its error counts at each level.

mod output;
mod time_draw;
mod typed;
mod weighting;

use serde::{Deserialize, Serialize};

use super::formula::TypedFormula;
use super::{Schedule, Variance};
use crate::error::{Error, Result};
pub use output::{Output, Preconditioning};
pub use time_draw::{TimeDraw, TimeSlots};
pub use weighting::Weighting;

/// A pair is ill-conditioned if its loss is carried by one step and less than this share of the others,
/// or if it multiplies an error by more than this factor.
const LEAST_SHARE_OF_STEPS: f64 = 0.03;
const LARGEST_AMPLIFICATION: f64 = 500.0;
/// The same in mid-chain, where it is no rare step.
const LARGEST_USUAL_AMPLIFICATION: f64 = 30.0;

/// What the network predicts, and how its errors count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredObjective", into = "StoredObjective")]
#[non_exhaustive]
pub struct Objective {
    /// What the network predicts.
    pub output: Output,
    /// With output ε, the score, x₀ or the mean, whether that is formed from ε_θ = √(1 − ᾱₜ) xₜ + √ᾱₜ · network. It spares
    /// the network from copying xₜ.
    pub skip: bool,
    /// The weight of each t.
    pub weighting: Weighting,
    /// Whether a second output learns σₜ² from the bound's terms (Nichol and Dhariwal, 2021).
    pub learned_variance: bool,
    /// The xₜ that training shows the network, in place of the forward jump. Samplers still assume that jump.
    pub noising: Option<TypedFormula>,
}

/// Stored settings can have `skip` beside output x₀ or the mean although the network has none, so theirs has its own key.
#[derive(Serialize, Deserialize)]
struct StoredObjective {
    output: Output,
    #[serde(default)]
    skip: bool,
    #[serde(default)]
    x0_or_mean_skip: bool,
    weighting: Weighting,
    #[serde(default)]
    learned_variance: bool,
    #[serde(default)]
    noising: Option<TypedFormula>,
}

fn has_own_key(output: Output) -> bool {
    matches!(output, Output::X0 | Output::Mean)
}

impl From<StoredObjective> for Objective {
    fn from(
        StoredObjective { output, skip, x0_or_mean_skip, weighting, learned_variance, noising }: StoredObjective,
    ) -> Self {
        Self {
            output,
            skip: if has_own_key(output) { x0_or_mean_skip } else { skip },
            weighting,
            learned_variance,
            noising,
        }
    }
}

impl From<Objective> for StoredObjective {
    fn from(Objective { output, skip, weighting, learned_variance, noising }: Objective) -> Self {
        Self { output, skip, x0_or_mean_skip: skip && has_own_key(output), weighting, learned_variance, noising }
    }
}

impl Objective {
    /// This output as it is, of the usual xₜ and with the simple weighting.
    pub(crate) fn plain(output: Output) -> Self {
        Self { output, skip: false, weighting: Weighting::Simple, learned_variance: false, noising: None }
    }

    pub(crate) fn has_skip(&self) -> bool {
        self.skip && self.output.can_skip()
    }

    /// What the network's last layer gives. Under the skip connection, that is v.
    pub(crate) fn raw_output(&self) -> Output {
        if self.has_skip() { Output::V } else { self.output }
    }

    pub(crate) fn check_variance(&self, variance: Variance) -> Result<()> {
        if variance == Variance::Learned && !self.learned_variance {
            return Err(Error::Setting("this model has not learned a variance; choose beta or posterior".into()));
        }
        Ok(())
    }

    /// The weight on the output's own squared error. The two factors can be 1e9 and 1e-9, so
    /// they meet here in f64.
    pub(crate) fn output_weight(&self, schedule: &Schedule, t: usize, variance: Variance) -> f64 {
        if matches!(
            (self.raw_output(), self.weighting),
            (Output::V | Output::Edm, Weighting::VError) | (Output::Flow, Weighting::FlowError)
        ) {
            // Exact, and still defined where ᾱₜ underflows.
            return 1.0;
        }
        let [_, noise_from_output] = self.raw_output().to_noise(schedule, schedule.level(t));
        self.weighting.weight(schedule, t, variance) * noise_from_output.powi(2)
    }

    /// The number of equal weights that would have the same sum and sum of squares as those on the output's error.
    fn carrying_steps(&self, schedule: &Schedule, variance: Variance) -> f64 {
        let weights = Vec::from_iter((1..=schedule.timesteps()).map(|t| self.output_weight(schedule, t, variance)));
        weights.iter().sum::<f64>().powi(2) / weights.iter().map(|weight| weight * weight).sum::<f64>()
    }

    /// Whether a few steps carry nearly all the loss.
    pub(crate) fn is_lopsided(&self, schedule: &Schedule, variance: Variance) -> bool {
        let carrying = self.carrying_steps(schedule, variance);
        carrying.is_nan() || carrying - 1.0 < LEAST_SHARE_OF_STEPS * (schedule.timesteps() - 1) as f64
    }

    /// Whether an error in the output is so much larger in x̂₀ at the first step that a chain may diverge.
    pub(crate) fn amplifies(&self, schedule: &Schedule) -> bool {
        self.raw_output().to_estimate(schedule, schedule.noisiest())[1].abs() > LARGEST_AMPLIFICATION
    }

    /// Why this output and weighting train or sample badly on this schedule, if they do.
    pub(crate) fn warning(&self, schedule: &Schedule, variance: Variance) -> Option<String> {
        let Self { output, weighting, .. } = self;
        let last = schedule.timesteps();
        let worst = |value: &dyn Fn(usize) -> f64| (1..=last).map(|t| (value(t), t)).max_by(|a, b| a.0.total_cmp(&b.0));
        let mut reasons = Vec::new();
        if self.is_lopsided(schedule, variance) {
            reasons.push(format!(
                "weighting {weighting} puts nearly all the weight on output {output} into about {:.0} of the {last} \
                 steps, near t = {}, so it learns little of the others",
                self.carrying_steps(schedule, variance),
                worst(&|t| self.output_weight(schedule, t, variance))?.1
            ));
        }
        let (factor, t) = worst(&|t| self.raw_output().to_estimate(schedule, schedule.level(t))[1].abs())?;
        if factor > LARGEST_AMPLIFICATION {
            reasons.push(format!(
                "an error in output {output} is {factor:.0} times larger in x̂₀ at t = {t}, so a chain may diverge"
            ));
        }
        let middle = last.div_ceil(2);
        let factor = self.raw_output().to_noise(schedule, schedule.level(middle))[1].abs();
        if factor > LARGEST_USUAL_AMPLIFICATION {
            reasons.push(format!(
                "even at t = {middle}, an error in output {output} is {factor:.0} times larger in ε̂, so it learns slowly"
            ));
        }
        (!reasons.is_empty()).then(|| format!("this pair is ill-conditioned: {}", reasons.join("; and ")))
    }
}
