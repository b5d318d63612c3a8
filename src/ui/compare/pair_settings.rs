//! Every setting of two runs, in a column each.

use egui::{Align, Layout, Ui, vec2};

use crate::compute::Shape;
use crate::error::Error;
use crate::lab::{Chosen, Experiment, ExperimentChoices};
use crate::ui::session::Session;
use crate::ui::settings::{model, sampler};
use crate::ui::widgets::layout::warning;
use crate::ui::widgets::{heading, primary_button, settings_grid};

/// One side while it is edited.
pub struct SideDraft {
    asked: ExperimentChoices,
    pub experiment: Experiment,
    /// Why its choices give no experiment. It then holds them as they were typed.
    refusal: Option<Error>,
}

impl SideDraft {
    pub fn new(experiment: Experiment, shape: Shape) -> Self {
        Self { asked: ExperimentChoices::behind(&experiment, shape), experiment, refusal: None }
    }

    fn choose(&mut self, later: &Chosen, shape: Shape) {
        *self = match self.asked.then(later, &self.experiment.data, shape) {
            Ok((asked, experiment)) => Self { asked, experiment, refusal: None },
            Err(error) => Self {
                asked: self.asked.with(later.iter().cloned()),
                experiment: later.written_to(self.experiment.clone()),
                refusal: Some(error),
            },
        };
    }
}

/// Returns whether both are valid, and the user has asked to compare them.
pub fn show(ui: &mut Ui, session: &Session, drafts: &mut [SideDraft; 2]) -> bool {
    if ui.available_width() > 480.0 {
        ui.horizontal_top(|ui| {
            for side in 0..2 {
                let layout = Layout::top_down(Align::Min);
                ui.allocate_ui_with_layout(vec2(240.0, 0.0), layout, |ui| column(ui, session, drafts, side));
            }
        });
    } else {
        (0..2).for_each(|side| column(ui, session, drafts, side));
    }
    if let Some(error) = drafts.iter().find_map(|draft| draft.refusal.as_ref()) {
        warning(ui, &error.to_string());
        return false;
    }
    primary_button(ui, "Compare these", 120.0, "Start two new runs in place of the ones above.")
}

fn column(ui: &mut Ui, session: &Session, drafts: &mut [SideDraft; 2], side: usize) {
    let shape = session.training.origin.shape;
    let mut edited = drafts[side].experiment.clone();
    heading(ui, ["Left", "Right"][side]);
    ui.push_id(side, |ui| settings_grid(ui, "side", |ui| model::settings(ui, &mut edited, shape)));
    ui.push_id((side, "sampler"), |ui| settings_grid(ui, "rule", |ui| sampler::rule(ui, session, &mut edited)));
    if edited != drafts[side].experiment {
        let chosen = Chosen::between(&drafts[side].experiment, &edited);
        drafts[side].choose(&chosen, shape);
        drafts[1 - side].choose(&chosen.of_items_and_noise(), shape);
    }
}
