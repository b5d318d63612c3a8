//! The banners that belong to the whole page: the notice, missing data, the welcome and saved work.

use egui::Ui;

use super::Workspace;
use crate::ui::banner::{error, message};

use crate::ui::files::{Autosaves, Files};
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
    if !workspace.view.tab.shows_users_model() {
        return;
    }
    if workspace.main.lacking_data().is_some() {
        missing_data(ui, workspace);
    }
    let is_unoccupied =
        workspace.view.embedded.is_none() && workspace.tour.stop().is_none() && !workspace.main.holds_work();
    let Files { importer, autosaves, .. } = &mut workspace.files;
    let awaited = importer.awaited_data();
    let offered = autosaves.runs().iter().position(|run| awaited.is_none_or(|data| data == run.data));
    match offered.filter(|_| is_unoccupied) {
        Some(index) => offer_autosave(ui, autosaves, index),
        None if awaited.is_some() => awaited_data(ui, &mut workspace.files),
        None if is_unoccupied && workspace.view.tab == Tab::Explore && workspace.is_on_opening_model() => {
            welcome(ui, workspace)
        }
        None => {}
    }
}

/// A reload and a link look the same, so the words suit both.
fn awaited_data(ui: &mut Ui, files: &mut Files) {
    let Some(data) = files.importer.awaited_data() else { return };
    let awaits_model = files.importer.awaits_model();
    let lacked = if awaits_model { "model" } else { "data" };
    let text = format!("This address holds settings for {data}, but not the {lacked}. Open it, and they will apply.");
    message(ui, Palette::of(ui).kick, &text, |ui| {
        if button(ui, "Go on without it", "Drop those settings.") {
            files.importer.drop_link();
        }
        if button(ui, &format!("Open {lacked}…"), "") {
            files.host.choose(awaits_model);
        }
    });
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
        });
    });
}

fn offer_autosave(ui: &mut Ui, autosaves: &mut Autosaves, index: usize) {
    let run = autosaves.runs()[index].clone();
    let text = format!("This browser has kept your {}.", run.description());
    message(ui, Palette::of(ui).estimate, &text, |ui| {
        if button(ui, "Delete", "Delete it for good, after a question.") {
            autosaves.to_delete = Some(run);
        } else if primary_button(ui, "Restore", 84.0, "Open it where it was left. Any older runs are under Open.") {
            autosaves.restore(index);
        }
    });
}
