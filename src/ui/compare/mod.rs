//! The Compare tab: two runs with the same data, noise and t.

mod comparison;

use egui::{RichText, Ui, vec2};

use crate::lab::Experiment;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::numbers::count;
use crate::ui::figure::pictures::{reach_of, titled_samples};
use crate::ui::settings::{model, sampler};
use crate::ui::shell::Workspace;
use crate::ui::widgets::layout::{paragraph, side_by_side, warning};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, Named as _, folded, heading, note, primary_button, settings_grid, tabs};
pub use comparison::{Comparison, Preset, SNAPSHOT_MIB};

const PRESETS: [Choice<Option<Preset>>; 4] = [
    (Some(Preset::Schedules), "linear against cosine", "Two schedules, both with output v."),
    (Some(Preset::Outputs), "ε against v", "Two outputs, with the same loss."),
    (Some(Preset::Weightings), "simple against bound", "Two weightings of the same error."),
    (
        Some(Preset::Variances),
        "βₜ against β̃ₜ",
        "One model, trained twice to the same weights, sampled in ten steps with each variance.",
    ),
];
const NAMES: [&str; 2] = ["A", "B"];

#[derive(Default)]
pub struct Compare {
    /// The snapshot on show. Without one, the newest.
    snapshot: Option<usize>,
    /// How far the chain's cursor is from the data (0) toward noise (1).
    depth: f32,
    drafts: Option<[Experiment; 2]>,
}

impl Compare {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let Some(comparison) = &mut workspace.comparison else { return };
        let experiments = comparison.sides.each_ref().map(|side| side.session.training.experiment.clone());
        let mut preset = PRESETS
            .iter()
            .filter_map(|choice| choice.0)
            .find(|preset| preset.experiments(&workspace.main) == experiments);
        let mut wanted = tabs(ui, &mut preset, &PRESETS)
            .then_some(preset)
            .flatten()
            .map(|preset| preset.experiments(&workspace.main));
        let same_data = experiments[0].data == workspace.main.training.experiment.data;
        if !same_data {
            note(
                ui,
                format!("These runs are on {}. Choose a pair above to compare on your new data.", experiments[0].data),
            );
        }
        let differences: Vec<String> = experiments[0]
            .differences(&experiments[1])
            .iter()
            .map(|[name, a, b]| format!("{name} is {a} in A and {b} in B"))
            .collect();
        let differences = if differences.is_empty() { "none".into() } else { differences.join("; ") };
        paragraph(
            ui,
            format!(
                "Both runs see the same batches of {} and sample from the same noise. What differs: {differences}.",
                experiments[0].data
            ),
        );
        comparison.error().into_iter().for_each(|error| warning(ui, error));
        self.controls(ui, comparison);
        self.figures(ui, comparison);
        note(
            ui,
            format!(
                "Each snapshot keeps a short chain and its bound, not the weights. All of them stay within {SNAPSHOT_MIB} MiB."
            ),
        );
        if same_data {
            folded(ui, "Your own pair", "Choose every setting of both runs.", |ui| {
                wanted = wanted.take().or(self.settings(ui, comparison, experiments))
            });
        }
        if let Some(experiments) = wanted {
            workspace.compare(experiments);
            *self = Self::default();
        }
    }

    fn controls(&mut self, ui: &mut Ui, comparison: &mut Comparison) {
        let steps = comparison.steps();
        ui.horizontal_wrapped(|ui| {
            if comparison.running {
                if primary_button(ui, "Pause both", 100.0, "") {
                    comparison.pause();
                }
            } else if ui
                .add_enabled_ui(!comparison.is_over(), |ui| {
                    primary_button(ui, "Train both", 100.0, "Train the two in step with each other.")
                })
                .inner
            {
                comparison.running = true;
                self.snapshot = None;
            }
            note(
                ui,
                format!(
                    "Step {} of {}",
                    count(comparison.sides[0].session.training.step()),
                    count(comparison.last_step())
                ),
            );
        });
        let stacked = ui.available_width() < 860.0;
        let sliders = |ui: &mut Ui| {
            let last = steps.len().saturating_sub(1);
            let width = (ui.available_width() - 150.0).min(260.0);
            ui.spacing_mut().slider_width = width;
            let mut index = self.snapshot.unwrap_or(last).min(last);
            let text = format!("weights of step {}", count(steps.get(index).copied().unwrap_or(0)));
            let slider = ui.add(egui::Slider::new(&mut index, 0..=last).show_value(false).text(text));
            if slider.named("Training scrubber", "The same noise, at earlier points of training.").changed() {
                self.snapshot = Some(index).filter(|&index| index < last);
            }
            ui.add_space(if stacked { 0.0 } else { 14.0 });
            ui.add(egui::Slider::new(&mut self.depth, 1.0..=0.0).show_value(false).text("from noise to data"))
                .named("Chain scrubber", "Move both chains.");
        };
        if stacked {
            ui.vertical(sliders)
        } else {
            ui.horizontal(sliders)
        };
    }

    fn figures(&mut self, ui: &mut Ui, comparison: &Comparison) {
        let palette = Palette::of(ui);
        let steps = comparison.steps();
        let index = self.snapshot.unwrap_or(usize::MAX).min(steps.len().saturating_sub(1));
        let wide = ui.available_width() > 800.0;
        let colours = [palette.state, palette.noise];
        let room = ui.clip_rect().height() - ui.min_rect().height() - 70.0;
        let height = if wide { room.clamp(260.0, 0.4 * ui.available_width()) } else { 0.55 * ui.available_width() };
        let depth = self.depth;
        let mut curves = |ui: &mut Ui| {
            let series = comparison.sides.iter().zip(NAMES).zip(colours).map(|((side, name), colour)| {
                let points = side
                    .snapshots
                    .iter()
                    .filter(|snapshot| snapshot.step > 0)
                    .filter_map(|snapshot| Some([snapshot.step.into(), snapshot.bound?.value]));
                Series::new(name, colour, Mark::Solid, points)
            });
            let series: Vec<Series> = series.collect();
            let log = series.iter().flat_map(|series| &series.points).all(|point| point[1] > 0.0);
            let help = &format!(
                "Two weightings' losses cannot be compared, but their bounds can. Lower is better. Both are measured on the same {} items with the same noise.",
                Comparison::items(&comparison.sides[0].session)
            );
            let x_span = [comparison.first_step(), comparison.last_step()].map(f64::from);
            let cursor = steps.get(index).filter(|&&step| step > 0).map(|&step| step.into());
            let remark = if steps.len() > 1 { "" } else { ": press Train both" };
            let chart = Chart {
                title: "the bound, in bits/dim",
                remark,
                help,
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
                self.snapshot = steps.iter().rposition(|&taken| f64::from(taken) <= 1.2 * step);
            }
        };
        side_by_side(ui, if wide { 3 } else { 2 }, height, |ui, place| {
            let Some(side) = comparison.sides.get(place) else { return curves(ui) };
            let t = (depth * side.session.training.schedule.timesteps() as f32) as usize;
            let shown = side
                .snapshots
                .get(index)
                .and_then(|snapshot| Some((snapshot, snapshot.frames.iter().min_by_key(|frame| frame.0.abs_diff(t))?)));
            let (values, labels) = shown.map_or_else(Default::default, |(snapshot, frame)| {
                (frame.1.items(0..snapshot.count), &snapshot.labels[..])
            });
            let diverged = shown.is_some_and(|(snapshot, _)| snapshot.frames.last().is_some_and(|last| last.0 > t));
            let title = format!(
                "{} at t = {}{}",
                NAMES[place],
                shown.map_or(t, |(_, frame)| frame.0),
                if diverged { ", then diverges" } else { "" }
            );
            titled_samples(
                ui,
                RichText::new(title).color(colours[place]),
                side.session.training.origin.shape,
                (&values, labels),
                reach_of(&values),
            );
        });
        if !wide {
            ui.allocate_ui(vec2(ui.available_width(), 220.0), curves);
        }
    }

    /// Returns both experiments once they are valid and asked for.
    fn settings(
        &mut self,
        ui: &mut Ui,
        comparison: &Comparison,
        experiments: [Experiment; 2],
    ) -> Option<[Experiment; 2]> {
        let drafts = self.drafts.get_or_insert(experiments);
        let session = &comparison.sides[0].session;
        let mut column = |ui: &mut Ui, place: usize| {
            let seed = drafts[place].seed;
            let training_items = drafts[place].training_items;
            heading(ui, NAMES[place]);
            ui.push_id(place, |ui| settings_grid(ui, "side", |ui| model::settings(ui, &mut drafts[place])));
            ui.push_id((place, "sampler"), |ui| {
                settings_grid(ui, "rule", |ui| sampler::rule(ui, session, &mut drafts[place]))
            });
            // The two always share their data and their noise.
            if (seed, training_items) != (drafts[place].seed, drafts[place].training_items) {
                drafts[1 - place].seed = drafts[place].seed;
                drafts[1 - place].training_items = drafts[place].training_items;
            }
        };
        if ui.available_width() > 480.0 {
            ui.horizontal_top(|ui| {
                (0..2).for_each(|place| {
                    drop(ui.allocate_ui_with_layout(vec2(240.0, 0.0), egui::Layout::top_down(egui::Align::Min), |ui| {
                        column(ui, place)
                    }))
                })
            });
        } else {
            (0..2).for_each(|place| column(ui, place));
        }
        if let Some(error) = drafts.iter().find_map(|draft| draft.validate(session.training.origin.shape).err()) {
            warning(ui, &error.to_string());
            return None;
        }
        primary_button(ui, "Compare these", 120.0, "Start two new runs in place of the ones above.")
            .then(|| drafts.clone())
    }
}
