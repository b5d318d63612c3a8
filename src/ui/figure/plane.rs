//! Drawing on the plane of standardised points, at equal aspect.

use egui::{Align2, Color32, ColorImage, Mesh, Painter, Pos2, Rect, Shape, Stroke, TextureOptions, pos2, vec2};
use glam::Vec2;

use super::axis::round_step;
use super::description::{self, Part};
use super::mathml::plain;
use super::numbers::fixed;
use super::{pictures, summary};
use crate::diffusion::{DensityGrid, Mixture};
use crate::ui::widgets::theme;
use crate::ui::widgets::theme::Palette;

/// How far a plane shows to each side, unless its points call for more.
pub const USUAL_REACH: f32 = 2.6;
const DOT_TEXELS: usize = 8;
/// A dot's diameter, as a share of its texture.
pub const DOT_SHARE: f32 = 0.875;
const DENSITY_CELLS: usize = 96;
/// What a legend leaves free in the top left corner, for a title.
const TITLE_ROOM: egui::Vec2 = vec2(225.0, 28.0);

#[derive(Clone)]
pub struct Plane {
    pub painter: Painter,
    pub rect: Rect,
    centre: Vec2,
    /// Screen points for each unit.
    pub scale: f32,
    /// What a description calls its dots.
    subject: &'static str,
}

/// How something is drawn on a plane.
#[derive(Clone, Copy)]
pub enum Key {
    Dot,
    Ring,
    Line,
    Arrow,
    Shade,
}

pub struct LegendEntry {
    key: Key,
    colour: Color32,
    text: String,
}

impl Key {
    pub fn of(self, colour: Color32, text: impl Into<String>) -> LegendEntry {
        LegendEntry { key: self, colour, text: text.into() }
    }
}

/// The texture of one dot.
pub fn dot() -> ColorImage {
    let middle = (DOT_TEXELS as f32 - 1.0) / 2.0;
    let cover = |texel: usize| {
        (middle + 0.5 - vec2((texel % DOT_TEXELS) as f32 - middle, (texel / DOT_TEXELS) as f32 - middle).length())
            .clamp(0.0, 1.0)
    };
    ColorImage::new(
        [DOT_TEXELS; 2],
        (0..DOT_TEXELS.pow(2)).map(|texel| Color32::WHITE.gamma_multiply(cover(texel))).collect(),
    )
}

impl Plane {
    /// Shows at least `reach` units on every side of `centre`.
    pub fn new(painter: &Painter, rect: Rect, centre: Vec2, reach: f32) -> Self {
        Self {
            painter: painter.with_clip_rect(rect),
            rect,
            centre,
            scale: rect.size().min_elem().max(1.0) / (2.0 * reach),
            subject: "cloud",
        }
    }

    /// The same view, for points whose unit is `unit` of this plane's.
    pub fn in_units(&self, unit: f32) -> Self {
        Self { centre: self.centre / unit, scale: self.scale * unit, ..self.clone() }
    }

    /// The same view, whose dots are described under this name.
    pub fn called(&self, subject: &'static str) -> Self {
        Self { subject, ..self.clone() }
    }

    pub fn place(&self, point: Vec2) -> Pos2 {
        let offset = (point - self.centre) * self.scale;
        self.rect.center() + vec2(offset.x, -offset.y)
    }

    pub fn point(&self, position: Pos2) -> Vec2 {
        let offset = (position - self.rect.center()) / self.scale;
        self.centre + Vec2::new(offset.x, -offset.y)
    }

    pub fn corners(&self) -> [Vec2; 2] {
        [self.rect.left_bottom(), self.rect.right_top()].map(|corner| self.point(corner))
    }

    /// A frame, and a faint grid with its values.
    pub fn axes(&self, palette: &Palette) {
        self.own_axes(palette, [0.0; 2], [1.0; 2]);
    }

    /// The same in the data's own units, which are `mean` + `deviation` × the plane's.
    pub fn own_axes(&self, palette: &Palette, mean: [f64; 2], deviation: [f64; 2]) {
        let inner = self.rect.shrink(22.0);
        let line = Stroke::new(1.0, palette.rule.gamma_multiply(0.45));
        for axis in 0..2 {
            let gap = if mean[axis].abs() > 10.0 * deviation[axis] && axis == 0 { 90.0 } else { 48.0 };
            let step = round_step(gap * deviation[axis] / f64::from(self.scale));
            let decimals = (-step.log10()).ceil().max(0.0) as usize;
            let [low, high] =
                self.corners().map(|corner| (mean[axis] + deviation[axis] * f64::from(corner[axis])) / step);
            for value in (low.ceil() as i64..=high.floor() as i64).take(100).map(|index| index as f64 * step) {
                let at = self.place(Vec2::splat(((value - mean[axis]) / deviation[axis]) as f32));
                let label = |position, anchor| {
                    self.painter.text(position, anchor, fixed(value, decimals), theme::small(), palette.muted);
                };
                if axis == 0 {
                    self.painter.vline(at.x, self.rect.y_range(), line);
                    if inner.x_range().contains(at.x) {
                        label(pos2(at.x, self.rect.bottom() - 3.0), Align2::CENTER_BOTTOM);
                    }
                } else {
                    self.painter.hline(self.rect.x_range(), at.y, line);
                    if inner.y_range().contains(at.y) {
                        label(pos2(self.rect.left() + 4.0, at.y), Align2::LEFT_CENTER);
                    }
                }
            }
        }
        self.painter.rect_stroke(self.rect, 4, (1.0, palette.rule), egui::StrokeKind::Inside);
    }

    /// Says what the axes' units are. It comes last, so that nothing covers it.
    pub fn name_units(&self, palette: &Palette) {
        let words = self.painter.layout_no_wrap("both axes standardised".into(), theme::small(), palette.muted);
        let rect = Align2::RIGHT_BOTTOM.anchor_size(self.rect.right_bottom() - vec2(7.0, 19.0), words.size());
        self.painter.rect_filled(rect.expand(2.0), 3, palette.page.gamma_multiply(0.85));
        self.painter.galley(rect.min, words, palette.muted);
    }

    /// One dot for each pair of values that is in view.
    pub fn dots(&self, values: &[f32], radius: f32, colour: impl Fn(usize) -> Color32) {
        description::add(&self.painter, self.rect, || summary::cloud(self.subject, values));
        let places = points(values).map(|point| self.place(point)).enumerate();
        self.dots_at(places.filter(|(_, at)| self.rect.contains(*at)), radius, colour);
    }

    /// If many points are out of view, marks on the frame which way each lies, and returns their share.
    pub fn bearings(&self, values: &[f32], radius: f32, colour: impl Fn(usize) -> Color32) -> Option<f32> {
        let half = self.rect.size() / 2.0 - egui::Vec2::splat(1.5 * radius);
        let outside = points(values)
            .map(|point| self.place(point))
            .enumerate()
            .filter(|(_, at)| at.is_finite() && !self.rect.contains(*at));
        let on_frame = |(index, at): (usize, Pos2)| {
            let offset = at - self.rect.center();
            (index, self.rect.center() + offset / (offset.abs() / half).max_elem())
        };
        let share = outside.clone().count() as f32 / points(values).len() as f32;
        (share > 0.25).then(|| self.dots_at(outside.map(on_frame), radius, colour)).map(|()| share)
    }

    fn dots_at(&self, places: impl Iterator<Item = (usize, Pos2)>, radius: f32, colour: impl Fn(usize) -> Color32) {
        let mut mesh = Mesh::with_texture(pictures::texture(self.painter.ctx(), &dot(), TextureOptions::LINEAR));
        for (index, at) in places {
            mesh.add_rect_with_uv(
                Rect::from_center_size(at, egui::Vec2::splat(2.3 * radius)),
                pictures::WHOLE,
                colour(index),
            );
        }
        self.painter.add(mesh);
    }

    /// Says what each colour is, in the top right corner.
    pub fn legend(&self, entries: &[LegendEntry], palette: &Palette) {
        const LINE: f32 = 15.0;
        let texts = Vec::from_iter(
            entries.iter().map(|entry| self.painter.layout_no_wrap(entry.text.clone(), theme::small(), palette.text)),
        );
        let Some(width) = texts.iter().map(|text| text.size().x).reduce(f32::max) else { return };
        let size = vec2(width + 28.0, LINE * entries.len() as f32 + 6.0);
        let below_title = if size.x + TITLE_ROOM.x > self.rect.width() { TITLE_ROOM.y } else { 0.0 };
        let rect = Align2::RIGHT_TOP.anchor_size(self.rect.right_top() + vec2(-5.0, 5.0 + below_title), size);
        description::note(&self.painter, self.rect, || {
            format!("It shows {}.", Vec::from_iter(entries.iter().map(|entry| entry.text.as_str())).join("; "))
        });
        self.painter.rect_filled(rect, 4, palette.page.gamma_multiply(0.85));
        for (line, (LegendEntry { key, colour, .. }, text)) in entries.iter().zip(texts).enumerate() {
            let at = rect.min + vec2(12.0, 3.0 + LINE * (line as f32 + 0.5));
            let [left, right] = [-6.0, 6.0].map(|reach| at + vec2(reach, 0.0));
            match key {
                Key::Dot => drop(self.painter.circle_filled(at, 2.6, *colour)),
                Key::Ring => drop(self.painter.circle_stroke(at, 4.5, (1.4, *colour))),
                Key::Line => drop(self.painter.line_segment([left, right], (1.3, *colour))),
                Key::Arrow => self.arrow_between(left, right, 1.2, *colour),
                Key::Shade => drop(self.painter.rect_filled(Rect::from_center_size(at, vec2(12.0, 9.0)), 2, *colour)),
            }
            self.painter.galley(at + vec2(11.0, -text.size().y / 2.0), text, palette.text);
        }
    }

    pub fn path(&self, path: impl Iterator<Item = Vec2>, stroke: impl Into<Stroke>) {
        description::add(&self.painter, self.rect, || [Part::Counted("Paths")]);
        self.painter
            .line(path.filter(|point| point.is_finite()).map(|point| self.place(point)).collect(), stroke.into());
    }

    pub fn arrow(&self, from: Vec2, to: Vec2, width: f32, colour: Color32) {
        description::add(&self.painter, self.rect, || [Part::Counted("Arrows")]);
        self.arrow_between(self.place(from), self.place(to), width, colour);
    }

    fn arrow_between(&self, tail: Pos2, tip: Pos2, width: f32, colour: Color32) {
        let head = (tip - tail).normalized() * (2.5 + 2.5 * width).min(0.6 * tail.distance(tip));
        self.painter.line_segment([tail, tip - 0.8 * head], (width, colour));
        self.painter.add(Shape::convex_polygon(
            vec![tip, tip - head + 0.42 * head.rot90(), tip - head - 0.42 * head.rot90()],
            colour,
            Stroke::NONE,
        ));
    }

    pub fn dashes(&self, from: Vec2, to: Vec2, colour: Color32) {
        let start = self.place(from);
        let end = self.place(to);
        // A far end would make millions of dashes outside the view.
        let end = start + (end - start).normalized() * start.distance(end).min(4000.0);
        self.painter.extend(Shape::dashed_line(&[start, end], (1.2, colour), 4.0, 3.0));
    }

    pub fn circle(&self, centre: Vec2, radius: f32, colour: Color32) {
        self.painter.circle_stroke(self.place(centre), radius * self.scale, (1.4, colour));
    }

    pub fn ellipse(&self, centre: Vec2, radii: Vec2, colour: Color32) {
        let radii = egui::vec2(radii.x, radii.y) * self.scale;
        self.painter.add(Shape::ellipse_stroke(self.place(centre), radii, (1.4, colour)));
    }

    /// A marked point with its symbol.
    pub fn marker(&self, point: Vec2, tex: &str, colour: Color32, palette: &Palette) {
        self.painter.circle(self.place(point), 3.8, colour, (1.2, palette.page));
        if !tex.is_empty() {
            self.label(point, Vec2::ONE, tex, colour);
        }
    }

    /// A symbol beside a point, on the side that `away` points to.
    pub fn label(&self, point: Vec2, away: Vec2, tex: &str, colour: Color32) {
        description::add(&self.painter, self.rect, || [summary::point(plain(tex), point)]);
        let away = away.normalize_or(Vec2::Y);
        // A backing keeps it legible over a cloud of points.
        let backing = self.painter.add(Shape::Noop);
        let at = self.place(point) + vec2(22.0 * away.x, -16.0 * away.y);
        let rect = super::formula::paint(&self.painter, at, Align2::CENTER_CENTER, tex, 15.0, colour);
        let page = self.painter.ctx().global_style().visuals.extreme_bg_color;
        self.painter.set(backing, Shape::rect_filled(rect.expand(2.0), 3, page.gamma_multiply(0.75)));
    }

    /// A mixture's density, scaled to its highest value in view.
    pub fn density(&self, mixture: &Mixture, colour: Color32) {
        let cells = [self.rect.width(), self.rect.height()]
            .map(|side| (DENSITY_CELLS as f32 * side / self.rect.size().min_elem()).clamp(1.0, 400.0) as usize);
        self.density_grid(&mixture.merged().on_grid(self.corners().map(|corner| corner.as_dvec2()), cells), colour);
    }

    /// Scaled to its highest value.
    pub fn density_grid(&self, grid: &DensityGrid, colour: Color32) {
        let peak = grid.values.iter().fold(f32::MIN_POSITIVE, |peak, &value| peak.max(value));
        let [low, high] = grid.corners.map(|corner| self.place(glam::DVec2::from(corner).as_vec2()));
        description::note(&self.painter, self.rect, || {
            let cell = grid.values.iter().position(|&value| value == peak).unwrap_or(0);
            let share = |index: usize, side: usize| (index as f32 + 0.5) / grid.cells[side] as f32;
            let shares = Vec2::new(share(cell % grid.cells[0], 0), share(cell / grid.cells[0], 1));
            let at = self.point(low) + shares * (self.point(high) - self.point(low));
            format!("The shaded density is highest near ({}, {}).", fixed(at.x, 2), fixed(at.y, 2))
        });
        let strengths: Vec<f32> = grid.values.iter().map(|value| value / peak).collect();
        pictures::wash(&self.painter, Rect::from_two_pos(low, high), grid.cells, &strengths, colour);
    }
}

/// A reach that holds nine in ten of these points, and no less than the usual one.
pub fn reach_of(values: &[f32]) -> f32 {
    let mut sizes: Vec<f32> = values.iter().map(|value| value.abs()).collect();
    sizes.sort_by(f32::total_cmp);
    sizes.get(sizes.len() * 95 / 100).map_or(0.0, |size| 1.25 * size).max(USUAL_REACH)
}

pub fn points(values: &[f32]) -> impl ExactSizeIterator<Item = Vec2> + Clone {
    values.chunks_exact(2).map(Vec2::from_slice)
}
