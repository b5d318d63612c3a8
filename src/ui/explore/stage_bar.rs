//! Above the stage: what is running, and the menus that change the view.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Align, Layout, PopupCloseBehavior, RichText, Ui};

use super::coordinates;
use super::dialogs::DialogKind;
use super::items::ItemPane;

use crate::diffusion::{Coordinates, Coupling, Spacing};
use crate::lab::ChainRequest;
use crate::lab::model::abilities::Task;
use crate::ui::figure::numbers::{count, steps};
use crate::ui::session::{Action, Choices, Denoisers, Direction, Provenance, Session, Shown};
use crate::ui::settings::model::RECIPES;
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::reading_order::left_to_right;
use crate::ui::widgets::{Choice, Named as _, button, checkbox, note, segmented, theme};

const SHOWN: [Choice<Shown>; 3] = [
    (Shown::State, "xₜ", "Show the chain's state."),
    (Shown::Estimate, "x̂₀", "Show the denoiser's estimate of the clean data instead."),
    (Shown::Both, "Both", "Show the estimate beside the state."),
];

/// `dialog` is set to any that the user asks for.
pub fn show(ui: &mut Ui, session: &Session, items: &dyn ItemPane, dialog: &mut Option<DialogKind>) {
    let narrow = ui.available_width() < 520.0;
    if narrow {
        ui.horizontal(|ui| title_row(ui, session));
    }
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            left_to_right(ui, "controls", |ui| {
                if session.choices.direction == Direction::Reverse {
                    shown_switch(ui, session, items);
                }
                ui.add_enabled_ui(session.is_ready(), |ui| menus(ui, session, items, dialog));
            });
            if !narrow {
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| title_row(ui, session));
            }
        });
    });
    ui.add_space(if narrow { -2.0 } else { -5.0 });
    ui.add(egui::Label::new(RichText::new(subtitle(session)).small().weak()).wrap());
}

fn shown_switch(ui: &mut Ui, session: &Session, items: &dyn ItemPane) {
    let mut shown = items.shown(session.choices.shown);
    let mut choices = SHOWN;
    if session.choices.coordinates != Coordinates::Preserving {
        choices[0].1 = coordinates::letters(session.choices.coordinates)[0];
    }
    if segmented(ui, &mut shown, &choices) {
        session.choose(|choices| choices.shown = shown);
    }
}

fn title_row(ui: &mut Ui, session: &Session) {
    let reverse = session.choices.direction == Direction::Reverse;
    let title = match &session.choices.intervention {
        _ if !reverse => "Forward: data dissolves into noise".into(),
        Some(intervention) => intervention.title(),
        None if session.stage().is_live() => "Learning: samples from fixed noise".into(),
        None => "Reverse: noise becomes data".into(),
    };
    if reverse && session.choices.intervention.is_some() && button(ui, "Back", "Return to the usual samples.") {
        session.send(Action::EndIntervention);
    }
    ui.add(egui::Label::new(RichText::new(title).font(theme::bold(14.0))).truncate());
}

/// Which model the stage shows, and how it is sampled.
pub fn subtitle(session: &Session) -> String {
    let training = &session.training;
    let experiment = &session.training.experiment;
    let known = RECIPES
        .iter()
        .find(|(recipe, ..)| *recipe == experiment.recipe(training.origin.shape))
        .map(|(_, name, _)| name);
    let recipe = match known {
        _ if let Some(source) = &training.source => source.name.clone(),
        _ if experiment.coupling == Coupling::Reflow => "Reflowed".into(),
        _ if experiment.coupling == Coupling::OptimalTransport => "Paired by optimal transport".into(),
        Some(name) if training.is_as_shipped() => format!("Pretrained {name}"),
        None if training.is_as_shipped() => "Pretrained".into(),
        _ => format!("{} recipe", known.unwrap_or(&"Custom")),
    };
    if session.choices.direction == Direction::Forward {
        let items = if session.data.provenance == Provenance::OwnSamples { " · from its own samples" } else { "" };
        return format!(
            "{recipe} · {} schedule · T = {}{items}",
            experiment.schedule.kind, experiment.schedule.timesteps
        );
    }
    let model = match session.stage().chain().map(|chain| chain.training_step()) {
        _ if session.choices.denoisers == Denoisers::Exact => "exact denoiser".into(),
        Some(Some(step)) => training.first_weights(step).map_or(format!("weights of step {}", count(step)), Into::into),
        _ if training.running && training.step() == 0 && training.source.is_none() => {
            "starting from random weights".into()
        }
        _ => "fetching the weights".to_owned(),
    };
    let previewed = training.previews.shown_sampler().filter(|_| session.stage().is_live());
    let sampler = previewed.unwrap_or(experiment.sampler);
    let spacing = match sampler.spacing {
        Spacing::Even => "",
        Spacing::Karras => ", Karras's spacing",
        Spacing::Quadratic => ", quadratic spacing",
        Spacing::Flow => ", even in τ",
    };
    let sampler = sampler.kind.rule().label;
    let timeline = session.stage().timeline();
    let calls = session
        .stage()
        .chain()
        .filter(|_| timeline.last_index() > timeline.steps())
        .map(|chain| chain.request.network_calls());
    let calls = calls.map_or_else(String::new, |calls| format!(" · {} network calls", count(calls as u64)));
    let guidance = session.stage().chain().map(|chain| guidance(&chain.request)).unwrap_or_default();
    let steering = session
        .choices
        .steering()
        .map(|steering| format!(" · steered at strength {}", steering.strength))
        .unwrap_or_default();
    format!("{recipe} · {model} · {sampler} sampler, {}{spacing}{calls}{guidance}{steering}", steps(timeline.steps()))
}

fn guidance(request: &ChainRequest) -> String {
    if request.guidance == 1.0 {
        return String::new();
    }
    let guide = request.guide.as_ref().map(|guide| format!(" away from step {}", count(guide.step)));
    let interval = request.guidance_interval.map(|[least, greatest]| format!(" for σ from {least} to {greatest}"));
    format!(" · guidance {}{}{}", request.guidance, guide.unwrap_or_default(), interval.unwrap_or_default())
}

fn menus(ui: &mut Ui, session: &Session, items: &dyn ItemPane, dialog: &mut Option<DialogKind>) {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let (response, _) = MenuButton::new("Overlays")
        .config(config)
        .ui(ui, |ui| session.choose(|choices| overlays(ui, session, choices, items)));
    response.named("Overlays", "Draw more on the stage, or show it in other coordinates.");
    let intervene = ui.menu_button("Intervene", |ui| interventions(ui, session, dialog));
    intervene.response.named("Intervene", "Change the chain's course.");
}

fn overlays(ui: &mut Ui, session: &Session, choices: &mut Choices, items: &dyn ItemPane) {
    if session.data.is_absent() && !session.data.awaits_samples() {
        note(ui, "Only trails and the learned field can be drawn without the model's data.");
    }
    items.overlay_menu(ui, choices, session.training.experiment.abilities());
    if choices.direction == Direction::Forward {
        let help = "Run all T noisy steps beside the closed-form jump, and measure both.";
        checkbox(ui, &mut choices.overlays.stepwise, "Step by step", help);
    } else {
        let help = "Each finished sample's nearest training items, against those of real unseen items.";
        if checkbox(ui, &mut choices.overlays.neighbours, "Did it memorise?", help) {
            session.send(Action::HoldWeights);
        }
    }
    ui.separator();
    coordinates::menu(ui, &mut choices.coordinates);
}

fn interventions(ui: &mut Ui, session: &Session, dialog: &mut Option<DialogKind>) {
    let help = "Follow a sample in the reverse chain, then run many futures of it from this t with fresh noise.";
    let branching = session.stage().branching();
    if ui.add_enabled_ui(branching.is_some(), |ui| button(ui, "Branch here", help)).inner
        && let Some(branching) = branching
    {
        session.send(Action::Intervene(branching.into()));
    }
    let help = "Choose or draw an item, then noise it and bring it back, or fill in a part of it. It needs the data.";
    let offer = |ui: &mut Ui, label, help: &str, task| {
        let obstacle =
            session.training.experiment.abilities().check(task).err().map(|error| sentence(&error.to_string()));
        let obstacle = obstacle.or(session.data.awaits_samples().then(|| session.data.why_absent("This", "")));
        ui.add_enabled_ui(!session.data.is_absent() && obstacle.is_none(), |ui| {
            button(ui, label, obstacle.as_deref().unwrap_or(help))
        })
        .inner
    };
    if offer(ui, "Noise or inpaint…", help, Task::NOISING) {
        *dialog = Some(DialogKind::Editor);
    }
    let help = "Guidance by a loss: make points reach or avoid a region, or deblur, enlarge or complete an image. It needs the data.";
    if offer(ui, "Steer by a loss…", help, Task::LOSS_GUIDANCE) {
        *dialog = Some(DialogKind::Steering);
    }
}
