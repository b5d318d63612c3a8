//! Predictor–corrector sampling (Song et al., 2021): a step of the reverse SDE, then Langevin moves where it lands.

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Role, Sampler, Transition, langevin, sde};

/// a/σ² = 2r², with the paper's r = 0.16. The paper takes a from the batch's norms, which would make one sample
/// depend on the others.
const STEP_SIZE: f64 = 2.0 * 0.16 * 0.16;

pub static RULE: Rule = Rule {
    label: "SDE + Langevin",
    about: "Predictor–corrector: a step of the reverse SDE, and then Langevin moves that mend its error.",
    transitions,
    formula,
};

fn transitions(sampler: &Sampler, levels: StepLevels) -> Vec<Transition> {
    let moves = if levels.to.is_data() { 0 } else { sampler.moves_per_level() };
    [sde::transitions(sampler, levels), vec![langevin::transition(levels.to, levels.to, STEP_SIZE); moves]].concat()
}

fn formula(sampler: &Sampler, step: &Transition, symbols: &Symbols) -> Formula {
    if step.role == Role::Langevin {
        langevin::move_formula(symbols, STEP_SIZE)
    } else {
        sde::formula(sampler, step, symbols)
    }
}
