//! The dialog that asks before a trained model is discarded.

use egui::Context;

use crate::ui::figure::numbers::count;
use crate::ui::session::Session;
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::{button, primary_button};

pub fn show(context: &Context, session: &mut Session) {
    let Some(model) = session.proposed.clone() else { return };
    let open = dialog(context, "Discard the trained model?", 310.0, |ui| {
        ui.label(format!(
            "This needs a new model, so the {} steps trained so far will be lost.",
            count(session.training.step())
        ));
        ui.add_space(6.0);
        let buttons = ui.horizontal(|ui| {
            if primary_button(ui, "Discard", 84.0, "") {
                session.apply(model);
            }
            !button(ui, "Keep it", "")
        });
        buttons.inner
    });
    session.proposed.take_if(|_| !open);
}
