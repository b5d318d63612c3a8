//! What a network needs of a device, from its settings alone. It counts in u64, since they may describe any size.

use super::Unet2d;
use super::stages::StageKind;
use crate::compute::gpu::Tiles;
use crate::compute::{MAX_BINDING_WORDS, MAX_BUFFER_WORDS, Shape};
use crate::error::{Error, Result};

const LEAST_LARGE_PARAMETERS: u64 = 4_000_000;
/// The words of one tensor outside training. A few such are alive at a time.
const USUAL_TENSOR_WORDS: u64 = 8 << 20;
/// The words of all that a training batch keeps for its backward pass.
const MOST_TRAINING_WORDS: u64 = 256 << 20;

#[derive(Default)]
pub struct Size {
    pub parameters: u64,
    /// In the matrix products of one call on one image.
    pub flop: u64,
    largest_layer: u64,
    /// These three are words for each item.
    largest_tensor: u64,
    all_tensors: u64,
    partial_sums: u64,
}

impl Size {
    fn tensor(&mut self, words: u64) {
        self.largest_tensor = self.largest_tensor.max(words);
        self.all_tensors += words;
    }

    fn conv(&mut self, pixels: u64, taps: u64, inputs: usize, outputs: usize) {
        let weights = taps * inputs as u64 * outputs as u64;
        self.parameters += weights + outputs as u64;
        self.flop += 2 * pixels * weights;
        let [inputs, outputs] = [inputs, outputs].map(|channels| channels.next_multiple_of(4) as u64);
        self.largest_layer = self.largest_layer.max((taps * inputs + 1) * outputs);
        self.partial_sums = self.partial_sums.max(Tiles::most_partials(taps * inputs * outputs, pixels));
        self.tensor(pixels * inputs);
        self.tensor(pixels * outputs);
    }

    fn norm(&mut self, pixels: u64, channels: usize) {
        self.parameters += 2 * channels as u64;
        self.tensor(pixels * channels as u64);
    }

    pub fn most_at_once(&self) -> usize {
        (USUAL_TENSOR_WORDS / self.largest_tensor).max(1) as usize
    }

    pub fn max_batch(&self) -> usize {
        let binding = MAX_BINDING_WORDS as u64;
        let by_partial_sums = binding.saturating_sub(self.largest_layer) / self.partial_sums;
        (binding / self.largest_tensor).min(MOST_TRAINING_WORDS / self.all_tensors).min(by_partial_sums).max(1) as usize
    }

    pub(super) fn check(&self) -> Result<()> {
        let within = |what: String, words: u64, most: usize| {
            if words <= most as u64 {
                return Ok(());
            }
            let [size, limit] = [words, most as u64].map(|words| (4 * words).div_ceil(1 << 20));
            Err(Error::Setting(format!("the network is too large: {what} {size} MiB, and the limit is {limit} MiB")))
        };
        within(
            format!("its {:.1} million parameters take", self.parameters as f64 / 1e6),
            self.parameters,
            MAX_BUFFER_WORDS,
        )?;
        within("one of its tensors takes".into(), self.largest_tensor.max(self.largest_layer), MAX_BINDING_WORDS)
    }
}

impl Unet2d {
    /// Whether a copy of its weights counts. The screen is sent none of those, and does not train them.
    pub fn is_large(&self) -> bool {
        self.size(Shape::LARGEST_IMAGE, 0).parameters > LEAST_LARGE_PARAMETERS
    }

    pub fn size(&self, shape: Shape, classes: usize) -> Size {
        let mut size = Size::default();
        let width = self.width();
        let embedding = self.time_embedding_dim;
        let image = shape.pixels() as u64;
        size.conv(1, 1, width, embedding);
        size.conv(1, 1, embedding, embedding);
        if classes > 0 {
            size.parameters += (classes as u64 + u64::from(self.learns_no_class)) * embedding as u64;
        }
        size.conv(image, 9, shape.channels, width);
        for stage in self.stages() {
            let pixels = image >> (2 * stage.level);
            let [inputs, outputs] = [stage.inputs, stage.outputs];
            match stage.kind {
                StageKind::Resnet { .. } => {
                    size.norm(pixels, inputs);
                    size.conv(pixels, 9, inputs, outputs);
                    size.conv(1, 1, embedding, outputs << usize::from(self.scale_shift));
                    size.norm(pixels, outputs);
                    size.conv(pixels, 9, outputs, outputs);
                    if inputs != outputs {
                        size.conv(pixels, 1, inputs, outputs);
                    }
                }
                StageKind::Attention { groups } => {
                    let [heads, depth] = self.heads(inputs);
                    groups.iter().for_each(|_| size.norm(pixels, inputs));
                    (0..3).for_each(|_| size.conv(pixels, 1, inputs, heads * depth));
                    size.conv(pixels, 1, heads * depth, outputs);
                    let rows = heads as u64 * pixels.next_multiple_of(4);
                    size.tensor(rows * pixels.next_multiple_of(4));
                    size.tensor(rows * depth.next_multiple_of(4) as u64);
                    size.flop += 4 * rows * pixels * depth as u64;
                }
                StageKind::Halve | StageKind::Double => size.conv(pixels, 9, inputs, outputs),
            }
        }
        size.norm(image, width);
        size.conv(image, 9, width, shape.channels);
        size
    }
}
