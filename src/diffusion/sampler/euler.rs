//! Euler's method on the probability-flow ODE dy/dσ = (y − x̂₀)/σ. It is DDIM, and also Euler's method on a flow.

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Sampler, Transition, ddim};

pub static RULE: Rule = Rule {
    label: "Euler",
    about: "Follows the ODE in straight steps, with no fresh noise. It is DDIM with η = 0, and a flow's usual sampler.",
    transitions,
    formula,
};

fn transitions(_: &Sampler, StepLevels { from, to, .. }: StepLevels) -> Vec<Transition> {
    vec![ddim::transition(from, to, 0.0)]
}

fn formula(_: &Sampler, _: &Transition, Symbols { y, estimate, to, .. }: &Symbols) -> Formula {
    Formula::Exploding {
        next: format!(r"{y} + (\sigma_{{{to}}} - \sigma_t)\,({y} - {estimate})/\sigma_t"),
        about: "The change in σ, times the ODE's slope. On a flow's straight line the same step is the change in τ, times the velocity.",
    }
}
