use super::Level;

/// Any number of forward steps taken as one, q(xₜ | xₛ) = N(√(1 − β) xₛ, β), and their posterior q(xₛ | xₜ, x₀).
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub beta: f64,
    /// β̃.
    pub posterior_variance: f64,
    /// The factors on x₀ and on xₜ in the posterior's mean μ̃.
    pub posterior_from_x0: f64,
    pub posterior_from_xt: f64,
}

impl Stride {
    /// Between two variance-preserving levels, of which `t` is the noisier.
    pub fn between(t: Level, s: Level) -> Self {
        let log_shrinkage = t.log_signal - s.log_signal;
        let beta = -(2.0 * log_shrinkage).exp_m1();
        let noise_left = s.noise_variance() / t.noise_variance();
        Self {
            beta,
            posterior_variance: noise_left * beta,
            posterior_from_x0: s.signal() * beta / t.noise_variance(),
            posterior_from_xt: log_shrinkage.exp() * noise_left,
        }
    }
}
