use egui::Ui;

use crate::lab::{Chosen, Experiment};
use crate::ui::session::{Action, Session};

/// Settings in mid-drag, which count only once the pointer is released.
#[derive(Default)]
pub struct Draft(Option<Experiment>);

impl Draft {
    pub fn edit(&mut self, ui: &mut Ui, session: &Session, show: impl FnOnce(&mut Ui, &mut Experiment)) {
        let before = session.training.experiment.clone();
        let mut draft = self.0.take().unwrap_or_else(|| before.clone());
        show(ui, &mut draft);
        if draft != before {
            if ui.input(|input| input.pointer.any_down()) {
                self.0 = Some(draft);
            } else {
                session.send(Action::Choose(Chosen::between(&before, &draft)));
            }
        }
    }
}
