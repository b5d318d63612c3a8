//! What can be measured of a model: its loss, bound, likelihood, gradients and samples.

pub mod floor;
pub mod gradient_check;
pub mod inversion;
pub mod likelihood;
pub mod nearest;
pub mod ode_likelihood;
pub mod passes;
pub mod profile;
pub mod quality;
pub mod race;
pub mod request;
pub mod straightness;
