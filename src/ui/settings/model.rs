//! Training's buttons, and the settings of the model.

use egui::{ComboBox, Ui};

use crate::compute::Shape;
use crate::data::built_in_names;
use crate::diffusion::formula::TypedFormula;
use crate::diffusion::{
    BetaRange, Coupling, Objective, Output, ScheduleKind, ScheduleSettings, Spacing, TimeDraw, Variance, Weighting,
};
use crate::lab::{Experiment, Recipe, ShippedModel};
use crate::nn::Architecture;
use crate::nn::{OptimiserKind, Unet2d};
use crate::ui::figure::numbers::{count, duration};
use crate::ui::session::{Action, ModelSpec, Session};
use crate::ui::widgets::layout::warning;
use crate::ui::widgets::{
    Choice, Named as _, button, checkbox, folded, heading, menu_row, note, number_row, primary_button, row, selectable,
    settings_grid, usual_and,
};

pub const RECIPES: [Choice<Option<Recipe>>; 5] = [
    (Some(Recipe::Ddpm), "DDPM", "The model of the lessons. Its network learns to guess the noise."),
    (
        Some(Recipe::Fast),
        "Fast-learning DDPM",
        "Learns in the fewest steps. Its network guesses a mix of the noise and the data, or for colour the data itself.",
    ),
    (
        Some(Recipe::Score),
        "Score",
        "Score matching. Its network learns which way the data lies, at ten levels of noise.",
    ),
    (Some(Recipe::Edm), "EDM", "Karras and others' design, which samples in few steps and adds no noise on the way."),
    (Some(Recipe::Flow), "Flow", "Flow matching. Its network learns a velocity that carries noise to data."),
];
const OWN_SETTINGS: Choice<Option<Recipe>> = (None, "Custom", "Its settings are those of no recipe.");

pub const SCHEDULES: [Choice<ScheduleKind>; 8] = [
    (ScheduleKind::Linear, "linear", "βₜ grows in a straight line."),
    (ScheduleKind::Cosine, "cosine", "ᾱₜ follows a squared cosine, so the signal fades more evenly."),
    (ScheduleKind::Quadratic, "quadratic", "√βₜ grows in a straight line."),
    (ScheduleKind::Sigmoid, "sigmoid", "βₜ follows an S-shaped curve."),
    (ScheduleKind::Geometric, "geometric", "σ = √((1 − ᾱ)/ᾱ) grows by the same factor at each step."),
    (ScheduleKind::Flow, "flow", "τ = σ/(1 + σ) grows in a straight line."),
    (
        ScheduleKind::Learned,
        "learned",
        "Starts as linear, and moves while the network trains. The Flows tab shows how.",
    ),
    (ScheduleKind::Custom, "custom", "A curve that was drawn on the Flows tab, or loaded from a file."),
];
pub const OUTPUTS: [Choice<Output>; 7] = [
    (Output::Epsilon, "noise ε", "The noise that was added."),
    (Output::V, "velocity v", "v = √ᾱₜ ε − √(1 − ᾱₜ) x₀, which is well scaled at every t."),
    (Output::X0, "data x₀", "The clean item itself."),
    (Output::Mean, "mean μ", "The mean of the next state, which is nearly xₜ itself."),
    (Output::Score, "score", "The score of y = x₀ + σε, as the network's output over σ."),
    (Output::Edm, "EDM's F", "The F in x̂₀ = (y + σ√(1 + σ²) F)/(1 + σ²), which is −v."),
    (Output::Flow, "flow's u", "The velocity u = ε − x₀ of the straight line from data to noise."),
];
pub const WEIGHTINGS: [Choice<Weighting>; 6] = [
    (Weighting::Simple, "simple", "wₜ = 1: every t counts alike."),
    (Weighting::Bound, "bound", "wₜ = βₜ² / (2σₜ²αₜ(1 − ᾱₜ)), the weight that the variational bound gives."),
    (
        Weighting::MeanError,
        "mean error",
        "wₜ = βₜ² / (αₜ(1 − ᾱₜ)): the squared error of the mean, without the bound's 1/(2σₜ²).",
    ),
    (Weighting::VError, "v error", "wₜ = 1/ᾱₜ: the squared error of v."),
    (Weighting::MinSnr, "min-SNR", "wₜ = min(SNRₜ, 5) / SNRₜ: less weight on the nearly clean steps."),
    (Weighting::FlowError, "flow error", "wₜ = (1 + σ)²: the squared error of a flow's velocity."),
];

/// With the model's own choice after them, if that is a typed formula. Its help is the text.
pub fn and_typed<T: Copy>(
    choices: &[Choice<'static, T>],
    own: T,
    formula: Option<TypedFormula>,
) -> Vec<Choice<'static, T>> {
    choices.iter().copied().chain(formula.map(|formula| (own, "typed", formula.text()))).collect()
}

/// DDPM's outputs, and the model's own.
pub fn outputs(experiment: &Experiment) -> Vec<Choice<'static, Output>> {
    let own = experiment.objective.output;
    and_typed(&usual_and(&OUTPUTS, 4, own), own, own.formula())
}

/// DDPM's weightings, and the model's own.
pub fn weightings(experiment: &Experiment) -> Vec<Choice<'static, Weighting>> {
    let own = experiment.objective.weighting;
    and_typed(&usual_and(&WEIGHTINGS, 5, own), own, own.formula())
}

pub const TIME_DRAWS: [Choice<TimeDraw>; 4] = [
    (TimeDraw::Uniform, "uniform", "Every t is drawn equally often."),
    (
        TimeDraw::Importance,
        "importance",
        "Draws t more often where its errors count more, and weighs each draw down to match. The loss stays the same.",
    ),
    (TimeDraw::Rising, "rising", "Draws t in proportion to t, with no correction, so that high noise counts for more."),
    (
        TimeDraw::LogNormal,
        "log-normal",
        "Draws ln σ from a normal distribution, with no correction. For a flow that is a logit-normal τ.",
    ),
];

const COUPLINGS: [Choice<Coupling>; 3] = [
    (Coupling::Independent, "independent", "Each item meets fresh noise."),
    (
        Coupling::OptimalTransport,
        "by transport",
        "Minibatch optimal transport: each batch's noise is shared out by least squared distance.",
    ),
    (Coupling::Reflow, "by reflow", "Each noise meets the sample that the model made of it before."),
];

/// What the DDPM recipe has that the paper of 2020 had not.
fn additions(experiment: &Experiment) -> String {
    let Experiment { mixer, objective, optimiser, sampler, .. } = experiment;
    let all = [
        (objective.has_skip(), "a skip connection"),
        (optimiser.times == TimeDraw::Importance, "t by importance"),
        (optimiser.decay_after > 0, "a falling rate"),
        (*mixer, "a mixer"),
        (optimiser.kind == OptimiserKind::Muon, "Muon"),
        (sampler.spacing == Spacing::Quadratic, "short last strides"),
    ];
    let added = Vec::from_iter(all.into_iter().filter_map(|(is_added, name)| is_added.then_some(name)));
    format!("Added since the paper of 2020, for speed: {}.", added.join(", "))
}

pub fn show(ui: &mut Ui, session: &Session, draft: &mut Experiment) {
    heading(ui, "Model");
    let shape = session.training.origin.shape;
    let recipe = draft.recipe(shape);
    recipe_menu(ui, session, recipe);
    ui.add_enabled_ui(session.is_ready(), |ui| buttons(ui, session));
    if let Some(name) = ShippedModel::nearest(&draft.data, recipe)
        .map(|model| model.name)
        .filter(|&name| session.training.shipped() != Some(name))
        && button(ui, "Load pretrained", "Open a model that we trained on this data. You can train it further.")
    {
        session.send(Action::Propose(ModelSpec::pretrained(name).into()));
    }
    session.training.experiment.warnings(&session.training.schedule).for_each(|text| warning(ui, &text));
    folded(ui, "Settings", "Every setting of the model and its training.", |ui| {
        settings_grid(ui, "model", |ui| settings(ui, draft, shape));
        if recipe == Some(Recipe::Ddpm) {
            note(ui, additions(draft)).on_hover_text("Compare has a preset that trains with and without these.");
        }
    });
}

fn recipe_menu(ui: &mut Ui, session: &Session, own: Option<Recipe>) {
    let (_, name, about) = RECIPES.into_iter().find(|choice| choice.0 == own).unwrap_or(OWN_SETTINGS);
    let entries = |ui: &mut Ui| {
        for (recipe, label, help) in RECIPES {
            let is_chosen = selectable(ui, recipe == own, label).named(label, help).clicked() && recipe != own;
            if let Some(recipe) = recipe.filter(|_| is_chosen) {
                session.send(Action::ChooseRecipe(recipe));
            }
        }
    };
    let menu = ComboBox::from_id_salt("Recipe").width(ui.available_width()).selected_text(name).show_ui(ui, entries);
    menu.response.named("Recipe", "A set of settings to start a new model from.");
    note(ui, about);
}

/// A shipped model has finished learning, so there it starts a new one.
pub fn train_button(ui: &mut Ui, session: &Session) {
    if session.training.running {
        if primary_button(ui, "Pause", 84.0, "Stop training, and keep the weights.") {
            session.send(Action::Pause);
        }
    } else if session.training.is_as_shipped() {
        if primary_button(ui, "Train your own", 112.0, "Start from random weights, and watch it learn.") {
            session.send(Action::TrainOwn);
        }
    } else if primary_button(ui, "Train", 84.0, "Train the network until you pause it or it reaches its budget.") {
        session.send(Action::Train);
    }
}

fn buttons(ui: &mut Ui, session: &Session) {
    let is_own = !session.training.is_as_shipped();
    ui.horizontal(|ui| {
        train_button(ui, session);
        if is_own {
            step_button(ui, session);
        }
    });
    if is_own {
        budget(ui, session);
    }
}

/// For a model that is as it was shipped.
pub fn further_training(ui: &mut Ui, session: &Session) {
    note(ui, format!("Pretrained for {} steps", count(session.training.step())));
    ui.add_enabled_ui(session.is_ready(), |ui| {
        ui.horizontal(|ui| {
            if button(ui, "Train more", "Go on training this pretrained model.") {
                session.send(Action::Train);
            }
            step_button(ui, session);
        })
    });
}

fn step_button(ui: &mut Ui, session: &Session) {
    if button(ui, "Train one step", "Take one training step, and show one example from its batch.") {
        session.send(Action::Step);
    }
}

fn budget(ui: &mut Ui, session: &Session) {
    let training = &session.training;
    let step = training.step();
    let budget = training.budget;
    let text = match training.seconds_left() {
        _ if step > budget => format!("Step {}", count(step)),
        Some(seconds) => format!("Step {} of {}, {} left", count(step), count(budget), duration(seconds)),
        None => format!("Step {} of {}", count(step), count(budget)),
    };
    note(ui, text).on_hover_text("Training stops by itself at this budget.");
    ui.horizontal(|ui| {
        if button(ui, "Extend", "Let training go on for longer before it stops by itself.") {
            session.send(Action::ExtendBudget);
        }
        if button(ui, "Reset", "Start again from random weights.") {
            session.send(Action::Propose(training.afresh().into()));
        }
    });
}

pub fn settings(ui: &mut Ui, draft: &mut Experiment, shape: Shape) {
    let sizes = [(Some(8), "8", ""), (Some(64), "64", ""), (Some(512), "512", ""), (None, "all", "")];
    menu_row(
        ui,
        "Items",
        "How many items to train on. With only a few, the network copies them.",
        &mut draft.training_items,
        &sizes,
    );
    if draft.training_items.is_none() && !built_in_names().contains(&draft.data.as_str()) {
        let help = "Keeps a tenth of the items from training, to measure against, if there are 200 and no test split.";
        row(ui, "Hold out", help, |ui| checkbox(ui, &mut draft.hold_out, "a tenth", help));
    }

    let kind = draft.schedule.kind;
    let kinds = and_typed(&usual_and(&SCHEDULES, 7, kind), kind, kind.formula());
    menu_row(ui, "Schedule", "How much noise each forward step adds.", &mut draft.schedule.kind, &kinds);
    schedule_numbers(ui, &mut draft.schedule);
    objective(ui, draft);
    let couplings = usual_and(&COUPLINGS, 2, draft.coupling);
    menu_row(ui, "Pairs", "How training pairs noise with data.", &mut draft.coupling, &couplings);
    let mut learned = draft.objective.learned_variance;
    let help = "A second output places each step's variance between β̃ₜ and βₜ.";
    if row(ui, "Variance", help, |ui| checkbox(ui, &mut learned, "learn it", help)) {
        draft.set_variance(if learned { Variance::Learned } else { Variance::Posterior });
    }
    number_row(ui, "Width", "The network's channels or hidden units: a multiple of 8.", &mut draft.width, 0.0);
    if Architecture::takes_mixer(shape) {
        network_row(ui, draft);
    }
    if Architecture::takes_mixer(shape) && draft.unet2d.is_none() {
        let help = "A block that is dense over the whole image, which soon learns outlines.";
        row(ui, "Mixer", help, |ui| checkbox(ui, &mut draft.mixer, "add it", help));
    }

    let optimisers = [
        (OptimiserKind::Adam, "Adam", "Scales each weight's step by its own history."),
        (OptimiserKind::Muon, "Muon", "Makes each hidden matrix's step orthogonal, which learns more from each batch."),
    ];
    menu_row(ui, "Optimiser", "The rule that turns gradients into steps.", &mut draft.optimiser.kind, &optimisers);
    number_row(ui, "Rate", "The learning rate. It can change during training.", &mut draft.optimiser.rate, 1e-5);
    number_row(
        ui,
        "Batch",
        "Examples in each training step. It can change during training.",
        &mut draft.optimiser.batch,
        1.0,
    );
    number_row(ui, "Seed", "Decides the first weights and every random draw.", &mut draft.seed, 0.1);
}

fn network_row(ui: &mut Ui, draft: &mut Experiment) {
    let networks = [
        (false, "our U-Net", "Backstep's own, which learns quickest here."),
        (true, "unet2d", "A small one of diffusers' UNet2DModel, with attention. It can be saved for diffusers."),
    ];
    let mut is_unet2d = draft.unet2d.is_some();
    if menu_row(ui, "Layers", "Which network it trains.", &mut is_unet2d, &networks) {
        draft.unet2d = is_unet2d.then(|| Unet2d::small(Unet2d::SMALL_WIDTH));
    }
}

fn objective(ui: &mut Ui, draft: &mut Experiment) {
    let Objective { noising, output, weighting, .. } = draft.objective;
    if noising.is_some() {
        let choices = and_typed(&[(None, "forward jump", "xₜ = √ᾱₜ x₀ + √(1 − ᾱₜ) ε")], noising, noising);
        let help = "The xₜ that the network trains on. The samplers and the figures assume the forward jump.";
        menu_row(ui, "Noising", help, &mut draft.objective.noising, &choices);
    }
    let outputs = and_typed(&OUTPUTS, output, output.formula());
    menu_row(ui, "Output", "What the network predicts.", &mut draft.objective.output, &outputs);
    if draft.objective.output.can_skip() {
        let help =
            "ε̂ = √(1 − ᾱₜ) xₜ + √ᾱₜ · network, and the output is formed from that, so the network need not copy xₜ.";
        row(ui, "Skip", help, |ui| checkbox(ui, &mut draft.objective.skip, "from xₜ", help));
    }
    menu_row(
        ui,
        "Weighting",
        "The weight wₜ of each t in the loss. It can change during training.",
        &mut draft.objective.weighting,
        &and_typed(&WEIGHTINGS, weighting, weighting.formula()),
    );
    menu_row(ui, "Draw t", "How often each t is trained on.", &mut draft.optimiser.times, &TIME_DRAWS);
    if draft.optimiser.times == TimeDraw::LogNormal {
        let [mean, deviation] = &mut draft.optimiser.log_sigma;
        number_row(ui, "ln σ mean", "The middle of the levels that are trained on.", mean, 0.02);
        number_row(ui, "ln σ spread", "Their standard deviation.", deviation, 0.02);
    }
}

pub fn schedule_numbers(ui: &mut Ui, schedule: &mut ScheduleSettings) {
    number_row(ui, "T", "The number of forward steps, from 2 to 4,000.", &mut schedule.timesteps, 5.0);
    if schedule.kind == ScheduleKind::Geometric {
        let [least, most] = &mut schedule.sigma_range;
        number_row(ui, "σ min", "The noise at t = 1.", least, 1e-4);
        number_row(ui, "σ max", "The noise at t = T. It should cover the distance between any two items.", most, 0.5);
    }
    if schedule.kind.has_beta_range() {
        let ends = schedule.beta_ends();
        let [mut start, mut end] = ends;
        number_row(
            ui,
            "β start",
            "Between 0 and 1: the first step's variance, which the sigmoid only approaches.",
            &mut start,
            1e-6,
        );
        number_row(
            ui,
            "β end",
            "Between 0 and 1: the last step's variance, which the sigmoid only approaches.",
            &mut end,
            1e-4,
        );
        if [start, end] != ends {
            schedule.beta_range = BetaRange::Given { start, end };
        }
    }
}
