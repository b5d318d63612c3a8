//! A message across the top of a tab, with buttons at its right, or below it on a narrow screen.

use egui::{Align, Color32, Layout, RichText, Ui};

use crate::ui::session::{ModelSlot, Session};
use crate::ui::widgets::layout::{banner, sentence};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{announce, button, note, theme};

/// `buttons` adds the last one first.
pub fn message(ui: &mut Ui, tint: Color32, text: &str, buttons: impl FnOnce(&mut Ui)) {
    titled_message(ui, tint, "", text, buttons);
}

pub fn titled_message(ui: &mut Ui, tint: Color32, title: &str, text: &str, buttons: impl FnOnce(&mut Ui)) {
    announce(ui.ctx(), &if title.is_empty() { text.into() } else { format!("{title}. {text}") });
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

/// The error, if there is one, until it is dismissed.
pub fn error(ui: &mut Ui, error: &mut Option<String>) {
    let Some(text) = error.as_deref().map(sentence) else { return };
    message(ui, Palette::of(ui).noise, &text, |ui| {
        error.take_if(|_| button(ui, "Dismiss", "Hide this message."));
    });
}

/// What to say in place of a model that is not open.
pub fn why_not_open(model: &ModelSlot) -> String {
    if model.is_busy() {
        format!("Loading {}…", model.origin().data)
    } else {
        "Nothing to show: see the message above.".into()
    }
}

/// The model if it is open, and otherwise a line in its place.
pub fn session_or_note<'a>(ui: &mut Ui, model: &'a ModelSlot) -> Option<&'a Session> {
    if model.session().is_none() {
        note(ui, why_not_open(model));
    }
    model.session()
}
