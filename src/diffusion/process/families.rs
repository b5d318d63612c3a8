//! The families of schedules, and the settings that pick one from a family.

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use crate::diffusion::formula::TypedFormula;
use crate::diffusion::variants::named_variants;
use crate::error::{Error, Result, check_range};

pub const MAX_TIMESTEPS: usize = 4000;
pub const MAX_BETA: f64 = 0.999;
/// A step that keeps less than this share of ᾱ keeps only what rounding has left of 0.
const NO_SIGNAL: f64 = 1e-7;

/// For the last β of a user's schedule. The cosine formula ends at ᾱ = 0, and its authors cap β for that reason
/// (Nichol and Dhariwal, 2021).
pub fn without_total_loss(beta: f64) -> f64 {
    if (1.0 - NO_SIGNAL..=1.0).contains(&beta) { MAX_BETA } else { beta }
}

/// How the noise grows with t.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr)]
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
    /// σ = √((1 − ᾱ)/ᾱ) grows by the same factor at each step, over [`ScheduleSettings::sigma_range`].
    Geometric,
    /// A flow's τ = σ/(1 + σ) is t/(T + 1).
    Flow,
    /// Follows [`Experiment::curve`](crate::Experiment::curve).
    Custom,
    /// The same, with a curve that training moves (Kingma et al., 2021).
    Learned,
    /// βₜ is this formula of t and T.
    #[strum(serialize = "typed")]
    Beta(TypedFormula),
    /// ᾱₜ is this formula of t and T.
    #[strum(serialize = "typed")]
    AlphaBar(TypedFormula),
}

named_variants!(ScheduleKind: Linear, Cosine, Quadratic, Sigmoid, Geometric, Flow, Custom, Learned; typed: Beta, AlphaBar);

impl ScheduleKind {
    pub(crate) fn has_beta_range(self) -> bool {
        matches!(self, Self::Linear | Self::Quadratic | Self::Sigmoid)
    }

    pub(crate) fn has_curve(self) -> bool {
        matches!(self, Self::Custom | Self::Learned)
    }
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
    /// σ at t = 1 and at t = T, for [`ScheduleKind::Geometric`].
    #[serde(default = "usual_sigma_range")]
    pub sigma_range: [f64; 2],
}

/// That of Karras et al. (2022).
fn usual_sigma_range() -> [f64; 2] {
    [0.002, 80.0]
}

impl ScheduleSettings {
    /// A schedule of this family and length, with [`BetaRange::Scaled`].
    pub fn new(kind: ScheduleKind, timesteps: usize) -> Self {
        Self { kind, timesteps, beta_range: BetaRange::Scaled, sigma_range: usual_sigma_range() }
    }

    /// The most steps that a sampler may take. A geometric schedule often has only ten levels, so there samplers may
    /// also stop between them.
    pub(crate) fn most_steps(&self) -> usize {
        if self.kind == ScheduleKind::Geometric { self.timesteps.max(1000) } else { self.timesteps }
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

    pub(super) fn validate(&self) -> Result<()> {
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
        let [least, most] = self.sigma_range;
        check_range("sigma-min", least, 1e-4, 1e3)?;
        check_range("sigma-max", most, 1e-4, 1e3)?;
        if least >= most {
            return Err(Error::Setting(format!("sigma-min ({least}) must be below sigma-max ({most})")));
        }
        Ok(())
    }

    /// βₜ, if the family has a formula for that.
    pub(super) fn beta(&self, t: usize) -> Option<f64> {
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
            ScheduleKind::Geometric | ScheduleKind::Flow | ScheduleKind::Custom | ScheduleKind::Learned => return None,
            ScheduleKind::Beta(_) | ScheduleKind::AlphaBar(_) => return None,
        };
        Some(beta.min(self.cap()))
    }
}
