//! The gradient's size over training, and its check against finite differences.

use egui::{RichText, Ui};

use crate::diffusion::Variance;
use crate::lab::MeasurementKind;
use crate::lab::measure::Measure as _;
use crate::lab::measure::gradient_check::{GradientCheck, LayerCheck, TOLERANCE};
use crate::nn::{Anatomy, Layer};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::numbers::{count, number};
use crate::ui::session::{Measurement, Session, Topic};
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, note, primary_button};

pub fn sizes(ui: &mut Ui, session: &Session, anatomy: &Anatomy, chosen: &Layer) {
    let palette = Palette::of(ui);
    let sizes = &session.training.log.gradient_sizes;
    let named = anatomy.parameters.layers();
    let series = named.iter().enumerate().map(|(index, (name, _))| {
        let colour = if chosen.name.as_deref() == Some(name.as_str()) {
            palette.state
        } else {
            palette.muted.gamma_multiply(0.25)
        };
        Series::new(
            name.as_str(),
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
    let remark = match sizes.is_empty() {
        true if session.training.source.is_some() => ", once it is fine-tuned",
        true => ": press Train",
        false => ", the chosen one in blue",
    };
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

pub fn check(ui: &mut Ui, session: &Session, anatomy: &Anatomy, chosen: &Layer) {
    let measurement = session.jobs.measurement(Topic::of::<GradientCheck>()).cloned();
    ui.horizontal_wrapped(|ui| {
        check_button(ui, session, measurement.as_ref().is_some_and(|measurement| measurement.is_running()));
        if let Some(measurement) = &measurement {
            verdict(ui, measurement, anatomy.parameters.layers().len());
        }
    });
    agreement_chart(ui, &measurement.as_deref().map_or_else(Vec::new, layer_checks), chosen);
}

fn layer_checks(measurement: &Measurement) -> Vec<&LayerCheck> {
    measurement.found::<GradientCheck>().into_iter().flat_map(|check| &check.0).collect()
}

fn check_button(ui: &mut Ui, session: &Session, is_running: bool) {
    let help = "Nudge a few weights of each layer up and down in f64, and compare the loss's slope with our gradient. Layers that are still all zero get random weights for this.";
    if is_running {
        if button(ui, "Cancel", "Stop the check.") {
            session.measurements().stop(Topic::of::<GradientCheck>());
        }
    } else if let Err(obstacle) = session.training.experiment.abilities().check(GradientCheck::TASK) {
        note(ui, sentence(&obstacle.to_string()));
    } else if primary_button(ui, "Check the backward pass", 176.0, help) {
        let kind = MeasurementKind::GradientCheck(Box::new(session.training.experiment.clone()));
        if let Some(request) = session.measurements().request(Variance::Beta, kind) {
            session.measurements().start(Topic::of::<GradientCheck>(), request);
        }
    }
}

fn verdict(ui: &mut Ui, measurement: &Measurement, layers: usize) {
    if let Some(failure) = &measurement.failure {
        note(ui, failure);
        return;
    }
    let palette = Palette::of(ui);
    let checks = layer_checks(measurement);
    let Some(worst) = checks.iter().max_by(|a, b| a.error.total_cmp(&b.error)) else { return };
    let (verdict, colour) = match (worst.error < TOLERANCE, checks.len() == layers) {
        (true, true) => (format!("All {layers} layers agree"), palette.estimate),
        (true, false) => (format!("{} of {layers} layers checked", checks.len()), palette.muted),
        (false, _) => ("The check FAILS".into(), palette.noise),
    };
    let step = count(measurement.step().unwrap_or(0));
    let text = format!("{verdict} at step {step}: worst error {}, in {}", number(worst.error, 2), worst.name);
    let help = "The largest difference, as a share of that layer's largest gradient.";
    ui.label(RichText::new(text).small().color(colour)).on_hover_text(help);
}

fn agreement_chart(ui: &mut Ui, checks: &[&LayerCheck], chosen: &Layer) {
    let palette = Palette::of(ui);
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
