//! Values as pictures. A texture lives for as long as its pixels keep being drawn.

use std::hash::{Hash, Hasher};

use egui::cache::{ComputerMut, FrameCache};
use egui::{Color32, ColorImage, Context, Painter, Pos2, Rect, TextureHandle, TextureOptions, Vec2, pos2, vec2};

use crate::compute::Shape;
use crate::ui::widgets::theme::Palette;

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

/// An image, from black at −1 to white at 1.
pub fn image(painter: &Painter, rect: Rect, shape: Shape, values: &[f32]) {
    let rect = fitted(rect, shape);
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

/// Signed values, from blue at −`range` through the page's colour to orange at `range`.
pub fn signed_image(painter: &Painter, rect: Rect, shape: Shape, values: &[f32], range: f32, palette: &Palette) {
    let colour = |pixel: &[f32]| {
        let share = pixel.iter().sum::<f32>() / pixel.len() as f32 / range;
        palette.page.lerp_to_gamma(if share < 0.0 { palette.state } else { palette.noise }, share.abs().min(1.0))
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

/// A few images, or a cloud of points, small.
pub fn thumbnail(
    painter: &Painter,
    rect: Rect,
    shape: Shape,
    values: &[f32],
    colour: impl Fn(usize) -> Color32,
    palette: &Palette,
) {
    if shape.is_image() {
        let images = values.chunks_exact(shape.len());
        grid(rect, images.len(), 0.0)
            .into_iter()
            .zip(images)
            .for_each(|(cell, values)| image(painter, cell, shape, values));
    } else {
        painter.rect(rect, 4, palette.page, (1.0, palette.rule), egui::StrokeKind::Inside);
        let outside =
            super::plane::Plane::new(painter, rect.shrink(1.0), glam::Vec2::ZERO, 2.6).dots(values, 0.7, colour);
        if outside > values.len() / 2 * 9 / 10 {
            painter.text(
                rect.center(),
                egui::Align2::CENTER_CENTER,
                "far off",
                egui::FontId::proportional(10.5),
                palette.muted,
            );
        }
    }
}

/// A few words under a thumbnail.
pub fn caption(painter: &Painter, rect: Rect, text: String, colour: Color32) {
    let font = egui::FontId::proportional(10.5);
    painter.text(rect.center_bottom() + vec2(0.0, 2.5), egui::Align2::CENTER_TOP, text, font, colour);
}

/// How many items a thumbnail shows.
pub fn thumbnail_count(shape: Shape, available: usize) -> usize {
    if !shape.is_image() {
        available.min(700)
    } else if available >= 4 {
        4
    } else {
        1
    }
}

/// A titled frame of samples that fills the space that is left. Points show `reach` units to each side.
pub fn titled_samples(
    ui: &mut egui::Ui,
    title: egui::RichText,
    shape: Shape,
    (values, labels): (&[f32], &[u32]),
    reach: f32,
) {
    let palette = Palette::of(ui);
    ui.vertical_centered(|ui| ui.add(egui::Label::new(title.font(crate::ui::widgets::theme::bold(13.0))).truncate()));
    let (rect, _) = ui.allocate_exact_size(ui.available_size(), egui::Sense::hover());
    if values.is_empty() {
        ui.painter().rect_filled(rect, 4, palette.panel);
        ui.painter().text(
            rect.center(),
            egui::Align2::CENTER_CENTER,
            "Computing…",
            crate::ui::widgets::theme::small(),
            palette.muted,
        );
    } else if shape.is_image() {
        let images = values.chunks_exact(shape.len());
        grid(rect, images.len(), 3.0)
            .into_iter()
            .zip(images)
            .for_each(|(cell, values)| image(ui.painter(), cell, shape, values));
    } else {
        let plane = super::plane::Plane::new(ui.painter(), rect, glam::Vec2::ZERO, reach);
        plane.axes(&palette);
        plane.dots(values, 1.7, |item| {
            labels.get(item).map_or(palette.state, |&label| palette.class(label)).gamma_multiply(0.7)
        });
    }
}

/// A reach that holds nine in ten of these points, and no less than the stage's usual one.
pub fn reach_of(values: &[f32]) -> f32 {
    let mut sizes: Vec<f32> = values.iter().map(|value| value.abs()).collect();
    sizes.sort_by(f32::total_cmp);
    sizes.get(sizes.len() * 95 / 100).map_or(0.0, |size| 1.25 * size).max(2.6)
}
