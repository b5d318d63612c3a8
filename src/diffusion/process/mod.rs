//! The forward process: which mixtures of data and noise there are, and what the network is told about each.

mod coordinates;
mod families;
mod level;
mod schedule;
mod spacing;
mod stride;

pub use coordinates::Coordinates;
#[cfg(not(target_arch = "wasm32"))]
pub use families::MAX_BETA;
pub use families::{BetaRange, MAX_TIMESTEPS, ScheduleKind, ScheduleSettings, without_total_loss};
pub use level::Level;
pub use schedule::{LEARNED_KNOTS, Schedule, Variance};
pub use spacing::Spacing;
pub use stride::Stride;

/// The `steps + 1` evenly spaced whole numbers from `start` down to 0. `steps` is at most `start`.
pub fn strided_times(start: usize, steps: usize) -> Vec<usize> {
    (0..=steps).rev().map(|i| (2 * start * i + steps) / (2 * steps)).collect()
}
