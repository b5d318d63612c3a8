//! DDIM (Song et al., 2021). With η = 0 it is Euler's method on the probability-flow ODE.

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Sampler, Transition};
use crate::diffusion::{Level, Stride};

pub static RULE: Rule = Rule {
    label: "DDIM",
    about: "Rebuilds the next state from x̂₀ and ε̂, with as much fresh noise as η says.",
    transitions,
    formula,
};

/// The forward jump from x̂₀ to `to`, whose noise is σz and for the rest ε̂. That ε̂ is (x − √ᾱ x̂₀)/√(1 − ᾱ), so
/// clipping x̂₀ changes it too.
pub fn transition(from: Level, to: Level, sigma: f64) -> Transition {
    let from_x = (to.noise_variance() - sigma * sigma).max(0.0).sqrt() / from.noise();
    let from_estimate = to.signal() - from_x * from.signal();
    Transition { from_x, from_estimate, sigma, ..Transition::identity(from, to) }
}

fn transitions(sampler: &Sampler, StepLevels { from, to, .. }: StepLevels) -> Vec<Transition> {
    vec![transition(from, to, sampler.eta * Stride::between(from, to).posterior_variance.sqrt())]
}

fn formula(_: &Sampler, _: &Transition, Symbols { noise, estimate, to, .. }: &Symbols) -> Formula {
    Formula::Gaussian {
        mean: format!(r"\sqrt{{\bar\alpha_{{{to}}}}}\,{estimate} + \sqrt{{1-\bar\alpha_{{{to}}}-\sigma^2}}\,{noise}"),
        variance: r"\eta^2\tilde\beta",
        about: "The forward jump to the next time, from x̂₀ and with ε̂ as most of its noise. σ is η √β̃.",
    }
}
