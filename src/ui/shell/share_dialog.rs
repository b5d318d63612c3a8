//! The dialog that shows a link, and what the link cannot carry.

use egui::Context;

use super::link::ShareLink;
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::{Named as _, button, note, outlined, primary_button};

pub struct ShareDialog {
    link: ShareLink,
}

impl ShareDialog {
    pub fn new(link: ShareLink) -> Self {
        Self { link }
    }

    /// Returns whether it stays open.
    pub fn show(&self, context: &Context) -> bool {
        let ShareLink { url, left_out } = &self.link;
        dialog(context, "Share", 400.0, |ui| {
            ui.label(
                "The link holds every setting, any drawing that is the data, and this tab as it is: \
                 t, the noise, the overlays, what you follow and every other choice in its figures.",
            );
            if url.starts_with('#') {
                ui.label("Add it to the address of any Backstep page.");
            }
            outlined(ui, egui::TextEdit::singleline(&mut url.as_str()).desired_width(f32::INFINITY))
                .named("The link", "");
            if !left_out.is_empty() {
                ui.label("It cannot carry:");
                left_out.iter().for_each(|item| drop(note(ui, item)));
            }
            let buttons = ui.horizontal(|ui| {
                if primary_button(ui, "Copy link", 90.0, "") {
                    ui.ctx().copy_text(url.clone());
                }
                !button(ui, "Close", "")
            });
            buttons.inner
        })
    }
}
