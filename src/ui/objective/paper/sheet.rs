//! Images in labelled rows and columns.

use egui::{Align2, Rect, Ui, Vec2, pos2, vec2};

use crate::compute::Shape;
use crate::lab::measure::figure_chains::Outcomes;
use crate::ui::figure::export::main_figure;
use crate::ui::figure::{formula, pictures};
use crate::ui::widgets::layout::height_in_view;
use crate::ui::widgets::theme::{self, Palette};

const HEADER: f32 = 20.0;
const GAP: f32 = 3.0;
/// The least and the greatest distance from one image to the next that a page's height can ask for.
const PITCHES: [f32; 2] = [56.0, 200.0];

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Awaited,
    /// The x̂₀ of a chain that has not ended, which is drawn pale.
    Unfinished(&'a [f32]),
    Image(&'a [f32]),
}

impl<'a> Cell<'a> {
    /// One of the images in `values`, if they have come.
    pub fn of(values: &'a [f32], shape: Shape, index: usize) -> Self {
        values.chunks_exact(shape.len()).nth(index).map_or(Self::Awaited, Self::Image)
    }

    pub fn of_outcome(outcomes: &'a Outcomes, shape: Shape, index: usize) -> Self {
        match Self::of(&outcomes.values, shape, index) {
            Self::Image(values) if !outcomes.are_final => Self::Unfinished(values),
            cell => cell,
        }
    }
}

pub struct Row<'a> {
    /// In TeX.
    pub label: String,
    pub cells: Vec<Cell<'a>>,
}

pub struct Sheet<'a> {
    pub shape: Shape,
    /// In TeX: what the columns' labels are values of, if anything.
    pub corner: &'a str,
    pub columns: Vec<String>,
    pub rows: Vec<Row<'a>>,
    /// The room for the rows' labels.
    pub margin: f32,
}

impl Sheet<'_> {
    /// As the page's main figure, and as large as there is room for.
    pub fn show(&self, ui: &mut Ui, name: &str, caption: &str) {
        let rows = self.rows.len() as f32;
        let tallest = ((height_in_view(ui) - HEADER - 8.0) / rows).clamp(PITCHES[0], PITCHES[1]);
        let pitch = self.widest_pitch(ui.available_width()).min(tallest).floor();
        main_figure(ui, name, caption, HEADER + rows * pitch, |ui| self.paint(ui, pitch));
    }

    fn widest_pitch(&self, width: f32) -> f32 {
        ((width - self.margin) / self.columns.len() as f32).max(2.0 * GAP)
    }

    fn paint(&self, ui: &Ui, pitch: f32) {
        let palette = Palette::of(ui);
        let painter = ui.painter();
        let corner = (ui.max_rect().min + vec2(self.margin, HEADER)).round();
        let place = |row: usize, column: usize| {
            Rect::from_min_size(corner + pitch * vec2(column as f32, row as f32), Vec2::splat(pitch - GAP))
        };
        let label = |y: f32, tex: &str| {
            if !tex.is_empty() {
                formula::paint(painter, pos2(corner.x - 7.0, y), Align2::RIGHT_CENTER, tex, 14.0, palette.text);
            }
        };
        let header = corner.y - HEADER / 2.0;
        label(header, self.corner);
        let font = if pitch < 40.0 { egui::FontId::proportional(9.0) } else { theme::small() };
        for (column, text) in self.columns.iter().enumerate() {
            painter.text(
                pos2(place(0, column).center().x, header),
                Align2::CENTER_CENTER,
                text,
                font.clone(),
                palette.text,
            );
        }
        for (row, Row { label: tex, cells }) in self.rows.iter().enumerate() {
            label(place(row, 0).center().y, tex);
            for (column, &cell) in cells.iter().enumerate() {
                let rect = pictures::fitted(place(row, column), self.shape);
                match cell {
                    Cell::Awaited => drop(painter.rect_filled(rect, 0, palette.panel)),
                    Cell::Image(values) => pictures::image(painter, rect, self.shape, values),
                    Cell::Unfinished(values) => {
                        pictures::image(painter, rect, self.shape, values);
                        painter.rect_filled(rect, 0, palette.page.gamma_multiply(0.6));
                    }
                }
            }
        }
    }
}
