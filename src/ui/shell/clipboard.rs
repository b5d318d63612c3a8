//! Copying. A browser may refuse, so no button claims to have copied: this says so once the host has.

use egui::{Align2, Area, Context, Event, Frame, Id, Order, OutputCommand, RichText};

use crate::ui::files::FileHost;
use crate::ui::widgets::announce;

#[derive(Default)]
pub struct Clipboard {
    /// Until the user's next act.
    pub has_copied: bool,
}

impl Clipboard {
    /// Takes up what this frame's controls have asked to copy.
    pub fn show(&mut self, context: &Context, host: &dyn FileHost) {
        let is_act = |event: &Event| {
            matches!(event, Event::PointerButton { pressed: true, .. } | Event::Key { pressed: true, .. })
        };
        self.has_copied &= !context.input(|input| input.events.iter().any(is_act));
        context.output_mut(|output| {
            output.commands.retain(|command| {
                let OutputCommand::CopyText(text) = command else { return true };
                self.has_copied = !host.copy(text);
                self.has_copied
            })
        });
        if self.has_copied {
            announce(context, "Copied");
            let area = Area::new(Id::unique("copied")).order(Order::Tooltip).interactable(false);
            area.anchor(Align2::CENTER_BOTTOM, [0.0, -40.0]).show(context, |ui| {
                Frame::popup(ui.style())
                    .show(ui, |ui| ui.add(egui::Label::new(RichText::new("Copied").strong()).extend()));
            });
        }
    }
}
