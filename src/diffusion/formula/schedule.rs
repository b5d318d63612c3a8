//! The table of βₜ that a typed βₜ or ᾱₜ gives.

use super::postfix::Postfix;
use super::{FormulaError, Line, Scalars, TypedFormula};
use crate::diffusion::{Schedule, ScheduleKind, ScheduleSettings, without_total_loss};

/// That of Ho et al. (2020).
pub fn usual_schedule() -> Schedule {
    Schedule::new(&ScheduleSettings::new(ScheduleKind::Linear, 1000)).expect("it is sound")
}

/// βₜ by a formula for either line of the schedule. ᾱ₀ is 1, whatever the formula would give.
pub(super) fn beta(line: Line, postfix: &Postfix, t: usize, timesteps: usize) -> f64 {
    let value = |t| postfix.at(&Scalars::of_time(t, timesteps)).0.number;
    let beta = match line {
        Line::AlphaBar => 1.0 - value(t) / if t == 1 { 1.0 } else { value(t - 1) },
        _ => value(t),
    };
    if t == timesteps { without_total_loss(beta) } else { beta }
}

impl TypedFormula {
    /// The schedule whose βₜ or ᾱₜ this is.
    pub(crate) fn schedule(self, line: Line, timesteps: usize) -> Result<Schedule, FormulaError> {
        self.check(line, (1..=timesteps).map(|t| Scalars::of_time(t, timesteps)))?;
        let betas = Vec::from_iter((1..=timesteps).map(|t| beta(line, self.postfix(), t, timesteps)));
        let Some((t, beta)) = (1..).zip(&betas).find(|(_, beta)| !(f64::EPSILON..1.0).contains(*beta)) else {
            return Ok(Schedule::of_betas(betas));
        };
        let rule = if line == Line::Beta {
            "β must be above 0 and below 1"
        } else {
            "ᾱ must fall from 1, and stay above 0"
        };
        Err(self.fault(format_args!("gives β = {} at t = {t}, and {rule}", super::effect::short(*beta))))
    }
}
