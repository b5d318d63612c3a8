//! The terms of the variational bound, in nats for one value.

use std::f64::consts::{SQRT_2, TAU};

use super::Schedule;

/// Half the distance between two of a pixel's 256 levels.
pub const HALF_BIN: f64 = 1.0 / 255.0;

/// KL(N(mean, variance) ‖ N(other_mean, other_variance)).
pub fn gaussian_kl([mean, variance]: [f64; 2], [other_mean, other_variance]: [f64; 2]) -> f64 {
    let excess = variance / other_variance - 1.0;
    0.5 * ((mean - other_mean).powi(2) / other_variance + excess - excess.ln_1p())
}

/// L_T = KL(q(x_T | x₀) ‖ N(0, 1)).
pub fn prior_term(schedule: &Schedule, clean: f64) -> f64 {
    let last = schedule.timesteps();
    gaussian_kl([schedule.signal(last) * clean, schedule.noise_variance(last)], [0.0, 1.0])
}

pub fn log_gaussian(x: f64, mean: f64, variance: f64) -> f64 {
    -0.5 * ((x - mean).powi(2) / variance + (TAU * variance).ln())
}

/// The log of a standard normal's mass above z.
fn log_tail(z: f64) -> f64 {
    if z < 30.0 {
        return (0.5 * libm::erfc(z / SQRT_2)).ln();
    }
    // erfc soon underflows, and by here three terms of its asymptotic series are good to 1e-7.
    log_gaussian(z, 0.0, 1.0) - z.ln() + (3.0 / z.powi(4) - 1.0 / z.powi(2)).ln_1p()
}

/// The log of the decoder's mass in the bin of `pixel`. The bins at ±1 reach to infinity.
pub fn log_bin_mass(pixel: f64, mean: f64, deviation: f64) -> f64 {
    let edge = |side: f64| {
        let open = side * pixel > 1.0 - HALF_BIN;
        if open { side * f64::INFINITY } else { (pixel + side * HALF_BIN - mean) / deviation }
    };
    // Mirrored if need be so that the bin lies in the upper tail, where masses keep their digits.
    let low = edge(-1.0);
    let high = edge(1.0);
    let (near, far) = if low + high >= 0.0 { (low, high) } else { (-high, -low) };
    log_tail(near) + (-(log_tail(far) - log_tail(near)).exp()).ln_1p()
}

/// −log of the mean of the chains' weights, which estimates −log p_θ(x₀) from above.
pub fn likelihood_estimate(log_weights: &[f64]) -> f64 {
    let largest = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = log_weights.iter().map(|weight| (weight - largest).exp()).sum();
    -largest - (total / log_weights.len() as f64).ln()
}

/// How many chains of equal weight these are worth: (Σw)² / Σw².
pub fn effective_sample_size(log_weights: &[f64]) -> f64 {
    let squared: Vec<f64> = log_weights.iter().map(|weight| 2.0 * weight).collect();
    log_weights.len() as f64 * (likelihood_estimate(&squared) - 2.0 * likelihood_estimate(log_weights)).exp()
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
    fn the_bins_share_all_the_mass_and_stay_finite_in_the_tails() {
        for (mean, deviation) in [(0.3, 0.01), (-1.4, 0.2), (0.0, 1e-4), (900.0, 0.005)] {
            let logs = || (0..256).map(|level| log_bin_mass(f64::from(level) / 127.5 - 1.0, mean, deviation));
            assert!(logs().all(f64::is_finite) && (logs().map(f64::exp).sum::<f64>() - 1.0).abs() < 1e-12);
        }
        assert!((log_tail(30.0) - log_tail(30.0 - 1e-12)).abs() < 1e-7, "the series meets erfc");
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

    #[test]
    fn weights_are_averaged_in_log_space() {
        let logs = [1.0_f64, 3.0].map(|weight| weight.ln() - 5000.0);
        assert!((likelihood_estimate(&logs) - 5000.0 + LN_2).abs() < 1e-9);
        assert!((effective_sample_size(&logs) - 1.6).abs() < 1e-9);
    }
}
