//! The terms of the variational bound, in nats for one value. `shaders/bound_terms.wgsl` measures them on a model.

mod decoder;
mod importance_sampling;

use std::f64::consts::TAU;

use super::Schedule;
pub use decoder::Decoder;
#[cfg(test)]
pub use decoder::log_bin_mass;
pub use importance_sampling::{effective_sample_size, likelihood_estimate};

/// KL(N(mean, variance) ‖ N(other_mean, other_variance)).
pub fn gaussian_kl([mean, variance]: [f64; 2], [other_mean, other_variance]: [f64; 2]) -> f64 {
    let excess = variance / other_variance - 1.0;
    0.5 * ((mean - other_mean).powi(2) / other_variance + excess - excess.ln_1p())
}

/// L_T = KL(q(x_T | x₀) ‖ N(0, 1)).
pub fn prior_term(schedule: &Schedule, clean: f64) -> f64 {
    let last = schedule.timesteps();
    gaussian_kl([schedule.level(last).signal() * clean, schedule.level(last).noise_variance()], [0.0, 1.0])
}

pub fn log_gaussian(x: f64, mean: f64, variance: f64) -> f64 {
    -0.5 * ((x - mean).powi(2) / variance + (TAU * variance).ln())
}

#[cfg(test)]
mod tests {
    use std::f64::consts::LN_2;

    use super::*;
    use crate::diffusion::ScheduleKind;
    use crate::diffusion::diffusers::schedule;

    #[test]
    fn the_prior_and_the_decoder_have_their_known_values() {
        for pixel in [-1.0, 1.0] {
            assert!((prior_term(&schedule(ScheduleKind::Linear, 1000), pixel) / LN_2 - 2.9113e-5).abs() < 1e-9);
            assert!((-log_bin_mass(pixel, pixel, 0.01) / LN_2 - 0.6159).abs() < 1e-4);
        }
        assert!((-log_bin_mass(0.2, 0.2, 0.01) / LN_2 - 1.7128).abs() < 1e-4);
    }

    #[test]
    fn the_closed_form_kl_matches_numerical_integration() {
        for (q, p) in [([0.3, 0.04], [0.1, 0.09]), ([-2.0, 1.5], [0.0, 1.0]), ([0.0, 0.5], [0.0, 0.5])] {
            let integrand =
                |x| log_gaussian(x, q[0], q[1]).exp() * (log_gaussian(x, q[0], q[1]) - log_gaussian(x, p[0], p[1]));
            let integral: f64 = (-15_000..15_000).map(|step| integrand(f64::from(step) * 1e-3) * 1e-3).sum();
            assert!((gaussian_kl(q, p) - integral).abs() < 1e-9);
        }
    }
}
