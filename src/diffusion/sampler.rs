use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Schedule, Variance};
use crate::error::{Error, Result, check_range};

/// The rule that takes xₜ to the next frame.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum SamplerKind {
    /// Ancestral sampling (Ho et al., 2020).
    Ddpm,
    /// DDIM (Song et al., 2021).
    Ddim,
    /// DPM-Solver++(2M) (Lu et al., 2022).
    #[serde(rename = "dpm++")]
    #[strum(serialize = "dpm++")]
    DpmSolver,
}

/// How a chain is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sampler {
    /// The rule for a step.
    pub kind: SamplerKind,
    /// The number of steps, from 1 to T.
    pub steps: usize,
    /// σₜ² of the DDPM sampler, and of the bound's loss weight.
    pub variance: Variance,
    /// DDIM's share of fresh noise, from 0 (none) to 1 (as DDPM with β̃ₜ).
    pub eta: f64,
    /// The weight of classifier-free guidance: 0 ignores the class and 1 is the plain conditional model.
    pub guidance: f64,
    /// Whether an image's x̂₀ is clipped to [−1, 1]. Points are never clipped.
    pub clip: bool,
}

/// One step of a chain: x_to = from_x · x_from + from_estimate · x̂₀ + from_previous · (the last
/// step's x̂₀) + σz.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    pub from: usize,
    pub to: usize,
    pub from_x: f64,
    pub from_estimate: f64,
    pub from_previous: f64,
    pub sigma: f64,
    /// Where the variance is learned, a value's σ² is `sigma`² times e to the power of f times this.
    pub log_variance_gap: f64,
    /// Which draw of noise z is. Steps with the same number share their z.
    pub draw: usize,
}

impl Transition {
    fn new(from: usize, to: usize, [from_x, from_estimate, sigma]: [f64; 3], draw: usize) -> Self {
        Self { from, to, from_x, from_estimate, from_previous: 0.0, sigma, log_variance_gap: 0.0, draw }
    }

    /// A DDPM step with a known slip: the mean is (xₜ + β ε̂ / √(1 − ᾱₜ)) / √α, where the sign should be a minus.
    pub fn with_plus_sign(self, schedule: &Schedule) -> Self {
        let beta = schedule.stride(self.from, self.to).beta;
        let gain = 1.0 / (1.0 - beta).sqrt();
        let share = beta / schedule.noise_variance(self.from);
        Self { from_x: gain * (1.0 + share), from_estimate: -gain * share * schedule.signal(self.from), ..self }
    }

    /// The forward step q(xₜ | xₜ₋₁).
    pub fn forward_step(schedule: &Schedule, t: usize) -> Self {
        let beta = schedule.beta(t);
        Self::new(t - 1, t, [(1.0 - beta).sqrt(), 0.0, beta.sqrt()], t)
    }

    /// The forward jump q(xₜ | x₀), with x₀ in the place of the estimate and one ε for every t.
    pub fn forward_jump(schedule: &Schedule, t: usize) -> Self {
        Self::new(0, t, [0.0, schedule.signal(t), schedule.spread(t)], 0)
    }
}

/// The `steps + 1` evenly spaced times from `start` down to 0. `steps` is at most `start`.
pub fn strided_times(start: usize, steps: usize) -> Vec<usize> {
    (0..=steps).rev().map(|i| (2 * start * i + steps) / (2 * steps)).collect()
}

impl Sampler {
    pub(crate) fn validate(&self, timesteps: usize) -> Result<()> {
        if !(1..=timesteps).contains(&self.steps) {
            let steps = self.steps;
            return Err(Error::Setting(format!("sampling steps must be from 1 to T = {timesteps}, not {steps}")));
        }
        check_range("eta", self.eta, 0.0, 1.0)?;
        check_range("guidance", self.guidance, 0.0, 50.0)
    }

    /// The whole chain, from T to 0.
    pub(crate) fn chain(&self, schedule: &Schedule) -> Vec<Transition> {
        self.through(schedule, &strided_times(schedule.timesteps(), self.steps))
    }

    /// The steps between these decreasing times.
    pub(crate) fn through(&self, schedule: &Schedule, times: &[usize]) -> Vec<Transition> {
        (1..times.len())
            .map(|i| self.transition(schedule, i.checked_sub(2).map(|i| times[i]), times[i - 1], times[i]))
            .collect()
    }

    fn transition(&self, schedule: &Schedule, before: Option<usize>, t: usize, s: usize) -> Transition {
        let stride = schedule.stride(t, s);
        // Rebuilds xₛ from x̂₀ and the noise that x̂₀ implies, so a clipped x̂₀ changes ε̂ too.
        let renoised = |sigma: f64| {
            let from_x = (schedule.noise_variance(s) - sigma * sigma).max(0.0).sqrt() / schedule.spread(t);
            let from_estimate = schedule.signal(s) - from_x * schedule.signal(t);
            Transition::new(t, s, [from_x, from_estimate, sigma], t)
        };
        match self.kind {
            SamplerKind::Ddpm => {
                let noisier = self.variance == Variance::Beta && s > 0;
                let learned = self.variance == Variance::Learned && s > 0;
                Transition {
                    from_x: stride.posterior_from_xt,
                    from_estimate: stride.posterior_from_x0,
                    sigma: if noisier { stride.beta } else { stride.posterior_variance }.sqrt(),
                    log_variance_gap: if learned { (stride.beta / stride.posterior_variance).ln() } else { 0.0 },
                    ..renoised(0.0)
                }
            }
            SamplerKind::Ddim => renoised(self.eta * stride.posterior_variance.sqrt()),
            SamplerKind::DpmSolver => {
                let mut step = renoised(0.0);
                // The first step has no earlier estimate, and the last spans infinite log SNR.
                if let Some(before) = before.filter(|_| s > 0) {
                    let span = |t, s| schedule.log_snr(s) - schedule.log_snr(t);
                    step.from_previous = -step.from_estimate * span(t, s) / (2.0 * span(before, t));
                    step.from_estimate -= step.from_previous;
                }
                step
            }
        }
    }
}
