use half::f16;
use half::slice::HalfFloatSliceExt as _;
use serde::{Deserialize, Serialize};

use crate::compute::Shape;
use crate::diffusion::Level;

/// How much of each frame a chain reports.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Precision {
    /// xₜ and x̂₀.
    Frames,
    /// Also the denoiser's outputs and the noise.
    Details,
}

/// The state of a chain at one level, as [item, y, x, channel], with the values of the step that led to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub level: Level,
    pub x: Vec<f32>,
    /// x̂₀, after guidance and clipping.
    pub estimate: Vec<f32>,
    pub z: Vec<f32>,
    /// The denoiser's output and, under guidance, the one that it leads away from.
    pub output: Vec<f32>,
    pub unconditional: Vec<f32>,
    /// A learned variance's.
    pub logits: Vec<f32>,
    /// What guidance by a loss added to x̂₀.
    pub pull: Vec<f32>,
}

/// Values stored only as finely as the screen needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quantised {
    Points(Vec<f16>),
    /// A byte a value, with a step for each image.
    Images {
        steps: Vec<f32>,
        levels: Vec<i8>,
    },
}

impl Quantised {
    pub fn new(values: &[f32], shape: Shape) -> Self {
        if !shape.is_image() {
            return Self::Points(values.iter().map(|&value| f16::from_f32(value)).collect());
        }
        let images = || values.chunks_exact(shape.len());
        let steps: Vec<f32> =
            images().map(|image| image.iter().fold(1.0, |most: f32, value| most.max(value.abs())) / 127.0).collect();
        let levels = images()
            .zip(&steps)
            .flat_map(|(image, step)| image.iter().map(move |value| (value / step).round() as i8))
            .collect();
        Self::Images { steps, levels }
    }

    pub fn bytes_for(shape: Shape) -> usize {
        match Self::new(&vec![0.0; shape.len()], shape) {
            Self::Points(values) => size_of_val(&values[..]),
            Self::Images { steps, levels } => size_of_val(&steps[..]) + size_of_val(&levels[..]),
        }
    }

    pub fn items(&self, items: std::ops::Range<usize>) -> Vec<f32> {
        match self {
            Self::Points(values) => values[2 * items.start..2 * items.end].to_f32_vec(),
            Self::Images { steps, levels } => {
                let images =
                    levels.chunks_exact(levels.len() / steps.len()).zip(steps).take(items.end).skip(items.start);
                images.flat_map(|(image, step)| image.iter().map(move |&level| f32::from(level) * step)).collect()
            }
        }
    }
}
