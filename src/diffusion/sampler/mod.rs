//! A sampler turns a list of noise levels into a [`Plan`]. Each has a file, which also holds its formula.

mod ddim;
mod ddpm;
mod dpm_solver;
mod heun;
mod plan;
mod rule;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::process::MAX_TIMESTEPS;
use super::{Level, Process, Spacing, Variance};
use crate::error::{Error, Result, check_range};
pub use plan::{Plan, Role, Transition, Visit};
pub use rule::Symbols;
use rule::{Rule, StepLevels};

const LARGEST_OVERSHOOT: f64 = 1.15;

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
    /// Heun's method on the probability-flow ODE (Karras et al., 2022). S steps take 2S − 1 calls of the network.
    Heun,
}

impl SamplerKind {
    pub(crate) fn rule(self) -> &'static Rule {
        match self {
            Self::Ddpm => &ddpm::RULE,
            Self::Ddim => &ddim::RULE,
            Self::DpmSolver => &dpm_solver::RULE,
            Self::Heun => &heun::RULE,
        }
    }
}

/// How a chain is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sampler {
    /// The rule for a step.
    pub kind: SamplerKind,
    /// The number of steps, from 1 to T.
    pub steps: usize,
    /// Which noise levels those steps visit.
    #[serde(default)]
    pub spacing: Spacing,
    /// σₜ² of the DDPM sampler, and of the bound's loss weight.
    pub variance: Variance,
    /// DDIM's share of fresh noise, from 0 (none) to 1 (as DDPM with β̃ₜ).
    pub eta: f64,
    /// The weight of classifier-free guidance: 0 ignores the class and 1 is the plain conditional model.
    pub guidance: f64,
    /// Whether an image's x̂₀ is clipped to [−1, 1]. Points are never clipped.
    pub clip: bool,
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

    /// Whether its steps draw fresh noise. No sampler's last step does.
    pub(crate) fn adds_noise(&self, process: &dyn Process) -> bool {
        let step = self.plan_through(None, &[process.noisiest(), process.least_noisy()]);
        step.transitions.iter().any(|transition| transition.sigma > 0.0)
    }

    /// Says so if its steps are too long for it. The test is data from N(0, 1), whose exact x̂₀ is signal · x.
    pub(crate) fn warning(&self, process: &dyn Process) -> Option<String> {
        let mut x = 1.0;
        let mut previous = 0.0;
        for step in self.plan(process).transitions {
            let estimate = step.from.signal() * x;
            x = step.from_x * x + step.from_estimate * estimate + step.from_previous * previous;
            previous = estimate;
        }
        let remedy = if self.spacing == Spacing::Karras { "more steps" } else { "Karras's spacing, or more steps" };
        (x.abs() > LARGEST_OVERSHOOT).then(|| {
            format!(
                "these steps are too long for this sampler: even with a perfect denoiser, Gaussian data would come out \
                 {:.1} times too wide. Choose {remedy}",
                x.abs()
            )
        })
    }

    /// The whole chain.
    pub(crate) fn plan(&self, process: &dyn Process) -> Plan {
        self.plan_through(None, &self.spacing.levels(process, self.steps))
    }

    /// The chain from `start` on, by the levels that come after it. `before` is where the step to `start` began,
    /// if the sampler is to go on as though it had taken that step.
    pub(crate) fn plan_from(&self, process: &dyn Process, before: Option<Level>, start: Level) -> Plan {
        let later = self.spacing.levels(process, self.steps).into_iter().filter(|level| level.time < start.time);
        self.plan_through(before, &Vec::from_iter(std::iter::once(start).chain(later)))
    }

    /// The steps between these levels, which fall.
    pub(crate) fn plan_through(&self, mut before: Option<Level>, levels: &[Level]) -> Plan {
        let mut transitions = Vec::new();
        for &[from, to] in levels.array_windows() {
            transitions.extend((self.kind.rule().transitions)(self, StepLevels { before, from, to }));
            before = Some(from);
        }
        // Noise is numbered by its index in the plan. The first call at a whole t takes the number t instead, so that
        // chains of different lengths share their noise there, and a stored seed keeps its samples.
        let mut last_level = None;
        for (index, transition) in transitions.iter_mut().enumerate() {
            let first_call = last_level.replace(transition.from) != Some(transition.from);
            transition.draw = transition.from.whole_step().filter(|_| first_call).unwrap_or(MAX_TIMESTEPS + 1 + index);
        }
        Plan { transitions }
    }
}
