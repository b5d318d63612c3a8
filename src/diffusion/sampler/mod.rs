//! A sampler turns a list of noise levels into a [`Plan`]. Each has a file, which also holds its formula.

mod ddim;
mod ddpm;
mod dpm_solver;
mod euler;
mod heun;
mod langevin;
mod overshoot;
mod plan;
mod predictor_corrector;
mod rule;
mod sde;
mod typed;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use super::formula::{Line, Scalars, TypedFormula};
use super::process::MAX_TIMESTEPS;
use super::variants::named_variants;
use super::{Level, Schedule, ScheduleSettings, Spacing, Variance};
use crate::error::{Error, Result, check_range};
pub use plan::{Plan, Role, Transition, Visit};
pub use rule::{Formula, Symbols};
use rule::{Rule, StepLevels};

/// The most Langevin moves in a chain, and the number that one has unless it is told.
const MOST_MOVES: usize = 20_000;
const USUAL_MOVES: usize = 1000;

/// The rule that takes xₜ to the next frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr)]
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
    /// Euler's method on that ODE, which is DDIM with η = 0.
    Euler,
    /// The Euler–Maruyama method on the reverse SDE (Song et al., 2021).
    Sde,
    /// Annealed Langevin dynamics (Song and Ermon, 2019). K moves at each of S levels take SK + 1 calls.
    Langevin,
    /// A step of the reverse SDE, then K Langevin moves (Song et al., 2021). S steps take S + (S − 1)K calls.
    #[serde(rename = "pc")]
    #[strum(serialize = "pc")]
    PredictorCorrector,
    /// This formula for the next x.
    Typed(TypedFormula),
}

named_variants!(SamplerKind: Ddpm, Ddim, DpmSolver, Heun, Euler, Sde, Langevin, PredictorCorrector; typed: Typed);

impl SamplerKind {
    pub(crate) fn rule(self) -> &'static Rule {
        match self {
            Self::Ddpm => &ddpm::RULE,
            Self::Ddim => &ddim::RULE,
            Self::DpmSolver => &dpm_solver::RULE,
            Self::Heun => &heun::RULE,
            Self::Euler => &euler::RULE,
            Self::Sde => &sde::RULE,
            Self::Langevin => &langevin::RULE,
            Self::PredictorCorrector => &predictor_corrector::RULE,
            Self::Typed(_) => &typed::RULE,
        }
    }

    pub(crate) fn is_written_in_y(self) -> bool {
        matches!(self, Self::Euler | Self::Sde) || self.has_langevin_moves()
    }

    pub(crate) fn has_langevin_moves(self) -> bool {
        matches!(self, Self::Langevin | Self::PredictorCorrector)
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
    /// With [`Spacing::Flow`], the factor on each σ. Above 1, more of the steps are at high noise.
    #[serde(default = "no_shift")]
    pub shift: f64,
    /// The Langevin moves at each level. Without it, the predictor–corrector makes one, and annealed Langevin about
    /// 1,000 in all but at most 100 at a level.
    #[serde(default)]
    pub langevin_steps: Option<usize>,
    /// σₜ² of the DDPM sampler, and of the bound's loss weight.
    pub variance: Variance,
    /// DDIM's share of fresh noise, from 0 (none) to 1 (as DDPM with β̃ₜ).
    pub eta: f64,
    /// The weight of classifier-free guidance: 0 ignores the class and 1 is the plain conditional model.
    pub guidance: f64,
    /// The least and the greatest σ at which guidance applies (Kynkäänniemi et al., 2024). Without it, at all.
    #[serde(default)]
    pub guidance_interval: Option<[f64; 2]>,
    /// Whether an image's x̂₀ is clipped to [−1, 1]. Points are never clipped.
    pub clip: bool,
}

fn no_shift() -> f64 {
    1.0
}

impl Sampler {
    /// With even spacing and β̃ₜ, and with no guidance or clipping.
    pub(crate) fn plain(kind: SamplerKind, steps: usize) -> Self {
        Self {
            kind,
            steps,
            spacing: Spacing::Even,
            shift: no_shift(),
            langevin_steps: None,
            variance: Variance::Posterior,
            eta: 0.0,
            guidance: 1.0,
            guidance_interval: None,
            clip: false,
        }
    }

    /// Euler's method, in steps that are even in τ and with no guidance.
    pub(crate) fn even_euler(steps: usize, clip: bool) -> Self {
        Self { spacing: Spacing::Flow, clip, ..Self::plain(SamplerKind::Euler, steps) }
    }

    pub(crate) fn moves_per_level(&self) -> usize {
        let usual =
            if self.kind == SamplerKind::Langevin { (USUAL_MOVES / self.steps.max(1)).clamp(1, 100) } else { 1 };
        self.langevin_steps.unwrap_or(usual)
    }

    pub(crate) fn has_few_enough_moves(&self) -> bool {
        !self.kind.has_langevin_moves() || self.moves_per_level() <= MOST_MOVES / self.steps
    }

    /// Its calls of the denoiser, before guidance doubles any.
    pub(crate) fn calls(&self) -> usize {
        match self.kind {
            SamplerKind::Heun => 2 * self.steps - 1,
            SamplerKind::Langevin => self.steps * self.moves_per_level() + 1,
            SamplerKind::PredictorCorrector => self.steps + (self.steps - 1) * self.moves_per_level(),
            _ => self.steps,
        }
    }

    pub(crate) fn validate(&self, schedule: &ScheduleSettings) -> Result<()> {
        let most = schedule.most_steps();
        if !(1..=most).contains(&self.steps) {
            let limit = if most == schedule.timesteps { "T = " } else { "" };
            return Err(Error::Setting(format!("sampling steps must be from 1 to {limit}{most}, not {}", self.steps)));
        }
        if self.kind.has_langevin_moves() {
            let name = format!("langevin-steps, at {} levels,", self.steps);
            check_range(&name, self.moves_per_level(), 1, MOST_MOVES / self.steps)?;
        }
        check_range("shift", self.shift, 0.01, 100.0)?;
        check_range("eta", self.eta, 0.0, 1.0)?;
        if let Some([least, greatest]) = self.guidance_interval {
            check_range("the guidance interval's greatest σ", greatest, 0.0, 1e9)?;
            check_range("the guidance interval's least σ", least, 0.0, greatest)?;
        }
        check_range("guidance", self.guidance, 0.0, 50.0)
    }

    /// Refuses a typed update that is not finite on one of its steps.
    pub(crate) fn check_formula(&self, schedule: &Schedule) -> Result<()> {
        let Some(update) = self.kind.formula() else { return Ok(()) };
        let levels = self.spacing.levels(schedule, self.steps, self.shift);
        let steps = levels.array_windows().rev().map(|&[from, to]| Scalars::of_stride(from, to, schedule.timesteps()));
        update.check(Line::Update, steps).map_err(|fault| fault.in_line(Line::Update))
    }

    /// Whether it only follows the ODE. The others need the score.
    pub(crate) fn is_deterministic(&self) -> bool {
        matches!(self.kind, SamplerKind::Euler | SamplerKind::Heun | SamplerKind::DpmSolver)
            || (self.kind == SamplerKind::Ddim && self.eta == 0.0)
            || self.kind.formula().is_some_and(|update| !update.has_fresh_noise())
    }

    /// Whether its steps draw fresh noise. No sampler's last step does.
    pub(crate) fn adds_noise(&self, schedule: &Schedule) -> bool {
        let step = self.plan_through(schedule, None, &[schedule.noisiest(), schedule.least_noisy()]);
        step.transitions.iter().any(|transition| transition.sigma != 0.0)
    }

    /// The whole chain.
    pub(crate) fn plan(&self, schedule: &Schedule) -> Plan {
        self.plan_through(schedule, None, &self.spacing.levels(schedule, self.steps, self.shift))
    }

    /// The chain from `start` on, by the levels that come after it. `before` is where the step to `start` began,
    /// if the sampler is to go on as though it had taken that step.
    pub(crate) fn plan_from(&self, schedule: &Schedule, before: Option<Level>, start: Level) -> Plan {
        let later =
            self.spacing.levels(schedule, self.steps, self.shift).into_iter().filter(|level| level.time < start.time);
        self.plan_through(schedule, before, &Vec::from_iter(std::iter::once(start).chain(later)))
    }

    /// The steps between these levels, which fall.
    pub(crate) fn plan_through(&self, schedule: &Schedule, mut before: Option<Level>, levels: &[Level]) -> Plan {
        let mut transitions = Vec::new();
        for &[from, to] in levels.array_windows() {
            let step = StepLevels { before, from, to, timesteps: schedule.timesteps() };
            transitions.extend((self.kind.rule().transitions)(self, step));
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
