//! Paths before and after reflow or optimal transport, and the samples of a few long steps.

use egui::{Align2, Rect, RichText, Sense, Ui, Vec2, pos2, vec2};

use crate::compute::Shape;
use crate::diffusion::Coupling;
use crate::lab::measure::straightness::{FEW_STEPS, Straightness};
use crate::lab::{MeasurementResult, ShippedModel};
use crate::ui::figure::items::item_painter;
use crate::ui::figure::numbers::{self, count, number};
use crate::ui::figure::panels::figures;
use crate::ui::figure::plane::{Key, Plane, USUAL_REACH};
use crate::ui::figure::{description, pictures};
use crate::ui::session::{Action, Measurement, ModelSpec, Session};
use crate::ui::settings::model::train_button;
use crate::ui::widgets::layout::{paragraph, sentence, warning};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, button, note, primary_button, remembered};

const CAPTION: f32 = 18.0;

pub fn show(ui: &mut Ui, session: &Session) {
    paragraph(
        ui,
        "Paths bend because training's lines cross. Pair noise and data so that they cross less, and the paths straighten, until one long step will do. Reflow pairs each noise with the sample that the model makes of it. Optimal transport pairs each batch by distance.",
    );
    ui.horizontal_wrapped(|ui| controls(ui, session));
    before_and_after(ui, session);
}

/// Offers the shipped model that was reflowed on this data, if there is one.
pub(super) fn offer_reflowed(ui: &mut Ui, session: &Session) {
    let Some(shipped) = ShippedModel::reflowed(&session.training.experiment.data) else { return };
    let is_open = session.training.origin.pretrained.as_deref() == Some(shipped.name);
    if !is_open && button(ui, "Load a reflowed model", "Open one that we trained on this data.") {
        session.send(Action::Propose(ModelSpec::pretrained(shipped.name).into()));
    }
}

fn controls(ui: &mut Ui, session: &Session) {
    let coupling = session.training.experiment.coupling;
    if !session.training.is_as_shipped() {
        train_button(ui, session);
    }
    let ways = [
        (Coupling::Reflow, "Reflow", 84.0, "Train this model on its own pairs. You can undo it."),
        (
            Coupling::OptimalTransport,
            "Train with optimal transport",
            196.0,
            "Train a new model with the same settings, on paired batches. Its steps are slower.",
        ),
    ];
    for (way, label, width, help) in ways.into_iter().filter(|way| coupling != way.0 && coupling != Coupling::Reflow) {
        if ui.available_size_before_wrap().x < width {
            ui.end_row();
        }
        let training = &session.training;
        let straightened = || training.straightened(way, &session.data).map_err(|error| error.to_string());
        let obstacle = match training.weights_to_straighten() {
            Ok(_) => remembered(ui, label, &(training.run.id, training.experiment.clone()), || straightened().err()),
            Err(error) => Some(error.to_string()),
        };
        let obstacle = obstacle.as_deref().map(sentence);
        let help = obstacle.as_deref().unwrap_or(help);
        if ui.add_enabled_ui(obstacle.is_none(), |ui| primary_button(ui, label, width, help)).inner
            && let Ok(spec) = straightened()
        {
            session.send(if way == Coupling::Reflow {
                Action::Replace(spec.into())
            } else {
                Action::Propose(spec.into())
            });
        }
    }
    if let Some(teacher) =
        session.training.teacher().filter(|_| button(ui, "Undo the reflow", "Go back to the weights before it."))
    {
        session.send(Action::Propose(teacher.into()));
    }
    offer_reflowed(ui, session);
}

pub fn before_and_after(ui: &mut Ui, session: &Session) {
    let [before, now] = [true, false].map(|before| session.measurements().straightness(before));
    let after = match session.training.experiment.coupling {
        Coupling::Reflow => "after reflow",
        _ => "with optimal transport",
    };
    let is_coupled = !session.training.experiment.coupling.is_independent();
    let sides = if is_coupled { [("before", before), (after, now)] } else { [("this model", now), ("", None)] };
    note(
        ui,
        "Bend is the mean squared gap between a path's velocity and its chord's, so 0 is straight. All samples are from the same noise. A number after the steps is their error against the full paths.",
    );
    figures(ui, 2, 2, |ui, side| {
        let (title, measurement) = &sides[side];
        let words = match side {
            0 if is_coupled && session.training.before().is_none() => "The model before is not at hand.",
            1 if !is_coupled => "Press Reflow to see its paths straighten here.",
            _ => "Computing…",
        };
        let shown = measurement
            .as_deref()
            .and_then(|measurement| column(ui, session.training.origin.shape, title, measurement));
        if shown.is_none() {
            pictures::placeholder(ui.painter(), ui.max_rect(), words, &Palette::of(ui));
        }
    });
}

fn column(ui: &mut Ui, shape: Shape, title: &str, measurement: &Measurement) -> Option<()> {
    if let Some(failure) = &measurement.failure {
        warning(ui, failure);
        return Some(());
    }
    let MeasurementResult::Straightness(measured) = measurement.outcome()? else { return None };
    let title = format!("{title}, at step {}: bend {}", count(measurement.step()?), number(measured.value, 2));
    ui.add(egui::Label::new(RichText::new(&title).font(theme::bold(13.0))).truncate());
    let area = ui.allocate_response(ui.available_size(), Sense::hover()).named(&title, "").rect;
    if shape.is_image() {
        images(ui, area, shape, measured)
    } else {
        points(ui, area, measured)
    }
    Some(())
}

fn points(ui: &Ui, area: Rect, measured: &Straightness) {
    let palette = Palette::of(ui);
    let pitch = (area.width() + 6.0) / FEW_STEPS.len() as f32;
    let side = (pitch - 6.0).min(0.3 * area.height()).floor();
    let plane = Plane::new(
        ui.painter(),
        area.with_max_y(area.bottom() - side - CAPTION - 6.0),
        glam::Vec2::ZERO,
        0.9 * USUAL_REACH,
    );
    plane.axes(&palette);
    plane.called("samples").dots(&measured.ends, 1.6, |_| palette.state.gamma_multiply(0.45));
    for item in 0..measured.paths[0].len() / 2 {
        plane.path(
            measured.paths.iter().map(|z| glam::Vec2::from_slice(&z[2 * item..])),
            (1.1, palette.text.gamma_multiply(0.6)),
        );
    }
    plane.called("noise").dots(&measured.paths[0], 2.2, |_| palette.noise);
    plane.legend(
        &[
            Key::Dot.of(palette.noise, "noise"),
            Key::Line.of(palette.text, "its path, as z"),
            Key::Dot.of(palette.state, "samples"),
        ],
        &palette,
    );
    let errors = measured.errors();
    for (index, (steps, samples)) in FEW_STEPS.into_iter().zip(&measured.few_steps).enumerate() {
        let corner =
            pos2(area.left() + index as f32 * pitch + (pitch - 6.0 - side) / 2.0, area.bottom() - side - CAPTION);
        let rect = Rect::from_min_size(corner.round(), Vec2::splat(side));
        item_painter(Shape::POINT).thumbnail(ui.painter(), rect, samples, &|_| palette.state, &palette);
        pictures::caption(
            ui.painter(),
            rect,
            format!("{}: {}", numbers::steps(steps), number(errors[index], 2)),
            palette.muted,
        );
    }
}

fn images(ui: &Ui, area: Rect, shape: Shape, measured: &Straightness) {
    let few = FEW_STEPS.into_iter().zip(&measured.few_steps);
    let rows = Vec::from_iter(few.chain([(measured.paths.len() - 1, &measured.ends)]));
    let count = measured.ends.len() / shape.len();
    let pitch = (area.width() / count as f32).min(area.height() / rows.len() as f32 - CAPTION).floor();
    for (row, (steps, samples)) in rows.into_iter().enumerate() {
        let error = measured.errors().get(row).map(|&error| format!(": {}", number(error, 2))).unwrap_or_default();
        let caption = format!("{}{error}", numbers::steps(steps));
        let corner = area.min + vec2(0.0, row as f32 * (pitch + CAPTION) + CAPTION);
        ui.painter().text(
            corner - vec2(0.0, 2.0),
            Align2::LEFT_BOTTOM,
            &caption,
            theme::small(),
            Palette::of(ui).muted,
        );
        let line = Rect::from_min_size(corner, vec2(pitch * count as f32, pitch));
        pictures::images(ui.painter(), &pictures::grid(line, count, 2.0), shape, samples);
        description::caption(ui.painter(), line, &caption);
    }
}
