//! A figure at several moments, as a GIF that repeats.

use egui::{Context, Ui, Vec2};

use super::indexed::index_colours;
use super::offscreen::Offscreen;
use super::raster;

pub struct Animation {
    offscreen: Offscreen,
    size: Vec2,
    caption: String,
    /// Made with the first frame, which settles the size in pixels.
    encoder: Option<gif::Encoder<Vec<u8>>>,
}

impl Animation {
    pub fn new(screen: &Context, size: Vec2, caption: String) -> Self {
        Self { offscreen: Offscreen::like(screen, 1.0), size, caption, encoder: None }
    }

    pub fn add_frame(&mut self, seconds: f64, draw: impl FnMut(&mut Ui)) {
        let picture = raster::fill(&self.offscreen.draw(self.size, &self.caption, draw));
        let [width, height] = picture.resolution().map(|side| side as u16);
        let (palette, pixels) = index_colours(picture.pixels());
        let mut frame = gif::Frame::from_palette_pixels(width, height, pixels, palette, None);
        // Browsers slow down any frame that is shorter than two hundredths.
        frame.delay = (100.0 * seconds).round().max(2.0) as u16;
        let encoder = self.encoder.get_or_insert_with(|| {
            let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[]).expect("memory takes any write");
            encoder.set_repeat(gif::Repeat::Infinite).expect("memory takes any write");
            encoder
        });
        encoder.write_frame(&frame).expect("memory takes any write");
    }

    pub fn finish(self) -> Option<Vec<u8>> {
        self.encoder?.into_inner().ok()
    }
}
