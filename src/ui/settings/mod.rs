//! The panel at the left, which sets the data, the model and the sampler of the user's run.

mod data_picker;
pub mod model;
pub mod sampler;

use egui::{Context, Ui};

use crate::lab::Experiment;
use crate::ui::files::drawing_pad::DrawingPad;
use crate::ui::session::Session;
use crate::ui::shell::{Part, Workspace};
use data_picker::DataPicker;

/// Settings in mid-drag, which count only once the pointer is released.
#[derive(Default)]
pub struct Draft(Option<Experiment>);

impl Draft {
    pub fn edit(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        show: impl FnOnce(&mut Ui, &mut Session, &mut Experiment),
    ) {
        let before = session.training.experiment.clone();
        let mut draft = self.0.take().unwrap_or_else(|| before.clone());
        show(ui, session, &mut draft);
        if draft != before {
            if ui.input(|input| input.pointer.any_down()) {
                self.0 = Some(draft);
            } else {
                session.edit(draft);
            }
        }
    }
}

#[derive(Default)]
pub struct Controls {
    data_picker: DataPicker,
    drawing_pad: Option<DrawingPad>,
    draft: Draft,
}

impl Controls {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        if workspace.view.shows(Part::Data) {
            self.data_picker.show(ui, workspace, &mut self.drawing_pad);
            ui.add_space(6.0);
        }
        let Workspace { view, main, .. } = workspace;
        self.draft.edit(ui, main, |ui, session, draft| {
            if view.shows(Part::Model) {
                model::show(ui, session, draft);
                ui.add_space(6.0);
            }
            if view.shows(Part::Sampler) {
                sampler::show(ui, session, draft);
            }
        });
    }

    pub fn dialogs(&mut self, context: &Context, workspace: &mut Workspace) {
        self.drawing_pad.take_if(|pad| !pad.show(context, workspace));
    }
}
