//! The learned field as arrows over the plane, and the exact one beside it.

use egui::Color32;
use glam::Vec2;

use crate::lab::Inspection;
use crate::lab::sampling::inspection::combine;
use crate::ui::explore::items::drawn_scale;
use crate::ui::figure::numbers::number;
use crate::ui::figure::pictures;
use crate::ui::figure::plane::{Key, LegendEntry, Plane, points};
use crate::ui::session::{FIELD_ROWS, Field, Session, Slot};
use crate::ui::widgets::theme::Palette;

pub fn show(plane: &Plane, session: &Session, legend: &mut Vec<LegendEntry>, palette: &Palette) {
    let Some(learned) = session.jobs.chain(Slot::Field).and_then(|chain| chain.inspect(&session.training.schedule, 0))
    else {
        return;
    };
    let exact = session.jobs.chain(Slot::ExactField).and_then(|chain| chain.inspect(&session.training.schedule, 0));
    let exact = exact.filter(|exact| exact.x == learned.x && exact.step.from == learned.step.from);
    let places: Vec<Vec2> = points(&learned.x).collect();
    let columns = places.len() / FIELD_ROWS;
    let cell = (places[columns + 1] - places[0]).abs();
    let level = learned.step.from;
    let (name, meaning, [from_estimate, from_noise]) = match session.choices.overlays.field {
        Field::Noise => ("ε̂", "predicted noise ε̂", [0.0, 1.0]),
        Field::Velocity => ("velocity", "the flow's velocity, x̂₀ − ε̂", [1.0, -1.0]),
        Field::Score | Field::Off => (
            "score",
            "learned pull (the score)",
            [0.0, -1.0 / (level.noise() * f64::from(drawn_scale(session.choices.coordinates, level)))],
        ),
    };
    let field = |step: &Inspection| combine(&[(from_estimate, &step.estimate), (from_noise, &step.noise)]);

    if let Some(exact) = &exact {
        let gaps: Vec<f32> =
            points(&learned.noise).zip(points(&exact.noise)).map(|(learned, exact)| learned.distance(exact)).collect();
        let area = egui::Rect::from_two_pos(
            plane.place(places[0] - cell / 2.0),
            plane.place(places[places.len() - 1] + cell / 2.0),
        );
        pictures::wash(&plane.painter, area, [columns, FIELD_ROWS], &gaps, palette.kick.gamma_multiply(0.22));
        legend.push(Key::Shade.of(palette.kick.gamma_multiply(0.4), "where ε̂ differs, fully by 1"));
    }
    // Far from the data a network may say anything, so the longest quarter of its arrows do not set the scale.
    let mut lengths = Vec::from_iter(points(&field(&learned)).map(Vec2::length));
    lengths.sort_by(f32::total_cmp);
    let longest = lengths[3 * lengths.len() / 4].max(1e-12);
    let arrows = |step: &Inspection, colour: Color32| {
        for (&place, value) in places.iter().zip(points(&field(step))) {
            let arrow = (value / longest).clamp_length_max(1.0) * 0.9 * cell.element_sum() / 2.0;
            plane.arrow(place, place + arrow, 1.0, colour.gamma_multiply(0.55));
        }
    };
    if let Some(exact) = &exact {
        arrows(exact, palette.text);
        legend.push(Key::Arrow.of(palette.text, format!("exact {name}")));
    }
    arrows(&learned, palette.noise);

    let length = format!(" at t = {}, cut at {}", level, number(longest.into(), 2));
    let text = if exact.is_some() { format!("learned {name}{length}") } else { meaning.into() };
    legend.push(Key::Arrow.of(palette.noise, text));
}
