use egui::Ui;

use super::data_picker::DataPicker;
use super::{Draft, imported, model, sampler};
use crate::ui::files::Files;
use crate::ui::session::{ModelSlot, ModelSpec, Session};
use crate::ui::view::{Region, View};
use crate::ui::widgets::folded;
use crate::ui::widgets::layout::height_in_view;

/// With its settings folded.
const SAMPLER_HEIGHT: f32 = 84.0;

#[derive(Default)]
pub struct SettingsPanel {
    data_picker: DataPicker,
    draft: Draft,
}

impl SettingsPanel {
    /// `progress` comes between the model and the sampler, and is told the height that the rest leaves.
    /// Returns a model for any data that has just been chosen.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        main: &ModelSlot,
        files: &mut Files,
        view: &View,
        progress: fn(&mut Ui, &Session, f32),
    ) -> Option<ModelSpec> {
        let mut chosen = None;
        if view.shows(Region::Data) {
            chosen = self.data_picker.show(ui, main, files, !view.shows(Region::Tabs));
            ui.add_space(6.0);
        }
        let Some(session) = main.session() else { return chosen };
        self.draft.edit(ui, session, |ui, draft| {
            if view.shows(Region::Model) {
                match &session.training.source {
                    Some(source) => imported::show(ui, session, source, draft),
                    None => model::show(ui, session, draft),
                }
            }
            let is_shipped = session.training.is_as_shipped();
            let bottom = ui.cursor().top() + height_in_view(ui) - SAMPLER_HEIGHT;
            let training = |ui: &mut Ui| {
                if is_shipped && view.shows(Region::Model) {
                    model::further_training(ui, session);
                }
                if view.shows(Region::Progress) && !session.training.is_as_imported() {
                    progress(ui, session, bottom - ui.cursor().top());
                }
            };
            // What an address asks to see is never folded away.
            if is_shipped && view.embedded.is_none() && !session.choices.overlays.quality {
                folded(
                    ui,
                    "Its training",
                    "This model's loss and its samples' quality. You can train it further.",
                    training,
                );
                ui.add_space(6.0);
            } else {
                training(ui);
            }
            if view.shows(Region::Sampler) {
                sampler::show(ui, session, draft);
            }
        });
        chosen
    }
}
