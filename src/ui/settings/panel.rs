use egui::Ui;

use super::data_picker::DataPicker;
use super::{Draft, model, sampler};
use crate::ui::files::Files;
use crate::ui::session::Session;
use crate::ui::view::{Region, View};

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
    pub fn show(
        &mut self,
        ui: &mut Ui,
        main: &mut Session,
        files: &mut Files,
        view: &View,
        progress: fn(&mut Ui, &mut Session, f32),
    ) {
        if view.shows(Region::Data) {
            self.data_picker.show(ui, main, files);
            ui.add_space(6.0);
        }
        self.draft.edit(ui, main, |ui, session, draft| {
            if view.shows(Region::Model) {
                model::show(ui, session, draft);
                ui.add_space(6.0);
            }
            if view.shows(Region::Progress) {
                progress(ui, session, height_in_view(ui) - SAMPLER_HEIGHT);
            }
            if view.shows(Region::Sampler) {
                sampler::show(ui, session, draft);
            }
        });
    }
}
