use egui::{Align, CollapsingHeader, Ui};

use super::Named as _;

/// A grid takes this many frames to find its size.
const SETTLING_FRAMES: u8 = 2;

/// A section that starts folded, and is scrolled into view as it opens.
pub fn folded(ui: &mut Ui, label: &str, help: &str, body: impl FnOnce(&mut Ui)) {
    let section = CollapsingHeader::new(label).show_unindented(ui, body);
    let is_open = section.fully_open();
    let header = section.header_response.named(label, help);
    let id = header.id.with("frames to follow");
    let left = ui.data_mut(|data| data.remove_temp::<u8>(id)).unwrap_or(0);
    let left = if header.clicked() { SETTLING_FRAMES + 1 } else { left };
    if let Some(body) = section.body_response.filter(|_| left > 0) {
        let whole = header.rect.union(body.rect);
        if whole.bottom() > ui.clip_rect().bottom() {
            let fits = whole.height() + ui.spacing().item_spacing.y < ui.clip_rect().height();
            ui.scroll_to_rect(whole, Some(if fits { Align::Max } else { Align::Min }));
        }
        ui.data_mut(|data| data.insert_temp(id, left - u8::from(is_open)));
        ui.ctx().request_repaint();
    }
}
