//! A message across the top of a tab, with buttons at its right, or below it on a narrow screen.

use egui::{Align, Color32, Layout, RichText, Ui};

use crate::ui::session::Session;
use crate::ui::widgets::layout::{banner, sentence};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, theme};

/// `buttons` adds the last one first.
pub fn message(ui: &mut Ui, tint: Color32, text: &str, buttons: impl FnOnce(&mut Ui)) {
    titled_message(ui, tint, "", text, buttons);
}

pub fn titled_message(ui: &mut Ui, tint: Color32, title: &str, text: &str, buttons: impl FnOnce(&mut Ui)) {
    let words = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        if !title.is_empty() {
            ui.label(RichText::new(title).font(theme::bold(13.0)));
        }
        if title.is_empty() {
            // Level with the buttons' own words.
            ui.add_space(3.0);
        }
        ui.add(egui::Label::new(text).wrap());
    };
    banner(ui, tint, |ui| {
        let narrow = ui.available_width() < 520.0;
        if narrow {
            ui.vertical(words);
        }
        ui.horizontal_top(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                buttons(ui);
                if !narrow {
                    ui.vertical(words);
                }
            })
        });
    });
}

/// The session's error, if it has one.
pub fn error(ui: &mut Ui, session: &mut Session) {
    let Some(error) = session.error.as_deref().map(sentence) else { return };
    message(ui, Palette::of(ui).noise, &error, |ui| {
        session.error.take_if(|_| !session.device.failed && button(ui, "Dismiss", "Hide this message."));
    });
}
