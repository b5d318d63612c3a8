//! The bottom line: where the lab computes, and how fast.

use egui::{Button, RichText, Ui};

use super::device_dialog::{DeviceDialog, TITLE};
use crate::ui::figure::numbers::count;
use crate::ui::files::Autosaves;
use crate::ui::session::{DeviceStatus, Training};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, announce, note};

pub fn show(
    ui: &mut Ui,
    device: &DeviceStatus,
    training: Option<&Training>,
    autosaves: &Autosaves,
    check: &mut DeviceDialog,
) {
    let mut parts = vec![match device.backend {
        _ if device.failed => "Stopped".into(),
        Some(_) => device.description.clone(),
        None => "Choosing where to compute…".into(),
    }];
    if let Some(training) = training {
        parts.push(format!("{} parameters", count(training.parameters as u64)));
        parts.extend(training.log.rate.map(|rate| format!("{} samples/s", count(rate as u64))));
        parts.extend((!training.is_as_imported()).then(|| format!("step {}", count(training.step()))));
    }
    ui.spacing_mut().interact_size.y = 14.0;
    ui.horizontal_wrapped(|ui| {
        note(ui, parts.join(" · "));
        let label = if check.is_checking() { "Checking this device…" } else { TITLE };
        let link = Button::new(RichText::new(label).small().color(Palette::of(ui).state)).frame(false);
        let help = "Tests each kernel against the CPU, times training, and gives a report to copy.";
        if ui.add_enabled(!device.failed, link).named(TITLE, help).clicked() {
            check.open();
        }
        if autosaves.may_be_cleared {
            note(ui, "Autosaved. Browsers may clear this, and Safari does after 7 days without a visit.");
        }
        let slow = device
            .lacks_webgpu
            .then_some("No WebGPU here. A current Chrome, Edge or Safari, over HTTPS, trains much faster.");
        device.notices.iter().for_each(|notice| announce(ui.ctx(), notice));
        for notice in slow.into_iter().chain(device.notices.iter().map(String::as_str)) {
            ui.label(RichText::new(notice).small().color(Palette::of(ui).noise));
        }
    });
}
