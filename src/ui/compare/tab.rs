//! The choice of a pair, and the controls that train it and scrub through it.

use egui::Ui;

use super::comparison::SNAPSHOT_MIB;
use super::differences::differences;
use super::figures::{self, snapshot_index};
use super::pair_settings::SideDraft;
use super::preset::{PRESETS, Preset};
use super::{Comparison, Pairing, pair_settings};
use crate::compute::Shape;
use crate::lab::{Chosen, Experiment};
use crate::ui::figure::numbers::count;
use crate::ui::session::{Session, Training};
use crate::ui::view::{CompareChoices, Score};
use crate::ui::widgets::layout::warning;
use crate::ui::widgets::{Named as _, Question, checkbox, folded, note, primary_button, tabs};

#[derive(Default)]
pub struct CompareTab {
    /// The user's own pair, while it is edited.
    drafts: Option<[SideDraft; 2]>,
    presets: Option<Presets>,
}

/// Each preset's experiments, which are too slow to resolve for every frame.
struct Presets {
    data: String,
    shape: Shape,
    shared: Chosen,
    pairs: Vec<(Preset, [Experiment; 2])>,
}

impl Presets {
    fn of(main: &Training) -> Self {
        let pairs = PRESETS.iter().filter_map(|choice| choice.0).map(|preset| (preset, preset.experiments(main)));
        Self {
            data: main.origin.data.clone(),
            shape: main.origin.shape,
            shared: main.asked.chosen.of_items_and_noise(),
            pairs: pairs.collect(),
        }
    }

    fn suit(&self, main: &Training) -> bool {
        self.data == main.origin.data
            && self.shape == main.origin.shape
            && self.shared == main.asked.chosen.of_items_and_noise()
    }

    /// Returns the experiments of one that has just been chosen.
    fn choose(&self, ui: &mut Ui, current: Option<&[Experiment; 2]>) -> Option<[Experiment; 2]> {
        let mut chosen = self.pairs.iter().find(|(_, pair)| Some(pair) == current).map(|&(preset, _)| preset);
        let changed = tabs(ui, &mut chosen, &PRESETS);
        self.pairs.iter().find(|(preset, _)| changed && Some(*preset) == chosen).map(|(_, pair)| pair.clone())
    }
}

impl CompareTab {
    /// A newly chosen pair replaces `comparison`, and takes its data from `main`.
    pub fn show(&mut self, ui: &mut Ui, comparison: &mut Comparison, main: &Session, choices: &mut CompareChoices) {
        let pairing = comparison.pairing.clone();
        let experiments = pairing.experiments.clone();
        let same_data = comparison.is_on_data_of(&main.training.origin);
        let current = same_data.then_some(&experiments);
        self.presets.take_if(|presets| !presets.suit(&main.training));
        let presets = self.presets.get_or_insert_with(|| Presets::of(&main.training));
        let mut wanted = ui.add_enabled_ui(!main.data.is_absent(), |ui| presets.choose(ui, current)).inner;
        if !same_data {
            note(ui, "These runs are on your earlier data. Choose a pair above to compare on the new data.");
        }
        note(ui, describe(&pairing));
        comparison.errors().for_each(|error| warning(ui, &error));
        let mut three_seeds = pairing.three_seeds;
        let help = "Starts again with three runs a side, to show how much of a difference is chance. The pictures are the first seed's.";
        ui.horizontal_wrapped(|ui| {
            train_button(ui, comparison, choices);

            if ui.add_enabled_ui(same_data, |ui| checkbox(ui, &mut three_seeds, "Three seeds", help)).inner {
                wanted = Some(experiments.clone());
            }
        });
        let stacked = ui.available_width() < 860.0;
        let sliders = |ui: &mut Ui| sliders(ui, choices, &comparison.steps(), stacked);
        if stacked {
            ui.vertical(sliders);
        } else {
            ui.horizontal(sliders);
        }
        figures::show(ui, comparison, choices);

        if same_data {
            let help = format!(
                "Choose every setting of both runs. Their snapshots keep frames and scores, within {SNAPSHOT_MIB} MiB."
            );
            folded(ui, "Your own pair", &help, |ui| {
                self.drafts.take_if(|drafts| drafts[0].experiment.data != experiments[0].data);
                let drafts = self
                    .drafts
                    .get_or_insert_with(|| experiments.map(|it| SideDraft::new(it, main.training.origin.shape)));
                if pair_settings::show(ui, main, drafts) {
                    wanted = Some(drafts.each_ref().map(|draft| draft.experiment.clone()));
                }
            });
        }
        comparison.proposed =
            wanted.map(|experiments| Pairing { experiments, three_seeds }).or(comparison.proposed.take());
        if comparison.proposed.is_some()
            && let Some(agreed) = may_replace(ui, comparison)
            && let Some(pairing) = comparison.proposed.take().filter(|_| agreed)
        {
            self.drafts = None;
            *choices = CompareChoices::default();
            // The bound has no sampler, so it could not tell these apart.
            if pairing.experiments[0].sampler.kind != pairing.experiments[1].sampler.kind {
                choices.score = Score::Distance;
            }
            *comparison = Comparison::open(&main.training, pairing);
        }
    }
}

fn train_button(ui: &mut Ui, comparison: &mut Comparison, choices: &mut CompareChoices) {
    let train = |ui: &mut Ui| primary_button(ui, "Train both", 100.0, "Train the two in step with each other.");
    if comparison.running {
        if primary_button(ui, "Pause both", 100.0, "") {
            comparison.pause();
        }
    } else if ui.add_enabled_ui(!comparison.is_over(), train).inner {
        comparison.running = true;
        choices.snapshot = None;
    }
    let step = comparison.sides[0].model.step();
    note(ui, format!("Step {} of {}", count(step), count(comparison.last_step())));
}

fn sliders(ui: &mut Ui, choices: &mut CompareChoices, steps: &[u32], stacked: bool) {
    let last = steps.len().saturating_sub(1);
    let width = (ui.available_width() - 150.0).min(260.0);
    ui.spacing_mut().slider_width = width;
    let mut index = snapshot_index(choices, steps);
    let text = format!("weights of step {}", count(steps.get(index).copied().unwrap_or(0)));
    let slider = ui.add_enabled(last > 0, egui::Slider::new(&mut index, 0..=last).show_value(false).text(text));
    if slider.named("Training scrubber", "The same noise, at earlier points of training.").changed() {
        choices.snapshot = Some(index).filter(|&index| index < last);
    }
    ui.add_space(if stacked { 0.0 } else { 14.0 });
    ui.add(egui::Slider::new(&mut choices.depth, 1.0..=0.0).show_value(false).text("from noise to data"))
        .named("Chain scrubber", "Move both chains.");
}

/// Has no answer while the user is being asked.
fn may_replace(ui: &Ui, comparison: &Comparison) -> Option<bool> {
    if !comparison.holds_work() {
        return Some(true);
    }
    let steps = count(comparison.sides[0].model.step());
    let text = format!("Another pair starts from random weights, so the {steps} steps of these two runs will be lost.");
    Question { title: "Discard this comparison?", text: &text, verb: "Discard" }.ask(ui.ctx())
}

fn describe(pairing: &Pairing) -> String {
    let [first, second] = &pairing.experiments;
    let sides = ["left", "right"].into_iter().zip(differences(&pairing.experiments));
    let apart = sides.filter_map(|(side, phrases)| {
        let (last, earlier) = phrases.split_last()?;
        let earlier = if earlier.is_empty() { String::new() } else { earlier.join(", ") + " and " };
        Some(format!("The {side} has {earlier}{last}. "))
    });
    let apart = String::from_iter(apart);
    let rest = if apart.is_empty() { "Nothing differs" } else { "All else is the same" };
    let data = &first.data;
    let batches = if first.optimiser.batch == second.optimiser.batch {
        format!("see the same batches of {data}")
    } else {
        format!("train on {data}, in batches of different sizes,")
    };
    format!("Both runs {batches} and sample from the same noise. {apart}{rest}.")
}
