use super::layers::{Conv, WeightRole, add, group_norm, modulate, silu};
use super::{Graph, Parameters, Tensor};

/// y = x + last(SiLU(modulate(first(SiLU(norm(x))))))
pub struct ResidualBlock {
    title: String,
    prefix: String,
    first: Conv,
    modulation: Conv,
    last: Conv,
}

impl ResidualBlock {
    pub fn new(parameters: &mut Parameters, number: usize, channels: usize, embedding: usize) -> Self {
        let prefix = format!("blocks.{number}.");
        let name = |layer| format!("{prefix}{layer}");
        Self {
            title: format!("block {number}"),
            first: Conv::new(parameters, &name("first"), 3, [channels; 2], WeightRole::Hidden),
            modulation: Conv::dense(parameters, &name("modulation"), [embedding, 2 * channels], WeightRole::Hidden),
            last: Conv::new(parameters, &name("last"), 3, [channels; 2], WeightRole::ZeroHidden),
            prefix,
        }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor, embedding: Tensor) -> Tensor {
        g.block_with_prefix(&self.title, &self.prefix, |g| {
            let modulation = self.modulation.forward(g, embedding);
            let h = group_norm(g, x);
            let h = silu(g, h);
            let h = self.first.forward(g, h);
            let h = modulate(g, h, modulation);
            let h = silu(g, h);
            let h = self.last.forward(g, h);
            add(g, h, x)
        })
    }
}
