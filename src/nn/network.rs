use serde::{Deserialize, Serialize};

use super::image_network::ImageNetwork;
use super::parameters::Parameters;
use super::point_network::PointNetwork;
use super::{Conditions, Graph, Tensor};
use crate::compute::{MAX_CLASSES, Shape};
use crate::error::{Error, Result, check_range};

/// Everything that decides a network's layers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    pub shape: Shape,
    /// 0 for a network without labels.
    pub classes: usize,
    /// Channels at the U-Net's upper level, or units in a hidden layer for points.
    pub width: usize,
    /// Whether a second output gives each value's variance.
    pub learned_variance: bool,
    /// Whether a U-Net's lower level starts with a block that is dense over the whole image.
    pub mixer: bool,
}

impl Architecture {
    pub fn new(shape: Shape, classes: usize, width: usize) -> Self {
        Self { shape, classes, width, learned_variance: false, mixer: false }
    }

    pub fn max_width(images: bool) -> usize {
        if images { 128 } else { 512 }
    }

    /// The largest batch whose buffers each stay within WebGPU's 128 MiB, and within about 1 GiB together.
    pub fn max_batch(&self) -> usize {
        if self.shape.is_image() {
            // A wider network's weights take a share of the room too.
            if self.width <= 32 { 512 } else { 512 * 24 / self.width }
        } else {
            32_768 * 128 * 128 / self.width.max(128).pow(2)
        }
    }

    pub fn validate(&self) -> Result<()> {
        let most = Self::max_width(self.shape.is_image());
        if !(8..=most).contains(&self.width) || !self.width.is_multiple_of(8) {
            return Err(Error::Setting(format!("width must be a multiple of 8 from 8 to {most}, not {}", self.width)));
        }
        let Shape { height, width, channels } = self.shape;
        let fits = |side: usize| (4..=32).contains(&side) && side.is_multiple_of(4);
        if self.shape.is_image() && !(fits(height) && fits(width) && matches!(channels, 1 | 3)) {
            return Err(Error::Data(format!(
                "images must have 1 or 3 channels and sides that are multiples of 4 up to 32, not {channels}×{height}×{width}"
            )));
        }
        check_range("the number of classes", self.classes, 0, MAX_CLASSES)
    }
}

enum Layers {
    Image(Box<ImageNetwork>),
    Point(Box<PointNetwork>),
}

/// A network's structure. Its weights are a flat buffer laid out by `parameters`.
pub struct Network {
    pub parameters: Parameters,
    layers: Layers,
}

/// A network's outputs, or their gradients. Each has the shape of its input.
#[derive(Clone, Copy)]
pub struct Outputs {
    pub output: Tensor,
    /// Their sigmoids place a learned variance between its two ends.
    pub logits: Option<Tensor>,
}

/// Records the backward pass, given the gradients of the outputs. Where the graph has no room for the weights'
/// gradients, it returns the input's.
pub type Backward<'a> = Box<dyn FnOnce(&mut Graph, Outputs) -> Option<Tensor> + 'a>;

impl Network {
    pub fn new(architecture: &Architecture) -> Self {
        let mut parameters = Parameters::default();
        let layers = if architecture.shape.is_image() {
            Layers::Image(Box::new(ImageNetwork::new(&mut parameters, architecture)))
        } else {
            Layers::Point(Box::new(PointNetwork::new(&mut parameters, architecture)))
        };
        Self { parameters, layers }
    }

    /// Records the forward pass.
    pub fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> (Outputs, Backward<'_>) {
        match &self.layers {
            Layers::Image(network) => {
                let pass = network.forward(g, x, given);
                (pass.outputs, Box::new(move |g, d_outputs| network.backward(g, &pass, d_outputs)))
            }
            Layers::Point(network) => {
                let pass = network.forward(g, x, given);
                (pass.outputs, Box::new(move |g, d_outputs| network.backward(g, &pass, d_outputs)))
            }
        }
    }
}
