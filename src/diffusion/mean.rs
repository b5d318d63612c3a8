use serde::{Deserialize, Serialize};

/// A running mean, by Welford's method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mean {
    pub count: usize,
    pub value: f64,
    squares: f64,
}

impl Mean {
    pub fn add(&mut self, value: f64) {
        let change = value - self.value;
        self.count += 1;
        self.value += change / self.count as f64;
        self.squares += change * (value - self.value);
    }

    /// The mean of the values' squares.
    pub fn mean_square(&self) -> f64 {
        self.value.powi(2) + self.squares / self.count as f64
    }

    /// The standard error, once there are two values.
    pub fn error(&self) -> Option<f64> {
        (self.count > 1).then(|| (self.squares / (self.count - 1) as f64 / self.count as f64).sqrt())
    }
}

impl FromIterator<f64> for Mean {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut mean = Self::default();
        values.into_iter().for_each(|value| mean.add(value));
        mean
    }
}
