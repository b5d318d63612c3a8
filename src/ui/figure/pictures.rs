//! Values as pictures. A texture lives for as long as its pixels keep being drawn.

use std::hash::{Hash, Hasher};

use egui::cache::{ComputerMut, FrameCache};
use egui::{Color32, ColorImage, Context, Painter, Pos2, Rect, TextureHandle, TextureOptions, Vec2, pos2, vec2};

use super::{description, summary};
use crate::compute::Shape;
use crate::ui::widgets::theme::{self, Palette};

pub const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));

#[derive(Clone, Copy)]
struct Upload<'a>(&'a Context, &'a ColorImage, TextureOptions);

impl Hash for Upload<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.1.resolution(), self.1.as_raw(), self.2).hash(state);
    }
}

#[derive(Default)]
struct Uploader;

impl ComputerMut<Upload<'_>, TextureHandle> for Uploader {
    fn compute(&mut self, Upload(context, image, options): Upload) -> TextureHandle {
        context.load_texture("picture", image.clone(), options)
    }
}

pub fn texture(context: &Context, image: &ColorImage, options: TextureOptions) -> egui::TextureId {
    // Taken out while in use, since an upload needs the context that holds it.
    let mut cache =
        context.memory_mut(|memory| std::mem::take(memory.caches.cache::<FrameCache<TextureHandle, Uploader>>()));
    let id = cache.get(Upload(context, image, options)).id();
    context.memory_mut(|memory| *memory.caches.cache() = cache);
    id
}

fn paint(painter: &Painter, rect: Rect, shape: Shape, pixels: impl Iterator<Item = Color32>) {
    let image = ColorImage::new([shape.width, shape.height], pixels.collect());
    let enlarged = rect.width() * painter.pixels_per_point() >= 2.0 * shape.width as f32;
    let options = if enlarged { TextureOptions::NEAREST } else { TextureOptions::LINEAR };
    painter.image(texture(painter.ctx(), &image, options), rect, WHOLE, Color32::WHITE);
}

/// The largest part of `rect` that has the image's proportions.
pub fn fitted(rect: Rect, shape: Shape) -> Rect {
    let size = vec2(shape.width as f32, shape.height as f32);
    Rect::from_center_size(rect.center(), size * (rect.size() / size).min_elem())
}

/// The number of the pixel nearest to `position`, for an image that fills `rect`.
pub fn pixel_at(rect: Rect, shape: Shape, position: Pos2) -> usize {
    let offset = (position - rect.min) * shape.width as f32 / rect.width();
    (offset.y as usize).min(shape.height - 1) * shape.width + (offset.x as usize).min(shape.width - 1)
}

/// The square of the pixel with this number, for an image that fills `rect`.
pub fn pixel_rect(rect: Rect, shape: Shape, pixel: usize) -> Rect {
    let side = rect.width() / shape.width as f32;
    let corner = rect.min + side * vec2((pixel % shape.width) as f32, (pixel / shape.width) as f32);
    Rect::from_min_size(corner, Vec2::splat(side))
}

/// An image, from black at −1 to white at 1.
pub fn image(painter: &Painter, rect: Rect, shape: Shape, values: &[f32]) {
    let rect = fitted(rect, shape);
    description::add(painter, rect, || summary::picture(shape, values));
    let level = |pixel: &[f32], channel: usize| ((pixel[channel % pixel.len()] + 1.0) * 127.5).round() as u8;
    paint(
        painter,
        rect,
        shape,
        values
            .chunks_exact(shape.channels)
            .map(|pixel| Color32::from_rgb(level(pixel, 0), level(pixel, 1), level(pixel, 2))),
    );
}

/// Signed values, from blue at −`range` through the page's colour to orange at `range`. NaN is grey.
pub fn signed_image(painter: &Painter, rect: Rect, shape: Shape, values: &[f32], range: f32, palette: &Palette) {
    const SHADES: f32 = 64.0;
    description::add(painter, rect, || summary::picture(shape, values));
    let shade = |step: i32| {
        palette.page.lerp_to_gamma(if step < 0 { palette.state } else { palette.noise }, step.abs() as f32 / SHADES)
    };
    let shades = Vec::from_iter((-SHADES as i32..=SHADES as i32).map(shade));
    let colour = |pixel: &[f32]| {
        let share = pixel.iter().sum::<f32>() / pixel.len() as f32 / range;
        if share.is_nan() { palette.rule } else { shades[(SHADES * (share.clamp(-1.0, 1.0) + 1.0) + 0.5) as usize] }
    };
    paint(painter, rect, shape, values.chunks_exact(shape.channels).map(colour));
}

/// A smooth wash of one colour. `strengths` lie in 0..=1, row by row from the bottom.
pub fn wash(painter: &Painter, rect: Rect, cells: [usize; 2], strengths: &[f32], colour: Color32) {
    let pixels = strengths
        .chunks_exact(cells[0])
        .rev()
        .flatten()
        .map(|&strength| colour.gamma_multiply(strength.clamp(0.0, 1.0)));
    painter.image(
        texture(painter.ctx(), &ColorImage::new(cells, pixels.collect()), TextureOptions::LINEAR),
        rect,
        WHOLE,
        Color32::WHITE,
    );
}

/// The largest square cells that fit `count` in `area`, in full rows and centred.
pub fn grid(area: Rect, count: usize, gap: f32) -> Vec<Rect> {
    let extent = |columns: usize| vec2(columns as f32, count.div_ceil(columns) as f32);
    let pitch = |columns: usize| ((area.size() + Vec2::splat(gap)) / extent(columns)).min_elem().floor();
    let full_rows = (1..=count).filter(|&columns| count.is_multiple_of(columns));
    let columns = full_rows.max_by(|&a, &b| pitch(a).total_cmp(&pitch(b))).unwrap_or(1);
    let pitch = pitch(columns);
    let corner = (area.center() - (extent(columns) * pitch - Vec2::splat(gap)) / 2.0).round();
    let cell = |index: usize| {
        Rect::from_min_size(
            corner + pitch * vec2((index % columns) as f32, (index / columns) as f32),
            Vec2::splat((pitch - gap).max(1.0)),
        )
    };
    (0..count).map(cell).collect()
}

/// An image in each cell.
pub fn images(painter: &Painter, cells: &[Rect], shape: Shape, values: &[f32]) {
    for (&cell, values) in cells.iter().zip(values.chunks_exact(shape.len())) {
        image(painter, cell, shape, values);
    }
}

/// A blank in place of a picture, with the reason.
pub fn placeholder(painter: &Painter, rect: Rect, reason: &str, palette: &Palette) {
    description::note(painter, rect, || reason.into());
    painter.rect_filled(rect, 4, palette.panel);
    painter.text(rect.center(), egui::Align2::CENTER_CENTER, reason, theme::small(), palette.muted);
}

/// A few words under a thumbnail.
pub fn caption(painter: &Painter, rect: Rect, text: String, colour: Color32) {
    description::caption(painter, rect, &text);
    let font = egui::FontId::proportional(10.5);
    painter.text(rect.center_bottom() + vec2(0.0, 2.5), egui::Align2::CENTER_TOP, text, font, colour);
}
