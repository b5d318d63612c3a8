//! The forward process: which mixtures of data and noise there are, and what the network is told about each.

mod coordinates;
mod families;
mod level;
mod schedule;
mod spacing;
mod stride;

pub use coordinates::Coordinates;
pub use families::{BetaRange, MAX_TIMESTEPS, ScheduleKind, ScheduleSettings};
pub use level::Level;
pub use schedule::{Schedule, Variance};
pub use spacing::Spacing;
pub use stride::Stride;

/// Hands out noise levels. Samplers and chains know a model's process only through this.
///
/// [`Schedule`], a table of βₜ, is one. The bound and the decoder need its whole steps, so they ask for it by name.
pub trait Process {
    /// Where sampling starts.
    fn noisiest(&self) -> Level;

    /// The least noise that the network is trained on.
    fn least_noisy(&self) -> Level;

    /// The level at which the network is told this time.
    fn at_time(&self, time: f64) -> Level;

    /// The level with this log SNR, which lies between those of the two ends.
    fn at_log_snr(&self, log_snr: f64) -> Level;

    /// `steps + 1` levels from the noisiest down to the data, evenly spaced in time. They are whole steps, if
    /// there are that many.
    fn even_levels(&self, steps: usize) -> Vec<Level>;
}

/// The `steps + 1` evenly spaced whole numbers from `start` down to 0. `steps` is at most `start`.
pub fn strided_times(start: usize, steps: usize) -> Vec<usize> {
    (0..=steps).rev().map(|i| (2 * start * i + steps) / (2 * steps)).collect()
}
