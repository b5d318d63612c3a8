use serde::{Deserialize, Serialize};

use crate::diffusion::Schedule;
use crate::lab::model::Experiment;
use crate::lab::sampling::inspection::combine;

/// One training example, and what it adds to the loss.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub t: usize,
    pub clean: Vec<f32>,
    pub noise: Vec<f32>,
    pub noisy: Vec<f32>,
    /// ε_θ, whatever the network outputs.
    pub predicted: Vec<f32>,
    /// ε − ε_θ.
    pub error: Vec<f32>,
    pub weight: f64,
    /// The mean of the squared error.
    pub mean_square: f64,
}

impl Example {
    pub fn new(
        experiment: &Experiment,
        schedule: &Schedule,
        t: usize,
        [clean, noise, noisy]: [Vec<f32>; 3],
        output: &[f32],
    ) -> Self {
        let objective = experiment.objective;
        let [from_x, from_output] = objective.raw_output().to_noise(schedule, schedule.level(t));
        let [from_clean, from_noise] = objective.raw_target(schedule, t);
        // From the output's own error: at large t, ε − ε_θ is smaller than the rounding of xₜ.
        let error =
            combine(&[(from_output * from_clean, &clean), (from_output * from_noise, &noise), (-from_output, output)]);
        Self {
            t,
            predicted: combine(&[(from_x, &noisy), (from_output, output)]),
            weight: objective.weighting.weight(schedule, t, experiment.sampler.variance),
            mean_square: error.iter().map(|&error| f64::from(error).powi(2)).sum::<f64>() / error.len() as f64,
            error,
            clean,
            noise,
            noisy,
        }
    }

    pub fn loss(&self) -> f64 {
        self.weight * self.mean_square
    }
}
