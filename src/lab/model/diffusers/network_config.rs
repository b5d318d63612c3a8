//! `config.json`, which describes a `UNet2DModel`.

use serde_json::{Value, json};

use super::keys::Keys;
use crate::compute::Shape;
use crate::data::files::File;
use crate::error::{Error, Result};
use crate::nn::{Architecture, Unet2d, UnetLevel};

pub const CLASS: &str = "UNet2DModel";
/// Each with whether it attends.
const DOWN_BLOCKS: [(&str, bool); 2] = [("DownBlock2D", false), ("AttnDownBlock2D", true)];
const UP_BLOCKS: [(&str, bool); 2] = [("UpBlock2D", false), ("AttnUpBlock2D", true)];
const MIDDLE_BLOCK: &str = "UNetMidBlock2D";
const TIME_INPUTS: [(&str, bool); 2] = [("default", false), ("scale_shift", true)];

/// Whether each block attends, in the file's order.
fn attention(keys: &mut Keys, key: &str, blocks: [(&str, bool); 2], default: [bool; 4]) -> Result<Vec<bool>> {
    let names = keys.take(key, Vec::from(default.map(|attends| blocks[usize::from(attends)].0.to_owned())))?;
    names.iter().map(|name| keys.meaning(key, name, &blocks)).collect()
}

fn levels(keys: &mut Keys) -> Result<Vec<UnetLevel>> {
    let down = attention(keys, "down_block_types", DOWN_BLOCKS, [false, true, true, true])?;
    let up = attention(keys, "up_block_types", UP_BLOCKS, [true, true, true, false])?;
    let channels: Vec<usize> = keys.take("block_out_channels", vec![224, 448, 672, 896])?;
    if [down.len(), up.len()] != [channels.len(); 2] {
        return Err(Error::Checkpoint(
            "block_out_channels, down_block_types and up_block_types differ in length".into(),
        ));
    }
    let level = |(channels, (attention_down, attention_up))| UnetLevel { channels, attention_down, attention_up };
    Ok(channels.into_iter().zip(down.into_iter().zip(up.into_iter().rev())).map(level).collect())
}

fn shape(keys: &mut Keys) -> Result<Shape> {
    let size = keys.take("sample_size", Value::Null)?;
    let sides = if size.is_array() { size.clone() } else { json!([size, size]) };
    let [height, width] = serde_json::from_value(sides)
        .map_err(|_| keys.refusal("sample_size", size, "a side, or a height and a width"))?;
    let channels = keys.take("in_channels", 3)?;
    let outputs: usize = keys.take("out_channels", 3)?;
    if outputs != channels {
        return Err(keys.refusal("out_channels", outputs, &format!("as many as in_channels, {channels}")));
    }
    Ok(Shape { height, width, channels })
}

pub fn read(file: &File) -> Result<Architecture> {
    let mut keys = Keys::of(file)?;
    keys.require("_class_name", CLASS)?;
    keys.require("_quantization_config", Value::Null)?;
    keys.require("center_input_sample", false)?;
    keys.require("time_embedding_type", "positional")?;
    keys.require("mid_block_scale_factor", 1)?;
    keys.require("downsample_type", "conv")?;
    keys.require("upsample_type", "conv")?;
    keys.require("class_embed_type", Value::Null)?;
    keys.choose("act_fn", &[("silu", ()), ("swish", ())])?;
    let shape = shape(&mut keys)?;
    let levels = levels(&mut keys)?;
    let width = levels.first().map_or(0, |level| level.channels);
    let middle = keys.take("mid_block_type", Some(MIDDLE_BLOCK.to_owned()))?;
    middle.iter().try_for_each(|name| keys.meaning("mid_block_type", name, &[(MIDDLE_BLOCK, ())]))?;
    let classes: Option<usize> = keys.take("num_class_embeds", None)?;
    let embedding: Option<usize> = keys.take("time_embedding_dim", None)?;
    let unet = Unet2d {
        levels: levels.try_into()?,
        layers_per_block: keys.take("layers_per_block", 2)?,
        has_middle: middle.is_some(),
        add_attention: keys.take("add_attention", true)?,
        attention_head_dim: keys.take("attention_head_dim", Some(8))?,
        norm_num_groups: keys.take("norm_num_groups", 32)?,
        attn_norm_num_groups: keys.take("attn_norm_num_groups", None)?,
        norm_eps: keys.take("norm_eps", 1e-5)?,
        downsample_padding: keys.take("downsample_padding", 1)?,
        time_embedding_dim: embedding.unwrap_or(width.saturating_mul(4)),
        flip_sin_to_cos: keys.take("flip_sin_to_cos", true)?,
        freq_shift: keys.take("freq_shift", 0.0)?,
        scale_shift: keys.choose("resnet_time_scale_shift", &TIME_INPUTS)?,
        learns_no_class: classes.is_none(),
    };
    // Dropout acts only in training, and the number of timesteps only in a learned time embedding.
    keys.finish(&["dropout", "num_train_timesteps"])?;
    let architecture = Architecture { unet2d: Some(unet), ..Architecture::new(shape, classes.unwrap_or(0), width) };
    architecture.validate()?;
    Ok(architecture)
}

pub fn write(unet: &Unet2d, Architecture { shape, classes, .. }: Architecture) -> Value {
    let name = |choices: [(&'static str, bool); 2], is_second: bool| choices[usize::from(is_second)].0;
    json!({
        "_class_name": CLASS,
        "sample_size": if shape.height == shape.width { json!(shape.width) } else { json!([shape.height, shape.width]) },
        "in_channels": shape.channels,
        "out_channels": shape.channels,
        "block_out_channels": Vec::from_iter(unet.levels.iter().map(|level| level.channels)),
        "down_block_types": Vec::from_iter(unet.levels.iter().map(|level| name(DOWN_BLOCKS, level.attention_down))),
        "up_block_types": Vec::from_iter(unet.levels.iter().rev().map(|level| name(UP_BLOCKS, level.attention_up))),
        "mid_block_type": unet.has_middle.then_some(MIDDLE_BLOCK),
        "layers_per_block": unet.layers_per_block,
        "add_attention": unet.add_attention,
        "attention_head_dim": unet.attention_head_dim,
        "norm_num_groups": unet.norm_num_groups,
        "attn_norm_num_groups": unet.attn_norm_num_groups,
        "norm_eps": unet.norm_eps,
        "downsample_padding": unet.downsample_padding,
        "time_embedding_dim": unet.time_embedding_dim,
        "flip_sin_to_cos": unet.flip_sin_to_cos,
        "freq_shift": unet.freq_shift,
        "resnet_time_scale_shift": name(TIME_INPUTS, unet.scale_shift),
        "num_class_embeds": (classes > 0).then(|| classes + usize::from(unet.learns_no_class)),
    })
}
