//! p_θ(x₀) as the mean weight of forward chains, which tightens the bound.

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

    #[test]
    fn weights_are_averaged_in_log_space() {
        let logs = [1.0_f64, 3.0].map(|weight| weight.ln() - 5000.0);
        assert!((likelihood_estimate(&logs) - 5000.0 + LN_2).abs() < 1e-9);
        assert!((effective_sample_size(&logs) - 1.6).abs() < 1e-9);
    }
}
