//! DPM-Solver++(2M) (Lu et al., 2022): DDIM on an x̂₀ that is extrapolated in log SNR from the last two.

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Sampler, Transition, ddim};

pub static RULE: Rule = Rule {
    label: "DPM++ (2M)",
    about: "DPM-Solver++: no fresh noise, and it extrapolates x̂₀ from the step before.",
    transitions,
    formula,
};

fn transitions(_: &Sampler, StepLevels { before, from, to, .. }: StepLevels) -> Vec<Transition> {
    let mut step = ddim::transition(from, to, 0.0);
    // The first step has no earlier estimate, and the last spans infinite log SNR.
    if let Some(before) = before.filter(|_| !to.is_data()) {
        let rise = to.log_snr() - from.log_snr();
        let last_rise = from.log_snr() - before.log_snr();
        step.from_previous = -step.from_estimate * rise / (2.0 * last_rise);
        step.from_estimate -= step.from_previous;
    }
    vec![step]
}

fn formula(_: &Sampler, step: &Transition, Symbols { x, estimate, previous, to, .. }: &Symbols) -> Formula {
    let target = if step.from_previous == 0.0 {
        estimate.clone()
    } else {
        format!(r"\big({estimate} + \tfrac{{h}}{{2h'}}({estimate} - {previous})\big)")
    };
    Formula::Gaussian {
        mean: format!(
            r"\sqrt{{\tfrac{{1-\bar\alpha_{{{to}}}}}{{1-\bar\alpha_t}}}}\,{x} + \sqrt{{\bar\alpha_{{{to}}}}}\,(1-e^{{-h}})\,{target}"
        ),
        variance: "0",
        about: "h is half this step's rise in log SNR. A prime marks the step before, which the first and last steps do without.",
    }
}
