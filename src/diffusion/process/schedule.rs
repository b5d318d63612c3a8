//! The process as a table of βₜ. Schedules that are given in σ or in τ become one too.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Level, ScheduleKind, ScheduleSettings, Stride, strided_times};
use crate::diffusion::formula::{Line, TypedFormula};
use crate::error::{Error, Result};

pub const LEARNED_KNOTS: usize = 41;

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
    /// Builds the table, or says which setting is out of range. A custom or learned schedule has its curve in the
    /// experiment, so [`Experiment::build_schedule`](crate::Experiment::build_schedule) builds those.
    pub fn new(settings: &ScheduleSettings) -> Result<Self> {
        settings.validate()?;
        let last = settings.timesteps;
        if let Some(betas) = (1..=last).map(|t| settings.beta(t)).collect::<Option<Vec<f64>>>() {
            return Ok(Self::of_betas(betas));
        }
        let log_snr = |sigma: f64| -2.0 * sigma.ln();
        let typed = |line, formula: TypedFormula| formula.schedule(line, last).map_err(|fault| fault.in_line(line));
        match settings.kind {
            ScheduleKind::Beta(formula) => typed(Line::Beta, formula),
            ScheduleKind::AlphaBar(formula) => typed(Line::AlphaBar, formula),
            ScheduleKind::Geometric => Self::along(&settings.sigma_range.map(log_snr), settings),
            ScheduleKind::Flow => {
                Self::along(&Vec::from_iter((1..=last).map(|t| log_snr(t as f64 / (last + 1 - t) as f64))), settings)
            }
            kind => {
                Err(Error::Setting(format!("a {kind} schedule has no formula: its curve comes from a model or a file")))
            }
        }
    }

    /// Each β must lie strictly between 0 and 1.
    pub(crate) fn of_betas(betas: Vec<f64>) -> Self {
        let mut log_alpha_bars = vec![0.0];
        for (t, beta) in betas.iter().enumerate() {
            log_alpha_bars.push(log_alpha_bars[t] + (-beta).ln_1p());
        }
        Self { betas, log_alpha_bars }
    }

    /// `curve` is log SNR at evenly spaced times from 1 to T, and is straight between them.
    pub(crate) fn along(curve: &[f64], settings: &ScheduleSettings) -> Result<Self> {
        settings.validate()?;
        if curve.len() < 2 {
            return Err(Error::Setting("a custom schedule needs its curve: load one from a file, or draw it".into()));
        }
        let last = settings.timesteps;
        let log_snr = |t: usize| {
            let place = ((t - 1) * (curve.len() - 1)) as f64 / (last - 1) as f64;
            let knot = (place as usize).min(curve.len() - 2);
            curve[knot] + (place - knot as f64) * (curve[knot + 1] - curve[knot])
        };
        let log_alpha_bars = Vec::from_iter([0.0].into_iter().chain((1..=last).map(|t| log_sigmoid(log_snr(t)))));
        let betas = Vec::from_iter(log_alpha_bars.array_windows().map(|[before, now]| -(now - before).exp_m1()));
        match (1..).zip(&betas).find(|(_, beta)| !(f64::EPSILON..1.0).contains(*beta)) {
            Some((t, beta)) if *beta >= 1.0 => {
                Err(Error::Setting(format!("the schedule loses all its signal at step {t}")))
            }
            Some((t, _)) => Err(Self::not_monotone(t)),
            None => Ok(Self { betas, log_alpha_bars }),
        }
    }

    pub(crate) fn not_monotone(t: usize) -> Error {
        Error::Setting(format!("the schedule is not monotone: its noise does not grow at step {t}"))
    }

    /// Its log SNR at this many evenly spaced times from 1 to T.
    pub(crate) fn curve(&self, knots: usize) -> Vec<f64> {
        let time = |knot: usize| 1.0 + (knot * (self.timesteps() - 1)) as f64 / (knots - 1) as f64;
        (0..knots).map(|knot| self.at_time(time(knot)).log_snr()).collect()
    }

    /// Where a learned schedule starts: at the curve of the usual linear one.
    pub(crate) fn first_learned_curve() -> Vec<f64> {
        Self::new(&ScheduleSettings::new(ScheduleKind::Linear, 1000)).expect("it is sound").curve(LEARNED_KNOTS)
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

    /// Steps 0 to T.
    pub(crate) fn levels(&self) -> Vec<Level> {
        (0..=self.timesteps()).map(|t| self.level(t)).collect()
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

    /// Where sampling starts.
    pub(crate) fn noisiest(&self) -> Level {
        self.level(self.timesteps())
    }

    /// The least noise that the network is trained on.
    pub(crate) fn least_noisy(&self) -> Level {
        self.level(1)
    }

    /// The level at which the network is told this time. Between two steps, log SNR is linear in time. It is infinite
    /// at the data, so there log ᾱ is.
    pub(crate) fn at_time(&self, time: f64) -> Level {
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

    /// The level one step nearer the data.
    pub(crate) fn one_step_back(&self, level: Level) -> Level {
        self.at_time((level.time - 1.0).max(0.0))
    }

    /// The level with this log SNR, which lies between those of the two ends.
    pub(crate) fn at_log_snr(&self, log_snr: f64) -> Level {
        let log_alpha_bar = log_sigmoid(log_snr);
        let t = self.log_alpha_bars.partition_point(|&known| known >= log_alpha_bar).clamp(2, self.timesteps()) - 1;
        let [before, after] = [t, t + 1].map(|t| self.level(t).log_snr());
        Level::variance_preserving(log_alpha_bar, t as f64 + (log_snr - before) / (after - before))
    }

    /// `steps + 1` levels from the noisiest down to the data, evenly spaced in time. They are whole steps, if
    /// there are that many.
    pub(crate) fn even_levels(&self, steps: usize) -> Vec<Level> {
        if steps > self.timesteps() {
            let time = |i: usize| 1.0 + (i * (self.timesteps() - 1)) as f64 / (steps - 1) as f64;
            return (0..steps).rev().map(|i| self.at_time(time(i))).chain([Level::DATA]).collect();
        }
        strided_times(self.timesteps(), steps).into_iter().map(|t| self.level(t)).collect()
    }
}

/// log ᾱ from log SNR, without overflow at either end.
fn log_sigmoid(x: f64) -> f64 {
    x.min(0.0) - (-x.abs()).exp().ln_1p()
}
