//! The switch between three ways to write one chain, and what each calls things.

use egui::Ui;

use crate::diffusion::{Coordinates, Visit};
use crate::ui::figure::numbers::{number, tex_number};
use crate::ui::widgets::{Choice, Named as _, note};

pub const COORDINATES: [Choice<Coordinates>; 3] = [
    (Coordinates::Preserving, "x = √ᾱ x₀ + √(1 − ᾱ) ε", "As in DDPM: the data shrinks while the noise grows."),
    (
        Coordinates::Exploding,
        "y = x₀ + σε",
        "As in score matching and EDM: the data stays, and the noise grows without end. It is x/√ᾱ.",
    ),
    (
        Coordinates::Straight,
        "z = (1 − τ)x₀ + τε",
        "As in flow matching: a straight line from data to noise. Papers on flows often run τ the other way.",
    ),
];

/// The letters of the state and of the level.
pub fn letters(coordinates: Coordinates) -> [&'static str; 2] {
    match coordinates {
        Coordinates::Preserving => ["x", "t"],
        Coordinates::Exploding => ["y", "σ"],
        Coordinates::Straight => ["z", "τ"],
    }
}

/// A frame's state in TeX, with its level as the subscript.
pub fn symbol(coordinates: Coordinates, visit: Visit) -> String {
    let clock = tex_number(coordinates.clock(visit.level).min(f64::MAX), 3);
    let tilde = if visit.predicted { r"\tilde " } else { "" };
    match coordinates {
        Coordinates::Preserving => visit.numbered_symbol(),
        Coordinates::Exploding => format!(r"{tilde}y_{{\sigma={clock}}}"),
        Coordinates::Straight => format!(r"{tilde}z_{{\tau={clock}}}"),
    }
}

/// A frame's level, without its letter.
pub fn reading(coordinates: Coordinates, visit: Visit) -> String {
    if coordinates == Coordinates::Preserving {
        visit.level.to_string()
    } else {
        number(coordinates.clock(visit.level), 2)
    }
}

pub fn menu(ui: &mut Ui, chosen: &mut Coordinates) {
    note(ui, "As DDPM, score matching or a flow writes it");
    for (coordinates, label, help) in COORDINATES {
        ui.radio_value(chosen, coordinates, label).named(label, help);
    }
}
