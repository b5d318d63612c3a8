use egui::Ui;

use crate::lab::Experiment;
use crate::ui::session::Session;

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
