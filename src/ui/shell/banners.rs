//! Messages across the top of a tab: errors, news, saved work, the first minute and the tour.

use egui::{Align, Color32, Layout, RichText, Ui};

use super::{Tab, Workspace};
use crate::ui::explore::TOUR;
use crate::ui::figure::numbers::count;
use crate::ui::session::Session;
use crate::ui::widgets::layout::{banner, sentence};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, primary_button, theme};

/// Text with buttons at its right, or below it on a narrow screen. `buttons` adds the last one first.
fn message(ui: &mut Ui, tint: Color32, (title, text): (&str, &str), buttons: impl FnOnce(&mut Ui)) {
    let words = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        if !title.is_empty() {
            ui.label(RichText::new(title).font(theme::bold(13.0)));
        }
        ui.add(egui::Label::new(text).wrap());
    };
    banner(ui, tint, |ui| {
        let narrow = ui.available_width() < 520.0;
        if narrow {
            ui.vertical(words);
        }
        ui.horizontal_top(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                buttons(ui);
                if !narrow {
                    ui.vertical(words);
                }
            })
        });
    });
}

pub fn error(ui: &mut Ui, session: &mut Session) {
    let Some(error) = session.error.as_deref().map(sentence) else { return };
    message(ui, Palette::of(ui).noise, ("", &error), |ui| {
        session.error.take_if(|_| !session.device.failed && button(ui, "Dismiss", "Hide this message."));
    });
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let palette = Palette::of(ui);
    error(ui, &mut workspace.main);
    if let Some(news) = workspace.news.as_deref().map(sentence) {
        message(ui, palette.kick, ("", &news), |ui| {
            drop(workspace.news.take_if(|_| button(ui, "OK", "Hide this message.")))
        });
    }
    if workspace.view.tab != Tab::Explore || workspace.view.embedded.is_some() {
        return;
    }
    if workspace.main.lacks_data() {
        let text = format!(
            "This model samples as it is. To train or measure it, open its data, {}.",
            workspace.main.training.experiment.data
        );
        message(ui, palette.kick, ("", &text), |ui| {
            if button(ui, "Open data…", "") {
                workspace.file_host.choose(false);
            }
        });
    }
    if let Some(stop) = workspace.tour {
        tour(ui, workspace, stop);
    } else if let Some((_, session)) = &mut workspace.showcase {
        error(ui, session);
        welcome(ui, workspace);
    } else if !workspace.main.training.holds_work() {
        saved(ui, workspace);
    }
}

fn welcome(ui: &mut Ui, workspace: &mut Workspace) {
    let text = "A pretrained model turns pure noise into a spiral, by taking a little of the noise away at each step.";
    message(ui, Palette::of(ui).state, ("", text), |ui| {
        ui.add_enabled_ui(workspace.main.is_ready(), |ui| {
            if button(
                ui,
                "Take the tour",
                "Five short stops: noising, a training example, training, a reverse step and the plots.",
            ) {
                workspace.visit(0);
            }
            if primary_button(
                ui,
                "Train your own",
                116.0,
                "Start from random weights, and watch the spiral take shape.",
            ) {
                workspace.main.train();
            }
        });
    });
}

fn tour(ui: &mut Ui, workspace: &mut Workspace, stop: usize) {
    let title = format!("{} of {}: {}", stop + 1, TOUR.len(), TOUR[stop].title);
    message(ui, Palette::of(ui).state, (&title, TOUR[stop].text), |ui| {
        if button(ui, "End tour", "") {
            workspace.tour = None;
        }
        if stop + 1 < TOUR.len() {
            if primary_button(ui, "Next stop", 84.0, "") {
                workspace.visit(stop + 1);
            }
        } else if primary_button(ui, "To the lessons", 116.0, "The whole derivation, in ten short chapters.") {
            workspace.tour = None;
            workspace.view.tab = Tab::Lessons;
        }
    });
}

fn saved(ui: &mut Ui, workspace: &mut Workspace) {
    let Some(run) = workspace.saved.first() else { return };
    let text = format!("This browser has kept your run on {}, at step {}.", run.data, count(run.step));
    message(ui, Palette::of(ui).estimate, ("", &text), |ui| {
        if button(ui, "Delete", "Delete that run for good.") {
            workspace.settle_saved(0, false);
        } else if primary_button(ui, "Restore", 84.0, "Open it where it was left. Any older runs are under Open.") {
            workspace.settle_saved(0, true);
        }
    });
}
