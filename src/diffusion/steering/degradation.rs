use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use crate::compute::Shape;

/// In pixels.
const BLUR_DEVIATION: f64 = 2.0;
const SHRINKING: usize = 4;

/// A linear map A that loses part of an item. Each is a symmetric matrix, which scales every vector of some orthonormal
/// basis by a gain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Degradation {
    /// By a Gaussian, with the image mirrored at its edges. Its basis is then the cosines.
    Blur,
    /// Each block of 4×4 pixels becomes its mean.
    Shrink,
    /// Whether each value is lost.
    Mask(Vec<bool>),
}

impl Degradation {
    pub fn apply(&self, shape: Shape, items: &[f32]) -> Vec<f32> {
        self.apply_with(shape, items, |gain| gain)
    }

    /// Applies A with each gain changed by `response`, which must leave 0 as it is.
    pub(super) fn apply_with(&self, shape: Shape, items: &[f32], response: impl Fn(f64) -> f64) -> Vec<f32> {
        // The other two are projections, whose gains are 0 or 1.
        let kept = response(1.0) as f32;
        match self {
            Self::Blur => {
                let frequency = |index: usize, side: usize| PI * index as f64 / side as f64;
                let gain = |at: usize| {
                    let pixel = at / shape.channels;
                    let length =
                        frequency(pixel / shape.width, shape.height).hypot(frequency(pixel % shape.width, shape.width));
                    response((-0.5 * (BLUR_DEVIATION * length).powi(2)).exp()) as f32
                };
                let gains = Vec::from_iter((0..shape.len()).map(gain));
                let mut spectrum = along_both_axes(shape, items, cosine);
                spectrum.iter_mut().zip(gains.iter().cycle()).for_each(|(value, gain)| *value *= gain);
                along_both_axes(shape, &spectrum, |side, place, index| cosine(side, index, place))
            }
            Self::Shrink => {
                let mean = |_, to, from| f64::from(u8::from(to / SHRINKING == from / SHRINKING)) / SHRINKING as f64;
                along_both_axes(shape, items, mean).into_iter().map(|value| kept * value).collect()
            }
            Self::Mask(lost) => items
                .iter()
                .zip(lost.iter().cycle())
                .map(|(value, &lost)| if lost { 0.0 } else { kept * value })
                .collect(),
        }
    }
}

/// An entry of the orthonormal discrete cosine transform.
fn cosine(side: usize, index: usize, place: usize) -> f64 {
    let scale = (if index == 0 { 1.0 } else { 2.0 } / side as f64).sqrt();
    scale * (PI * index as f64 * (place as f64 + 0.5) / side as f64).cos()
}

/// Multiplies each row of each image by a matrix, and then each column. `entry` takes its size, a row and a column.
fn along_both_axes(shape: Shape, images: &[f32], entry: fn(usize, usize, usize) -> f64) -> Vec<f32> {
    let along = |values: &[f32], stride: usize, side: usize| -> Vec<f32> {
        let matrix = Vec::from_iter((0..side * side).map(|at| entry(side, at / side, at % side) as f32));
        let value = |at: usize| {
            let place = at / stride % side;
            let line = values[at - place * stride..].iter().step_by(stride);
            matrix[place * side..][..side].iter().zip(line).map(|(weight, value)| weight * value).sum::<f32>()
        };
        (0..values.len()).map(value).collect()
    };
    along(&along(images, shape.channels, shape.width), shape.channels * shape.width, shape.height)
}
