//! The settings of the reverse chain. None of them discards a model, and none changes x_T.

use egui::Ui;
use strum::VariantArray as _;

use super::model::and_typed;
use crate::data::{Classes, Dealing};
use crate::diffusion::{Sampler, SamplerKind, Spacing, Variance};
use crate::lab::Experiment;
use crate::lab::model::abilities::{Abilities, Task};
use crate::ui::figure::numbers::count;
use crate::ui::item_options::ItemOptions;
use crate::ui::session::{Action, Choices, Denoisers, Direction, Session, Training};
use crate::ui::widgets::layout::ask_for_stage;
use crate::ui::widgets::layout::warning;
use crate::ui::widgets::{
    Choice, button, checkbox, folded, heading, menu_row, menu_row_unless, note, number_row, remembered, row,
    settings_grid,
};

pub const SPACINGS: [Choice<Spacing>; Spacing::VARIANTS.len()] = [
    (Spacing::Even, "even in t", "Whole steps, evenly spaced from T to 0."),
    (
        Spacing::Karras,
        "Karras",
        "Even in the seventh root of σ = √((1 − ᾱ)/ᾱ). Most levels fall between two whole steps.",
    ),
    (Spacing::Quadratic, "quadratic", "Whole steps, evenly spaced in √t: short strides near the data."),
    (
        Spacing::Flow,
        "even in τ",
        "Even in a flow's τ = σ/(1 + σ), and never outside the levels that the model was trained on.",
    ),
];

const USUAL_INTERVAL: [f64; 2] = [0.3, 5.0];
const VARIANCES: [Choice<Variance>; 3] = [
    (Variance::Beta, "βₜ", "The forward step's variance."),
    (Variance::Posterior, "β̃ₜ (posterior)", "The variance that would be right if x₀ were known."),
    (Variance::Learned, "learned", "The network's own choice between the two, for each value."),
];

/// The choices of σₜ² that this model has.
pub fn variances(experiment: &Experiment) -> &'static [Choice<'static, Variance>] {
    &VARIANCES[..2 + usize::from(experiment.objective.learned_variance)]
}

pub fn show(ui: &mut Ui, session: &Session, draft: &mut Experiment) {
    heading(ui, "Sampler");
    let sample = |ui: &mut Ui| button(ui, "Sample", "Start a new reverse chain on the newest weights.");
    if ui.add_enabled_ui(session.is_ready(), sample).inner {
        session.send(Action::Sample);
        session.send(Action::TogglePlayback);
        ask_for_stage(ui);
    }
    let Training { experiment, schedule, .. } = &session.training;
    let search = || experiment.sampler_warning(&experiment.sampler, schedule);
    if let Some(text) = remembered(ui, "sampler's warning", experiment, search) {
        warning(ui, &text);
    }
    folded(
        ui,
        "Sampler settings",
        "How the reverse chain runs. A change keeps the starting noise, so its effect is plain.",
        |ui| {
            stride_button(ui, draft);
            settings_grid(ui, "sampler", |ui| session.choose(|choices| settings(ui, session, choices, draft)));
            if let Some(preview) = session.stage().chain().filter(|_| session.stage().is_live()) {
                let size = format!("{} samples in {} steps", count(preview.count() as u64), preview.timeline.steps());
                note(ui, format!("The stage shows a preview: {size}, by the network. Sample uses all these settings."));
            }
        },
    );
}

fn stride_button(ui: &mut Ui, draft: &mut Experiment) {
    let last = draft.schedule.timesteps;
    let (steps, label) = if draft.sampler.steps < last {
        (last, format!("Take all {} steps", count(last as u64)))
    } else {
        (last.min(50), "Take 50 long steps".into())
    };
    let help = "The derivation undoes every forward step in turn. Fewer, longer steps are quicker.";
    if steps != draft.sampler.steps && button(ui, &label, help) {
        draft.sampler.steps = steps;
    }
}

/// The rows that are part of the experiment.
pub fn rule(ui: &mut Ui, session: &Session, draft: &mut Experiment) {
    steps(ui, session, draft);
    if session.data.has_classes() {
        guidance(ui, &mut draft.sampler);
    }
}

fn steps(ui: &mut Ui, session: &Session, draft: &mut Experiment) {
    let variances = variances(draft);
    let abilities = Abilities::new(draft.coupling, &draft.data);
    let sampler = &mut draft.sampler;
    let kinds = Vec::from_iter(SamplerKind::VARIANTS.iter().map(|&kind| (kind, kind.rule().label, kind.rule().about)));
    let own = *sampler;
    let kinds = and_typed(&kinds, own.kind, own.kind.formula());
    let obstacle = |kind| abilities.check_sampler(&Sampler { kind, eta: 0.0, ..own }).err();
    menu_row_unless(ui, ("Sampler", "The rule for one reverse step."), &mut sampler.kind, &kinds, obstacle);
    number_row(ui, "Steps", "Steps from noise to data, from 1 to T.", &mut sampler.steps, 0.5);
    menu_row(ui, "Spacing", "Which noise levels the steps visit.", &mut sampler.spacing, &SPACINGS);
    if sampler.spacing == Spacing::Flow {
        number_row(
            ui,
            "Shift",
            "Multiplies each σ. Above 1, more of the steps are at high noise.",
            &mut sampler.shift,
            0.02,
        );
    }
    if sampler.kind.has_langevin_moves() {
        let mut moves = sampler.moves_per_level();
        number_row(ui, "Moves", "The Langevin moves at each level. Each is a call of the network.", &mut moves, 0.2);
        if moves != sampler.moves_per_level() {
            sampler.langevin_steps = Some(moves);
        }
    }
    menu_row(
        ui,
        "Variance",
        "σₜ², the noise that a DDPM step adds. The bound's loss weight uses it too.",
        &mut sampler.variance,
        variances,
    );
    if sampler.kind == SamplerKind::Ddim {
        number_row(ui, "η", "DDIM's share of fresh noise: 0 is none, and 1 is DDPM with β̃ₜ.", &mut sampler.eta, 0.01);
    }
    if ItemOptions::of(session.training.origin.shape).can_clip {
        row(ui, "Clipping", "Pixels lie in [−1, 1], so an estimate outside that is certainly wrong.", |ui| {
            checkbox(ui, &mut sampler.clip, "clip x̂₀", "Clip x̂₀ to [−1, 1] at each step.")
        });
    }
}

fn guidance(ui: &mut Ui, sampler: &mut Sampler) {
    let help = "1 is the plain model, and more exaggerates what sets it apart. With classes, 0 ignores the class.";
    number_row(ui, "Guidance", help, &mut sampler.guidance, 0.05);
    let mut is_limited = sampler.guidance_interval.is_some();
    let help =
        "At high noise guidance costs variety, and at low noise it does little. Outside an interval it is left out.";
    if row(ui, "Interval", help, |ui| checkbox(ui, &mut is_limited, "limit it", help)) {
        sampler.guidance_interval = is_limited.then_some(USUAL_INTERVAL);
    }
    if let Some([least, greatest]) = &mut sampler.guidance_interval {
        number_row(ui, "From σ", "The least noise at which guidance applies.", least, 0.01);
        number_row(ui, "To σ", "The most noise at which guidance applies.", greatest, 0.05);
    }
}

/// Returns whether the choice changed.
fn guide(ui: &mut Ui, session: &Session, guide: &mut Option<u32>, sampler: &mut Sampler) -> bool {
    let steps = session
        .training
        .previews
        .milestones()
        .map(|weights| weights.step)
        .filter(|&step| step < session.training.step());
    let steps = Vec::from_iter(steps.map(|step| (step, format!("step {}", count(step)))));
    let usual = (
        None,
        if session.data.has_classes() { "no class" } else { "nothing" },
        "Earlier steps are listed here once you have trained a model in this page.",
    );
    let earlier = steps
        .iter()
        .map(|(step, name)| (Some(*step), name.as_str(), "Autoguidance: away from the mistakes of these weights."));
    let help =
        "What guidance leads away from. Once you have trained a model here, it can be an earlier step of that model.";
    let changed = menu_row(ui, "Away from", help, guide, &Vec::from_iter(std::iter::once(usual).chain(earlier)));
    if changed && guide.is_some() && sampler.guidance == 1.0 {
        sampler.guidance = 1.5;
    }
    changed
}

/// Returns whether the choice changed.
fn class_row(ui: &mut Ui, session: &Session, choices: &mut Choices) -> bool {
    let data = &session.data.info;
    let help = "The class that each sample is asked to be.";
    let no_class = (Classes::None, "no class", "The network is told no class, and draws from them all.");
    let named = (0..).zip(&data.classes).map(|(label, name)| (Classes::Only(label), name.as_str(), ""));
    let abilities = session.training.experiment.abilities();
    let obstacle = |classes| abilities.check(Task::NO_CLASS).err().filter(|_| classes == Classes::None);
    if let Some(intervention) = choices.intervention.as_mut().filter(|_| choices.direction == Direction::Reverse) {
        let label = intervention.label.filter(|&label| (label as usize) < data.classes.len());
        let mut classes = label.map_or(Classes::None, Classes::Only);
        let options = Vec::from_iter(std::iter::once(no_class).chain(named));
        let changed = menu_row_unless(ui, ("Class", help), &mut classes, &options, obstacle);
        intervention.label = data.labels(0..1, classes).pop();
        return changed;
    }
    let shares = (Classes::Shares, "as in the data", "Each class as often as the data has it.");
    let shares = data.has_unequal_classes().then_some(shares);
    let in_turn = (Classes::InTurn, "each in turn", "Every class equally often.");
    let options = Vec::from_iter(shares.into_iter().chain([in_turn, no_class]).chain(named));
    let is_in_turn = shares.is_none() && choices.classes() == Classes::Shares;
    let mut classes = if is_in_turn { Classes::InTurn } else { choices.classes() };
    if !menu_row_unless(ui, ("Class", help), &mut classes, &options, obstacle) {
        return false;
    }
    (choices.class, choices.dealing) = match classes {
        Classes::Only(class) => (Some(class), choices.dealing),
        Classes::None => (None, Dealing::None),
        Classes::InTurn if shares.is_some() => (None, Dealing::InTurn),
        Classes::InTurn | Classes::Shares => (None, Dealing::Shares),
    };
    true
}

fn settings(ui: &mut Ui, session: &Session, choices: &mut Choices, draft: &mut Experiment) {
    steps(ui, session, draft);
    let shape = session.training.origin.shape;
    let mut changed = guide(ui, session, &mut choices.guide, &mut draft.sampler);
    if session.data.has_classes() || choices.guide.is_some() {
        guidance(ui, &mut draft.sampler);
    }

    // An intervention's futures stand in for the usual samples, so these two rows are about them.
    if session.data.has_classes() {
        changed |= class_row(ui, session, choices);
    }
    let intervention = choices.intervention.as_ref().filter(|_| choices.direction == Direction::Reverse);
    let help = "How many samples go through the chain.";
    if let Some(intervention) = intervention {
        row(ui, "Samples", help, |ui| ui.label(format!("{} futures", intervention.count(session.training.workload()))));
    } else {
        changed |= menu_row(ui, "Samples", help, &mut choices.count, ItemOptions::of(shape).sample_counts);
    }
    let denoisers = [
        (Denoisers::Network, "network", "The network that you train."),
        (
            Denoisers::Exact,
            "exact",
            "The best possible answer on the training set: its items, averaged by how likely each is. It can only copy them.",
        ),
        (Denoisers::Both, "side by side", "The network and the exact denoiser, from the same noise."),
    ];
    let abilities = draft.abilities();
    let obstacle = |chosen| abilities.check(Task::EXACT_DENOISER).err().filter(|_| chosen != Denoisers::Network);
    changed |= menu_row_unless(
        ui,
        ("Denoiser", "What estimates x₀ at each step."),
        &mut choices.denoisers,
        &denoisers,
        obstacle,
    );
    if changed {
        session.send(Action::HoldWeights);
    }
}
