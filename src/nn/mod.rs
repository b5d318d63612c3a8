//! The networks and their optimisers, recorded as ops. Each layer's backward pass is written by hand.

mod anatomy;
mod graph;
mod image_network;
mod layers;
mod mixer;
mod muon;
mod network;
mod optimiser;
mod parameters;
mod pass;
mod point_network;
mod residual_block;
mod unet2d;

pub use anatomy::{Anatomy, LayerOps};
pub use graph::{Conditions, Graph, Tensor};
pub use network::{Architecture, Network};
pub use optimiser::{LOG_LEN, Optimiser, OptimiserKind, OptimiserState, OptimiserViews};
pub use parameters::{Parameter, ParameterId, Parameters};
pub use pass::{Block, Layer, LayerKind, Outputs, Pass};
pub use unet2d::{Unet2d, UnetLevel};

#[cfg(test)]
mod tests;
