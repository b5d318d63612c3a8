//! Every setting of two runs, in a column each.

use egui::{Align, Layout, Ui, vec2};

use crate::lab::Experiment;
use crate::ui::session::Session;
use crate::ui::settings::{model, sampler};
use crate::ui::widgets::layout::warning;
use crate::ui::widgets::{heading, primary_button, settings_grid};

/// Returns whether both are valid, and the user has asked to compare them.
pub fn show(ui: &mut Ui, session: &Session, drafts: &mut [Experiment; 2]) -> bool {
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
    if let Some(error) = drafts.iter().find_map(|draft| draft.validate(session.training.origin.shape).err()) {
        warning(ui, &error.to_string());
        return false;
    }
    primary_button(ui, "Compare these", 120.0, "Start two new runs in place of the ones above.")
}

fn column(ui: &mut Ui, session: &Session, drafts: &mut [Experiment; 2], side: usize) {
    let draft = &mut drafts[side];
    heading(ui, ["Left", "Right"][side]);
    ui.push_id(side, |ui| settings_grid(ui, "side", |ui| model::settings(ui, draft, session.training.origin.shape)));
    ui.push_id((side, "sampler"), |ui| settings_grid(ui, "rule", |ui| sampler::rule(ui, session, draft)));
    // The two always share their data and their noise.
    drafts[1 - side].seed = drafts[side].seed;
    drafts[1 - side].training_items = drafts[side].training_items;
    drafts[1 - side].hold_out = drafts[side].hold_out;
}
