//! The likelihood estimate from K forward chains, and the model's density on the plane.

use std::f64::consts::LN_2;

use egui::{Sense, Ui};
use glam::Vec2;

use super::item_pages::ItemPages;
use super::measuring::{
    choose_item, choose_variance, chosen_variance, likelihood_tex, measure_button, measured_split, progress_note,
};
use crate::diffusion::Mean;
use crate::diffusion::bound::{effective_sample_size, likelihood_estimate};
use crate::lab::measure::density::{DENSITY_STEPS, Density};
use crate::lab::measure::likelihood::{LikelihoodSettings, LogWeights};
use crate::lab::measure::ode_density::OdeDensity;
use crate::lab::{MeasurementKind, MeasurementRequest, MeasurementResult};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::formula;
use crate::ui::figure::numbers::number;
use crate::ui::figure::panels::figures;
use crate::ui::figure::plane::Plane;
use crate::ui::session::{Data, Measurement, Session, Topic};
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note};

pub fn show(ui: &mut Ui, session: &Session) {
    let pages = ItemPages::of(&session.data);
    let estimate = r"\approx \tfrac1K\textstyle\sum_{k} w_k,\quad w = p(x_T)\prod_t \frac{p_\theta(x_{t-1}\mid x_t)}{q(x_t\mid x_{t-1})}";
    formula(ui, &format!("{} {estimate}", likelihood_tex(&session.data)), 17.0);
    paragraph(ui, pages.likelihood_text);
    let chains = pages.likelihood_chains;
    let controls = ui.horizontal_wrapped(|ui| {
        let kind = MeasurementKind::LogWeights(LikelihoodSettings { item: session.choices.objective.item, chains });
        let measurement =
            measure_button(ui, session, Topic::of::<LogWeights>(), "Estimate", chosen_variance(session), kind);
        choose_item(ui, session);
        choose_variance(ui, session);
        measurement
    });
    let measurement = controls.inner;
    let weights = measurement.as_deref().map_or_else(Vec::new, log_weights);
    let progress = format!("{} of {chains} chains from one {} item", weights.len(), measured_split(&session.data));
    progress_note(ui, session, measurement.as_deref(), &progress);
    let mut map = None;
    if pages.has_density_map {
        map = measurement.as_ref().and_then(|measurement| {
            let request = MeasurementRequest { kind: MeasurementKind::Density(()), ..measurement.request.clone() };
            let stopped = !measurement.is_running() && weights.len() < chains;
            session.measurements().beside(Topic::of::<Density>(), request, stopped)
        });
        let strides = DENSITY_STEPS.min(session.training.schedule.timesteps());
        let classes = if session.data.has_classes() { ", with no class given" } else { "" };
        note(
            ui,
            format!(
                "The map carries N(0, I) down the chain in {strides} strides on a grid{classes}, so it is blurrier than the model."
            ),
        );
    }
    figures(ui, if pages.has_density_map { 4 } else { 2 }, 2, |ui, index| match index {
        0 => estimates(ui, session, &weights, chains),
        1 => sample_sizes(ui, &weights, chains),
        2 => density_map(ui, map.as_deref()),
        _ => training_data(ui, &session.data),
    });
}

fn log_weights(measurement: &Measurement) -> Vec<f64> {
    measurement.found::<LogWeights>().map_or_else(Vec::new, |weights| weights.0.clone())
}

/// For each K, the mean of `value` over all disjoint groups of K chains.
fn by_group_size(weights: &[f64], value: &dyn Fn(&[f64]) -> f64) -> Vec<[f64; 2]> {
    let sizes = (0..).map(|power| 1 << power).take_while(|&size| size <= weights.len());
    sizes.map(|size| [size as f64, weights.chunks_exact(size).map(value).collect::<Mean>().value]).collect()
}

fn over_chains(chains: usize) -> Chart<'static> {
    Chart { x_label: "chains, K", x_span: [1.0, chains as f64], x_log: true, legend: true, ..Chart::default() }
}

fn estimates(ui: &mut Ui, session: &Session, weights: &[f64], chains: usize) {
    let palette = Palette::of(ui);
    let dimensions = session.training.origin.shape.len() as f64;
    let points = by_group_size(weights, &|group| likelihood_estimate(group) / LN_2 / dimensions);
    let bound = points.first().map_or_else(Vec::new, |&[_, bits]| vec![[1.0, bits], [chains as f64, bits]]);
    let series = vec![
        Series::new("this item's bound", palette.muted, Mark::Dashed, bound),
        Series::new("estimate", palette.state, Mark::Solid, points),
    ];
    let title =
        if session.data.has_classes() { "−log p(x₀ | class), in bits/dim" } else { "−log p(x₀), in bits/dim" };
    let help = "Each K is averaged over all disjoint groups of K chains.";
    Chart { title, help, series, floating: true, ..over_chains(chains) }.show(ui);
}

fn sample_sizes(ui: &mut Ui, weights: &[f64], chains: usize) {
    let palette = Palette::of(ui);
    let series = vec![
        Series::new("if all weighed the same", palette.muted, Mark::Dashed, [[1.0; 2], [chains as f64; 2]]),
        Series::new("(Σw)² / Σw²", palette.mean, Mark::Solid, by_group_size(weights, &effective_sample_size)),
    ];
    let help = "How many equal chains these are worth.";
    Chart { title: "effective sample size", help, series, log: true, ..over_chains(chains) }.show(ui);
}

pub fn density_map(ui: &mut Ui, map: Option<&Measurement>) {
    let is_cancelled = map.is_some_and(Measurement::is_cancelled);
    let (t, grid) = match map.and_then(|map| map.result.as_ref()) {
        Some(MeasurementResult::Density(Density { t, grid })) => (*t, grid),
        Some(MeasurementResult::OdeDensity(OdeDensity(grid))) => (0, grid),
        _ if is_cancelled => return drop(titled_plane(ui, "the model's density was not measured")),
        _ => return drop(titled_plane(ui, "the model's density…")),
    };
    let peak = grid.values.iter().copied().fold(0.0, f32::max);
    let part = if is_cancelled { "unfinished: " } else { "" };
    let title = format!("{part}the model's density at t = {t}, darkest at {}", number(peak.into(), 2));
    titled_plane(ui, &title).density_grid(grid, Palette::of(ui).state);
}

pub fn training_data(ui: &mut Ui, data: &Data) {
    let colour = Palette::of(ui).estimate.gamma_multiply(0.5);
    let plane = titled_plane(ui, "the training data");
    plane.dots(&data.shown.values(0..data.shown.count()), 1.2, |_| colour);
}

fn titled_plane(ui: &mut Ui, title: &str) -> Plane {
    note(ui, title).on_hover_text("Units are standardised.");
    let rect = ui.allocate_response(ui.available_size(), Sense::hover()).named(title, "").rect;
    let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, 2.5);
    plane.axes(&Palette::of(ui));
    plane
}
