use serde::{Deserialize, Serialize};

/// A noise level: the state there is x = signal · x₀ + noise · ε.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// A logarithm, because the signal of a long chain can be too small for f64.
    pub(super) log_signal: f64,
    noise_variance: f64,
    /// Its t, which need not be whole.
    pub time: f64,
}

impl Level {
    /// The data itself.
    pub const DATA: Self = Self { log_signal: 0.0, noise_variance: 0.0, time: 0.0 };

    /// The level with signal √ᾱ and noise √(1 − ᾱ).
    pub(super) fn variance_preserving(log_alpha_bar: f64, time: f64) -> Self {
        Self { log_signal: log_alpha_bar / 2.0, noise_variance: log_alpha_bar.exp_m1().abs(), time }
    }

    /// The factor on x₀.
    pub fn signal(self) -> f64 {
        self.log_signal.exp()
    }

    /// The factor on ε.
    pub fn noise(self) -> f64 {
        self.noise_variance.sqrt()
    }

    pub fn noise_variance(self) -> f64 {
        self.noise_variance
    }

    /// log(signal² / noise²).
    pub fn log_snr(self) -> f64 {
        2.0 * self.log_signal - self.noise_variance.ln()
    }

    /// σ = noise / signal, the level of y = x₀ + σε.
    pub fn sigma(self) -> f64 {
        (-self.log_snr() / 2.0).exp()
    }

    /// τ = σ/(1 + σ), the level of z = (1 − τ)x₀ + τε.
    pub fn tau(self) -> f64 {
        self.noise() / (self.signal() + self.noise())
    }

    /// The factor that takes x here to the x with the same y at another level.
    pub fn signal_ratio_to(self, other: Self) -> f64 {
        (other.log_signal - self.log_signal).exp()
    }

    pub fn is_data(self) -> bool {
        self.time == 0.0
    }

    /// The step t of a β table, if the level lies exactly on one.
    pub fn whole_step(self) -> Option<usize> {
        (self.time.fract() == 0.0).then_some(self.time as usize)
    }
}

/// Its time, with decimals only if it lies between two steps.
impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let decimals = match self.whole_step() {
            Some(_) => 0,
            None if self.time < 100.0 => 2,
            None => 1,
        };
        write!(f, "{:.decimals$}", self.time)
    }
}
