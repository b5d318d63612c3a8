//! Several figures on one page.

use egui::{Rect, Ui, UiBuilder, vec2};

use super::export::main_figure;
use crate::ui::widgets::layout::height_in_view;

const GAP: f32 = 18.0;
const LEAST_WIDTH: f32 = 270.0;

/// Lays out `count` figures in up to `columns` columns. They fill the height in view, if that leaves each enough.
pub fn figures(ui: &mut Ui, count: usize, columns: usize, show: impl FnMut(&mut Ui, usize)) {
    captioned_figures(ui, "Plots", "", count, columns, show);
}

/// The same, with a name and a caption for their file.
pub fn captioned_figures(
    ui: &mut Ui,
    name: &str,
    caption: &str,
    count: usize,
    columns: usize,
    mut show: impl FnMut(&mut Ui, usize),
) {
    let columns = (((ui.available_width() + GAP) / (LEAST_WIDTH + GAP)) as usize).clamp(1, columns);
    let rows = count.div_ceil(columns) as f32;
    let width = (ui.available_width() + GAP) / columns as f32 - GAP;
    let height =
        ((height_in_view(ui) - 10.0 + GAP) / rows - GAP).min(1.25 * width).max(if rows > 1.0 { 190.0 } else { 210.0 });
    let height = if columns == 1 { height.min(0.8 * width) } else { height };
    main_figure(ui, name, caption, rows * (height + GAP) - GAP, |ui| {
        for index in 0..count {
            let offset = vec2((index % columns) as f32 * (width + GAP), (index / columns) as f32 * (height + GAP));
            let rect = Rect::from_min_size(ui.max_rect().min + offset, vec2(width, height));
            show(&mut ui.new_child(UiBuilder::new().id_salt(index).max_rect(rect)), index);
        }
    });
}
