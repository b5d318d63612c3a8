//! Heun's method on the probability-flow ODE (Karras et al., 2022).
//!
//! In y = x/√ᾱ and σ = √((1 − ᾱ)/ᾱ) the ODE is dy/dσ = (y − x̂₀)/σ. Euler's step from σ to σ′ guesses ỹ. Taking the
//! mean of the slopes at its two ends then moves ỹ by (σ/σ′ − 1)/2 times the change in x̂₀.

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Role, Sampler, Transition, ddim};

pub static RULE: Rule = Rule {
    label: "Heun",
    about: "No fresh noise. Each step is a first guess and its correction, so it asks the network twice.",
    transitions,
    formula,
};

fn transitions(_: &Sampler, StepLevels { from, to, .. }: StepLevels) -> Vec<Transition> {
    let euler = ddim::transition(from, to, 0.0);
    // The slope is undefined at σ = 0.
    if to.is_data() {
        return vec![euler];
    }
    let log_sigma_ratio = (to.log_snr() - from.log_snr()) / 2.0;
    let correction = to.signal() * log_sigma_ratio.exp_m1() / 2.0;
    vec![
        Transition { role: Role::Predictor, ..euler },
        Transition {
            role: Role::Corrector,
            from_estimate: correction,
            from_previous: -correction,
            ..Transition::identity(to, to)
        },
    ]
}

fn formula(_: &Sampler, step: &Transition, Symbols { x, noise, estimate, previous, to, .. }: &Symbols) -> Formula {
    let euler = format!(r"\sqrt{{\bar\alpha_{{{to}}}}}\,{estimate} + \sqrt{{1-\bar\alpha_{{{to}}}}}\,{noise}");
    let (mean, about) = match step.role {
        Role::Predictor => (euler, "Euler's step along the ODE, which is DDIM's. The tilde marks it as a first guess."),
        Role::Corrector => (
            format!(r"{x} + \tfrac12\sqrt{{\bar\alpha_t}}\,(e^h - 1)({estimate} - {previous})"),
            "Corrects the guess, as if the step had followed the mean of the slopes at its two ends. h is half the \
             step's rise in log SNR, and the prime marks the estimate from its start.",
        ),
        Role::Whole | Role::Langevin => {
            (euler, "The last step is Euler's alone, since the ODE has no slope at the data.")
        }
    };
    Formula::Gaussian { mean, variance: "0", about }
}
