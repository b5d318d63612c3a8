//! Frames as pixels: a grid of images, or a scatter of points.

use std::io::{self, Write};

use glam::DVec2;
use image::{Rgb, RgbImage, imageops};

use super::{GifWriter, Samples};
use crate::data::DataInfo;
use crate::diffusion::strided_times;

const GAP: usize = 2;
const SCATTER_SIDE: u32 = 560;
const ANIMATED_STEPS: usize = 100;
const ANIMATED_IMAGES: usize = 100;
const STRIP_STEPS: usize = 10;
const STRIP_IMAGES: usize = 8;
/// Okabe and Ito's, as on the screen.
const CLASS_COLOURS: [[u8; 3]; 5] = [[0, 114, 178], [204, 85, 0], [0, 138, 100], [176, 76, 134], [176, 124, 0]];

/// How one frame is drawn for each kind of picture.
struct Style {
    still: fn(&Painter, &[f64], &mut dyn Write) -> io::Result<()>,
    animated: fn(&Painter, &[f64]) -> RgbImage,
    in_strip: fn(&Painter, &[f64]) -> RgbImage,
}

const SCATTER: Style = Style {
    still: |painter, values, file| write_picture(painter.scatter(values, SCATTER_SIDE), file),
    animated: |painter, values| painter.scatter(values, SCATTER_SIDE),
    in_strip: |painter, values| painter.scatter(values, 240),
};

const GRID: Style = Style {
    still: |painter, values, file| painter.write_grid(values, file),
    animated: |painter, values| {
        let count = painter.frames.shape[1].min(ANIMATED_IMAGES);
        painter.grid(values, count, painter.columns(count))
    },
    in_strip: |painter, values| painter.grid(values, painter.frames.shape[1].min(STRIP_IMAGES), 1),
};

pub struct Painter<'a> {
    style: &'static Style,
    frames: &'a Samples,
    data: &'a DataInfo,
    labels: &'a [u32],
}

/// `bands` hold the picture's rows, from the top down.
fn write_png([width, height]: [u32; 2], bands: impl Iterator<Item = Vec<u8>>, file: &mut dyn Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer()?;
    for band in bands {
        rows.write_all(&band)?;
    }
    rows.finish()?;
    Ok(writer.finish()?)
}

fn write_picture(picture: RgbImage, file: &mut dyn Write) -> io::Result<()> {
    write_png(picture.dimensions().into(), std::iter::once(picture.into_raw()), file)
}

/// The pixels along so many cells of a grid, with their gaps.
fn side(cells: usize, len: usize) -> u32 {
    (cells * (len + GAP) + GAP) as u32
}

impl<'a> Painter<'a> {
    pub fn new(frames: &'a Samples, data: &'a DataInfo, labels: &'a [u32]) -> Self {
        Self { style: if data.shape.is_image() { &GRID } else { &SCATTER }, frames, data, labels }
    }

    /// Evenly spaced frames from the first to the last.
    fn spaced(&self, most_steps: usize) -> impl Iterator<Item = &'a [f64]> {
        let last = self.frames.shape[0] - 1;
        let frames = self.frames;
        strided_times(last, last.clamp(1, most_steps)).into_iter().rev().map(|index| frames.frame(index))
    }

    /// With ten classes, each column holds one.
    fn columns(&self, count: usize) -> usize {
        if self.data.classes.len() == 10 && count.is_multiple_of(10) {
            count.isqrt().next_multiple_of(10)
        } else {
            (count - 1).isqrt() + 1
        }
    }

    pub fn still(&self, file: &mut dyn Write) -> io::Result<()> {
        (self.style.still)(self, self.frames.last_frame(), file)
    }

    fn write_grid(&self, values: &[f64], file: &mut dyn Write) -> io::Result<()> {
        let shape = self.data.shape;
        let count = self.frames.shape[1];
        let columns = self.columns(count);
        let width = side(columns, shape.width);
        // A row of images at a time. Each but the first shares its top gap with the row above.
        let bands = values.chunks(columns * shape.len()).enumerate().map(|(row, images)| {
            self.grid(images, columns, columns).into_raw().split_off(row.min(1) * GAP * 3 * width as usize)
        });
        write_png([width, side(count.div_ceil(columns), shape.height)], bands, file)
    }

    pub fn animation(&self, file: &mut dyn Write) -> io::Result<()> {
        let frames: Vec<_> = self.spaced(ANIMATED_STEPS).collect();
        let (width, height) = (self.style.animated)(self, frames[0]).dimensions();
        let mut writer = GifWriter::new(file, [width as u16, height as u16])?;
        for (index, values) in frames.iter().enumerate() {
            let seconds = if index + 1 == frames.len() { 1.5 } else { (4.0 / frames.len() as f64).min(0.3) };
            writer.add_frame((self.style.animated)(self, values).pixels().map(|pixel| pixel.0), seconds)?;
        }
        writer.finish().map(drop)
    }

    pub fn strip(&self, file: &mut dyn Write) -> io::Result<()> {
        let panel = |values| (self.style.in_strip)(self, values);
        let panels: Vec<RgbImage> = self.spaced(STRIP_STEPS).map(panel).collect();
        let mut strip = RgbImage::new(panels[0].width() * panels.len() as u32, panels[0].height());
        (0..)
            .zip(&panels)
            .for_each(|(place, panel)| imageops::replace(&mut strip, panel, place * i64::from(panel.width()), 0));
        write_picture(strip, file)
    }

    fn grid(&self, values: &[f64], count: usize, columns: usize) -> RgbImage {
        let shape = self.data.shape;
        let mut picture =
            RgbImage::from_pixel(side(columns, shape.width), side(count.div_ceil(columns), shape.height), Rgb([64; 3]));
        for (index, item) in values.chunks_exact(shape.len()).take(count).enumerate() {
            for pixel in 0..shape.pixels() {
                let level = |channel: usize| {
                    ((item[channel % shape.channels * shape.pixels() + pixel] + 1.0) * 127.5).round() as u8
                };
                let x = side(index % columns, shape.width) + (pixel % shape.width) as u32;
                let y = side(index / columns, shape.height) + (pixel / shape.width) as u32;
                picture.put_pixel(x, y, Rgb([0, 1, 2].map(level)));
            }
        }
        picture
    }

    /// The view holds three deviations of the data, and all of the last frame.
    fn scatter(&self, values: &[f64], side: u32) -> RgbImage {
        let scaling = self.data.scaling.expect("points have a scaling");
        let standard =
            |point: &[f64]| (DVec2::from_slice(point) - DVec2::from(scaling.mean)) / DVec2::from(scaling.deviation);
        let last = self.frames.last_frame();
        let reach =
            last.chunks_exact(2).fold(3.0, |reach: f64, point| reach.max(1.05 * standard(point).abs().max_element()));
        let mut picture = RgbImage::from_pixel(side, side, Rgb([255; 3]));
        for (index, point) in
            values.chunks_exact(2).map(standard).enumerate().filter(|(_, point)| point.abs().max_element() < reach)
        {
            let at = ((0.5 + 0.5 * point / reach) * f64::from(side - 2)).as_uvec2();
            let label = self.labels.get(index).copied().unwrap_or(0);
            let colour = CLASS_COLOURS[label as usize % CLASS_COLOURS.len()];
            (0..4).for_each(|corner| picture.put_pixel(at.x + corner % 2, side - 1 - at.y - corner / 2, Rgb(colour)));
        }
        picture
    }
}
