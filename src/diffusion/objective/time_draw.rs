//! How often training draws each t.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::diffusion::Schedule;

/// The mean number of slots for a t, where they differ.
const SLOTS_PER_TIME: usize = 16;

/// How often training draws each t.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum TimeDraw {
    /// Every t alike.
    #[default]
    Uniform,
    /// In proportion to the root of the weight on the network's own error. Each draw's weight is divided by its
    /// chance, so the loss stays the same and only its noise falls.
    Importance,
    /// In proportion to t, with no such correction. High noise, where an item's outline is decided, counts for more.
    Rising,
    /// With ln σ normal, by [`Optimiser::log_sigma`](crate::Optimiser::log_sigma), and no correction. For a flow that
    /// is a logit-normal τ. Every t keeps a small chance, since samplers visit them all.
    LogNormal,
}

/// A draw picks one of several equally likely slots, so its chances are exact fractions.
pub struct TimeSlots {
    draw: TimeDraw,
    /// For t = 1…T.
    counts: Vec<usize>,
    /// The same before they are rounded.
    shares: Vec<f64>,
    total: usize,
}

/// The chance that ln σ falls within half a step of t.
fn log_normal_mass([mean, deviation]: [f64; 2], schedule: &Schedule, t: usize) -> f64 {
    let below = |time: f64| {
        let level = schedule.at_time(time.clamp(1.0, schedule.timesteps() as f64));
        0.5 * libm::erfc((mean + level.log_snr() / 2.0) / deviation / std::f64::consts::SQRT_2)
    };
    below(t as f64 + 0.5) - below(t as f64 - 0.5)
}

impl TimeSlots {
    /// `weight` is that on the squared error of the network's own output, and `log_sigma` the mean and
    /// deviation of a log-normal draw.
    pub fn new(draw: TimeDraw, log_sigma: [f64; 2], schedule: &Schedule, weight: impl Fn(usize) -> f64) -> Self {
        let timesteps = schedule.timesteps();
        let in_proportion = |shares: Vec<f64>| {
            let scale = (SLOTS_PER_TIME * timesteps) as f64 / shares.iter().sum::<f64>().max(f64::MIN_POSITIVE.sqrt());
            shares.iter().map(|share| (scale * share).max(1.0)).collect()
        };
        let times = 1..=timesteps;
        let shares: Vec<f64> = match draw {
            TimeDraw::Uniform => vec![1.0; timesteps],
            TimeDraw::Importance => in_proportion(times.map(|t| weight(t).sqrt()).collect()),
            TimeDraw::LogNormal => in_proportion(times.map(|t| log_normal_mass(log_sigma, schedule, t)).collect()),
            TimeDraw::Rising => times.map(|t| ((2 * SLOTS_PER_TIME * t) as f64 / timesteps as f64).max(1.0)).collect(),
        };
        let whole = if draw == TimeDraw::Rising { f64::ceil } else { f64::round };
        let counts = Vec::from_iter(shares.iter().map(|&share| whole(share) as usize));
        Self { draw, total: counts.iter().sum(), counts, shares }
    }

    /// The t of each slot, in rising order.
    pub fn times(&self) -> impl Iterator<Item = u32> {
        (1..).zip(&self.counts).flat_map(|(t, &count)| std::iter::repeat_n(t, count))
    }

    /// How many times as often as by a uniform draw this t comes up.
    pub fn frequency(&self, t: usize) -> f64 {
        (self.counts[t - 1] * self.counts.len()) as f64 / self.total as f64
    }

    /// The factor by which the draw makes this t count in the loss, before chances are rounded to whole slots.
    pub fn emphasis(&self, t: usize) -> f64 {
        if self.draw == TimeDraw::Importance {
            1.0
        } else {
            self.shares[t - 1] * self.counts.len() as f64 / self.total as f64
        }
    }

    /// The factor on the weight of an example at this t.
    pub fn correction(&self, t: usize) -> f64 {
        if self.draw == TimeDraw::Importance { self.frequency(t).recip() } else { 1.0 }
    }
}
