//! A two-level U-Net. With width c on an h×w image it works at [h/2, w/2, c] and [h/4, w/4, 2c].

use super::layers::{
    ClassEmbedding, Conv, Normalised, WeightRole, add, fold, group_norm, group_norm_backward, modulate,
    modulate_backward, silu, silu_backward, unfold,
};
use super::mixer::{Mixer, MixerPass};
use super::parameters::Parameters;
use super::{Architecture, Conditions, Graph, Outputs, Tensor};
use crate::compute::constants::TIME_FEATURES;
use crate::compute::{Kernel, Op, Operand, Shape};

const EMBEDDING: usize = 64;

/// y = x + last(SiLU(modulate(first(SiLU(norm(x))))))
struct ResidualBlock {
    first: Conv,
    modulation: Conv,
    last: Conv,
}

struct BlockPass {
    normalised: Normalised,
    first_input: Tensor,
    first_output: Tensor,
    modulation: Tensor,
    modulated: Tensor,
    last_input: Tensor,
    y: Tensor,
}

impl ResidualBlock {
    fn new(parameters: &mut Parameters, name: &str, channels: usize) -> Self {
        Self {
            first: Conv::new(parameters, &format!("{name}.first"), 3, [channels; 2], WeightRole::Hidden),
            modulation: Conv::dense(
                parameters,
                &format!("{name}.modulation"),
                [EMBEDDING, 2 * channels],
                WeightRole::Hidden,
            ),
            last: Conv::new(parameters, &format!("{name}.last"), 3, [channels; 2], WeightRole::ZeroHidden),
        }
    }

    fn forward(&self, g: &mut Graph, x: Tensor, embedding: Tensor) -> BlockPass {
        let modulation = self.modulation.forward(g, embedding);
        let normalised = group_norm(g, x);
        let first_input = silu(g, normalised.y);
        let first_output = self.first.forward(g, first_input);
        let modulated = modulate(g, first_output, modulation);
        let last_input = silu(g, modulated);
        let change = self.last.forward(g, last_input);
        BlockPass { normalised, first_input, first_output, modulation, modulated, last_input, y: add(g, change, x) }
    }

    /// Returns dx, and adds this block's part of the embedding's gradient to `d_embedding`.
    fn backward(
        &self,
        g: &mut Graph,
        pass: &BlockPass,
        embedding: Tensor,
        dy: Tensor,
        d_embedding: &mut Option<Tensor>,
    ) -> Tensor {
        let d = self.last.backward(g, pass.last_input, dy);
        let d = silu_backward(g, pass.modulated, d);
        let (d, d_modulation) = modulate_backward(g, pass.first_output, pass.modulation, d);
        let part = self.modulation.backward(g, embedding, d_modulation);
        *d_embedding = Some(d_embedding.map_or(part, |sum| add(g, part, sum)));
        let d = self.first.backward(g, pass.first_input, d);
        let d = silu_backward(g, pass.normalised.y, d);
        let d = group_norm_backward(g, pass.normalised, d);
        add(g, d, dy)
    }
}

pub struct ImageNetwork {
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

/// The values that the backward pass needs.
pub struct ImagePass {
    time_features: Tensor,
    one_hot: Option<Tensor>,
    conditions: Tensor,
    embedding: Tensor,
    stem_input: Tensor,
    blocks: [BlockPass; 4],
    down_input: Tensor,
    mixer: Option<MixerPass>,
    head_input: Tensor,
    pub outputs: Outputs,
}

impl ImageNetwork {
    pub fn new(parameters: &mut Parameters, architecture: &Architecture) -> Self {
        let c = architecture.width;
        let folded = 4 * architecture.shape.channels;
        let lower =
            Shape { height: architecture.shape.height / 4, width: architecture.shape.width / 4, channels: 2 * c };
        Self {
            time: Conv::dense(parameters, "time", [TIME_FEATURES, EMBEDDING], WeightRole::Outer),
            classes: ClassEmbedding::new(parameters, architecture.classes, EMBEDDING),
            stem: Conv::new(parameters, "stem", 3, [folded, c], WeightRole::Outer),
            blocks: std::array::from_fn(|i| {
                ResidualBlock::new(parameters, &format!("blocks.{i}"), [c, 2 * c, 2 * c, c][i])
            }),
            down: Conv::new(parameters, "down", 1, [4 * c, 2 * c], WeightRole::Hidden),
            up: Conv::new(parameters, "up", 1, [2 * c, 4 * c], WeightRole::Hidden),
            head: Conv::new(parameters, "head", 3, [c, folded], WeightRole::ZeroOuter),
            variance: architecture
                .learned_variance
                .then(|| Conv::new(parameters, "variance", 3, [c, folded], WeightRole::ZeroOuter)),
            mixer: architecture.mixer.then(|| Mixer::new(parameters, lower, EMBEDDING)),
        }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> ImagePass {
        let features =
            Op::new(Kernel::Features).reads(Operand::TimeTable, given.time_table).reads(Operand::Times, given.times);
        let time_features = g.emit(features, Shape::vector(TIME_FEATURES));
        let time = self.time.forward(g, time_features);
        let (with_class, one_hot) = self.classes.map(|classes| classes.forward(g, time, given.labels)).unzip();
        let conditions = with_class.unwrap_or(time);
        let embedding = silu(g, conditions);

        let stem_input = fold(g, x);
        let h = self.stem.forward(g, stem_input);
        let skip = self.blocks[0].forward(g, h, embedding);
        let down_input = fold(g, skip.y);
        let h = self.down.forward(g, down_input);
        let mixer = self.mixer.as_ref().map(|mixer| mixer.forward(g, h, embedding));
        let low = self.blocks[1].forward(g, mixer.as_ref().map_or(h, |pass| pass.y), embedding);
        let lowest = self.blocks[2].forward(g, low.y, embedding);
        let h = self.up.forward(g, lowest.y);
        let h = unfold(g, h);
        let h = add(g, h, skip.y);
        let top = self.blocks[3].forward(g, h, embedding);
        let head_input = silu(g, top.y);
        let mut finish = |head: &Conv| {
            let h = head.forward(g, head_input);
            unfold(g, h)
        };
        let outputs = Outputs { output: finish(&self.head), logits: self.variance.as_ref().map(finish) };
        let blocks = [skip, low, lowest, top];
        ImagePass {
            time_features,
            one_hot,
            conditions,
            embedding,
            stem_input,
            blocks,
            down_input,
            mixer,
            head_input,
            outputs,
        }
    }

    pub fn backward(&self, g: &mut Graph, pass: &ImagePass, d_outputs: Outputs) -> Option<Tensor> {
        let mut d_embedding = None;
        let block = |g: &mut Graph, i: usize, dy, d_embedding: &mut _| {
            self.blocks[i].backward(g, &pass.blocks[i], pass.embedding, dy, d_embedding)
        };

        let d = fold(g, d_outputs.output);
        let mut d = self.head.backward(g, pass.head_input, d);
        if let Some((variance, d_logits)) = self.variance.zip(d_outputs.logits) {
            let part = fold(g, d_logits);
            let part = variance.backward(g, pass.head_input, part);
            d = add(g, part, d);
        }
        let d = silu_backward(g, pass.blocks[3].y, d);
        let d_skip = block(g, 3, d, &mut d_embedding);
        let d = fold(g, d_skip);
        let d = self.up.backward(g, pass.blocks[2].y, d);
        let d = block(g, 2, d, &mut d_embedding);
        let mut d = block(g, 1, d, &mut d_embedding);
        if let Some((mixer, own)) = self.mixer.as_ref().zip(pass.mixer.as_ref()) {
            d = mixer.backward(g, own, pass.embedding, d, &mut d_embedding);
        }
        let d = self.down.backward(g, pass.down_input, d);
        let d = unfold(g, d);
        let d = add(g, d, d_skip);
        let d = block(g, 0, d, &mut d_embedding);
        if g.gradients.is_none() {
            let d = self.stem.backward(g, pass.stem_input, d);
            return Some(unfold(g, d));
        }
        self.stem.backward_weights(g, pass.stem_input, d);

        let d = silu_backward(g, pass.conditions, d_embedding.expect("the blocks have run"));
        self.time.backward_weights(g, pass.time_features, d);
        if let Some((classes, one_hot)) = self.classes.zip(pass.one_hot) {
            classes.backward(g, one_hot, d);
        }
        None
    }
}
