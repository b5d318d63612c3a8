use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Level, Schedule};

/// Karras's ρ. A larger one puts more of the steps at low noise.
const RHO: f64 = 7.0;

/// Which noise levels a sampler's steps visit.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Spacing {
    /// Whole steps, evenly spaced in t.
    #[default]
    Even,
    /// Even in the seventh root of σ = √((1 − ᾱ)/ᾱ), over the model's own range of σ (Karras et al., 2022).
    Karras,
    /// Whole steps, evenly spaced in √t, so that strides are short at low noise (Song, Meng and Ermon, 2021).
    Quadratic,
    /// Even in a flow's τ = σ/(1 + σ), within the model's own range of σ. [`Sampler::shift`](crate::Sampler::shift)
    /// then multiplies each σ.
    Flow,
}

impl Spacing {
    /// `steps + 1` levels, from the noisiest down to the data.
    pub(crate) fn levels(self, schedule: &Schedule, steps: usize, shift: f64) -> Vec<Level> {
        match self {
            Self::Even => schedule.even_levels(steps),
            Self::Karras => karras(schedule, steps),
            Self::Quadratic => quadratic(schedule, steps),
            Self::Flow => flow(schedule, steps, shift),
        }
    }
}

/// No stride is shorter than one step, unless there are more strides than steps.
fn quadratic(schedule: &Schedule, steps: usize) -> Vec<Level> {
    let last = schedule.noisiest().time;
    let time = |i: usize| match i {
        1.. if steps as f64 > last => 1.0 + (last - 1.0) * ((i - 1) as f64 / (steps - 1) as f64).powi(2),
        _ => (last * (i * i) as f64 / (steps * steps) as f64).round().max(i as f64),
    };
    (0..=steps).rev().map(|i| schedule.at_time(time(i))).collect()
}

/// Where even steps would pass the least noise that the network knows, they end there.
fn flow(schedule: &Schedule, steps: usize, shift: f64) -> Vec<Level> {
    let first = schedule.noisiest();
    let last = schedule.least_noisy();
    let [highest, least] = [first, last].map(|level| 1.0 / (1.0 + shift / level.sigma()));
    let lowest = least.max(highest / steps as f64);
    let level = |i: usize| match i {
        0 => first,
        _ if i + 1 == steps && lowest == least => last,
        _ => {
            let tau = highest + (lowest - highest) * i as f64 / (steps - 1) as f64;
            let level = schedule.at_log_snr(-2.0 * (shift * tau / (1.0 - tau)).ln());
            // A flow's own steps come back a rounding away from whole, and noise is keyed by the step.
            let whole = level.time.round();
            if (level.time - whole).abs() < 1e-9 { schedule.at_time(whole) } else { level }
        }
    };
    (0..steps).map(level).chain([Level::DATA]).collect()
}

/// In log SNR, which is −2 log σ, since a long chain's largest σ can be too large for f64.
fn karras(schedule: &Schedule, steps: usize) -> Vec<Level> {
    let first = schedule.noisiest();
    let last = schedule.least_noisy();
    // (σ_min / σ_max)^(1/ρ)
    let last_root = ((first.log_snr() - last.log_snr()) / (2.0 * RHO)).exp();
    let level = |i: usize| match i {
        0 => first,
        _ if i + 1 == steps => last,
        _ => {
            let root = 1.0 + i as f64 / (steps - 1) as f64 * (last_root - 1.0);
            schedule.at_log_snr(first.log_snr() - 2.0 * RHO * root.ln())
        }
    };
    (0..steps).map(level).chain([Level::DATA]).collect()
}
