//! The ways of cutting the heavy kernels into threads. Which is fastest depends on the adapter.

use minijinja::context;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::launch::{Launch, conv_values};
use crate::compute::{ConvShape, MatMul};

/// How much of a sum is in workgroup memory at a time. A browser zeroes that memory, and Firefox on Windows is slow to
/// compile the zeroing of a large array.
const STAGED_VECTORS: usize = 4;
/// Past this product of its weights and an item's pixels, a convolution's gradient is summed in longer splits.
const LARGEST_SPLIT_LAYER: u64 = 1 << 26;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Tiles {
    /// 200 to 500 sums a thread and no barriers, for software adapters, where a load costs dozens of products.
    LargeRegister,
    /// About 32 sums a thread, trusting the cache instead of workgroup memory.
    SmallRegister,
    /// Workgroup memory with 16 sums a thread: the most workgroups, to fill a large GPU.
    SmallWorkgroup,
    /// Workgroup memory with 32 sums a thread: fewer loads for each product.
    LargeWorkgroup,
}

/// How a weight gradient's pixels are split between partial sums.
pub struct Cut {
    pub units_in_item: usize,
    pub units_in_split: usize,
}

impl Cut {
    pub fn splits(&self, items: usize) -> usize {
        (items * self.units_in_item).div_ceil(self.units_in_split)
    }
}

/// The largest power of two up to `most` that divides `count`.
fn dividing(count: usize, most: usize) -> usize {
    (1 << count.trailing_zeros()).min(most)
}

/// The size of the fewest equal pieces, of at most `most`, that cover `count`.
fn even_piece(count: usize, most: usize) -> usize {
    count.div_ceil(count.div_ceil(most))
}

impl Tiles {
    /// The sets worth timing on an adapter of this kind.
    pub fn candidates(software: bool) -> &'static [Self] {
        if software {
            &[Self::LargeRegister, Self::SmallRegister]
        } else {
            &[Self::SmallWorkgroup, Self::LargeWorkgroup, Self::SmallRegister]
        }
    }

    /// The most words that each item adds to the partial sums of such a convolution's gradient, with any set.
    pub fn most_partials(weights: u64, pixels: u64) -> u64 {
        // A split has 64 pixels or more, and holds the bias's gradient too.
        (weights * pixels).min(LARGEST_SPLIT_LAYER) / 60 + 1
    }

    pub(super) fn workgroup(self) -> usize {
        if self == Self::LargeRegister { 32 } else { 64 }
    }

    /// Large tiles leave few threads, which must still spread over a software adapter's cores.
    pub(super) fn tiled_workgroup(self) -> usize {
        if self == Self::LargeRegister { 8 } else { 64 }
    }

    /// The threads that share one sum.
    pub(super) fn team(self) -> usize {
        if self == Self::LargeRegister { 1 } else { self.workgroup() }
    }

    pub(super) fn matmul_tile(self, m: &MatMul) -> usize {
        if self == Self::LargeRegister { dividing(m.rows / 4, dividing(m.columns / 4, 4)) } else { 1 }
    }

    pub(super) fn conv(self, conv: ConvShape, items: usize, backward: bool) -> Launch {
        let outputs = conv.outputs / 4;
        let workgroup = self.tiled_workgroup();
        let shape = context! { backward, ..conv_values(conv) };
        let [rows, columns, vectors] = match self {
            Self::LargeRegister if conv.size == 1 => [1, 32, dividing(outputs, 4)],
            // A whole small image in one tile skips every product with its zero border.
            Self::LargeRegister if conv.pixels() <= 64 => [conv.height, conv.width, 1],
            Self::LargeRegister => [2, even_piece(conv.width, 16), dividing(outputs, 2)],
            Self::SmallRegister => {
                [1, if conv.size == 1 { 4 } else { even_piece(conv.width, 4) }, dividing(outputs, 2)]
            }
            Self::SmallWorkgroup | Self::LargeWorkgroup => {
                let vectors = dividing(outputs, 8);
                let tile_pixels = if self == Self::SmallWorkgroup { 32 } else { 64 };
                let pixels = (tile_pixels * vectors / workgroup).max(1);
                let tiles = (items * conv.pixels()).div_ceil(pixels * workgroup / vectors) * outputs / vectors;
                return Launch::new(
                    "conv_workgroup",
                    context! { pixels, vectors, depth => STAGED_VECTORS, ..shape },
                    workgroup,
                    tiles * workgroup,
                );
            }
        };
        let tiles = match conv.size {
            1 => (items * conv.pixels()).div_ceil(columns),
            _ => items * conv.height.div_ceil(rows) * conv.width.div_ceil(columns),
        };
        let threads = tiles.next_multiple_of(workgroup) * outputs / vectors;
        Launch::new("conv_register", context! { rows, columns, vectors, ..shape }, workgroup, threads)
    }

    pub(super) fn weight_gradient(self, conv: ConvShape, items: usize) -> (Launch, Cut) {
        let inputs = conv.inputs / 4;
        let outputs = conv.outputs / 4;
        let workgroup = self.tiled_workgroup();
        // Each split has its own copy of the gradient, so a large layer takes fewer.
        let longer = (conv.weight_len() as u64 * conv.pixels() as u64).div_ceil(LARGEST_SPLIT_LAYER) as usize;
        let [depth, vectors, longest_run, pixels_in_split] = match self {
            Self::LargeRegister if conv.size == 1 => [dividing(inputs, 4), dividing(outputs, 4), 8, 512],
            Self::LargeRegister => [dividing(inputs, 2), dividing(outputs, 2), 16, 1568],
            Self::SmallRegister if conv.size == 1 => [1, dividing(outputs, 2), 4, 64],
            Self::SmallRegister => [1, 1, 4, 128],
            Self::SmallWorkgroup | Self::LargeWorkgroup => {
                let vectors = dividing(outputs, 8);
                let pixels_in_split = longer * if self == Self::SmallWorkgroup { 128 } else { 256 };
                let cut = Cut { units_in_item: conv.pixels(), units_in_split: pixels_in_split };
                let tiles = (conv.patch_len() / 4).div_ceil(workgroup / vectors) * outputs / vectors;
                let stage = if vectors == 1 { STAGED_VECTORS } else { 2 * STAGED_VECTORS };
                let values = context! { vectors, stage, pixels_in_split, ..conv_values(conv) };
                return (
                    Launch::new("weight_gradient_workgroup", values, workgroup, cut.splits(items) * tiles * workgroup),
                    cut,
                );
            }
        };
        let run = if conv.size == 1 { longest_run } else { even_piece(conv.width, longest_run) };
        let runs_in_split = longer * pixels_in_split / run;
        let cut = match conv.size {
            1 => Cut { units_in_item: conv.pixels(), units_in_split: runs_in_split * run },
            _ => Cut { units_in_item: conv.height * conv.width.div_ceil(run), units_in_split: runs_in_split },
        };
        let threads = cut.splits(items) * conv.size * (inputs / depth) * (outputs / vectors);
        let values = context! { depth, vectors, run, runs_in_split, ..conv_values(conv) };
        (Launch::new("weight_gradient_register", values, workgroup, threads), cut)
    }
}
