//! The chosen layer's activations, weights and gradient, as pictures.

use egui::{Rect, Sense, Ui, vec2};

use super::mosaic::{Mosaic, colour_range};
use crate::compute::Shape;
use crate::diffusion::Variance;
use crate::lab::MeasurementKind;
use crate::lab::measure::gradient::Gradient;
use crate::lab::measure::weight_corner::WeightCorner;
use crate::nn::{Anatomy, Layer};
use crate::ui::figure::numbers::{count, number};
use crate::ui::figure::pictures;
use crate::ui::session::{Measurement, Session, Topic};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note};

const HEIGHT: f32 = 140.0;

/// `paint` gives the end of its scale of colours, or the reason why there is no picture.
fn figure<'a>(ui: &mut Ui, title: &str, paint: impl FnOnce(&Ui, Rect) -> Result<f32, &'a str>) {
    ui.add(egui::Label::new(egui::RichText::new(title).small()).truncate());
    let rect = ui.allocate_response(vec2(ui.available_width(), HEIGHT), Sense::hover()).named(title, "").rect;
    let scale = match paint(ui, rect) {
        Ok(0.0) => "All zero.".into(),
        Ok(range) => format!("From −{0} (blue) to {0} (orange).", number(range.into(), 2)),
        Err(reason) => {
            pictures::placeholder(ui.painter(), rect, reason, &Palette::of(ui));
            " ".into()
        }
    };
    note(ui, scale);
}

/// With a row for each output. Returns the end of its scale.
fn paint_matrix(ui: &Ui, rect: Rect, rows: usize, values: &[f32]) -> f32 {
    let range = colour_range(values.iter().copied());
    let shape = Shape { height: rows, width: values.len() / rows, channels: 1 };
    pictures::signed_image(ui.painter(), rect, shape, values, range.max(f32::MIN_POSITIVE), &Palette::of(ui));
    ui.painter().rect_stroke(rect, 0, (1.0, Palette::of(ui).rule), egui::StrokeKind::Outside);
    range
}

/// A large network's weights stay in the lab, which sends a corner of one layer's.
fn weight_corner(ui: &mut Ui, session: &Session, layer: &Layer) {
    let measurement = layer.name.clone().map(MeasurementKind::WeightCorner).and_then(|kind| {
        session
            .measurements()
            .follow(Topic::of::<WeightCorner>(), Variance::Beta, kind.clone())
            .filter(|it| it.request.kind == kind)
    });
    let corner = measurement.as_deref().and_then(Measurement::found::<WeightCorner>);
    let part = corner.map(|WeightCorner { rows, values, whole: [all_rows, all_columns] }| {
        format!(": the first {rows} × {} of {all_rows} × {all_columns}", values.len() / rows)
    });
    figure(ui, &format!("its weights{}", part.unwrap_or_default()), |ui, rect| {
        let corner = corner.ok_or(if layer.name.is_some() { "Computing…" } else { "This layer has no weights." })?;
        Ok(paint_matrix(ui, rect, corner.rows, &corner.values))
    });
}

/// `item` is the pass in the picture.
pub fn show(ui: &mut Ui, session: &Session, anatomy: &Anatomy, chosen: usize, item: Option<&Measurement>) {
    let layer = &anatomy.layers[chosen];
    let kind = MeasurementKind::Gradient(Box::new(session.training.experiment.clone()));
    let gradient = session.measurements().follow(Topic::of::<Gradient>(), Variance::Beta, kind);
    let is_large = session.training.is_large();
    let matrix = |ui: &Ui, rect: Rect, buffer: Option<&[f32]>| {
        let &id = layer.parameters.first().ok_or("This layer has no weights.")?;
        let values = anatomy.parameters.values(id, buffer.ok_or("Computing…")?);
        Ok(paint_matrix(ui, rect, anatomy.parameters.get(id).shape[0], &values))
    };
    let weights = gradient.as_ref().and_then(|gradient| gradient.request.denoiser.frozen());
    let show = |ui: &mut Ui, index: usize| match index {
        0 => figure(ui, "its activations, for the item above", |ui, rect| {
            let (_, passes) = item.and_then(Measurement::passes).ok_or(session.stage().why_no_frames())?;
            let values = Some(&passes.activations[chosen]).filter(|values| !values.is_empty()).ok_or("Computing…")?;
            Ok(Mosaic::new(rect, layer.result.shape, usize::MAX).paint(ui, values))
        }),
        1 if is_large => weight_corner(ui, session, layer),
        1 => {
            let step = weights.map_or(0, |frozen| frozen.step);
            let imported = session.training.source.is_some() && step == 0;
            let title =
                if imported { "its weights".into() } else { format!("averaged weights of step {}", count(step)) };
            figure(ui, &title, |ui, rect| matrix(ui, rect, weights.map(|frozen| &frozen.weights()[..])));
        }
        _ => figure(ui, "their gradient on one batch", |ui, rect| match &gradient {
            _ if is_large => Err("This network is too large to train here."),
            Some(gradient) if gradient.failure.is_some() => Err("This needs the model's data."),
            gradient => {
                matrix(ui, rect, gradient.as_ref().and_then(|gradient| Some(&gradient.found::<Gradient>()?.0[..])))
            }
        }),
    };
    if ui.available_width() < 620.0 {
        (0..3).for_each(|index| show(ui, index));
    } else {
        ui.columns(3, |columns| columns.iter_mut().enumerate().for_each(|(index, ui)| show(ui, index)));
    }
}
