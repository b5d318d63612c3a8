//! The likelihood estimate from K forward chains, and the model's density on the plane.

use std::f64::consts::LN_2;

use egui::{Sense, Ui};
use glam::Vec2;

use super::{ObjectiveTab, job, likelihood_tex, provenance, unseen};
use crate::diffusion::bound::{effective_sample_size, likelihood_estimate};
use crate::lab::measure::evaluation::Mean;
use crate::lab::measure::likelihood::DENSITY_STEPS;
use crate::lab::{MeasurementKind, MeasurementResult};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::formula;
use crate::ui::figure::numbers::number;
use crate::ui::figure::plane::Plane;
use crate::ui::session::{Measurement, Session, Topic};
use crate::ui::widgets::layout::{figures, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, note};

pub fn show(ui: &mut Ui, session: &mut Session, objective: &mut ObjectiveTab) {
    let palette = Palette::of(ui);
    let images = session.is_on_images();
    let variance = objective.variance(session);
    let estimate = r"\approx \tfrac1K\textstyle\sum_{k} w_k,\quad w = p(x_T)\prod_t \frac{p_\theta(x_{t-1}\mid x_t)}{q(x_t\mid x_{t-1})}";
    formula(ui, &format!("{} {estimate}", likelihood_tex(session)), 17.0);
    paragraph(
        ui,
        if images {
            "One forward chain gives the bound, on average. More chains should tighten it, but in hundreds of dimensions one chain outweighs all the others together: the effective sample size stays near 1, and the estimate barely moves."
        } else {
            "One forward chain gives the bound, on average. Averaging the weights of more chains before taking the logarithm brings the estimate down toward the likelihood itself, as long as the effective sample size keeps growing."
        },
    );
    let chains = if images { 16 } else { 512 };
    let measurement = ui
        .horizontal_wrapped(|ui| {
            let measurement = job(
                ui,
                session,
                Topic::Likelihood,
                "Estimate",
                (variance, MeasurementKind::Likelihood { item: objective.item, chains }),
            );
            objective.item += usize::from(button(ui, "Another item", "Look at the next item."));
            objective.choose_variance(ui, session);
            measurement
        })
        .inner;
    let results = measurement.iter().flat_map(|measurement| &measurement.results);
    let weights: Vec<f64> = results
        .flat_map(|found| if let MeasurementResult::LogWeights(weights) = found { &weights[..] } else { &[] })
        .copied()
        .collect();
    provenance(
        ui,
        session,
        measurement.as_deref(),
        &format!("{} of {chains} chains from one {} item", weights.len(), unseen(session)),
    );
    let map = measurement.as_ref().filter(|_| !images).and_then(|of_chains| {
        let stopped = !of_chains.is_running() && weights.len() < chains;
        session.density_beside(&of_chains.request, stopped)
    });
    if !images {
        let strides = DENSITY_STEPS.min(session.training.schedule.timesteps());
        let classes = if session.has_classes() { ", with no class given" } else { "" };
        note(
            ui,
            format!(
                "The map carries N(0, I) down the chain in {strides} strides on a grid{classes}, so it is blurrier than the model."
            ),
        );
    }

    let dimensions = session.data.as_ref().map_or(1, |data| data.info.shape.len()) as f64;
    // For each K, the mean over all disjoint groups of K chains.
    let by_size = |value: &dyn Fn(&[f64]) -> f64| -> Vec<[f64; 2]> {
        let sizes = (0..).map(|power| 1 << power).take_while(|&size| size <= weights.len());
        sizes.map(|size| [size as f64, weights.chunks_exact(size).map(value).collect::<Mean>().value]).collect()
    };
    figures(ui, if images { 2 } else { 4 }, 2, |ui, index| {
        let chart =
            Chart { x_label: "chains, K", x_span: [1.0, chains as f64], x_log: true, legend: true, ..Chart::default() };
        if index == 0 {
            let points = by_size(&|weights| likelihood_estimate(weights) / LN_2 / dimensions);
            let bound = points
                .first()
                .into_iter()
                .flat_map(|&[_, bits]| [[1.0, bits], [chains as f64, bits]])
                .collect::<Vec<_>>();
            let series = vec![
                Series::new("this item's bound", palette.muted, Mark::Dashed, bound),
                Series::new("estimate", palette.state, Mark::Solid, points),
            ];
            Chart {
                title: if session.has_classes() {
                    "−log p(x₀ | class), in bits/dim"
                } else {
                    "−log p(x₀), in bits/dim"
                },
                help: "Each K is averaged over all disjoint groups of K chains.",
                series,
                floating: true,
                ..chart
            }
            .show(ui);
        } else if index == 1 {
            let ideal =
                Series::new("if all weighed the same", palette.muted, Mark::Dashed, [[1.0; 2], [chains as f64; 2]]);
            let series =
                vec![ideal, Series::new("(Σw)² / Σw²", palette.mean, Mark::Solid, by_size(&effective_sample_size))];
            Chart {
                title: "effective sample size",
                help: "How many equal chains these are worth.",
                series,
                log: true,
                ..chart
            }
            .show(ui);
        } else {
            plane(ui, session, map.as_deref().filter(|_| index == 2), index == 3);
        }
    });
}

fn plane(ui: &mut Ui, session: &Session, map: Option<&Measurement>, data: bool) {
    let palette = Palette::of(ui);
    let found = map.and_then(|map| {
        if let MeasurementResult::Density(t, grid) = map.results.last()? { Some((t, grid)) } else { None }
    });
    let title = found.map_or_else(
        || if data { "the training data".into() } else { "the model's density…".into() },
        |(t, grid)| {
            let peak = grid.values.iter().copied().fold(0.0, f32::max);
            format!("the model's density at t = {t}, darkest at {}", number(peak.into(), 2))
        },
    );
    note(ui, title).on_hover_text("Units are standardised.");
    let (rect, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, 2.5);
    plane.axes(&palette);
    if let Some((_, grid)) = found {
        plane.density_grid(grid, palette.state);
    }
    if let Some(shown) = session.data.as_ref().filter(|_| data).map(|data| &data.shown) {
        plane.dots(&shown.values(0..shown.count()), 1.2, |_| palette.estimate.gamma_multiply(0.5));
    }
}
