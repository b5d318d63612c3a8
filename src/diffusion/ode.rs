//! The probability-flow ODE as a map between data and noise, and the exact likelihood that it gives (Song et al., 2021).
//!
//! With s = √ᾱ and u = ln σ the ODE is dx/du = s(sx − x̂₀), which divides by nothing that can be small.

use glam::{DVec2, DVec3};

use super::bound::log_gaussian;
use super::{Level, Schedule};
use crate::error::Result;

/// Past this σ the state has all but stopped moving.
const LARGEST_SIGMA: f64 = 80.0;
/// The denoiser is asked about these four neighbours of a point, for central differences.
pub const STENCIL: [DVec2; 4] = [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y];

/// `steps + 1` levels that rise evenly in ln σ from the least noisy.
pub fn rising_levels(schedule: &Schedule, steps: usize) -> Vec<Level> {
    let first = schedule.least_noisy().log_snr();
    let last = schedule.noisiest().log_snr().max((-2.0 * LARGEST_SIGMA.ln()).min(first - 1.0));
    (0..=steps).map(|i| schedule.at_log_snr(first + (last - first) * i as f64 / steps as f64)).collect()
}

/// The rate of change in u of each point, and of its log density (with the sign turned), which is the divergence.
async fn slopes(
    level: Level,
    states: impl Iterator<Item = DVec3> + Clone,
    denoise: impl AsyncFnOnce(Vec<DVec2>) -> Result<Vec<DVec2>>,
) -> Result<Vec<DVec3>> {
    // Small beside the finest detail at this level, and large beside the rounding of f32.
    let reach = (0.02 * level.noise()).clamp(2e-4, 1e-2);
    let estimates =
        denoise(states.clone().flat_map(|state| STENCIL.map(|way| state.truncate() + reach * way)).collect()).await?;
    let signal = level.signal();
    let slope = |(state, around): (DVec3, &[DVec2; 4])| {
        let estimate = around.iter().sum::<DVec2>() / 4.0;
        let divergence = ((around[0] - around[1]).x + (around[2] - around[3]).y) / (2.0 * reach);
        signal * (signal * state.truncate() - estimate).extend(2.0 * signal - divergence)
    };
    Ok(states.zip(estimates.as_chunks().0).map(slope).collect())
}

/// log p of each point, in nats, at the least noisy level. It takes Runge–Kutta steps over every two of `levels`, which
/// come from [`rising_levels`]. `denoise` gives x̂₀ at the level with that index.
pub async fn log_densities(
    levels: &[Level],
    points: &[DVec2],
    mut denoise: impl AsyncFnMut(usize, Vec<DVec2>) -> Result<Vec<DVec2>>,
) -> Result<Vec<f64>> {
    let signal = levels[0].signal();
    let mut states = Vec::from_iter(points.iter().map(|&point| (signal * point).extend(2.0 * signal.ln())));
    for first in (0..levels.len() - 1).step_by(2) {
        let length = (levels[first].log_snr() - levels[first + 2].log_snr()) / 2.0;
        let mut next = states.clone();
        let mut slope = vec![DVec3::ZERO; states.len()];
        for (halves, weight) in [(0, 1.0), (1, 2.0), (1, 2.0), (2, 1.0)] {
            let index = first + halves;
            let ahead = Vec::from_iter(
                states.iter().zip(&slope).map(|(state, slope)| state + slope * length * halves as f64 / 2.0),
            );
            slope = slopes(levels[index], ahead.into_iter(), async |x| denoise(index, x).await).await?;
            next.iter_mut().zip(&slope).for_each(|(state, slope)| *state += slope * length * weight / 6.0);
        }
        states = next;
    }
    Ok(states.iter().map(|end| log_gaussian(end.x, 0.0, 1.0) + log_gaussian(end.y, 0.0, 1.0) + end.z).collect())
}
