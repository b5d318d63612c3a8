//! The dialog that takes a model's name, says its size and its source, and shows its download.

use egui::{Context, Key, ProgressBar, TextEdit, Ui};

use super::hub::{Hub, HubStage, Offer, PAPERS_MODEL};
use crate::ui::figure::numbers::{count, megabytes, number};
use crate::ui::widgets::layout::{dialog, warning};
use crate::ui::widgets::{Named as _, button, note, outlined, primary_button};

#[derive(Clone, Copy, PartialEq)]
enum Pressed {
    LookUp,
    Download,
    RemoveKept,
}

pub fn show(context: &Context, hub: &mut Hub) {
    let Some(import) = &hub.pending else { return };
    let host = hub.host_name();
    let mut text = import.text.clone();
    let mut pressed = None;
    let is_open = dialog(context, "Open a model from the Hub", 400.0, |ui| {
        let field = TextEdit::singleline(&mut text).hint_text(PAPERS_MODEL).desired_width(f32::INFINITY);
        let help = "A diffusers model of images, as OWNER/NAME or OWNER/NAME@REVISION.";
        let field = ui.add_enabled_ui(!hub.is_busy(), |ui| outlined(ui, field).named("Model name", help)).inner;
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        describe(ui, &import.stage, &host);
        import.failure.iter().for_each(|failure| warning(ui, failure));
        let buttons = ui.horizontal_wrapped(|ui| {
            pressed = next_button(ui, &import.stage, &host, is_entered);
            let is_cancelled = button(ui, "Cancel", "Stop, and keep everything as it is.");
            let help = "Free the space of the models that this browser has kept. Each can be downloaded again.";
            if import.has_removed {
                note(ui, "No model is kept now.");
            } else if !hub.is_busy() && hub.can_remove_kept() && button(ui, "Remove kept models", help) {
                pressed = Some(Pressed::RemoveKept);
            }
            !is_cancelled
        });
        buttons.inner
    });
    if text != import.text {
        hub.rename(text);
    }
    match pressed {
        _ if !is_open => hub.cancel(),
        Some(Pressed::LookUp) => hub.look_up(true),
        Some(Pressed::Download) => hub.download(),
        Some(Pressed::RemoveKept) => hub.remove_kept(),
        None => {}
    }
}

fn describe(ui: &mut Ui, stage: &HubStage, host: &str) {
    match stage {
        HubStage::Naming => {
            ui.label(format!(
                "Looking it up asks {host} for its size and its settings. Its weights wait until you agree."
            ));
        }
        HubStage::Searching { .. } | HubStage::Describing { is_kept: true, .. } => {
            ui.label("Looking among earlier downloads…");
        }
        HubStage::Listing(_) | HubStage::Describing { .. } => drop(ui.label(format!("Asking {host}…"))),
        HubStage::Offered(offer) => summary(ui, offer, host),
        HubStage::Downloading { offer, received } => {
            summary(ui, offer, host);
            let size = offer.listing.size();
            ui.add(ProgressBar::new(*received as f32 / size as f32).desired_height(8.0)).named("Download", "");
            note(ui, format!("{} of {}", megabytes(*received), megabytes(size)));
        }
    }
}

fn summary(ui: &mut Ui, Offer { name, listing, description }: &Offer, host: &str) {
    if name.name == PAPERS_MODEL {
        ui.label("The CIFAR-10 network of Ho, Jain and Abbeel's paper of 2020.");
    }
    ui.label(format!("{} from {host}, kept for next time.", megabytes(listing.size())));
    let revision: String = listing.commit.chars().take(7).collect();
    let licence = listing.licence.as_ref().map(|licence| format!(" · licence {licence}")).unwrap_or_default();
    let parameters = count(description.parameters);
    let cost = number(description.flop / 1e9, 2);
    let shape = description.data.shape;
    note(ui, format!("For {shape} · {parameters} parameters · {cost} GFLOP a step\nRevision {revision}{licence}"));
}

fn next_button(ui: &mut Ui, stage: &HubStage, host: &str, is_entered: bool) -> Option<Pressed> {
    match stage {
        HubStage::Naming => {
            let is_pressed = primary_button(ui, "Look it up", 100.0, &format!("Ask {host} about this model."));
            (is_pressed || is_entered).then_some(Pressed::LookUp)
        }
        HubStage::Offered(_) => primary_button(ui, "Download", 100.0, "Download the weights, and open the model.")
            .then_some(Pressed::Download),
        _ => None,
    }
}
