//! The two networks and their optimisers, recorded as ops. Backpropagation is written by hand.

mod anatomy;
mod graph;
mod image_network;
mod layers;
mod mixer;
mod muon;
mod network;
mod optimiser;
mod parameters;
mod point_network;

pub use anatomy::{Anatomy, Block, Layer, LayerKind};
pub use graph::{Conditions, Graph, Tensor, time_table};
pub use network::{Architecture, Network, Outputs};
pub use optimiser::{LOG_LEN, Optimiser, OptimiserKind, OptimiserState, OptimiserViews};
pub use parameters::{ParameterId, Parameters};

#[cfg(test)]
mod tests;
