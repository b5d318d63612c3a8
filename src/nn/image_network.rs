//! A two-level U-Net. With width c on an h×w image it works at [h/2, w/2, c] and [h/4, w/4, 2c].

use super::layers::{ClassEmbedding, Conv, WeightRole, add, fold, silu, time_features, unfold};
use super::mixer::Mixer;
use super::network::{Forward, NetworkKind};
use super::residual_block::ResidualBlock;
use super::{Architecture, Conditions, Graph, Outputs, Parameters, Tensor};
use crate::compute::Shape;
use crate::compute::constants::TIME_FEATURES;
use crate::error::{Error, Result};

const EMBEDDING: usize = 64;
/// Images of more pixels than this get a smaller batch.
const SMALL_IMAGE_PIXELS: usize = 1024;

pub static KIND: NetworkKind = NetworkKind {
    max_width: 128,
    takes_mixer: true,
    max_batch: |&Architecture { width, shape, .. }| {
        // A wider network's weights take a share of the room too.
        let small_images = if width <= 32 { 512 } else { 512 * 24 / width };
        small_images / shape.pixels().div_ceil(SMALL_IMAGE_PIXELS).max(1)
    },
    check_shape,
    build: |parameters, architecture| Box::new(ImageNetwork::new(parameters, architecture)),
};

fn check_shape(Shape { height, width, channels }: Shape) -> Result<()> {
    let step = Shape::SIDE_STEP;
    let most = Shape::LARGEST_IMAGE.width;
    let fits = |side: usize| (step..=most).contains(&side) && side.is_multiple_of(step);
    if fits(height) && fits(width) && matches!(channels, 1 | 3) {
        return Ok(());
    }
    Err(Error::Data(format!(
        "images must have 1 or 3 channels and sides that are multiples of {step} up to {most}, not {channels}×{height}×{width}"
    )))
}

struct ImageNetwork {
    time: Conv,
    classes: Option<ClassEmbedding>,
    stem: Conv,
    blocks: [ResidualBlock; 4],
    down: Conv,
    up: Conv,
    head: Conv,
    variance: Option<Conv>,
    mixer: Option<Mixer>,
}

impl ImageNetwork {
    /// The order of the parameters decides their first values, so a new one goes last.
    fn new(parameters: &mut Parameters, architecture: &Architecture) -> Self {
        let c = architecture.width;
        let folded = 4 * architecture.shape.channels;
        let lower =
            Shape { height: architecture.shape.height / 4, width: architecture.shape.width / 4, channels: 2 * c };
        Self {
            time: Conv::dense(parameters, "time", [TIME_FEATURES, EMBEDDING], WeightRole::Outer),
            classes: ClassEmbedding::new(parameters, architecture.classes, EMBEDDING),
            stem: Conv::new(parameters, "stem", 3, [folded, c], WeightRole::Outer),
            blocks: std::array::from_fn(|i| ResidualBlock::new(parameters, i, [c, 2 * c, 2 * c, c][i], EMBEDDING)),
            down: Conv::new(parameters, "down", 1, [4 * c, 2 * c], WeightRole::Hidden),
            up: Conv::new(parameters, "up", 1, [2 * c, 4 * c], WeightRole::Hidden),
            head: Conv::new(parameters, "head", 3, [c, folded], WeightRole::ZeroOuter),
            variance: architecture
                .learned_variance
                .then(|| Conv::new(parameters, "variance", 3, [c, folded], WeightRole::ZeroOuter)),
            mixer: architecture.mixer.then(|| Mixer::new(parameters, lower, EMBEDDING)),
        }
    }
}

impl Forward for ImageNetwork {
    fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> Outputs {
        let embedding = g.block("time", |g| {
            let h = time_features(g, given);
            let h = self.time.forward(g, h);
            let h = self.classes.map_or(h, |classes| classes.forward(g, h, given.labels));
            silu(g, h)
        });
        let halve = |g: &mut Graph, conv: &Conv, x| {
            let h = fold(g, x);
            conv.forward(g, h)
        };
        let double = |g: &mut Graph, conv: &Conv, x| {
            let h = conv.forward(g, x);
            unfold(g, h)
        };

        let h = g.block("stem", |g| halve(g, &self.stem, x));
        let skip = self.blocks[0].forward(g, h, embedding);
        let h = g.block("down", |g| halve(g, &self.down, skip));
        let h = self.mixer.as_ref().map_or(h, |mixer| mixer.forward(g, h, embedding));
        let h = self.blocks[1].forward(g, h, embedding);
        let h = self.blocks[2].forward(g, h, embedding);
        let h = g.block("up", |g| {
            let h = double(g, &self.up, h);
            add(g, h, skip)
        });
        let h = self.blocks[3].forward(g, h, embedding);
        g.output_block(|g| {
            let h = silu(g, h);
            Outputs { output: double(g, &self.head, h), logits: self.variance.as_ref().map(|head| double(g, head, h)) }
        })
    }
}
