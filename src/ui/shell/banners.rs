//! The banners that belong to the whole page: the notice, missing data, the welcome and saved work.

use egui::Ui;

use super::Workspace;
use crate::ui::banner::{error, message};
use crate::ui::session::Action;

use crate::ui::files::Autosaves;
use crate::ui::view::Tab;
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, primary_button};

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    match &workspace.main.error {
        // Nothing works any more, so the reason stays.
        Some(text) if workspace.device.failed => message(ui, Palette::of(ui).noise, &sentence(text), |_| ()),
        _ => error(ui, &mut workspace.main.error),
    }
    if let Some(notice) = workspace.notice.as_deref().map(sentence) {
        message(ui, Palette::of(ui).kick, &notice, |ui| {
            workspace.notice.take_if(|_| button(ui, "OK", "Hide this message."));
        });
    }
    if workspace.main.lacking_data().is_some() && !matches!(workspace.view.tab, Tab::BreakIt | Tab::Lessons) {
        missing_data(ui, workspace);
    }
    if workspace.view.tab != Tab::Explore || workspace.view.embedded.is_some() {
        return;
    }
    if workspace.tour.stop().is_some() || workspace.main.holds_work() {
        return;
    }
    if !workspace.files.autosaves.runs().is_empty() {
        newest_autosave(ui, &mut workspace.files.autosaves);
    } else if workspace.is_on_opening_model() {
        welcome(ui, workspace);
    }
}

fn missing_data(ui: &mut Ui, workspace: &Workspace) {
    let data = &workspace.main.origin().data;
    let text = format!("This model samples as it is. To train or measure it, open its data, {data}.");
    message(ui, Palette::of(ui).kick, &text, |ui| {
        if button(ui, "Open data…", "") {
            workspace.files.host.choose(false);
        }
    });
}

fn welcome(ui: &mut Ui, workspace: &mut Workspace) {
    let text = "This trained model turns noise into a spiral, one small step at a time.";
    message(ui, Palette::of(ui).state, text, |ui| {
        ui.add_enabled_ui(workspace.main.is_ready(), |ui| {
            let help = "Five short stops: noising, a training example, training, a reverse step and the plots.";
            if primary_button(ui, "Take the tour", 104.0, help) {
                workspace.go_to_tour_stop(0);
            }
            let help = "Start from random weights, and watch the spiral take shape.";
            if button(ui, "Train your own", help) {
                workspace.main.carry_out(Action::TrainOwn);
            }
        });
    });
}

fn newest_autosave(ui: &mut Ui, autosaves: &mut Autosaves) {
    let Some(run) = autosaves.runs().first().cloned() else { return };
    let text = format!("This browser has kept your {}.", run.description());
    message(ui, Palette::of(ui).estimate, &text, |ui| {
        if button(ui, "Delete", "Delete it for good, after a question.") {
            autosaves.to_delete = Some(run);
        } else if primary_button(ui, "Restore", 84.0, "Open it where it was left. Any older runs are under Open.") {
            autosaves.restore(0);
        }
    });
}
