//! The ways of cutting the heavy kernels into threads. Which is fastest depends on the adapter.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::convolutions::has_image_tiles;
use crate::compute::{ConvShape, MatMul};

/// Past this product of its weights and an item's pixels, a convolution's gradient is summed in longer splits.
pub(super) const LARGEST_SPLIT_LAYER: u64 = 1 << 26;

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
    /// As `SmallWorkgroup`, but a 3×3 filter's 8×8 pixels are staged once for all its taps, with 32 sums a thread.
    ImageTile,
}

/// How one op is computed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    pub tiles: Tiles,
    /// Whether an image tile's products are in f16. Their sums are in f32 either way.
    pub half: bool,
}

impl From<Tiles> for Design {
    fn from(tiles: Tiles) -> Self {
        Self { tiles, half: false }
    }
}

impl Design {
    /// Those worth timing for this convolution, on hardware.
    pub fn candidates(conv: ConvShape, has_f16: bool) -> Vec<Self> {
        let takes_image_tiles = has_image_tiles(Tiles::ImageTile, conv);
        let sets = Tiles::candidates(false).iter().filter(|&&tiles| takes_image_tiles || tiles != Tiles::ImageTile);
        let half = (has_f16 && takes_image_tiles).then_some(Self { tiles: Tiles::ImageTile, half: true });
        sets.map(|&tiles| tiles.into()).chain(half).collect()
    }
}

/// The largest power of two up to `most` that divides `count`.
pub(super) fn dividing(count: usize, most: usize) -> usize {
    (1 << count.trailing_zeros()).min(most)
}

impl Tiles {
    /// The sets worth timing on an adapter of this kind.
    pub fn candidates(software: bool) -> &'static [Self] {
        if software {
            &[Self::LargeRegister, Self::SmallRegister]
        } else {
            &[Self::SmallWorkgroup, Self::LargeWorkgroup, Self::ImageTile, Self::SmallRegister]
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

    /// Whether its convolutions go through workgroup memory.
    pub(super) fn stages(self) -> bool {
        !matches!(self, Self::LargeRegister | Self::SmallRegister)
    }
}
