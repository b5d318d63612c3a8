//! A set of items as a picture: points as a cloud, and images as a grid.

mod images;
mod points;

use egui::{Color32, Painter, Rect, RichText, Sense, Ui};

use super::pictures;
use crate::compute::Shape;
use crate::data::{DataInfo, Items};
use crate::ui::widgets::theme::{self, Palette};

pub trait ItemPainter {
    /// How many of the available items a thumbnail shows.
    fn thumbnail_count(&self, available: usize) -> usize;

    /// `colour` gives an item's colour, for items that have none of their own.
    fn thumbnail(
        &self,
        painter: &Painter,
        rect: Rect,
        values: &[f32],
        colour: &dyn Fn(usize) -> Color32,
        palette: &Palette,
    );

    /// A model's samples, with their classes if they have any, over the data where both can be seen at once.
    fn samples(&self, painter: &Painter, rect: Rect, values: &[f32], labels: &[u32], data: &Items, palette: &Palette);

    /// Some items of a data set, in its own units.
    fn data_set(&self, painter: &Painter, rect: Rect, items: &Items, info: &DataInfo, palette: &Palette);
}

pub fn item_painter(shape: Shape) -> Box<dyn ItemPainter> {
    if shape.is_image() { Box::new(images::ImagePainter(shape)) } else { Box::new(points::PointPainter) }
}

/// The colour of each item: its class's, if it has one.
pub fn class_colours(labels: &[u32], plain: Color32, palette: Palette) -> impl Fn(usize) -> Color32 {
    move |item| labels.get(item).map_or(plain, |&label| palette.class(label))
}

/// A titled frame of samples that fills the space that is left.
pub fn titled_samples(ui: &mut Ui, title: RichText, data: &Items, values: &[f32], labels: &[u32]) {
    let palette = Palette::of(ui);
    ui.vertical_centered(|ui| ui.add(egui::Label::new(title.font(theme::bold(13.0))).truncate()));
    let (rect, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    if values.is_empty() {
        pictures::placeholder(ui.painter(), rect, "Computing…", &palette);
    } else {
        item_painter(data.shape).samples(ui.painter(), rect, values, labels, data, &palette);
    }
}
