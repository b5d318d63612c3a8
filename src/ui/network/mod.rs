//! The Network tab: the layers that really run, and a check of their backward pass.

mod diagram;
mod formulas;
mod gradients;
mod shader_listing;
mod tab;
mod tensors;

pub use tab::NetworkTab;
