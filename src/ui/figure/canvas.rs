//! Two labelled axes with room between them, for figures that are more than curves.

use egui::{Align2, FontId, Painter, Pos2, Rect, Sense, StrokeKind, Ui, pos2, vec2};

use super::axis::Axis;
use super::description::{self, Part};
use super::numbers::number;
use super::summary::place;
use crate::ui::widgets::Named as _;
use crate::ui::widgets::theme::{self, Palette};

pub struct Canvas {
    /// Clipped to the space between the axes.
    pub painter: Painter,
    pub rect: Rect,
    /// From left to right, and from bottom to top.
    spans: [[f64; 2]; 2],
}

impl Canvas {
    /// Fills `area`, with the title above and the name of the x axis below.
    pub fn new(ui: &Ui, area: Rect, title: &str, x_label: &str, spans: [[f64; 2]; 2]) -> Self {
        let palette = Palette::of(ui);
        let rect = Rect::from_min_max(area.min + vec2(30.0, 22.0), area.max - vec2(4.0, 32.0));
        let canvas = Self { painter: ui.painter_at(rect), rect, spans };
        ui.interact(area, ui.scope_id().with(("canvas", title)), Sense::hover()).named(title, "");
        description::note(ui.painter(), rect, || {
            let [[left, right], [bottom, top]] = spans.map(|span| span.map(place));
            format!("A plot against {x_label}, from {left} to {right} across and from {bottom} to {top} up.")
        });
        let write =
            |at, anchor, text: &str, font, colour| ui.painter_at(area.expand(8.0)).text(at, anchor, text, font, colour);
        write(pos2(rect.left(), area.top()), Align2::LEFT_TOP, title, theme::bold(13.0), palette.text);
        write(pos2(rect.center().x, area.bottom()), Align2::CENTER_BOTTOM, x_label, theme::small(), palette.muted);
        let rule = (1.0, palette.rule.gamma_multiply(0.45));
        for (side, [start, end]) in spans.into_iter().enumerate() {
            let axis = Axis { ends: [start.min(end), start.max(end)], log: false, gaps: 6.0 };
            for mark in axis.marks() {
                let at = canvas.place([mark.value; 2]);
                let (place, anchor) = if side == 0 {
                    canvas.painter.vline(at.x, rect.y_range(), rule);
                    (pos2(at.x, rect.bottom() + 3.0), Align2::CENTER_TOP)
                } else {
                    canvas.painter.hline(rect.x_range(), at.y, rule);
                    (pos2(rect.left() - 4.0, at.y), Align2::RIGHT_CENTER)
                };
                write(place, anchor, &axis.label(mark.value), FontId::proportional(10.5), palette.muted);
            }
        }
        canvas.painter.rect_stroke(rect, 0, (1.0, palette.rule), StrokeKind::Inside);
        canvas
    }

    pub fn place(&self, [x, y]: [f64; 2]) -> Pos2 {
        // A point far outside would only cost time to draw.
        let share = |value: f64, [start, end]: [f64; 2]| ((value - start) / (end - start)).clamp(-1e3, 1e3) as f32;
        self.rect.lerp_inside(vec2(share(x, self.spans[0]), 1.0 - share(y, self.spans[1])))
    }

    /// The value on the y axis at this height of the screen, or at the nearer end.
    pub fn y_at(&self, height: f32) -> f64 {
        let [bottom, top] = self.spans[1];
        egui::remap_clamp(f64::from(height), f64::from(self.rect.bottom())..=f64::from(self.rect.top()), bottom..=top)
    }

    pub fn line(&self, points: impl Iterator<Item = [f64; 2]>, stroke: impl Into<egui::Stroke>) {
        let points = Vec::from_iter(points.filter(|&point| self.place(point).is_finite()));
        description::add(&self.painter, self.rect, || {
            let [start, middle, end] =
                [0, points.len() / 2, points.len().checked_sub(1)?].map(|index| points[index][1]);
            let phrase = format!("from {} to {}", number(start, 3), number(end, 3));
            let cells = vec![("first point", start), ("middle point", middle), ("last point", end)];
            Some(Part::Set { name: "curve".into(), phrase, cells })
        });
        self.painter.line(points.into_iter().map(|point| self.place(point)).collect(), stroke.into());
    }
}
