//! A figure at several moments, as a GIF that repeats.

use egui::{Context, Ui, Vec2};

use super::offscreen::Offscreen;
use super::raster;
use crate::lab::model::export::GifWriter;

pub struct Animation {
    offscreen: Offscreen,
    size: Vec2,
    caption: String,
    /// Made with the first frame, which settles the size in pixels.
    writer: Option<GifWriter<Vec<u8>>>,
}

impl Animation {
    pub fn new(screen: &Context, size: Vec2, caption: String) -> Self {
        Self { offscreen: Offscreen::like(screen, 1.0), size, caption, writer: None }
    }

    pub fn add_frame(&mut self, seconds: f64, draw: impl FnMut(&mut Ui)) {
        let picture = raster::fill(&self.offscreen.draw(self.size, &self.caption, draw));
        let size = picture.resolution().map(|side| side as u16);
        let writer =
            self.writer.get_or_insert_with(|| GifWriter::new(Vec::new(), size).expect("memory takes any write"));
        let pixels = picture.pixels().iter().map(|pixel| [pixel.r(), pixel.g(), pixel.b()]);
        writer.add_frame(pixels, seconds).expect("memory takes any write");
    }

    pub fn finish(self) -> Option<Vec<u8>> {
        self.writer?.finish().ok()
    }
}
