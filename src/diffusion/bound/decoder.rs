//! The last reverse step, which gives L₀.

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

use super::log_gaussian;

/// Half the distance between two of a pixel's 256 levels.
const HALF_BIN: f64 = 1.0 / 255.0;

/// How the last step's Gaussian gives the probability of a value of x₀.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decoder {
    /// By its mass over the pixel's bin.
    Discrete,
    /// By its density.
    Continuous,
}

impl Decoder {
    pub fn log_probability(self, value: f64, mean: f64, variance: f64) -> f64 {
        match self {
            Self::Discrete => log_bin_mass(value, mean, variance.sqrt()),
            Self::Continuous => log_gaussian(value, mean, variance),
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bins_share_all_the_mass_and_stay_finite_in_the_tails() {
        for (mean, deviation) in [(0.3, 0.01), (-1.4, 0.2), (0.0, 1e-4), (900.0, 0.005)] {
            let logs = || (0..256).map(|level| log_bin_mass(f64::from(level) / 127.5 - 1.0, mean, deviation));
            assert!(logs().all(f64::is_finite) && (logs().map(f64::exp).sum::<f64>() - 1.0).abs() < 1e-12);
        }
        assert!((log_tail(30.0) - log_tail(30.0 - 1e-12)).abs() < 1e-7, "the series meets erfc");
    }
}
