//! The gradient's size over training, and its check against finite differences.

use egui::{RichText, Ui};

use crate::diffusion::Variance;
use crate::lab::measure::gradient_check::{LayerCheck, TOLERANCE};
use crate::lab::{MeasurementKind, MeasurementResult};
use crate::nn::{Anatomy, Layer};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::numbers::{count, number};
use crate::ui::session::{Session, Topic};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, note, primary_button};

pub fn sizes(ui: &mut Ui, session: &mut Session, anatomy: &Anatomy, chosen: &Layer) {
    let palette = Palette::of(ui);
    let sizes = &session.training.gradient_sizes;
    let named = anatomy.parameters.layers();
    let series = named.iter().enumerate().map(|(index, (name, _))| {
        let colour =
            if chosen.name.as_deref() == Some(name) { palette.state } else { palette.muted.gamma_multiply(0.25) };
        Series::new(
            *name,
            colour,
            Mark::Solid,
            sizes.iter().map(|(step, sizes)| [f64::from(*step), sizes[index].into()]),
        )
    });
    let mut series: Vec<Series> = series.collect();
    // The chosen layer leads the hover text.
    series.sort_by_key(|series| series.colour != palette.state);
    let first = sizes.first().map_or(1, |(step, _)| *step);
    let x_span = [first, session.training.step().max(first + 9)].map(f64::from);
    let remark = if sizes.is_empty() { ": press Train" } else { ", the chosen one in blue" };
    let help = "The root mean square of each layer's weight gradient on one batch, before clipping.";
    Chart {
        title: "gradient size by layer",
        remark,
        help,
        x_label: "training step",
        x_span,
        x_log: first == 1,
        log: true,
        series,
        ..Chart::default()
    }
    .show(ui);
}

pub fn check(ui: &mut Ui, session: &mut Session, anatomy: &Anatomy, chosen: &Layer) {
    let palette = Palette::of(ui);
    let measurement = session.measurements.get(Topic::GradientCheck);
    let results = measurement.iter().flat_map(|measurement| &measurement.results);
    let checks: Vec<&LayerCheck> = results
        .filter_map(|found| if let MeasurementResult::Check(check) = found { Some(check) } else { None })
        .collect();
    ui.horizontal_wrapped(|ui| {
        let help = "Nudge a few weights of each layer up and down in f64, and compare the loss's slope with our gradient. Layers that are still all zero get random weights for this.";
        if measurement.as_ref().is_some_and(|measurement| measurement.is_running()) {
            if button(ui, "Cancel", "Stop the check.") {
                session.cancel(Topic::GradientCheck);
            }
        } else if primary_button(ui, "Check the backward pass", 176.0, help)
            && let Some(request) = session.measurement_request(Variance::Beta, MeasurementKind::GradientCheck(Box::new(session.training.experiment.clone())))
        {
            session.measure(Topic::GradientCheck, request);
        }
        if let Some(failure) = measurement.as_ref().and_then(|measurement| measurement.failure.as_ref()) {
            note(ui, failure);
        } else if let Some(worst) = checks.iter().max_by(|a, b| a.error.total_cmp(&b.error)) {
            let layers = anatomy.parameters.layers().len();
let step = measurement.as_ref().and_then(|found| found.step());
            let (verdict, colour) = match (worst.error < TOLERANCE, checks.len() == layers) {
                (true, true) => (format!("All {layers} layers agree"), palette.estimate),
                (true, false) => (format!("{} of {layers} layers checked", checks.len()), palette.muted),
                (false, _) => ("The check FAILS".into(), palette.noise),
            };
            let text = format!("{verdict} at step {}: worst error {}, in {}", count(step.unwrap_or(0)), number(worst.error, 2), worst.name);
            ui.label(RichText::new(text).small().color(colour)).on_hover_text("The largest difference, as a share of that layer's largest gradient.");
        }
    });
    let points = |own: bool| {
        checks
            .iter()
            .filter(move |check| (chosen.name.as_ref() == Some(&check.name)) == own)
            .flat_map(|check| &check.pairs)
            .map(|pair| pair.map(f64::abs))
    };
    let sizes = || points(false).chain(points(true)).map(|[size, _]| size).filter(|&size| size > 0.0);
    let x_span = [sizes().reduce(f64::min).unwrap_or(1e-6), sizes().reduce(f64::max).unwrap_or(1.0)];
    let series = vec![
        Series::new("equal", palette.muted, Mark::Dashed, x_span.map(|end| [end; 2])),
        Series::new("other layers", palette.mean, Mark::Dots, points(false)),
        Series::new("chosen layer", palette.state, Mark::Rings, points(true)),
    ];
    let help = "Each mark is one weight. The worst error counts signs too.";
    Chart {
        title: "size of our gradient",
        help,
        x_label: "size of the finite difference",
        x_span,
        x_log: true,
        log: true,
        legend: true,
        series,
        ..Chart::default()
    }
    .show(ui);
}
