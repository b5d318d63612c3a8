use serde::{Deserialize, Serialize};

use super::{Conditions, Graph, Outputs, Parameters, Pass, Tensor, Unet2d, graph, image_network, point_network};
use crate::compute::{BufferContents, MAX_CLASSES, Shape};
use crate::error::{Error, Result, check_range};

/// A kind of our own networks: its limits, and how it is built. Each is a file of its own.
pub(super) struct NetworkKind {
    pub max_width: usize,
    pub takes_mixer: bool,
    /// See [`Architecture::max_batch`].
    pub max_batch: fn(&Architecture) -> usize,
    pub check_shape: fn(Shape) -> Result<()>,
    pub build: fn(&mut Parameters, &Architecture) -> Box<dyn Forward>,
}

pub(super) trait Forward {
    /// Records every layer, each within a [`Graph::block`].
    fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> Outputs;
}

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
    /// With this, the network is diffusers' instead of one of ours.
    pub unet2d: Option<Unet2d>,
}

impl Architecture {
    pub fn new(shape: Shape, classes: usize, width: usize) -> Self {
        Self { shape, classes, width, learned_variance: false, mixer: false, unet2d: None }
    }

    /// Whether the network for these items can have a mixer.
    pub fn takes_mixer(shape: Shape) -> bool {
        Self::new(shape, 0, 0).kind().takes_mixer
    }

    fn kind(&self) -> &'static NetworkKind {
        if self.shape.is_image() { &image_network::KIND } else { &point_network::KIND }
    }

    /// The largest batch whose buffers each stay within WebGPU's 128 MiB, and within about 1 GiB together.
    pub fn max_batch(&self) -> usize {
        self.unet2d
            .map_or_else(|| (self.kind().max_batch)(self), |unet| unet.size(self.shape, self.classes).max_batch())
    }

    /// The most items that should go through it together, outside training.
    pub fn most_at_once(&self) -> usize {
        self.unet2d.map_or(usize::MAX, |unet| unet.size(self.shape, self.classes).most_at_once())
    }

    /// See [`Unet2d::is_large`].
    pub fn is_large(&self) -> bool {
        self.unet2d.is_some_and(|unet| unet.is_large())
    }

    /// The features that it is shown for each of these times.
    pub fn time_table(&self, times: &[f64]) -> BufferContents {
        self.unet2d.map_or_else(|| graph::time_table(times), |unet| unet.time_table(times))
    }

    pub fn validate(&self) -> Result<()> {
        check_range("the number of classes", self.classes, 0, MAX_CLASSES)?;
        if let Some(unet) = self.unet2d {
            return unet.validate(self.shape, self.classes);
        }
        let most = self.kind().max_width;
        if !(8..=most).contains(&self.width) || !self.width.is_multiple_of(8) {
            return Err(Error::Setting(format!("width must be a multiple of 8 from 8 to {most}, not {}", self.width)));
        }
        (self.kind().check_shape)(self.shape)
    }
}

/// A network's structure. Its weights are a flat buffer laid out by `parameters`.
pub struct Network {
    pub parameters: Parameters,
    layers: Box<dyn Forward>,
}

impl Network {
    pub fn new(architecture: &Architecture) -> Self {
        let mut parameters = Parameters::default();
        let layers = match architecture.unet2d {
            Some(unet) => unet.build(&mut parameters, architecture),
            None => (architecture.kind().build)(&mut parameters, architecture),
        };
        Self { parameters, layers }
    }

    /// Records the forward pass.
    pub fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> Pass {
        g.pass(x, |g| self.layers.forward(g, x, given))
    }
}
