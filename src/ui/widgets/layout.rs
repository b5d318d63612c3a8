//! The parts of a page of figures.

use egui::{Frame, Margin, Modal, Rect, RichText, Role, Sense, Ui, UiBuilder, vec2};

use super::theme::Palette;
use super::{Named as _, announce};

pub fn page_frame(ui: &Ui) -> Frame {
    Frame::new().fill(Palette::of(ui).page).inner_margin(Margin::symmetric(14, 8))
}

pub fn side_frame(ui: &Ui) -> Frame {
    Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(12, 10))
}

pub fn strip_frame(ui: &Ui) -> Frame {
    side_frame(ui).inner_margin(Margin::symmetric(12, 4))
}

/// Makes the panel that `ui` fills a part of the page that a screen reader can jump to. Its role gives its turn in the page's Tab order.
pub fn landmark(ui: &Ui, role: Role, name: &str) {
    ui.ctx().accesskit_node_builder(ui.unique_id(), |node| {
        node.set_role(role);
        node.set_label(name);
    });
}

/// A dialog of this width, or of the screen's. `body` returns whether it stays open, and so does this.
pub fn dialog(context: &egui::Context, title: &str, width: f32, body: impl FnOnce(&mut Ui) -> bool) -> bool {
    let frame = Frame::popup(&context.global_style()).inner_margin(16);
    let room = context.content_rect().size() - vec2(48.0, 90.0);
    let id = egui::Id::unique(title);
    let modal = Modal::new(id).area(Modal::default_area(id).accessible_name(title)).frame(frame).show(context, |ui| {
        ui.set_width(width.min(room.x));
        ui.heading(title).into_heading(2);
        egui::ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).show(ui, body).inner
    });
    modal.inner && !modal.should_close()
}

/// The height from here to the bottom of the page, when it is not scrolled.
pub fn height_in_view(ui: &Ui) -> f32 {
    ui.clip_rect().height() - (ui.cursor().top() - ui.max_rect().top())
}

/// Running text, in lines short enough to read.
pub fn paragraph(ui: &mut Ui, text: impl Into<String>) {
    ui.scope(|ui| {
        ui.set_max_width(ui.available_width().min(820.0));
        ui.add(egui::Label::new(RichText::new(text).line_height(Some(18.5))).wrap());
    });
}

/// A tinted box across the page.
pub fn banner<R>(ui: &mut Ui, tint: egui::Color32, body: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = Frame::new().fill(Palette::of(ui).page.lerp_to_gamma(tint, 0.12)).corner_radius(6).inner_margin(8);
    frame
        .show(ui, |ui| {
            ui.set_width(ui.available_width());
            let palette = Palette::of(ui);
            let resting = &mut ui.visuals_mut().widgets.inactive;
            // The usual grey of a control would vanish on the tint.
            resting.bg_fill = palette.page;
            resting.weak_bg_fill = palette.page;
            body(ui)
        })
        .inner
}

pub fn warning(ui: &mut Ui, text: &str) {
    announce(ui.ctx(), &sentence(text));
    banner(ui, Palette::of(ui).noise, |ui| {
        ui.add(egui::Label::new(RichText::new(sentence(text)).small()).wrap()).named("Warning", "")
    });
}

/// An error's text, as a sentence.
pub fn sentence(text: &str) -> String {
    let mut characters = text.strip_suffix('.').unwrap_or(text).chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).chain(['.']).collect()
}

/// Figures of this height in one row, however narrow the screen.
pub fn side_by_side(ui: &mut Ui, count: usize, height: f32, mut show: impl FnMut(&mut Ui, usize)) {
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let pitch = (area.width() + 12.0) / count as f32;
    for index in 0..count {
        let rect = Rect::from_min_size(area.min + vec2(index as f32 * pitch, 0.0), vec2(pitch - 12.0, height));
        show(&mut ui.new_child(UiBuilder::new().id_salt(("side", index)).max_rect(rect)), index);
    }
}

#[derive(Clone, Copy, PartialEq)]
struct StageWanted(u64);

/// From a control whose result is on the stage, which in a page of one column may be far above it.
pub fn ask_for_stage(ui: &Ui) {
    let pass = ui.ctx().cumulative_pass_nr();
    ui.data_mut(|data| data.insert_temp(egui::Id::NULL, StageWanted(pass)));
}

pub fn is_stage_wanted(ui: &Ui) -> bool {
    ui.data(|data| data.get_temp(egui::Id::NULL)) == Some(StageWanted(ui.ctx().cumulative_pass_nr()))
}
