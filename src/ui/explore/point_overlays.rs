//! What can be drawn under and over a cloud of points.

use egui::{Align2, Color32, vec2};
use glam::{DVec2, Vec2};

use crate::diffusion::Mixture;
use crate::ui::figure::numbers::number;
use crate::ui::figure::pictures;
use crate::ui::figure::plane::{Plane, points};
use crate::ui::session::Slot;
use crate::ui::session::{ChainFrames, Direction, FIELD_ROWS, Field, Session};
use crate::ui::widgets::theme;
use crate::ui::widgets::theme::Palette;

const TRAILS: usize = 12;
/// A trail shows this share of the chain.
const TRAIL_SHARE: usize = 4;

/// The training points, of one class if `label` names one.
pub fn training_points(session: &Session, label: Option<u32>) -> Vec<DVec2> {
    let Some(data) = &session.data else { return Vec::new() };
    let class = label.filter(|&label| (label as usize) < data.info.classes.len()).zip(data.shown.labels.as_ref());
    let values = data.shown.values(0..data.shown.count());
    points(&values)
        .enumerate()
        .filter(|(index, _)| class.is_none_or(|(label, labels)| labels[*index] == label))
        .map(|(_, point)| point.as_dvec2())
        .collect()
}

/// `state` tells a pane of xₜ from one of x̂₀.
pub fn beneath(plane: &Plane, session: &Session, chain: &ChainFrames, index: usize, state: bool, palette: &Palette) {
    let Some(data) = &session.data else { return };
    let overlays = session.choices.overlays;
    if overlays.density && state {
        let class = session.choices.class.filter(|_| session.choices.direction == Direction::Reverse);
        let marginal = Mixture::marginal(&training_points(session, class), chain.frames[index].level);
        plane.density(&marginal, palette.muted.gamma_multiply(0.6));
    }
    if overlays.data || (overlays.neighbours && session.choices.direction == Direction::Reverse) {
        let few = data.shown.count() <= 64;
        plane.dots(&data.shown.values(0..data.shown.count()), if few { 4.5 } else { 1.4 }, |_| {
            palette.muted.gamma_multiply(if few { 0.6 } else { 0.3 })
        });
    }
    if overlays.trails && state {
        for item in 0..chain.count().min(TRAILS) {
            plane.path(trail(chain, item, index), (1.2, palette.text.gamma_multiply(0.55)));
        }
    }
    let finished =
        chain.frames[index].level.is_data() && session.main_chain().is_some_and(|main| std::ptr::eq(main, chain));
    if let Some(found) = session.neighbours().filter(|_| state && finished) {
        for (sample, nearest) in points(&chain.frames[index].x.items(0..chain.count())).zip(&found.values) {
            plane.path([sample, Vec2::from_slice(nearest)].into_iter(), (1.0, palette.noise.gamma_multiply(0.6)));
        }
    }
}

/// One item's places, over the frames that lead up to `last`.
pub fn trail(chain: &ChainFrames, item: usize, last: usize) -> impl Iterator<Item = Vec2> {
    let first = last.saturating_sub((chain.timeline.visits.len() / TRAIL_SHARE).max(5));
    chain.frames.iter().take(last + 1).skip(first).map(move |frame| Vec2::from_slice(&frame.x.items(item..item + 1)))
}

pub fn fields(plane: &Plane, session: &Session, palette: &Palette) {
    let overlays = session.choices.overlays;
    let Some(learned) = session.jobs.chain(Slot::Field).and_then(|chain| chain.inspect(&session.training.schedule, 0))
    else {
        return;
    };
    let exact = session.jobs.chain(Slot::ExactField).and_then(|chain| chain.inspect(&session.training.schedule, 0));
    let exact = exact.filter(|exact| exact.x == learned.x && exact.step.from == learned.step.from);
    let places: Vec<Vec2> = points(&learned.x).collect();
    let columns = places.len() / FIELD_ROWS;
    let cell = (places[columns + 1] - places[0]).abs();
    let (name, factor) = match overlays.field {
        Field::Noise => ("ε̂", 1.0),
        Field::Score | Field::Off => ("score", -1.0 / learned.step.from.noise() as f32),
    };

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

    for (line, (text, colour)) in legend.into_iter().rev().enumerate() {
        let galley = plane.painter.layout_no_wrap(text, theme::small(), colour);
        let at =
            Align2::RIGHT_TOP.anchor_size(plane.rect.right_top() + vec2(-6.0, 5.0 + 16.0 * line as f32), galley.size());
        plane.painter.rect_filled(at.expand2(vec2(4.0, 1.0)), 2, palette.page);
        plane.painter.galley(at.min, galley, colour);
    }
}
