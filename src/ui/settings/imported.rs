//! The panel of a model that was trained elsewhere. Its files fix its settings, and it may come with no data.

use egui::{Response, RichText, Ui};

use super::model::{OUTPUTS, SCHEDULES};
use crate::data::Items;
use crate::lab::Experiment;
use crate::lab::model::abilities::Task;
use crate::lab::model::diffusers::Source;
use crate::ui::figure::numbers::count;
use crate::ui::files::{Files, PAPERS_MODEL};
use crate::ui::session::{Action, Data, ModelSlot, Session};
use crate::ui::widgets::layout::{sentence, warning};
use crate::ui::widgets::{Named as _, heading, label_of, note, number_row, primary_button, settings_grid, theme};

/// The label and the help of the button that gives it data.
pub const USE_IMAGES: (&str, &str) = (
    "Use my images…",
    "Images to measure this model on, or to fine-tune it on. You can also drop them here. Nothing is uploaded.",
);

/// Offers the paper's own model among the data sets.
pub fn papers_model(ui: &mut Ui, model: &ModelSlot, files: &mut Files) {
    let is_open = model.origin().source.as_ref().is_some_and(|source| source.name == PAPERS_MODEL);
    let help = "The network of the DDPM paper, from the Hugging Face Hub: 143 MB, under Apache 2.0. It asks before it downloads.";
    let label = "CIFAR-10 model";
    if ui.add(egui::Button::new(label).selected(is_open)).named(label, help).clicked() && !is_open {
        files.hub.open(PAPERS_MODEL);
    }
}

/// Says what stands in for the data of a model that came without any. `name` is that of any of the user's.
pub fn stand_in(ui: &mut Ui, data: &Data, name: &str) -> Response {
    let items = match data.own_samples().map(Items::count) {
        _ if data.is_real() => format!("your {} images from {name}", count((data.info.count + data.held_out) as u64)),
        None => "its own samples, once it has made one".into(),
        Some(1) => "one of its own samples".into(),
        Some(samples) => format!("{samples} of its own samples"),
    };
    note(ui, format!("This model came without data. Views that need images use {items}."))
}

/// In place of the recipe and its settings.
pub fn show(ui: &mut Ui, session: &Session, source: &Source, draft: &mut Experiment) {
    let training = &session.training;
    heading(ui, "Model");
    ui.add(egui::Label::new(RichText::new(&source.name).font(theme::bold(13.0))).wrap());
    let origin = match source.short_revision() {
        Some(revision) => format!("From the Hub, at revision {revision}."),
        None => "From your files.".into(),
    };
    let schedule = label_of(&SCHEDULES, &draft.schedule.kind);
    let output = label_of(&OUTPUTS, &draft.objective.output);
    let last = count(draft.schedule.timesteps as u64);
    note(
        ui,
        format!("{origin} Diffusers' U-Net, which predicts the {output}, on a {schedule} schedule of {last} steps."),
    );
    training.experiment.warnings(&training.schedule).for_each(|text| warning(ui, &text));
    match training.experiment.abilities().check(Task::TRAINING) {
        Err(_) if !training.is_large() => drop(note(ui, "With your images, you can fine-tune it here.")),
        Err(obstacle) => drop(note(ui, sentence(&obstacle.to_string()))),
        Ok(()) if session.data.is_absent() => {}
        Ok(()) => drop(ui.add_enabled_ui(session.is_ready(), |ui| fine_tuning(ui, session, draft))),
    }
}

fn fine_tuning(ui: &mut Ui, session: &Session, draft: &mut Experiment) {
    let training = &session.training;
    ui.horizontal(|ui| {
        if training.running {
            if primary_button(ui, "Pause", 84.0, "Stop training, and keep the weights.") {
                session.send(Action::Pause);
            }
        } else if primary_button(ui, "Fine-tune", 84.0, "Go on training these weights, on your images.") {
            session.send(Action::Train);
        }
        note(ui, format!("Step {} of {}", count(training.step()), count(training.budget.max(training.step()))));
    });
    settings_grid(ui, "fine-tuning", |ui| {
        let optimiser = &mut draft.optimiser;
        number_row(
            ui,
            "Rate",
            "Fine-tuning's learning rate. It can change during training.",
            &mut optimiser.rate,
            1e-6,
        );
        number_row(ui, "Batch", "Examples in each step of fine-tuning.", &mut optimiser.batch, 1.0);
    });
}
