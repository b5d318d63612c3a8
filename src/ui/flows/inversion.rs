//! From data to noise and back, and a walk between two images through their noise.

use egui::{Align2, Color32, Rect, Sense, Ui, Vec2, vec2};

use crate::compute::Shape;
use crate::diffusion::Variance;
use crate::lab::measure::inversion::{Inversion, InvertedItems, WALK_STOPS};
use crate::lab::{MeasurementKind, Workload};
use crate::ui::figure::export::main_figure;
use crate::ui::figure::numbers::number;
use crate::ui::figure::panels::figures;
use crate::ui::figure::plane::Plane;
use crate::ui::figure::{description, pictures};
use crate::ui::objective::measuring::{measure_button, measured_split, progress_note};
use crate::ui::session::{Session, Topic};
use crate::ui::widgets::layout::{height_in_view, paragraph};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, button, note};

const STAGES: [&str; 3] = ["the data", "its noise", "back from that noise"];

/// What the page says and draws for points, and for images.
struct Style {
    text: &'static str,
    /// Whether only two are inverted at a time.
    shows_a_pair: bool,
    draw: fn(&mut Ui, Shape, &Inversion),
}

const POINTS: Style = Style {
    text: "Each point keeps its colour, so you can see which part of the noise belongs to which part of the data.",
    shows_a_pair: false,
    draw: |ui, _, inversion| figures(ui, 3, 3, |ui, stage| points(ui, inversion, stage)),
};

const IMAGES: Style =
    Style { text: "The bottom row decodes noises on an arc between the two.", shows_a_pair: true, draw: images };

pub fn show(ui: &mut Ui, session: &Session) {
    let shape = session.training.origin.shape;
    let Workload { inverted_items, inversion_steps, .. } = session.training.workload();
    let Style { text, shows_a_pair, draw } = if shape.is_image() { IMAGES } else { POINTS };
    paragraph(
        ui,
        format!(
            "The ODE runs both ways. It gives every item a noise of its own, and that noise gives the item back. {text}"
        ),
    );
    let controls = ui.horizontal(|ui| {
        let kind = MeasurementKind::Inversion(InvertedItems::From(session.choices.flows.first_item));
        let measurement = measure_button(ui, session, Topic::of::<Inversion>(), "Invert again", Variance::Beta, kind);
        if shows_a_pair && button(ui, "Another pair", "Take the next two images.") {
            session.choose(|choices| choices.flows.first_item += inverted_items);
        }
        measurement
    });
    let inversion = controls.inner.as_ref().and_then(|measurement| measurement.found::<Inversion>());
    let error = inversion.map_or_else(String::new, |inversion| {
        format!(" · they return to within {} (root mean square)", number(inversion.error(), 2))
    });
    let classes = match session.training.needs_a_class() {
        _ if !session.data.has_classes() => "",
        false => ", with no class given",
        true => ", each with its own class, which this model needs",
    };
    let split = measured_split(&session.data);
    let progress = format!("{inversion_steps} of Heun's steps each way, on {split} items{classes}{error}");
    progress_note(ui, session, controls.inner.as_deref(), &progress);
    if let Some(inversion) = inversion {
        draw(ui, shape, inversion);
    }
}

fn stage_values(inversion: &Inversion, stage: usize) -> &[f32] {
    [&inversion.originals, &inversion.noises, &inversion.returned][stage]
}

fn points(ui: &mut Ui, inversion: &Inversion, stage: usize) {
    let palette = Palette::of(ui);
    note(ui, STAGES[stage]);
    let rect = ui.allocate_response(ui.available_size(), Sense::hover()).named(STAGES[stage], "").rect;
    let plane = Plane::new(ui.painter(), rect, glam::Vec2::ZERO, 2.8);
    let colour = |item: usize| -> Color32 {
        let place = glam::Vec2::from_slice(&inversion.originals[2 * item..]);
        let around = palette.state.lerp_to_gamma(palette.estimate, 0.5 + 0.5 * place.normalize_or_zero().x);
        palette.noise.lerp_to_gamma(around, (place.length() / 0.9 - 0.9).clamp(0.0, 1.0))
    };
    plane.axes(&palette);
    plane.dots(stage_values(inversion, stage), 2.0, colour);
}

fn images(ui: &mut Ui, shape: Shape, inversion: &Inversion) {
    let width = ui.available_width();
    let pitch = width / WALK_STOPS as f32;
    let side = (width / 6.0 - 10.0).min(height_in_view(ui) - pitch - 70.0).max(40.0).floor();
    main_figure(ui, "Inversion", "", side + pitch + 50.0, |ui| {
        let palette = Palette::of(ui);
        let area = ui.max_rect();
        for (item, stage) in [(0, 0), (0, 1), (0, 2), (1, 2), (1, 1), (1, 0)].into_iter() {
            let column = if item == 0 { stage } else { 5 - stage };
            let rect = Rect::from_min_size(
                (area.min + vec2(column as f32 * (width - side) / 5.0, 0.0)).round(),
                Vec2::splat(side),
            );
            let Some(values) = stage_values(inversion, stage).chunks(shape.len()).nth(item) else { continue };
            if stage == 1 {
                pictures::signed_image(ui.painter(), pictures::fitted(rect, shape), shape, values, 2.5, &palette);
            } else {
                pictures::image(ui.painter(), rect, shape, values);
            }
            pictures::caption(
                ui.painter(),
                rect,
                if stage == 2 { "and back" } else { STAGES[stage] }.into(),
                palette.muted,
            );
        }
        let walk = area.with_min_y(area.bottom() - pitch);
        ui.painter().text(
            walk.left_top(),
            Align2::LEFT_BOTTOM,
            "from one noise to the other",
            theme::small(),
            palette.muted,
        );
        pictures::images(ui.painter(), &pictures::grid(walk, WALK_STOPS, 3.0), shape, &inversion.walk);
        description::caption(ui.painter(), walk, "from one noise to the other");
    });
}
