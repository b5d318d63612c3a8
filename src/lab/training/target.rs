//! What the network should output for a pair. It is linear in x₀ and ε, so two factors for each t say it all.

use crate::compute::{BufferContents, TimeRow};
use crate::diffusion::{Objective, Schedule};

/// A [`TimeRow`] for each t from 0, with `weight` on the output's squared error.
pub fn time_rows(objective: &Objective, schedule: &Schedule, weight: impl Fn(usize) -> f64) -> BufferContents {
    let output = objective.raw_output();
    let row = |t| {
        let level = schedule.level(t);
        let [signal, noise] = objective.noising(schedule, t).map(|factor| factor as f32);
        let [target_from_clean, target_from_noise] = objective.raw_target(schedule, t).map(|factor| factor as f32);
        TimeRow {
            signal,
            noise,
            target_from_clean,
            target_from_noise,
            weight: weight(t) as f32,
            mean_from_error: output.to_mean(schedule, level)[1] as f32,
            log_posterior_variance: schedule.variance_between(t, 0.0).ln() as f32,
            log_variance_gap: schedule.log_variance_gap(t) as f32,
        }
    };
    let rows: Vec<TimeRow> = std::iter::once(TimeRow::default()).chain((1..=schedule.timesteps()).map(row)).collect();
    BufferContents::Reals(bytemuck::cast_slice(&rows).into())
}
