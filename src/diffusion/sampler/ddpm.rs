//! Ancestral sampling (Ho et al., 2020): a draw from the posterior, with x̂₀ in the place of x₀.

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Sampler, Transition};
use crate::diffusion::{Stride, Variance};

pub static RULE: Rule =
    Rule { label: "DDPM", about: "Ancestral sampling: the model's mean, plus fresh noise.", transitions, formula };

fn transitions(sampler: &Sampler, StepLevels { from, to, .. }: StepLevels) -> Vec<Transition> {
    let stride = Stride::between(from, to);
    // β̃ is 0 on the step that lands on the data, which adds no noise.
    let variance = if to.is_data() { Variance::Posterior } else { sampler.variance };
    let gap = (stride.beta / stride.posterior_variance).ln();
    vec![Transition {
        from_x: stride.posterior_from_xt,
        from_estimate: stride.posterior_from_x0,
        sigma: if variance == Variance::Beta { stride.beta } else { stride.posterior_variance }.sqrt(),
        log_variance_gap: if variance == Variance::Learned { gap } else { 0.0 },
        ..Transition::identity(from, to)
    }]
}

fn formula(sampler: &Sampler, step: &Transition, Symbols { x, noise, .. }: &Symbols) -> Formula {
    // A stride of several steps has an α and a β of its own.
    let t = if step.from.time - step.to.time == 1.0 { "_t" } else { "" };
    Formula::Gaussian {
        mean: format!(
            r"\frac{{1}}{{\sqrt{{\alpha{t}}}}}\Big({x} - \frac{{\beta{t}}}{{\sqrt{{1-\bar\alpha_t}}}}\,{noise}\Big)"
        ),
        variance: match sampler.variance {
            Variance::Beta => r"\beta",
            Variance::Learned if step.log_variance_gap != 0.0 => r"\beta^f\tilde\beta^{1-f}",
            Variance::Learned | Variance::Posterior => r"\tilde\beta",
        },
        about: "The mean of the posterior, with x̂₀ for x₀. A stride from t to s has α = ᾱₜ/ᾱₛ and β = 1 − α.",
    }
}
