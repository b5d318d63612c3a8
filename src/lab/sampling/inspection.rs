//! The quantities inside one step, for one item.

use super::{ChainRequest, Frame};
use crate::diffusion::{Schedule, Transition};

/// The sum of each factor times its values, taken in f64.
pub fn combine(terms: &[(f64, &[f32])]) -> Vec<f32> {
    (0..terms[0].1.len())
        .map(|at| terms.iter().map(|(factor, values)| factor * f64::from(values[at])).sum::<f64>() as f32)
        .collect()
}

pub fn root_mean_square_gap(ours: &[f32], theirs: &[f32]) -> f64 {
    (ours.iter().zip(theirs).map(|(ours, theirs)| f64::from(ours - theirs).powi(2)).sum::<f64>() / ours.len() as f64)
        .sqrt()
}

/// Where a logit places a learned variance, from β̃ (0) to β (1).
pub fn variance_share(logit: f32) -> f64 {
    1.0 / (1.0 + (-f64::from(logit)).exp())
}

/// One reverse step, taken apart.
#[derive(Clone, Debug)]
pub struct Inspection {
    pub step: Transition,
    pub x: Vec<f32>,
    /// ε̂. Where x̂₀ was pulled or clipped, this is the noise that its new value implies, which is what the step used.
    pub noise: Vec<f32>,
    /// The network's own ε̂, and the one that guidance leads away from.
    pub guidance_pair: Option<[Vec<f32>; 2]>,
    /// What guidance by a loss added to x̂₀, if there is any.
    pub pull: Vec<f32>,
    pub estimate: Vec<f32>,
    /// The x̂₀ of the step before.
    pub previous: Vec<f32>,
    pub mean: Vec<f32>,
    pub z: Vec<f32>,
    /// Each value's σ. They differ only where the variance is learned, or a value is kept.
    pub sigma: Vec<f64>,
    /// σz.
    pub kick: Vec<f32>,
    pub next: Vec<f32>,
}

impl Inspection {
    /// From consecutive frames of a chain that reports its details.
    pub fn new(request: &ChainRequest, schedule: &Schedule, step: Transition, before: &Frame, after: &Frame) -> Self {
        let [from_x, from_output] = request.denoiser.output().to_noise(schedule, step.from);
        let as_noise = |output: &[f32]| combine(&[(from_x, &before.x), (from_output, output)]);
        let guidance = request.guidance_at(step.from);
        let guidance_pair = (guidance != 1.0).then(|| [as_noise(&after.output), as_noise(&after.unconditional)]);
        let mut noise = match &guidance_pair {
            Some([with, without]) => combine(&[(guidance, with), (1.0 - guidance, without)]),
            None => as_noise(&after.output),
        };
        let scale = step.from.noise();
        if !after.pull.is_empty() {
            noise = combine(&[(1.0, &noise), (-step.from.signal() / scale, &after.pull)]);
        }
        let implied = combine(&[(1.0 / scale, &before.x), (-step.from.signal() / scale, &after.estimate)]);
        for at in (0..noise.len()).filter(|&at| request.clip && after.estimate[at].abs() == 1.0) {
            noise[at] = implied[at];
        }
        let share = |at| after.logits.get(at).map_or(0.0, |&logit| variance_share(logit));
        let mut sigma: Vec<f64> =
            (0..noise.len()).map(|at| step.sigma * (0.5 * step.log_variance_gap * share(at)).exp()).collect();
        let mut mean = combine(&[
            (step.from_x, &before.x),
            (step.from_estimate, &after.estimate),
            (step.from_previous, &before.estimate),
        ]);
        // A kept value takes no reverse step: it is the forward jump of what is known.
        for at in 0..mean.len() {
            if let Some(known) = request.inpainting.as_ref().and_then(|inpainting| inpainting.kept(at)) {
                mean[at] = (step.to.signal() * f64::from(known)) as f32;
                sigma[at] = step.to.noise();
            }
        }
        Self {
            step,
            x: before.x.clone(),
            noise,
            guidance_pair,
            pull: after.pull.clone(),
            estimate: after.estimate.clone(),
            previous: before.estimate.clone(),
            mean,
            z: after.z.clone(),
            kick: sigma.iter().zip(&after.z).map(|(sigma, &z)| (sigma * f64::from(z)) as f32).collect(),
            sigma,
            next: after.x.clone(),
        }
    }
}
