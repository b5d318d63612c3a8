//! The Euler–Maruyama method on the reverse SDE (Song et al., 2021), in y = x₀ + σε, whose score is (x̂₀ − y)/σ².

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Sampler, Transition, ddim};

pub static RULE: Rule = Rule {
    label: "reverse SDE",
    about: "Each step follows the score, and adds as much fresh noise as the forward process did over that step.",
    transitions,
    formula,
};

pub fn transitions(_: &Sampler, StepLevels { from, to, .. }: StepLevels) -> Vec<Transition> {
    if to.is_data() {
        return vec![ddim::transition(from, to, 0.0)];
    }
    // (σ² − σ′²)/σ²
    let share = -(from.log_snr() - to.log_snr()).exp_m1();
    vec![Transition::along_score(from, to, share, share)]
}

pub fn formula(_: &Sampler, step: &Transition, symbols: &Symbols) -> Formula {
    let Symbols { y, estimate, z, to, .. } = symbols;
    if step.to.is_data() {
        return Formula::landing(symbols);
    }
    let fall = format!(r"\sigma_t^2 - \sigma_{{{to}}}^2");
    Formula::Exploding {
        next: format!(r"{y} + ({fall})\,\tfrac{{{estimate} - {y}}}{{\sigma_t^2}} + \sqrt{{{fall}}}\,{z}"),
        about: "The fraction is the score. The step follows it by the fall in σ², and adds fresh noise of that variance.",
    }
}
