//! What several of the panel's pages show.

use egui::{RichText, Ui};

use super::ask::Check;
use super::pin::Pin;
use crate::ui::widgets::layout::banner;
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, announce, note, selectable};

/// A file can hold a text of any length, and a long one would take seconds to lay out.
const LONGEST_SHOWN: usize = 20_000;
/// Any more questions need the whole row.
const MOST_BESIDE_LABEL: usize = 7;

pub fn shortened(text: &str) -> String {
    text.char_indices().nth(LONGEST_SHOWN).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn title(ui: &mut Ui, text: &str) {
    ui.add(egui::Label::new(RichText::new(shortened(text)).font(theme::bold(14.0))).wrap()).into_heading(3);
}

/// Chooses one of `count` questions.
pub fn question_row(ui: &mut Ui, question: &mut usize, count: usize) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        if count <= MOST_BESIDE_LABEL {
            ui.label("Question ");
        }
        for index in 0..count {
            let number = (index + 1).to_string();
            if selectable(ui, *question == index, &number).named(&format!("Question {number}"), "").clicked() {
                *question = index;
            }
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
    banner(ui, tint, |ui| ui.add(egui::Label::new(&check.words).wrap()));
    announce(ui.ctx(), &check.words);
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
