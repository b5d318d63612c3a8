//! A tensor as a grid of tiles, one for each channel.

use egui::{Pos2, Rect, Ui, vec2};

use crate::compute::Shape;
use crate::ui::figure::pictures;
use crate::ui::widgets::theme::Palette;

/// The colours end at this many times the values' root mean square.
const RANGE: f32 = 2.5;

pub fn colour_range(values: impl Iterator<Item = f32>) -> f32 {
    let (squares, count) = values.fold((0.0, 0.0), |(squares, count), value| (squares + value * value, count + 1.0));
    RANGE * f32::sqrt(squares / count)
}

#[derive(Clone, Copy)]
pub struct Mosaic {
    pub rect: Rect,
    shape: Shape,
    /// How many of the channels it has.
    pub count: usize,
    across: usize,
}

impl Mosaic {
    /// Of the first `most` channels, as large as fits in the middle of `room`.
    pub fn new(room: Rect, shape: Shape, most: usize) -> Self {
        let count = shape.channels.min(most);
        let with = |across| {
            let unplaced = Self { rect: room, shape, count, across };
            Self { rect: pictures::fitted(room, unplaced.picture()), ..unplaced }
        };
        // Full rows look tidier, and are worth slightly smaller tiles.
        let merit = |it: &Self| {
            it.rect.width() / it.picture().width as f32 * if count.is_multiple_of(it.across) { 1.2 } else { 1.0 }
        };
        (1..=count).map(with).max_by(|a, b| merit(a).total_cmp(&merit(b))).expect("a tensor has a channel")
    }

    /// From one tile to the next, in pixels. Tiles of one pixel have no lines between them.
    fn pitch(self) -> [usize; 2] {
        [self.shape.width, self.shape.height].map(|side| side + usize::from(self.shape.pixels() > 1))
    }

    fn picture(self) -> Shape {
        let [wide, tall] = self.pitch();
        let gap = wide - self.shape.width;
        Shape { height: self.count.div_ceil(self.across) * tall - gap, width: self.across * wide - gap, channels: 1 }
    }

    pub fn tile(self, channel: usize) -> Rect {
        let [wide, tall] = self.pitch();
        let pixel = self.rect.width() / self.picture().width as f32;
        let corner = vec2((channel % self.across * wide) as f32, (channel / self.across * tall) as f32);
        Rect::from_min_size(
            self.rect.min + pixel * corner,
            pixel * vec2(self.shape.width as f32, self.shape.height as f32),
        )
    }

    pub fn channel_at(self, position: Pos2) -> Option<usize> {
        (0..self.count).find(|&channel| self.tile(channel).expand(1.0).contains(position))
    }

    /// All on one scale, whose end it returns.
    pub fn paint(self, ui: &Ui, values: &[f32]) -> f32 {
        let range = colour_range(values.iter().copied());
        self.paint_scaled(ui, values, &vec![range; self.count]);
        range
    }

    /// Each channel on a scale of its own.
    pub fn paint_each(self, ui: &Ui, values: &[f32]) {
        let range = |channel| colour_range(values.iter().copied().skip(channel).step_by(self.shape.channels));
        self.paint_scaled(ui, values, &Vec::from_iter((0..self.count).map(range)));
    }

    fn paint_scaled(self, ui: &Ui, values: &[f32], ranges: &[f32]) {
        let palette = Palette::of(ui);
        let picture = self.picture();
        let [wide, tall] = self.pitch();
        let corners = Vec::from_iter(
            (0..self.count).map(|channel| channel / self.across * tall * picture.width + channel % self.across * wide),
        );
        let mut shares = vec![f32::NAN; picture.len()];
        for (pixel, values) in values.chunks_exact(self.shape.channels).enumerate() {
            let offset = pixel / self.shape.width * picture.width + pixel % self.shape.width;
            for ((corner, value), range) in corners.iter().zip(values).zip(ranges) {
                shares[corner + offset] = value / range.max(f32::MIN_POSITIVE);
            }
        }
        pictures::signed_image(ui.painter(), self.rect, picture, &shares, 1.0, &palette);
        ui.painter().rect_stroke(self.rect, 0, (1.0, palette.rule), egui::StrokeKind::Outside);
    }
}
