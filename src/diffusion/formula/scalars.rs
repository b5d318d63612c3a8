use crate::diffusion::{Level, Schedule, Stride};

/// The numbers that a formula may use, on one step or stride.
#[derive(Clone, Copy)]
pub struct Scalars {
    pub(super) t: f64,
    pub(super) timesteps: f64,
    pub(super) alpha: f64,
    pub(super) beta: f64,
    pub(super) alpha_bar: f64,
    pub(super) previous_alpha_bar: f64,
    /// Whether it lands on the data, so that z is 0.
    pub(super) is_last_step: bool,
}

impl Scalars {
    pub fn of_stride(from: Level, to: Level, timesteps: usize) -> Self {
        Self {
            t: from.time,
            timesteps: timesteps as f64,
            alpha: to.signal_ratio_to(from).powi(2),
            beta: Stride::between(from, to).beta,
            alpha_bar: from.signal().powi(2),
            previous_alpha_bar: to.signal().powi(2),
            is_last_step: to.is_data(),
        }
    }

    /// Of the single step that leaves this level.
    pub fn at(schedule: &Schedule, level: Level) -> Self {
        Self::of_stride(level, schedule.one_step_back(level), schedule.timesteps())
    }

    /// For a schedule's own formula, which has only t and T.
    pub(super) fn of_time(t: usize, timesteps: usize) -> Self {
        Self { t: t as f64, ..Self::of_stride(Level::DATA, Level::DATA, timesteps) }
    }
}
