use egui::{Color32, Painter, Rect, Ui};

use crate::data::{DataInfo, Items};
use crate::ui::widgets::theme::Palette;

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
    fn samples(&self, ui: &Ui, rect: Rect, values: &[f32], labels: &[u32], data: &Items, reach: f32);

    /// Some items of a data set, in its own units.
    fn data_set(&self, painter: &Painter, rect: Rect, items: &Items, info: &DataInfo, palette: &Palette);
}

/// The colour of each item: its class's, if it has one.
pub fn class_colours(labels: &[u32], plain: Color32, palette: Palette) -> impl Fn(usize) -> Color32 {
    move |item| labels.get(item).map_or(plain, |&label| palette.class(label))
}
