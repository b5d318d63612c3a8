//! The two networks and their optimisers, recorded as ops. Backpropagation is written by hand.

mod graph;
mod image_network;
mod layers;
mod muon;
mod network;
mod optimiser;
mod parameters;
mod point_network;

pub use graph::{Conditions, Graph, Tensor, time_table};
pub use network::{Architecture, Network};
pub use optimiser::{LOG_LEN, Optimiser, OptimiserKind, OptimiserState, OptimiserViews};

#[cfg(test)]
mod tests;
