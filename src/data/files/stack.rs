//! Images held as plain numbers, in an array or in a table's rows.

use image::RgbaImage;

use super::labels::{LabelOf, Labels};
use super::levels::Levels;
use super::pixels::{Images, judged};
use super::{ChannelOrder, Outcome, ReadReport, Reading};
use crate::compute::Shape;
use crate::data::Dataset;

/// An order is clear if it leaves at most this share of the other's roughness.
const CLEARLY_SMOOTHER: f64 = 0.9;

/// Where each value of each image lies.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub count: usize,
    pub shape: Shape,
    pub first: usize,
    /// Of an image, a row, a column and a channel.
    pub strides: [usize; 4],
    /// Whether each image is one run of values, which does not show the order of its channels.
    pub flat: bool,
}

impl Geometry {
    /// An image a row, from column `first` on, with one channel after another.
    pub fn of_rows(count: usize, shape: Shape, first: usize, [row, column]: [usize; 2]) -> Self {
        let strides = [row, column * shape.width, column, column * shape.pixels()];
        Self { count, shape, first: first * column, strides, flat: true }
    }

    fn interleaved(self) -> Self {
        let [image, row, column, _] = self.strides;
        Self { strides: [image, 3 * row, 3 * column, column], ..self }
    }

    /// Visits the places of an image's values as [y, x, channel], with the pixel's y and x.
    fn visit(&self, image: usize, mut visit: impl FnMut(usize, [usize; 2])) {
        let [image_stride, row, column, channel_stride] = self.strides;
        for y in 0..self.shape.height {
            for x in 0..self.shape.width {
                let pixel = self.first + image * image_stride + y * row + x * column;
                (0..self.shape.channels).for_each(|channel| visit(pixel + channel * channel_stride, [y, x]));
            }
        }
    }
}

pub struct Stack<'a, F> {
    pub geometry: Geometry,
    /// The value at a place.
    pub number: F,
    pub label: Option<LabelOf<'a>>,
}

impl<F: Fn(usize) -> f64> Stack<'_, F> {
    /// An image as [y, x, channel], unless it has a value that is not finite.
    fn pixels(&self, image: usize, levels: Levels) -> Option<Vec<u8>> {
        let mut pixels = Vec::with_capacity(self.geometry.shape.len());
        let mut finite = true;
        self.geometry.visit(image, |place, _| {
            let value = (self.number)(place);
            finite &= value.is_finite();
            pixels.push(levels.byte(value));
        });
        finite.then_some(pixels)
    }

    /// How much neighbouring pixels differ, if the images lie like this.
    fn roughness(&self, geometry: Geometry) -> f64 {
        let mut sum = 0.0;
        for image in judged(geometry.count) {
            geometry.visit(image, |place, pixel| {
                for axis in (0..2).filter(|&axis| pixel[axis] > 0) {
                    let step = ((self.number)(place) - (self.number)(place - geometry.strides[1 + axis])).abs();
                    sum += if step.is_finite() { step } else { 0.0 };
                }
            });
        }
        sum
    }
}

/// The user's order, or else the one in which the images are smoother.
fn channel_order(stacks: &[Stack<impl Fn(usize) -> f64>], reading: &Reading, report: &mut ReadReport) -> ChannelOrder {
    let order = reading.channels.unwrap_or_else(|| {
        let planar: f64 = stacks.iter().map(|stack| stack.roughness(stack.geometry)).sum();
        let interleaved: f64 = stacks.iter().map(|stack| stack.roughness(stack.geometry.interleaved())).sum();
        if interleaved < CLEARLY_SMOOTHER * planar {
            return ChannelOrder::Interleaved;
        }
        if planar > CLEARLY_SMOOTHER * interleaved {
            report.warnings.push("The images do not show the order of their channels. Check it.".into());
        }
        ChannelOrder::Planar
    });
    report.notes.push(match order {
        ChannelOrder::Planar => "A row is read as all of red, then green, then blue.".into(),
        ChannelOrder::Interleaved => "A row is read as the red, green and blue of each pixel in turn.".into(),
    });
    report.used.channels = Some(order);
    order
}

/// Reads stacks as one set. An image with a value or a label missing is skipped.
pub fn read(
    mut stacks: Vec<Stack<impl Fn(usize) -> f64>>,
    reading: &Reading,
    report: &mut ReadReport,
) -> Outcome<Dataset> {
    let Geometry { shape, flat, .. } = stacks[0].geometry;
    let count = stacks.iter().map(|stack| stack.geometry.count).sum();
    Images::check(count, shape)?;
    if flat && shape.channels == 3 && channel_order(&stacks, reading, report) == ChannelOrder::Interleaved {
        stacks.iter_mut().for_each(|stack| stack.geometry = stack.geometry.interleaved());
    }
    let each = || stacks.iter().flat_map(|stack| (0..stack.geometry.count).map(move |image| (stack, image)));
    let scan = |visit: &mut dyn FnMut(f64)| {
        for (stack, image) in each() {
            stack.geometry.visit(image, |place, _| {
                let value = (stack.number)(place);
                if value.is_finite() {
                    visit(value);
                }
            });
        }
    };
    let levels = Levels::of(&scan, reading, report);
    let sizes = Vec::from_iter(stacks.iter().map(|stack| [stack.geometry.shape.width, stack.geometry.shape.height]));
    let mut images = Images::new(count, &sizes, reading, report)?;
    let with_alpha = Vec::from_iter(each().filter(|(stack, _)| stack.geometry.shape.channels == 4));
    let some = judged(with_alpha.len()).map(|at| with_alpha[at]).filter_map(|(stack, image)| {
        let Shape { height, width, .. } = stack.geometry.shape;
        RgbaImage::from_raw(width as u32, height as u32, stack.pixels(image, levels)?)
    });
    images.choose_background(some, reading, report);
    let mut labels = Labels::new(reading);
    for (stack, image) in each() {
        let label = stack.label.as_ref().map(|label| label(image));
        let Some(pixels) = stack.pixels(image, levels).filter(|_| label != Some(None)) else {
            report.skipped += 1;
            continue;
        };
        images.push_values(stack.geometry.shape, pixels)?;
        label.flatten().map(|label| labels.push(&label)).transpose()?;
    }
    images.finish(labels)
}
