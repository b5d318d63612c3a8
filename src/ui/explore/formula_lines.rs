//! The pieces that the inspector's formulas are written with.

use egui::{Color32, Ui};

use crate::ui::figure::formula::{formula, tinted};
use crate::ui::figure::numbers::tex_number;

const SIZE: f32 = 15.0;

pub fn line(ui: &mut Ui, tex: &str, help: &str) {
    formula(ui, tex, SIZE).on_hover_text(help);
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
