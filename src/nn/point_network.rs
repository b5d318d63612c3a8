//! Features of x and t, then three hidden layers with SiLU. The class is added to the first.

use super::layers::{ClassEmbedding, Conv, PointFeatures, WeightRole, crop, silu};
use super::network::{Forward, NetworkKind};
use super::{Architecture, Conditions, Graph, Outputs, Parameters, Tensor};

pub static KIND: NetworkKind = NetworkKind {
    max_width: 512,
    takes_mixer: false,
    max_batch: |&Architecture { width, .. }| 32_768 * 128 * 128 / width.max(128).pow(2),
    check_shape: |_| Ok(()),
    build: |parameters, architecture| Box::new(PointNetwork::new(parameters, architecture)),
};

struct PointNetwork {
    features: PointFeatures,
    hidden: [Conv; 3],
    head: Conv,
    classes: Option<ClassEmbedding>,
    variance: Option<Conv>,
}

impl PointNetwork {
    /// The order of the parameters decides their first values, so a new one goes last.
    fn new(parameters: &mut Parameters, architecture: &Architecture) -> Self {
        let width = architecture.width;
        Self {
            features: PointFeatures::new(parameters),
            hidden: [
                Conv::dense(parameters, "layers.0", [PointFeatures::LEN, width], WeightRole::Outer),
                Conv::dense(parameters, "layers.1", [width; 2], WeightRole::Hidden),
                Conv::dense(parameters, "layers.2", [width; 2], WeightRole::Hidden),
            ],
            head: Conv::dense(parameters, "layers.3", [width, 2], WeightRole::Outer),
            classes: ClassEmbedding::new(parameters, architecture.classes, width),
            variance: architecture
                .learned_variance
                .then(|| Conv::dense(parameters, "variance", [width, 2], WeightRole::ZeroOuter)),
        }
    }
}

impl Forward for PointNetwork {
    fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> Outputs {
        let mut h = g.block("features", |g| self.features.forward(g, x, given));
        for (number, layer) in (1..).zip(&self.hidden) {
            h = g.block(&format!("hidden {number}"), |g| {
                let h = layer.forward(g, h);
                let h = self.classes.filter(|_| number == 1).map_or(h, |classes| classes.forward(g, h, given.labels));
                silu(g, h)
            });
        }
        g.output_block(|g| {
            let mut finish = |head: &Conv| {
                let padded = head.forward(g, h);
                crop(g, padded)
            };
            Outputs { output: finish(&self.head), logits: self.variance.as_ref().map(finish) }
        })
    }
}
