//! A learned schedule (Kingma et al., 2021).
//!
//! In λ = log SNR, a long chain's bound is prior + ½ ∫ e(λ) dλ + decoder, where e is the squared error of the noise. So
//! the curve's two ends set the bound, and they follow its gradient. The shape between them sets only the variance of
//! an estimate from one random t. That is least where the steps are as dense as the root mean square of e.

use std::f64::consts::LN_2;

use super::scorer::Subject;
use super::scores::{Batching, Scores, score};
use crate::data::Items;
use crate::diffusion::bound::prior_term;
use crate::diffusion::{Mean, Schedule, ScheduleKind, ScheduleSettings, Variance};
use crate::error::Result;
use crate::lab::device::{Device, Workload};
use crate::lab::model::Model;
use crate::lab::sampling::Denoiser;

/// Training steps between two moves of the curve.
pub const INTERVAL: u32 = 100;
/// The share of the way to the best shape that a move goes, since e is measured with noise.
const DAMPING: f64 = 0.5;
/// An end moves against its gradient at this rate, by at most this much, within these limits of ±λ.
const END_RATE: f64 = 4.0;
const LONGEST_END_MOVE: f64 = 0.5;
const END_LIMITS: [f64; 2] = [6.0, 14.0];

/// The mean of an exponential with these ends, which e is at high noise.
fn logarithmic_mean([first, last]: [f64; 2]) -> f64 {
    if (first - last).abs() < 1e-9 { first } else { (first - last) / (first / last).ln() }
}

/// Knots between new ends, such that each gap holds the same integral of `heights`, which are at the old knots.
fn equalised(curve: &[f64], heights: &[f64], [first, last]: [f64; 2]) -> Vec<f64> {
    let mut sums = vec![0.0];
    for (gap, ends) in curve.array_windows().zip(heights.array_windows::<2>()) {
        let &[high, low] = gap;
        sums.push(sums[sums.len() - 1] + (high - low) * logarithmic_mean(ends.map(|height| height.max(1e-4))));
    }
    let gaps = curve.len() - 1;
    let knot = |index: usize| {
        let goal = sums[gaps] * index as f64 / gaps as f64;
        let gap = sums.partition_point(|&sum| sum <= goal).min(gaps) - 1;
        let best = curve[gap] + (curve[gap + 1] - curve[gap]) * (goal - sums[gap]) / (sums[gap + 1] - sums[gap]);
        let moved = curve[index] + DAMPING * (best - curve[index]);
        first + (last - first) * (moved - curve[0]) / (curve[gaps] - curve[0])
    };
    (0..=gaps).map(knot).collect()
}

/// The model's curve after one move, measured with its averaged weights on some of `data`.
pub async fn moved_curve(device: &Device, model: &Model, data: &Items) -> Result<Vec<f64>> {
    let curve = if model.experiment.curve.is_empty() {
        Schedule::first_learned_curve()
    } else {
        model.experiment.curve.clone()
    };
    let count = Workload::of(data.shape).schedule_items;
    let offset = (model.step() / INTERVAL) as usize;
    let items = data.select((0..count).map(|item| (item * (data.count() / count).max(1) + offset) % data.count()));
    let denoiser = &Denoiser::Network(model.frozen().into());
    let through = |curve: &[f64]| Schedule::along(curve, &ScheduleSettings::new(ScheduleKind::Custom, curve.len()));
    // The network is told λ, so a table with one step for each knot will do.
    let measure = async |schedule: &Schedule, times: &[usize]| -> Result<Scores> {
        let no_class = model.data.classes.len() as u32;
        let seed = model.experiment.seed.wrapping_add(model.step());
        let subject = Subject { device, denoiser, schedule, variance: Variance::Beta, no_class, training: None, seed };
        score(subject, &model.data, &items, times, Batching::ItemByItem, |_| ()).await
    };
    let schedule = through(&curve)?;
    let errors = Vec::from_iter(
        measure(&schedule, &Vec::from_iter(1..=curve.len())).await?.times.iter().map(|at| at.noise_error),
    );
    let first = curve[0];
    let last = curve[curve.len() - 1];

    // Both decoders meet the same noise, so their difference is far surer than either.
    let mut decoders = [0.0; 2];
    for (decoder, shift) in decoders.iter_mut().zip([-0.5, 0.5]) {
        *decoder = measure(&through(&[first + shift, last])?, &[1]).await?.decoder.value * LN_2;
    }
    let first_gradient = errors[0].value / 2.0 + decoders[1] - decoders[0];
    // Here the prior is its own slope. Both it and e shrink with the SNR, so the gradient is taken relative to that.
    let prior: Mean = items.values(0..count).iter().map(|&value| prior_term(&schedule, value.into())).collect();
    let last_gradient = (prior.value - errors[curve.len() - 1].value / 2.0) / last.exp();

    let moved = |size: f64, gradient: f64| {
        (size - (END_RATE * gradient).clamp(-LONGEST_END_MOVE, LONGEST_END_MOVE)).clamp(END_LIMITS[0], END_LIMITS[1])
    };
    let heights = Vec::from_iter(errors.iter().map(|error| error.mean_square().sqrt()));
    Ok(equalised(&curve, &heights, [moved(first, first_gradient), -moved(-last, -last_gradient)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For data from N(0, 1), e is ᾱ, whose integral over λ is ln(1 + SNR).
    #[test]
    fn on_gaussian_data_the_shape_settles_on_its_closed_form() {
        let mut curve = Schedule::first_learned_curve();
        for _ in 0..40 {
            let heights = Vec::from_iter(curve.iter().map(|log_snr| 1.0 / (1.0 + (-log_snr).exp())));
            curve = equalised(&curve, &heights, [9.0, -6.0]);
        }
        let integrals = Vec::from_iter(curve.iter().map(|log_snr| log_snr.exp().ln_1p()));
        for (knot, integral) in integrals.iter().enumerate() {
            assert!((integral / integrals[0] - 1.0 + knot as f64 / 40.0).abs() < 0.015, "{integrals:?}");
        }
    }
}
