//! What several of the panel's pages show.

use egui::{RichText, Ui};

use super::ask::Check;
use super::pin::Pin;
use crate::ui::widgets::layout::banner;
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, note};

/// A file can hold a text of any length, and a long one would take seconds to lay out.
const LONGEST_SHOWN: usize = 20_000;
/// Any more questions need the whole row.
const MOST_BESIDE_LABEL: usize = 7;

pub fn shortened(text: &str) -> String {
    text.char_indices().nth(LONGEST_SHOWN).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn title(ui: &mut Ui, text: &str) {
    ui.add(egui::Label::new(RichText::new(shortened(text)).font(theme::bold(14.0))).wrap());
}

/// Chooses one of `count` questions.
pub fn question_row(ui: &mut Ui, question: &mut usize, count: usize) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        if count <= MOST_BESIDE_LABEL {
            ui.label("Question ");
        }
        for index in 0..count {
            ui.selectable_value(question, index, (index + 1).to_string()).named(&format!("Question {}", index + 1), "");
        }
    });
}

/// A small button, with a name that tells it from others of this label.
pub fn small_button(ui: &mut Ui, label: &str, name: &str, help: &str) -> bool {
    ui.small_button(label).named(name, help).clicked()
}

pub fn verdict(ui: &mut Ui, check: &Check) {
    let palette = Palette::of(ui);
    let tint = if check.is_right { palette.estimate } else { palette.noise };
    let label = banner(ui, tint, |ui| ui.add(egui::Label::new(&check.words).wrap()));
    ui.ctx().accesskit_node_builder(label.id, |node| node.set_live(egui::accesskit::Live::Polite));
}

/// `index` is its place among its question's pins.
pub fn pin_caption(ui: &mut Ui, index: usize, pin: &Pin) {
    ui.spacing_mut().item_spacing.y = 3.0;
    let text = format!("Pin {}: {}", index + 1, shortened(&pin.caption));
    ui.add(egui::Label::new(RichText::new(text).small()).wrap());
}

pub fn left_out(ui: &mut Ui, pin: &Pin) {
    if !pin.left_out.is_empty() {
        note(ui, shortened(&format!("This pin cannot carry:\n{}", pin.left_out.join("\n"))));
    }
}
