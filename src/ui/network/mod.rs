//! The Network tab: a picture of the network at work, the layers of each block, and a check of their backward pass.

mod attention;
mod gradients;
mod layers;
mod mosaic;
mod nodes;
mod patch;
mod point_picture;
mod shader_listing;
mod slow_motion;
mod tab;
mod tensors;
mod u_layout;
mod u_picture;

pub use tab::NetworkTab;
