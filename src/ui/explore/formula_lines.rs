//! The pieces that the inspector's formulas are written with.

use egui::{Color32, Ui};

use crate::ui::figure::formula::{formula, tinted};
use crate::ui::figure::numbers::tex_number;

use crate::ui::widgets::theme::{self, Palette};

const SIZE: f32 = 15.0;

pub fn line(ui: &mut Ui, tex: &str, help: &str) {
    formula(ui, tex, SIZE).on_hover_text(help);
}

/// A line with a few words after it that say what it gives, where there is room for them.
pub fn glossed(ui: &mut Ui, tex: &str, gloss: &str, help: &str) {
    let right = ui.max_rect().right();
    let rect = formula(ui, tex, SIZE).on_hover_text(help).rect;
    let muted = Palette::of(ui).muted;
    let words = ui.painter().layout_no_wrap(gloss.into(), theme::small(), muted);
    let place = egui::Align2::RIGHT_CENTER.anchor_size(egui::pos2(right, rect.center().y), words.size());
    if place.left() > rect.right() + 6.0 {
        ui.painter().galley(place.min, words, muted);
    }
}

/// ± factor × symbol, or nothing if the factor is 0.
pub fn term(factor: f64, symbol: &str) -> String {
    let sign = if factor < 0.0 { '-' } else { '+' };
    if factor == 0.0 { String::new() } else { format!(r"{sign}{}\,{symbol}", tex_number(factor.abs(), 4)) }
}

pub fn sum(terms: &[(f64, &str)]) -> String {
    terms.iter().map(|&(factor, symbol)| term(factor, symbol)).collect::<String>().trim_start_matches('+').to_owned()
}

/// A number in the place of a symbol, and in its colour.
pub fn value(colour: Color32, value: f32) -> String {
    tinted(colour, &format!("({})", tex_number(value.into(), 4)))
}
