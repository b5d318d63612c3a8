//! Errors, and the question before a trained model is discarded.

use egui::{Context, Frame, Id, Modal, Ui};

use super::stage::sentence;
use crate::ui::draw::numbers::count;
use crate::ui::draw::theme::Palette;
use crate::ui::draw::widgets::{button, primary_button};
use crate::ui::state::Session;

pub fn error_banner(ui: &mut Ui, session: &mut Session) {
    let (Some(error), palette) = (session.error.as_deref().map(sentence), Palette::of(ui)) else { return };
    Frame::new().fill(palette.page.lerp_to_gamma(palette.noise, 0.14)).corner_radius(6).inner_margin(8).show(
        ui,
        |ui| {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Min), |ui| {
                if !session.device.failed && button(ui, "Dismiss", "Hide this message.") {
                    session.error = None;
                }
                ui.vertical(|ui| ui.label(error));
            });
        },
    );
}

pub fn confirm_change(context: &Context, session: &mut Session) {
    let Some(change) = session.proposed.clone() else { return };
    let modal = Modal::new(Id::unique("discard")).frame(dialog_frame(context)).show(context, |ui| {
        ui.set_width(310.0);
        ui.heading("Discard the trained model?");
        ui.label(format!(
            "This needs a new model, so the {} steps trained so far will be lost.",
            count(session.training.step())
        ));
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            if primary_button(ui, "Discard", 84.0, "") {
                session.apply(change);
            }
            button(ui, "Keep it", "")
        })
        .inner
    });
    if modal.should_close() || modal.inner {
        session.proposed = None;
    }
}

pub fn dialog_frame(context: &Context) -> Frame {
    Frame::popup(&context.global_style()).inner_margin(16)
}
