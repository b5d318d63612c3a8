//! A residual block that is dense over the whole image. Convolutions see only a patch, and take thousands of images to
//! agree on an outline; this learns one from a few hundred.

use super::layers::{Conv, WeightRole, add, group_norm, modulate, silu};
use super::parameters::Parameters;
use super::{Graph, Tensor};
use crate::compute::Shape;

/// The channels that each pixel hands to the dense layers.
const NARROW: usize = 8;

/// y = x + widen(last(SiLU(modulate(first(narrow(SiLU(norm(x))))))))
pub struct Mixer {
    narrow: Conv,
    first: Conv,
    modulation: Conv,
    last: Conv,
    widen: Conv,
}

impl Mixer {
    /// For tensors of this shape. It has as many hidden units as they have channels.
    pub fn new(parameters: &mut Parameters, shape: Shape, embedding: usize) -> Self {
        let channels = shape.channels;
        let flat = shape.pixels() * NARROW;
        Self {
            narrow: Conv::new(parameters, "mixer.narrow", 1, [channels, NARROW], WeightRole::Outer),
            first: Conv::dense(parameters, "mixer.first", [flat, channels], WeightRole::Hidden),
            modulation: Conv::dense(parameters, "mixer.modulation", [embedding, 2 * channels], WeightRole::Hidden),
            last: Conv::dense(parameters, "mixer.last", [channels, flat], WeightRole::Hidden),
            widen: Conv::new(parameters, "mixer.widen", 1, [NARROW, channels], WeightRole::ZeroOuter),
        }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor, embedding: Tensor) -> Tensor {
        g.block_with_prefix("mixer", "mixer.", |g| {
            let modulation = self.modulation.forward(g, embedding);
            let h = group_norm(g, x);
            let h = silu(g, h);
            let narrowed = self.narrow.forward(g, h);
            let h = self.first.forward(g, narrowed.flattened());
            let h = modulate(g, h, modulation);
            let h = silu(g, h);
            let h = self.last.forward(g, h);
            let h = self.widen.forward(g, Tensor { shape: narrowed.shape, ..h });
            add(g, h, x)
        })
    }
}
