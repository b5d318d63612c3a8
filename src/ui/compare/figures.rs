//! Both runs' samples at one snapshot, and their scores over training.

use egui::{Color32, RichText, Ui, vec2};

use super::Comparison;
use super::comparison::{Snapshot, SnapshotFrame};
use crate::diffusion::Mean;
use crate::lab::Workload;
use crate::lab::model::abilities::Task;
use crate::ui::figure::export::{is_offscreen, main_figure};
use crate::ui::figure::numbers::count;
use crate::ui::item_options::ItemOptions;
use crate::ui::view::{CompareChoices, Score};

use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::items::titled_samples_within;
use crate::ui::figure::plane::reach_of;
use crate::ui::settings::sampler::variances;
use crate::ui::widgets::layout::{height_in_view, side_by_side};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, label_of, segmented, unless};

const SCORES: [Choice<Score>; 2] = [
    (Score::Bound, "the bound", "How likely each model finds real items."),
    (
        Score::Distance,
        "sample quality",
        "How far each model's samples are from real items. It can rank them otherwise.",
    ),
];

/// Of the snapshot on show, among those taken at these steps.
pub fn snapshot_index(choices: &CompareChoices, steps: &[u32]) -> usize {
    choices.snapshot.unwrap_or(usize::MAX).min(steps.len().saturating_sub(1))
}

fn side_colours(ui: &Ui) -> [Color32; 2] {
    let palette = Palette::of(ui);
    [palette.state, palette.noise]
}

pub fn show(ui: &mut Ui, comparison: &Comparison, choices: &mut CompareChoices) {
    let wide = ui.available_width() > 800.0;
    let width = ui.available_width();
    let height = if wide { (height_in_view(ui) - 40.0).clamp(260.0, 0.42 * width) } else { 0.58 * width };
    let steps = comparison.steps();
    let caption = format!(
        "Samples from the same noise, after {} steps of training.",
        count(steps.get(snapshot_index(choices, &steps)).copied().unwrap_or(0))
    );
    let panes = [0, 1].map(|side| Pane::of(comparison, side, choices));
    let reach = shared_reach(&panes);
    main_figure(ui, "Comparison", &caption, height + if wide { 0.0 } else { 246.0 }, |ui| {
        side_by_side(ui, if wide { 3 } else { 2 }, height, |ui, column| match column {
            0 | 1 => samples(ui, comparison, column, &panes[column], reach),
            _ => scores(ui, comparison, choices),
        });
        if !wide {
            ui.allocate_ui(vec2(width, 240.0), |ui| scores(ui, comparison, choices));
        }
    });
}

/// One side's samples, at the snapshot and the t on show.
struct Pane<'a> {
    title: String,
    /// None until they have been computed.
    values: Vec<f32>,
    labels: &'a [u32],
}

impl<'a> Pane<'a> {
    fn of(comparison: &'a Comparison, side: usize, choices: &CompareChoices) -> Self {
        let name = &comparison.names[side];
        let t = (choices.depth * comparison.pairing.experiments[side].schedule.timesteps as f32) as usize;
        let distance = |frame: &SnapshotFrame| (frame.level.time - t as f64).abs();
        let snapshot = comparison.sides[side].snapshots.get(snapshot_index(choices, &comparison.steps()));
        let frame =
            snapshot.and_then(|snapshot| snapshot.frames.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))));
        let Some((snapshot, frame)) = snapshot.zip(frame) else {
            return Self { title: format!("{name}, at t = {t}"), values: Vec::new(), labels: &[] };
        };
        let diverged = snapshot.frames.last().is_some_and(|last| last.level.time > t as f64);
        Self {
            title: format!("{name}, at t = {}{}", frame.level, if diverged { ", then diverges" } else { "" }),
            values: frame.x.items(0..snapshot.count),
            labels: &snapshot.labels,
        }
    }
}

/// The one scale of both panes. A side that has flown far off does not shrink the other to a dot.
fn shared_reach(panes: &[Pane; 2]) -> f32 {
    let [left, right] = panes.each_ref().map(|pane| reach_of(&pane.values));
    left.max(right).min(2.0 * left.min(right))
}

fn samples(ui: &mut Ui, comparison: &Comparison, side: usize, pane: &Pane, reach: f32) {
    let title = RichText::new(&pane.title).color(side_colours(ui)[side]);
    if pane.values.is_empty() && comparison.is_over() {
        ui.vertical_centered(|ui| ui.label(title));
        ui.centered_and_justified(|ui| ui.weak("No samples: see the message above."));
    } else if let Some(session) = comparison.sides[side].model.session() {
        titled_samples_within(ui, title, &session.data.shown, &pane.values, pane.labels, reach);
    }
}

/// A side's score over training. With several seeds it is their mean, and each has a faint line of its own.
fn curves(
    ui: &Ui,
    comparison: &Comparison,
    side: usize,
    name: String,
    score: fn(&Snapshot) -> Option<f64>,
) -> Vec<Series> {
    let colour = side_colours(ui)[side];
    let steps = comparison.steps();
    let mean = |index: usize| {
        let scores: Option<Mean> = comparison.seeds(side).map(|run| score(&run.snapshots[index])).collect();
        Some([steps[index].into(), scores?.value])
    };
    let seeds = comparison.seeds(side).filter(|_| !comparison.repeats.is_empty()).map(|run| {
        Series::new(
            "",
            colour,
            Mark::Faint,
            run.trained().filter_map(|snapshot| Some([snapshot.step.into(), score(snapshot)?])),
        )
    });
    seeds.chain([Series::new(name, colour, Mark::Solid, (1..steps.len()).filter_map(mean))]).collect()
}

fn bounds(ui: &Ui, comparison: &Comparison) -> Vec<Series> {
    let of_side = |side: usize| {
        let experiment = &comparison.pairing.experiments[side];
        let variance = label_of(variances(experiment), &comparison.pairing.bound_variances()[side]);
        let name = format!("{}, with σₜ² = {variance}", comparison.names[side]);
        curves(ui, comparison, side, name, |snapshot| Some(snapshot.bound?.value))
    };
    (0..2).flat_map(of_side).collect()
}

fn distances(ui: &Ui, comparison: &Comparison) -> Vec<Series> {
    let of_side = |side: usize| {
        curves(ui, comparison, side, comparison.names[side].clone(), |snapshot| Some(snapshot.quality?.distance))
    };
    let floors =
        comparison.sides[0].trained().filter_map(|snapshot| Some([snapshot.step.into(), snapshot.quality?.floor]));
    (0..2).flat_map(of_side).chain([Series::new("real items", Palette::of(ui).muted, Mark::Dashed, floors)]).collect()
}

fn scores(ui: &mut Ui, comparison: &Comparison, choices: &mut CompareChoices) {
    let steps = comparison.steps();
    let index = snapshot_index(choices, &steps);
    let obstacle =
        comparison.pairing.experiments.iter().find_map(|experiment| experiment.abilities().check(Task::BOUND).err());
    if obstacle.is_some() {
        choices.score = Score::Distance;
    }
    if !is_offscreen(ui) {
        unless(ui, obstacle, |ui| segmented(ui, &mut choices.score, &SCORES));
    }

    let (title, series, help) = match choices.score {
        Score::Bound => {
            let items = ItemOptions::of(comparison.shape()).comparison_items;
            let help = format!(
                "Two weightings' losses cannot be compared, but their bounds can. Lower is better. Both are measured on the same {items} items with the same noise, each with its own sampler's σₜ²."
            );
            ("the bound, in bits/dim", bounds(ui, comparison), help)
        }
        Score::Distance => {
            let samples = Workload::of(comparison.shape()).quality_samples;
            let help =
                format!("Lower is better. Each run draws {samples} samples from the same noise, with its own sampler.");
            ("the samples' distance from real items", distances(ui, comparison), help)
        }
    };
    let log = series.iter().flat_map(|series| &series.points).all(|point| point[1] > 0.0);
    let x_span = [comparison.first_step(), comparison.last_step()].map(f64::from);
    let cursor = steps.get(index).filter(|&&step| step > 0).map(|&step| step.into());
    let remark = match steps.len() {
        ..2 => ": press Train both",
        _ if comparison.repeats.is_empty() => "",
        _ => ": three seeds and their mean",
    };
    let chart = Chart {
        title,
        remark,
        help: &help,
        x_label: "training step",
        x_span,
        x_log: true,
        log,
        floating: true,
        legend: true,
        series,
        cursor,
        ..Chart::default()
    };
    if let Some(step) = chart.show(ui) {
        choices.snapshot = steps.iter().rposition(|&taken| f64::from(taken) <= 1.2 * step);
    }
}
