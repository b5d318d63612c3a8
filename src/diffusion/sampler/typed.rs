//! An update that the user has typed.

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Sampler, Transition};
use crate::diffusion::formula::{Coefficients, Notation, Scalars, TypedFormula};

pub static RULE: Rule = Rule { label: "Typed", about: "A formula that was typed in.", transitions, formula };

fn update(sampler: &Sampler) -> TypedFormula {
    sampler.kind.formula().expect("only a typed sampler has this rule")
}

/// ε̂ is (x − √ᾱ x̂₀)/√(1 − ᾱ), so clipping x̂₀ changes it too.
fn transitions(sampler: &Sampler, StepLevels { from, to, timesteps, .. }: StepLevels) -> Vec<Transition> {
    let Coefficients { x, x0, eps, z, .. } = update(sampler).at(&Scalars::of_stride(from, to, timesteps));
    let through_noise = eps / from.noise();
    vec![Transition {
        from_x: x + through_noise,
        from_estimate: x0 - through_noise * from.signal(),
        sigma: z,
        ..Transition::identity(from, to)
    }]
}

fn formula(sampler: &Sampler, _: &Transition, Symbols { x, noise, estimate, z, to, .. }: &Symbols) -> Formula {
    Formula::Whole {
        next: update(sampler).tex(&Notation { x, x0: estimate, eps: noise, z, previous: to }),
        about: "The update as it was typed. A stride from t to s has α = ᾱₜ/ᾱₛ and β = 1 − α. On the last step z is 0.",
    }
}
