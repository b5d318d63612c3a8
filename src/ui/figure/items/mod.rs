//! A set of items as a picture: points as a cloud, and images as a grid.

mod images;
mod painter;
mod points;

use egui::{RichText, Sense, Ui};

pub use painter::{ItemPainter, class_colours};

use super::pictures;
use super::plane::reach_of;
use crate::compute::Shape;
use crate::data::Items;
use crate::ui::widgets::Named as _;
use crate::ui::widgets::theme::{self, Palette};

pub fn item_painter(shape: Shape) -> Box<dyn ItemPainter> {
    if shape.is_image() { Box::new(images::ImagePainter(shape)) } else { Box::new(points::PointPainter) }
}

/// A titled frame of samples that fills the space that is left.
pub fn titled_samples(ui: &mut Ui, title: RichText, data: &Items, values: &[f32], labels: &[u32]) {
    titled_samples_within(ui, title, data, values, labels, reach_of(values));
}

/// The same, where a plane shows `reach` to each side.
pub fn titled_samples_within(ui: &mut Ui, title: RichText, data: &Items, values: &[f32], labels: &[u32], reach: f32) {
    let palette = Palette::of(ui);
    let name = format!("Samples: {}", title.text());
    ui.vertical_centered(|ui| ui.add(egui::Label::new(title.font(theme::bold(13.0))).truncate()));
    let rect = ui.allocate_response(ui.available_size(), Sense::hover()).named(&name, "").rect;
    if values.is_empty() {
        pictures::placeholder(ui.painter(), rect, "Computing…", &palette);
    } else {
        item_painter(data.shape).samples(ui, rect, values, labels, data, reach);
    }
}
