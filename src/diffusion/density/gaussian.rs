use serde::{Deserialize, Serialize};

/// A Gaussian in one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gaussian {
    pub mean: f64,
    pub variance: f64,
}

impl Gaussian {
    pub fn density(self, x: f64) -> f64 {
        crate::diffusion::bound::log_gaussian(x, self.mean, self.variance).exp()
    }

    /// The product of the two densities, normalised.
    pub fn times(self, other: Self) -> Self {
        let sum = self.variance + other.variance;
        Self {
            mean: (self.mean * other.variance + other.mean * self.variance) / sum,
            variance: self.variance * other.variance / sum,
        }
    }

    /// The law of the sum of one draw from each.
    pub fn convolved(self, other: Self) -> Self {
        Self { mean: self.mean + other.mean, variance: self.variance + other.variance }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_and_convolutions_match_numerical_integration() {
        let a = Gaussian { mean: -1.0, variance: 0.36 };
        let b = Gaussian { mean: 1.5, variance: 0.64 };
        let integral = |f: &dyn Fn(f64) -> f64| (-2000..2000).map(|i| f(f64::from(i) * 0.005) * 0.005).sum::<f64>();
        let mass = integral(&|u| a.density(u) * b.density(u));
        for x in [-1.0, 0.0, 0.7, 2.0] {
            assert!((a.times(b).density(x) - a.density(x) * b.density(x) / mass).abs() < 1e-9);
            assert!((a.convolved(b).density(x) - integral(&|u| a.density(u) * b.density(x - u))).abs() < 1e-9);
        }
        assert!(a.times(b).variance < a.variance && a.convolved(b).variance > b.variance);
    }
}
