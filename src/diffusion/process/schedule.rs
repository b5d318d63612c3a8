//! DDPM's process: a table of βₜ.

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Level, Process, Stride, strided_times};
use crate::error::{Error, Result, check_range};

pub const MAX_TIMESTEPS: usize = 4000;
const MAX_BETA: f64 = 0.999;

/// How βₜ grows with t.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ScheduleKind {
    /// βₜ is linear in t.
    Linear,
    /// ᾱₜ follows a squared cosine (Nichol and Dhariwal, 2021). It takes no β range.
    Cosine,
    /// √βₜ is linear in t.
    Quadratic,
    /// βₜ follows the logistic curve from −6 to 6.
    Sigmoid,
}

/// The ends of a schedule's β.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BetaRange {
    /// 1e-4 to 0.02, times 1000/T so that a short chain still ends in noise. Each β is capped at 0.999.
    Scaled,
    /// These ends, each strictly between 0 and 1.
    Given {
        /// The low end, at t = 1.
        start: f64,
        /// The high end, at t = T.
        end: f64,
    },
}

/// Everything that defines a [`Schedule`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScheduleSettings {
    /// The family.
    pub kind: ScheduleKind,
    /// T, from 2 to 4,000.
    pub timesteps: usize,
    /// The ends of β, for the families that have them.
    pub beta_range: BetaRange,
}

impl ScheduleSettings {
    /// A schedule of this family and length, with [`BetaRange::Scaled`].
    pub fn new(kind: ScheduleKind, timesteps: usize) -> Self {
        Self { kind, timesteps, beta_range: BetaRange::Scaled }
    }

    fn uncapped_ends(&self) -> [f64; 2] {
        match self.beta_range {
            BetaRange::Scaled => [0.1, 20.0].map(|end| end / self.timesteps as f64),
            BetaRange::Given { start, end } => [start, end],
        }
    }

    /// The ends as a user could give them.
    pub(crate) fn beta_ends(&self) -> [f64; 2] {
        self.uncapped_ends().map(|end| end.min(self.cap()))
    }

    fn cap(&self) -> f64 {
        let given = self.kind != ScheduleKind::Cosine && self.beta_range != BetaRange::Scaled;
        if given { 1.0 } else { MAX_BETA }
    }

    fn validate(&self) -> Result<()> {
        check_range("timesteps (T)", self.timesteps, 2, MAX_TIMESTEPS)?;
        if let BetaRange::Given { start, end } = self.beta_range {
            for (name, beta) in [("beta-start", start), ("beta-end", end)] {
                if !(beta > 0.0 && beta < 1.0) {
                    return Err(Error::Setting(format!("{name} must be above 0 and below 1, not {beta}")));
                }
            }
            if start > end {
                return Err(Error::Setting(format!("beta-start ({start}) must not exceed beta-end ({end})")));
            }
        }
        Ok(())
    }

    fn beta(&self, t: usize) -> f64 {
        let last = self.timesteps as f64;
        let [start, end] = self.uncapped_ends();
        let along = (t - 1) as f64 / (last - 1.0);
        let between = |low: f64, high: f64, share: f64| low + (high - low) * share;
        let beta = match self.kind {
            ScheduleKind::Linear => between(start, end, along),
            ScheduleKind::Quadratic => between(start.sqrt(), end.sqrt(), along).powi(2),
            ScheduleKind::Sigmoid => between(start, end, 1.0 / (1.0 + (6.0 - 12.0 * along).exp())),
            ScheduleKind::Cosine => {
                let signal = |t: usize| ((t as f64 / last + 0.008) / 1.008 * FRAC_PI_2).cos().powi(2);
                1.0 - signal(t) / signal(t - 1)
            }
        };
        beta.min(self.cap())
    }
}

/// The variance σₜ² of the model's reverse step.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Variance {
    /// σₜ² = βₜ.
    Beta,
    /// σₜ² = β̃ₜ, the posterior's variance.
    Posterior,
    /// log σₜ² = f log βₜ + (1 − f) log β̃ₜ, where the network gives each value's f in (0, 1).
    /// It needs [`Objective::learned_variance`](crate::Objective::learned_variance).
    Learned,
}

/// A noise schedule as a table over t = 1…T. Its methods panic on a t outside that table.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    betas: Vec<f64>,
    /// log ᾱₜ from t = 0. Logarithms keep both ᾱₜ and 1 − ᾱₜ precise at the ends.
    log_alpha_bars: Vec<f64>,
}

impl Schedule {
    /// Builds the table, or says which setting is out of range.
    pub fn new(settings: &ScheduleSettings) -> Result<Self> {
        settings.validate()?;
        let betas: Vec<f64> = (1..=settings.timesteps).map(|t| settings.beta(t)).collect();
        let mut log_alpha_bars = vec![0.0];
        for (t, beta) in betas.iter().enumerate() {
            log_alpha_bars.push(log_alpha_bars[t] + (-beta).ln_1p());
        }
        Ok(Self { betas, log_alpha_bars })
    }

    /// T.
    pub fn timesteps(&self) -> usize {
        self.betas.len()
    }

    /// βₜ, the variance that forward step t adds.
    pub fn beta(&self, t: usize) -> f64 {
        self.betas[t - 1]
    }

    /// ᾱₜ, the share of the data's variance left at t. ᾱ₀ = 1.
    pub fn alpha_bar(&self, t: usize) -> f64 {
        self.log_alpha_bars[t].exp()
    }

    /// β̃ₜ, the variance of q(xₜ₋₁ | xₜ, x₀). β̃₁ = 0.
    pub fn posterior_variance(&self, t: usize) -> f64 {
        self.stride(t, t - 1).posterior_variance
    }

    /// Step t, from 0 to T. Its signal is √ᾱₜ and its noise √(1 − ᾱₜ).
    pub(crate) fn level(&self, t: usize) -> Level {
        Level::variance_preserving(self.log_alpha_bars[t], t as f64)
    }

    /// The times of steps 0 to T.
    pub(crate) fn times(&self) -> Vec<f64> {
        (0..=self.timesteps()).map(|t| t as f64).collect()
    }

    /// σₜ² as the bound uses it, where β̃₂ stands in for β̃₁ = 0.
    pub(crate) fn bound_variance(&self, t: usize, variance: Variance) -> f64 {
        match variance {
            Variance::Beta => self.beta(t),
            Variance::Posterior | Variance::Learned => self.posterior_variance(t.max(2)),
        }
    }

    /// log βₜ − log β̃ₜ: the room that a learned variance has.
    pub(crate) fn log_variance_gap(&self, t: usize) -> f64 {
        (self.beta(t) / self.bound_variance(t, Variance::Posterior)).ln()
    }

    /// σₜ² at `share` of the way from β̃ₜ to βₜ, in logarithms.
    pub(crate) fn variance_between(&self, t: usize, share: f64) -> f64 {
        self.bound_variance(t, Variance::Posterior) * (share * self.log_variance_gap(t)).exp()
    }

    /// Says so if x_T keeps enough of the data to matter.
    pub(crate) fn warning(&self) -> Option<String> {
        let last = self.timesteps();
        (self.alpha_bar(last) > 0.01).then(|| {
            format!(
                "the forward chain ends at ᾱ = {:.3}, so its last state is still {:.2} times the data plus noise. \
                 Sampling starts from pure noise, which the network never saw",
                self.alpha_bar(last),
                self.level(last).signal()
            )
        })
    }

    /// The steps between s < t, taken as one.
    pub(crate) fn stride(&self, t: usize, s: usize) -> Stride {
        Stride::between(self.level(t), self.level(s))
    }
}

impl Process for Schedule {
    fn noisiest(&self) -> Level {
        self.level(self.timesteps())
    }

    fn least_noisy(&self) -> Level {
        self.level(1)
    }

    /// Between two steps, log SNR is linear in time. It is infinite at the data, so there log ᾱ is.
    fn at_time(&self, time: f64) -> Level {
        let t = time as usize;
        let share = time.fract();
        if share == 0.0 {
            return self.level(t);
        }
        if t == 0 {
            return Level::variance_preserving(share * self.log_alpha_bars[1], time);
        }
        let log_snr = (1.0 - share) * self.level(t).log_snr() + share * self.level(t + 1).log_snr();
        Level::variance_preserving(log_sigmoid(log_snr), time)
    }

    fn at_log_snr(&self, log_snr: f64) -> Level {
        let log_alpha_bar = log_sigmoid(log_snr);
        let t = self.log_alpha_bars.partition_point(|&known| known >= log_alpha_bar).clamp(2, self.timesteps()) - 1;
        let [before, after] = [t, t + 1].map(|t| self.level(t).log_snr());
        Level::variance_preserving(log_alpha_bar, t as f64 + (log_snr - before) / (after - before))
    }

    fn even_levels(&self, steps: usize) -> Vec<Level> {
        strided_times(self.timesteps(), steps).into_iter().map(|t| self.level(t)).collect()
    }
}

/// log ᾱ from log SNR, without overflow at either end.
fn log_sigmoid(x: f64) -> f64 {
    x.min(0.0) - (-x.abs()).exp().ln_1p()
}
