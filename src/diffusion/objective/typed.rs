//! What a typed noising, target or weight means for training.

use super::Objective;
use crate::diffusion::Schedule;
use crate::diffusion::formula::{Line, Scalars, TypedFormula, are_alike};
use crate::error::Result;

/// A target that is nearer than this to a multiple of xₜ, for its size, is one but for rounding.
const LEAST_INDEPENDENCE: f64 = 1e-12;

impl Objective {
    /// Each of its lines that is typed.
    pub(crate) fn formulas(&self) -> impl Iterator<Item = (Line, TypedFormula)> + use<> {
        let all = [
            (Line::Noising, self.noising),
            (Line::Target, self.output.formula()),
            (Line::Weight, self.weighting.formula()),
        ];
        all.into_iter().filter_map(|(line, formula)| Some((line, formula?)))
    }

    /// The factors on x₀ and on ε that give the xₜ of training.
    pub(crate) fn noising(&self, schedule: &Schedule, t: usize) -> [f64; 2] {
        let level = schedule.level(t);
        let typed = self.noising.map(|formula| formula.at(&Scalars::at(schedule, level)));
        typed.map_or([level.signal(), level.noise()], |typed| [typed.x0, typed.eps])
    }

    /// Whether that xₜ is the forward jump's, however it is written.
    pub(crate) fn noises_as_usual(&self, schedule: &Schedule) -> bool {
        self.noising.is_none()
            || (1..=schedule.timesteps()).all(|t| {
                let [signal, noise] = self.noising(schedule, t);
                are_alike(signal, schedule.level(t).signal()) && are_alike(noise, schedule.level(t).noise())
            })
    }

    /// The factors on x₀ and on ε that give what the last layer should output for that xₜ.
    pub(crate) fn raw_target(&self, schedule: &Schedule, t: usize) -> [f64; 2] {
        let level = schedule.level(t);
        let usual = self.raw_output().target(schedule, level);
        if self.noising.is_none() {
            return usual;
        }
        // xₜ enters through a typed target's own x, and through a skip connection.
        let mut from_x = self.output.formula().map_or(0.0, |formula| formula.at(&Scalars::at(schedule, level)).x);
        if self.has_skip() {
            let along_x = |[on_x, on_output]: [f64; 2]| on_x + on_output * from_x;
            from_x = level.signal() * along_x(self.output.to_noise(schedule, level))
                - level.noise() * along_x(self.output.to_estimate(schedule, level));
        }
        let [signal, noise] = self.noising(schedule, t);
        [usual[0] + from_x * (signal - level.signal()), usual[1] + from_x * (noise - level.noise())]
    }

    /// The largest factor in any xₜ or target of training, or 1. Only a typed line can make it more.
    pub(crate) fn largest_factor(&self, schedule: &Schedule) -> f64 {
        let factors =
            (1..=schedule.timesteps()).flat_map(|t| [self.noising(schedule, t), self.raw_target(schedule, t)]);
        factors.flatten().map(f64::abs).fold(1.0, f64::max)
    }

    pub(crate) fn check_formulas(&self, schedule: &Schedule) -> Result<()> {
        let levels = || (1..=schedule.timesteps()).map(|t| schedule.level(t));
        for (line, formula) in self.formulas() {
            let steps = levels().map(|level| Scalars::at(schedule, level));
            formula.check(line, steps).map_err(|fault| fault.in_line(line))?;
        }
        let Some(formula) = self.output.formula() else { return Ok(()) };
        for level in levels() {
            let [from_clean, from_noise] = self.output.target(schedule, level);
            let [ours, theirs] = [level.signal() * from_noise, level.noise() * from_clean];
            if (ours - theirs).abs() <= LEAST_INDEPENDENCE * ours.abs() {
                let predicate = format!("is a multiple of x at t = {level}, so neither eps nor x0 follows from it");
                return Err(formula.fault(predicate).in_line(Line::Target));
            }
        }
        Ok(())
    }
}
