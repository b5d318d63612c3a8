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

pub use anatomy::{Anatomy, LayerOps};
pub use graph::{Conditions, Graph, Tensor, time_table};
pub use network::{Architecture, Network};
pub use optimiser::{LOG_LEN, Optimiser, OptimiserKind, OptimiserState, OptimiserViews};
pub use parameters::{ParameterId, Parameters};
pub use pass::{Block, Layer, LayerKind, Outputs, Pass};

#[cfg(test)]
mod tests;
