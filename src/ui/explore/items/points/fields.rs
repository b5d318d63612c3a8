//! The learned field as arrows over the plane, and the exact one beside it.

use egui::{Align2, Color32, vec2};
use glam::Vec2;

use crate::ui::figure::numbers::number;
use crate::ui::figure::pictures;
use crate::ui::figure::plane::{Plane, points};
use crate::ui::session::{FIELD_ROWS, Field, Session, Slot};
use crate::ui::widgets::theme::{self, Palette};

pub fn show(plane: &Plane, session: &Session, palette: &Palette) {
    let Some(learned) = session.jobs.chain(Slot::Field).and_then(|chain| chain.inspect(&session.training.schedule, 0))
    else {
        return;
    };
    let exact = session.jobs.chain(Slot::ExactField).and_then(|chain| chain.inspect(&session.training.schedule, 0));
    let exact = exact.filter(|exact| exact.x == learned.x && exact.step.from == learned.step.from);
    let places: Vec<Vec2> = points(&learned.x).collect();
    let columns = places.len() / FIELD_ROWS;
    let cell = (places[columns + 1] - places[0]).abs();
    let is_score = session.choices.overlays.field != Field::Noise;
    let name = if is_score { "score" } else { "ε̂" };
    let factor = if is_score { -1.0 / learned.step.from.noise() as f32 } else { 1.0 };

    let mut legend = Vec::new();
    if let Some(exact) = &exact {
        let gaps: Vec<f32> =
            points(&learned.noise).zip(points(&exact.noise)).map(|(learned, exact)| learned.distance(exact)).collect();
        let area = egui::Rect::from_two_pos(
            plane.place(places[0] - cell / 2.0),
            plane.place(places[places.len() - 1] + cell / 2.0),
        );
        pictures::wash(&plane.painter, area, [columns, FIELD_ROWS], &gaps, palette.kick.gamma_multiply(0.22));
        legend.push(("shaded where ε̂ differs, fully by 1".to_owned(), palette.kick));
    }
    // Arrows share one scale, set by the learned field; any longer than a cell are cut to it.
    let longest = points(&learned.noise).map(Vec2::length).fold(1e-6, f32::max);
    let arrows = |noise: &[f32], colour: Color32| {
        for (&place, noise) in places.iter().zip(points(noise)) {
            let arrow = (noise * factor.signum() / longest).clamp_length_max(1.0) * 1.3 * cell.element_sum() / 2.0;
            plane.arrow(place, place + arrow, 1.0, colour.gamma_multiply(0.85));
        }
    };
    if let Some(exact) = &exact {
        arrows(&exact.noise, palette.text);
        legend.push((format!("exact {name}"), palette.text));
    }
    arrows(&learned.noise, palette.noise);
    legend.push((
        format!("learned {name} at t = {}, longest {}", learned.step.from, number((longest * factor.abs()).into(), 2)),
        palette.noise,
    ));
    show_legend(plane, legend, palette);
}

/// The last entry comes at the top.
fn show_legend(plane: &Plane, legend: Vec<(String, Color32)>, palette: &Palette) {
    for (line, (text, colour)) in legend.into_iter().rev().enumerate() {
        let galley = plane.painter.layout_no_wrap(text, theme::small(), colour);
        let at =
            Align2::RIGHT_TOP.anchor_size(plane.rect.right_top() + vec2(-6.0, 5.0 + 16.0 * line as f32), galley.size());
        plane.painter.rect_filled(at.expand2(vec2(4.0, 1.0)), 2, palette.page);
        plane.painter.galley(at.min, galley, colour);
    }
}
