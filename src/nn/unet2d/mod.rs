//! Diffusers' `UNet2DModel`, which is the network of Ho et al. (2020). Its parameters have diffusers' names.

mod attention_block;
mod network;
mod resnet_block;
mod settings;
mod size;
mod stages;

pub use settings::{Unet2d, UnetLevel};
