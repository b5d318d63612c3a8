//! Densities that have a closed form, for the figures that set the truth beside the model.

mod gaussian;
mod grid;
mod mixture;

pub use gaussian::Gaussian;
pub use grid::DensityGrid;
pub use mixture::Mixture;
