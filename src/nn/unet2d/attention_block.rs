use super::Unet2d;
use super::stages::Stage;
use crate::nn::layers::{AffineNorm, Conv, WeightRole, add, attend};
use crate::nn::{Graph, Parameters, Tensor};

/// y = x + out(attention(q(h), k(h), v(h))), where h = norm(x).
pub struct AttentionBlock {
    norm: Option<AffineNorm>,
    queries_keys_values: [Conv; 3],
    out: Conv,
    heads: usize,
    depth: usize,
}

impl AttentionBlock {
    pub fn new(parameters: &mut Parameters, unet: &Unet2d, stage: &Stage, groups: Option<usize>) -> Self {
        let channels = stage.inputs;
        let [heads, depth] = unet.heads(channels);
        let name = |layer| format!("{}{layer}", stage.prefix);
        Self {
            norm: groups
                .map(|groups| AffineNorm::new(parameters, &name("group_norm"), channels, groups, unet.norm_eps)),
            queries_keys_values: ["to_q", "to_k", "to_v"]
                .map(|layer| Conv::dense(parameters, &name(layer), [channels, heads * depth], WeightRole::Hidden)),
            out: Conv::dense(parameters, &name("to_out.0"), [heads * depth, channels], WeightRole::ZeroHidden),
            heads,
            depth,
        }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor) -> Tensor {
        let h = self.norm.map_or(x, |norm| norm.forward(g, x));
        let projections = self.queries_keys_values.map(|layer| layer.forward(g, h));
        let h = attend(g, projections, self.heads, self.depth);
        let h = self.out.forward(g, h);
        add(g, h, x)
    }
}
