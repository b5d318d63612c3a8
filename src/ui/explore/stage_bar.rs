//! Above the stage: what is running, and the menus that change the view.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Align, Layout, PopupCloseBehavior, RichText, Ui};

use super::editor::Editor;
use crate::ui::figure::numbers::count;
use crate::ui::session::{Denoisers, Direction, Field, Session, Shown};
use crate::ui::settings::model::RECIPES;

use crate::ui::widgets::{Named as _, button, checkbox, note, segmented, theme};

pub fn show(ui: &mut Ui, session: &mut Session, editor: &mut Option<Editor>) {
    let title = |ui: &mut Ui, session: &mut Session| {
        let (text, about) = caption(session);
        if session.choices.direction == Direction::Reverse
            && session.choices.intervention.is_some()
            && button(ui, "Back", "Return to the usual samples.")
        {
            session.end_intervention();
        }
        ui.add(egui::Label::new(RichText::new(text).font(theme::bold(14.0))).truncate());
        about
    };
    let narrow = ui.available_width() < 520.0;
    let mut about = String::new();
    if narrow {
        about = ui.horizontal(|ui| title(ui, session)).inner;
    }
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add_enabled_ui(session.is_ready(), |ui| {
                ui.menu_button("Intervene", |ui| interventions(ui, session, editor))
                    .response
                    .named("Intervene", "Change the chain's course.");
                let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
                MenuButton::new("Overlays")
                    .config(config)
                    .ui(ui, |ui| overlays(ui, session))
                    .0
                    .named("Overlays", "Draw more on the stage.");
            });
            let views = [
                (Shown::State, "xₜ", "Show the chain's state."),
                (Shown::Estimate, "x̂₀", "Show the denoiser's estimate of the clean data instead."),
                (Shown::Both, "Both", "Show the estimate beside the state."),
            ];
            if session.choices.direction == Direction::Reverse {
                segmented(ui, &mut session.choices.shown, &views);
            }
            if !narrow {
                about = ui.with_layout(Layout::left_to_right(Align::Center), |ui| title(ui, session)).inner;
            }
        });
    });
    ui.add_space(if narrow { -2.0 } else { -5.0 });
    note(ui, about);
}

fn caption(session: &Session) -> (String, String) {
    let training = &session.training;
    let experiment = &session.training.experiment;
    let recipe = RECIPES
        .iter()
        .find(|(recipe, ..)| *recipe == experiment.recipe(training.origin.shape))
        .map_or("Custom", |(_, name, _)| name);
    let recipe = if training.pretrained { "Pretrained".into() } else { format!("{recipe} recipe") };
    if session.choices.direction == Direction::Forward {
        return (
            "Forward: data dissolves into noise".into(),
            format!("{recipe} · {} schedule · T = {}", experiment.schedule.kind, experiment.schedule.timesteps),
        );
    }
    let title = match &session.choices.intervention {
        Some(intervention) => intervention.title.clone(),
        None if session.is_live() => "Samples so far, from fixed noise".into(),
        None => "Reverse: noise becomes data".into(),
    };
    let model = match session.main_chain().map(|chain| chain.training_step()) {
        _ if session.choices.denoisers == Denoisers::Exact => "exact denoiser".into(),
        Some(Some(0)) => "untrained weights".into(),
        Some(Some(step)) => format!("weights of step {}", count(step)),
        _ => "fetching the weights".to_owned(),
    };
    let sampler = experiment.sampler.kind.rule().label;
    let guidance = session.main_chain().map(|chain| chain.request.guidance).filter(|&guidance| guidance != 1.0);
    let guidance = guidance.map_or_else(String::new, |guidance| format!(" · guidance {guidance}"));
    (title, format!("{recipe} · {model} · {sampler} sampler, {} steps{guidance}", session.timeline().steps()))
}

fn overlays(ui: &mut Ui, session: &mut Session) {
    let points = !session.is_on_images();
    let reverse = session.choices.direction == Direction::Reverse;
    let overlays = &mut session.choices.overlays;
    if points {
        checkbox(ui, &mut overlays.data, "Training data", "The points that the network trains on, in grey.");
        checkbox(ui, &mut overlays.trails, "Trails", "The recent paths of some of the points.");
        checkbox(
            ui,
            &mut overlays.density,
            "True density q(xₜ)",
            "Where the forward process puts the data at this t. A perfect chain follows it.",
        );
        ui.horizontal(|ui| {
            ui.label("Learned field");
            let fields = [
                (Field::Off, "off", ""),
                (Field::Noise, "ε̂", "The noise that the network predicts at each place."),
                (Field::Score, "score", "−ε̂ / √(1 − ᾱₜ): the network's estimate of the gradient of log q(xₜ)."),
            ];
            segmented(ui, &mut overlays.field, &fields);
        });
        checkbox(
            ui,
            &mut overlays.field_error,
            "Exact field",
            "The exact denoiser's field beside the learned one, shaded where they differ.",
        );
    }
    if !reverse {
        checkbox(
            ui,
            &mut overlays.stepwise,
            "Step by step",
            "Run all T noisy steps beside the closed-form jump, and measure both.",
        );
        return;
    }
    if points {
        checkbox(
            ui,
            &mut overlays.true_step,
            "True reverse step",
            "For the followed point: the true mixture q(xₛ|xₜ) under the model's Gaussian. Try a chain of 5 steps.",
        );
    }
    if checkbox(
        ui,
        &mut overlays.neighbours,
        "Did it memorise?",
        "Each finished sample's nearest training items, against those of real unseen items.",
    ) {
        session.hold_weights();
    }
}

fn interventions(ui: &mut Ui, session: &mut Session, editor: &mut Option<Editor>) {
    let help = "Follow a sample in the reverse chain, then run many futures of it from this t with fresh noise.";
    if ui.add_enabled_ui(session.can_branch(), |ui| button(ui, "Branch here", help)).inner {
        session.branch();
    }
    if button(
        ui,
        "Noise or inpaint…",
        "Choose or draw an item, then noise it and bring it back, or fill in a part of it.",
    ) {
        *editor = Editor::new(session);
    }
}
