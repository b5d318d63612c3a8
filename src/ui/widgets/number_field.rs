//! Typed numbers. egui would turn one that its field cannot hold into another, without a word.

use std::cell::Cell;

use egui::emath::Numeric;
use egui::{DragValue, RichText, Ui};

use super::theme::Palette;
use super::{Named as _, announce, row};

/// The number, if a `T` holds it. Otherwise what is wrong with it.
pub fn parse_number<T: Numeric>(text: &str) -> Result<f64, &'static str> {
    let plain = text.replace(char::is_whitespace, "").replace('−', "-");
    match plain.parse::<f64>().ok().filter(|number| number.is_finite()) {
        None => Err("is not a number"),
        Some(number) if T::INTEGRAL && number.fract() != 0.0 => Err("is not a whole number"),
        Some(number) if number < T::MIN.to_f64() => Err("is below 0"),
        Some(number) if number > T::MAX.to_f64() => Err("is too large"),
        Some(number) => Ok(number),
    }
}

/// The number is not clamped: one out of range earns a message that gives the range.
pub fn number_row<T: Numeric>(ui: &mut Ui, label: &str, help: &str, value: &mut T, speed: f64) {
    let refused = Cell::new(None);
    let parse =
        |text: &str| parse_number::<T>(text).map_err(|fault| refused.set(Some(format!("“{text}” {fault}.")))).ok();
    let field = DragValue::new(value).speed(speed).update_while_editing(false).custom_parser(parse);
    // egui takes the number of decimals from the speed, and would show all fifteen.
    let field = if speed == 0.0 { field.custom_formatter(|number, _| number.to_string()) } else { field };
    let response = row(ui, label, help, |ui| ui.add_sized([118.0, 22.0], field).named(label, help));
    let id = response.id.with("refusal");
    // The message stays until the field is used again.
    let earlier = ui.data_mut(|data| data.remove_temp::<String>(id));
    if let Some(refusal) = refused.take().or(earlier.filter(|_| !response.changed() && !response.gained_focus())) {
        announce(ui.ctx(), &refusal);
        row(ui, "", "", |ui| {
            ui.set_max_width(118.0);
            ui.add(egui::Label::new(RichText::new(&refusal).small().color(Palette::of(ui).noise)).wrap())
        });
        ui.data_mut(|data| data.insert_temp(id, refusal));
    }
}
