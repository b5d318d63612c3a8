//! The space in which items are compared. Points stand for themselves. Images stand for the strength of their edges,
//! since by raw pixels a blur is closer to every image than another image is.

use std::f32::consts::TAU;

use crate::compute::Shape;
use crate::compute::cpu::squared_distance;
use crate::data::Items;

/// An image is cut into this many cells along each side.
const CELLS: usize = 4;
const DIRECTIONS: usize = 8;
/// Standardised points have a deviation near 1, and not below this.
const SQUEEZED: f64 = 0.5;

/// A vector for each item.
pub struct Features {
    len: usize,
    values: Vec<f32>,
}

/// How items of one set become features.
#[derive(Clone, Copy)]
pub enum Space {
    /// With a factor for each axis.
    Points([f32; 2]),
    Images(Shape),
}

impl Space {
    /// A model's units may have been set by outliers. An axis on which that has squeezed the `real` points is stretched
    /// back, or errors along it would not count.
    pub fn of(real: &Items) -> Self {
        if real.shape.is_image() {
            return Self::Images(real.shape);
        }
        let values = real.values(0..real.count());
        Self::Points([0, 1].map(|axis| {
            let along = || values.iter().skip(axis).step_by(2).map(|&value| f64::from(value));
            let mean = along().sum::<f64>() / real.count() as f64;
            let deviation = (along().map(|value| (value - mean).powi(2)).sum::<f64>() / real.count() as f64).sqrt();
            if deviation > 0.0 && deviation < SQUEEZED { deviation.recip() as f32 } else { 1.0 }
        }))
    }

    pub fn features(self, items: &[f32]) -> Features {
        match self {
            Self::Points(factors) => {
                let values = items.iter().zip(factors.iter().cycle()).map(|(value, factor)| value * factor).collect();
                Features { len: 2, values }
            }
            Self::Images(shape) => {
                let values = items.chunks_exact(shape.len()).flat_map(|image| edges(shape, image)).collect();
                Features { len: CELLS * CELLS * shape.channels * DIRECTIONS, values }
            }
        }
    }

    pub fn features_of(self, items: &Items) -> Features {
        self.features(&items.values(0..items.count()))
    }
}

impl Features {
    pub fn count(&self) -> usize {
        self.values.len() / self.len
    }

    pub fn item(&self, index: usize) -> &[f32] {
        &self.values[index * self.len..][..self.len]
    }

    pub fn distances_from(&self, point: &[f32]) -> Vec<f32> {
        self.values.chunks_exact(self.len).map(|item| squared_distance(point, item).sqrt()).collect()
    }
}

/// For each cell, channel and direction, the root mean square of the brightness's rise in that direction.
fn edges(shape: Shape, image: &[f32]) -> Vec<f32> {
    let Shape { height, width, channels } = shape;
    let directions: [_; DIRECTIONS] = std::array::from_fn(|turn| (TAU * turn as f32 / DIRECTIONS as f32).sin_cos());
    let mut sums = vec![[0.0; DIRECTIONS]; CELLS * CELLS * channels];
    for at in 0..shape.len() {
        let channel = at % channels;
        let x = at / channels % width;
        let y = at / channels / width;
        let value = |y: usize, x: usize| image[(y * width + x) * channels + channel].clamp(-1.0, 1.0);
        let across = value(y, (x + 1).min(width - 1)) - value(y, x.saturating_sub(1));
        let down = value((y + 1).min(height - 1), x) - value(y.saturating_sub(1), x);
        let cell = y * CELLS / height * CELLS + x * CELLS / width;
        for (sum, (sin, cos)) in sums[cell * channels + channel].iter_mut().zip(directions) {
            *sum += (across * cos + down * sin).max(0.0).powi(2);
        }
    }
    let pixels_in_cell = (shape.pixels() / (CELLS * CELLS)) as f32;
    sums.into_iter().flatten().map(|sum| (sum / pixels_in_cell).sqrt()).collect()
}
