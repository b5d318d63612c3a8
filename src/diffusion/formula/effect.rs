//! What a formula does to Gaussian data. There a perfect network is linear, so the result has a closed form.

use serde::Serialize;

use super::Line;
use super::table::{Row, Steps};
use crate::diffusion::{Gaussian, Level, Schedule, Stride};

const DATA: Gaussian = Gaussian { mean: 0.5, variance: 0.25 };

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Effect {
    /// Of the samples that all T steps give.
    Samples { mean: f64, deviation: f64 },
    /// The root mean square of the target, at t = 1 and t = T.
    Size { first_size: f64, last_size: f64 },
    /// The share of a perfect network's loss that comes from the first tenth of the steps.
    Loss { early_share: f64 },
}

impl Effect {
    pub fn of(line: Line, steps: &Steps, table: &[Row]) -> Self {
        let levels = Vec::from_iter(steps.0.iter().map(|(level, _)| *level));
        match line {
            Line::Beta | Line::AlphaBar => {
                let levels = Schedule::of_betas(table.iter().map(|row| row[0]).collect()).levels();
                ancestral(&levels[1..], |t| [levels[t].signal(), levels[t].noise()])
            }
            Line::Noising => ancestral(&levels, |t| [table[t - 1][0], table[t - 1][1]]),
            Line::Update => chain(table.len(), |t| {
                let [on_estimate, on_noise, sigma] = table[t - 1];
                let signal = levels[t - 1].signal();
                let noise = levels[t - 1].noise();
                let slope = (on_estimate * signal * DATA.variance + on_noise * noise) / spread([signal, noise]);
                [slope, (on_estimate - slope * signal) * DATA.mean, sigma]
            }),
            Line::Target => {
                let size = |[x0, eps, _]: Row| rounded((spread([x0, eps]) + (x0 * DATA.mean).powi(2)).sqrt());
                Self::Size { first_size: size(table[0]), last_size: size(table[table.len() - 1]) }
            }
            Line::Weight => {
                let error =
                    |level: &Level| level.signal().powi(2) * DATA.variance / spread([level.signal(), level.noise()]);
                let losses = Vec::from_iter(levels.iter().zip(table).map(|(level, row)| row[0] * error(level)));
                let early: f64 = losses[..losses.len().div_ceil(10)].iter().sum();
                Self::Loss { early_share: rounded(early / losses.iter().sum::<f64>()) }
            }
        }
    }

    /// A sentence that sets it against the reference's.
    pub fn against(self, reference: Self) -> String {
        let data = "On Gaussian data with mean 0.5 and deviation 0.5";
        let [ours, theirs] = [self, reference].map(Self::words);
        let outcome = match self {
            Self::Samples { .. } => "a perfect network's samples",
            Self::Size { .. } => {
                "a perfect network gives the same samples, since ε follows from its output. The target"
            }
            Self::Loss { .. } => "a perfect network gives the same samples. The first tenth of the steps",
        };
        if ours == theirs {
            return format!("{data}, {outcome} {ours} either way.");
        }
        format!(
            "{data}, {outcome} {ours}. With the right line, {}{theirs}.",
            if let Self::Size { .. } = self { "it " } else { "they " }
        )
    }

    fn words(self) -> String {
        match self {
            Self::Samples { mean, deviation } if !mean.hypot(deviation).is_finite() => "grow without limit".into(),
            Self::Samples { mean, deviation } => {
                format!("have mean {} and deviation {}", short(mean), short(deviation))
            }
            Self::Size { first_size, last_size } => {
                format!("has size {} at t = 1 and {} at t = T", short(first_size), short(last_size))
            }
            Self::Loss { early_share } if !early_share.is_finite() => "carry no loss".into(),
            Self::Loss { early_share } => format!("carry {}% of the loss", short(100.0 * early_share)),
        }
    }
}

/// The variance of these multiples of the data and of noise.
fn spread([signal, noise]: [f64; 2]) -> f64 {
    signal * signal * DATA.variance + noise * noise
}

/// Runs from N(0, 1) at T, where `step` gives the a, b and σ of x′ = ax + b + σz.
fn chain(timesteps: usize, step: impl Fn(usize) -> [f64; 3]) -> Effect {
    let mut state = Gaussian { mean: 0.0, variance: 1.0 };
    for [slope, offset, sigma] in (1..=timesteps).rev().map(step) {
        state =
            Gaussian { mean: slope * state.mean + offset, variance: slope * slope * state.variance + sigma * sigma };
    }
    Effect::Samples { mean: rounded(state.mean), deviation: rounded(state.variance.sqrt()) }
}

/// DDPM with σₜ² = βₜ over levels 1…T, by a network that has learned ε on the mixtures that `noising` gives.
fn ancestral(levels: &[Level], noising: impl Fn(usize) -> [f64; 2]) -> Effect {
    chain(levels.len(), |t| {
        let level = levels[t - 1];
        let beta = Stride::between(level, if t == 1 { Level::DATA } else { levels[t - 2] }).beta;
        let [signal, noise] = noising(t);
        let pull = if noise == 0.0 { 0.0 } else { beta / level.noise() * noise / spread([signal, noise]) };
        let gain = (1.0 - beta).sqrt().recip();
        [gain * (1.0 - pull), gain * pull * signal * DATA.mean, if t == 1 { 0.0 } else { beta.sqrt() }]
    })
}

/// To `digits` significant digits.
fn to_digits(value: f64, digits: usize) -> f64 {
    // Adding 0 turns −0 into 0.
    format!("{value:.*e}", digits - 1).parse::<f64>().expect("a number reads back") + 0.0
}

/// Without the digits that depend on how a formula is written.
pub fn rounded(value: f64) -> f64 {
    if value.abs() < 1e-13 { 0.0 } else { to_digits(value, 8) }
}

pub fn with_digits(value: f64, digits: usize) -> String {
    let value = to_digits(value, digits);
    let is_plain = value == 0.0 || (1e-4..1e6).contains(&value.abs());
    if is_plain { value.to_string() } else { format!("{value:e}") }.replace('-', "−")
}

pub fn short(value: f64) -> String {
    with_digits(value, 3)
}
