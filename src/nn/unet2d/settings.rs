use serde::{Deserialize, Serialize};

use super::stages::StageKind;
use crate::compute::{BufferContents, Shape};
use crate::error::{Error, Result, check_range};

/// They take a side of 64 down to 1.
const MOST_LEVELS: usize = 7;
/// These keep a size's arithmetic from overflowing. Real networks meet the limits on memory long before.
const MOST_CHANNELS: usize = 16_384;
const MOST_LAYERS: usize = 16;

/// The blocks that work at one size of image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnetLevel {
    pub channels: usize,
    /// Whether attention follows each resnet on the way down, and on the way up.
    pub attention_down: bool,
    pub attention_up: bool,
}

/// From the largest image to the smallest. It is `Copy`, as an architecture must be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<UnetLevel>", into = "Vec<UnetLevel>")]
pub struct Levels {
    count: usize,
    all: [UnetLevel; MOST_LEVELS],
}

impl TryFrom<Vec<UnetLevel>> for Levels {
    type Error = Error;

    fn try_from(levels: Vec<UnetLevel>) -> Result<Self> {
        check_range("the length of block_out_channels", levels.len(), 1, MOST_LEVELS)?;
        Ok(Self { count: levels.len(), all: std::array::from_fn(|at| levels.get(at).copied().unwrap_or_default()) })
    }
}

impl From<Levels> for Vec<UnetLevel> {
    fn from(levels: Levels) -> Self {
        levels.to_vec()
    }
}

impl std::ops::Deref for Levels {
    type Target = [UnetLevel];

    fn deref(&self) -> &[UnetLevel] {
        &self.all[..self.count]
    }
}

/// The settings of a `UNet2DModel`, but for its images and classes. Those named as in diffusers mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unet2d {
    pub levels: Levels,
    pub layers_per_block: usize,
    pub has_middle: bool,
    pub add_attention: bool,
    /// Without it, attention has one head.
    pub attention_head_dim: Option<usize>,
    pub norm_num_groups: usize,
    pub attn_norm_num_groups: Option<usize>,
    pub norm_eps: f64,
    pub downsample_padding: usize,
    pub time_embedding_dim: usize,
    pub flip_sin_to_cos: bool,
    pub freq_shift: f64,
    /// Whether t scales and shifts each resnet's second norm, instead of adding to its input.
    pub scale_shift: bool,
    /// Whether the class embedding has one more row, for no class.
    pub learns_no_class: bool,
}

impl Unet2d {
    /// About as many parameters as our own U-Net has.
    pub const SMALL_WIDTH: usize = 16;

    /// One to train from the start: three levels, with attention in two heads on the last.
    pub fn small(width: usize) -> Self {
        let level = |factor: usize, attends| UnetLevel {
            channels: width.saturating_mul(factor),
            attention_down: attends,
            attention_up: attends,
        };
        Self {
            levels: vec![level(1, false), level(2, false), level(2, true)]
                .try_into()
                .expect("three levels are allowed"),
            layers_per_block: 1,
            has_middle: true,
            add_attention: true,
            attention_head_dim: Some(width),
            norm_num_groups: if width.is_multiple_of(8) { width / 8 } else { 1 },
            attn_norm_num_groups: None,
            norm_eps: 1e-5,
            downsample_padding: 1,
            time_embedding_dim: width.saturating_mul(4),
            flip_sin_to_cos: true,
            freq_shift: 0.0,
            scale_shift: false,
            learns_no_class: true,
        }
    }

    /// The channels at the first level, which is also the number of time features.
    pub fn width(&self) -> usize {
        self.levels[0].channels
    }

    /// The heads of attention on so many channels, and the channels of each. They may leave some over.
    pub(super) fn heads(&self, channels: usize) -> [usize; 2] {
        let depth = self.attention_head_dim.unwrap_or(channels);
        [channels / depth, depth]
    }

    /// Diffusers counts its timesteps from 0, so it is shown t − 1.
    pub(in crate::nn) fn time_table(&self, times: &[f64]) -> BufferContents {
        let waves = self.width() / 2;
        let frequencies =
            Vec::from_iter((0..waves).map(|i| 1e4_f64.powf(-(i as f64) / (waves as f64 - self.freq_shift))));
        let order = if self.flip_sin_to_cos { [f64::cos, f64::sin] } else { [f64::sin, f64::cos] };
        let mut table = Vec::new();
        for time in times {
            for wave in order {
                table.extend(frequencies.iter().map(|frequency| wave((time - 1.0) * frequency) as f32));
            }
            table.extend(std::iter::repeat_n(0.0, self.width().next_multiple_of(4) - 2 * waves));
        }
        BufferContents::Reals(table.into())
    }

    /// Its refusals use the names of diffusers' configuration.
    pub(in crate::nn) fn validate(&self, shape: Shape, classes: usize) -> Result<()> {
        self.levels.iter().try_for_each(|level| check_range("block_out_channels", level.channels, 2, MOST_CHANNELS))?;
        check_range("layers_per_block", self.layers_per_block, 1, MOST_LAYERS)?;
        check_range("time_embedding_dim", self.time_embedding_dim, 1, 4 * MOST_CHANNELS)?;
        check_range("downsample_padding", self.downsample_padding, 0, 1)?;
        check_range("norm_eps", self.norm_eps, 1e-20, 1.0)?;
        check_range("freq_shift", self.freq_shift, -1e4, (self.width() / 2) as f64 - 0.5)?;
        let divides = |name: &str, groups: usize, channels: usize| match channels.is_multiple_of(groups) {
            true => Ok(()),
            false => {
                Err(Error::Setting(format!("{name} is {groups}, which does not divide a block's {channels} channels")))
            }
        };
        for stage in self.stages() {
            divides("norm_num_groups", self.norm_num_groups, stage.outputs)?;
            if let StageKind::Attention { groups } = stage.kind {
                groups.map_or(Ok(()), |groups| divides("attn_norm_num_groups", groups, stage.inputs))?;
                check_range("attention_head_dim", self.attention_head_dim.unwrap_or(1), 1, stage.inputs)?;
            }
        }

        let Shape { height, width, channels } = shape;
        let step = Shape::SIDE_STEP.max(1 << (self.levels.len() - 1));
        let most = Shape::LARGEST_IMAGE.width;
        if ![height, width].iter().all(|side| (step..=most).contains(side) && side.is_multiple_of(step)) {
            return Err(Error::Setting(format!(
                "this unet2d needs images whose sides (sample_size) are multiples of {step} up to {most}, not {height}×{width}"
            )));
        }
        if !matches!(channels, 1 | 3) {
            return Err(Error::Setting(format!("in_channels must be 1 or 3, not {channels}")));
        }
        self.size(shape, classes).check()
    }
}
