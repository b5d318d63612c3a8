//! What can be measured of a model: its loss, bound, likelihood, gradients, nearest neighbours and speed.

pub mod bench;
pub mod device_report;
pub mod evaluation;
pub mod floor;
pub mod gradient_check;
pub mod inversion;
pub mod kernel_errors;
pub mod likelihood;
pub mod nearest;
pub mod ode_likelihood;
pub mod passes;
pub mod profile;
pub mod quality;
pub mod race;
pub mod request;
pub mod scorer;
pub mod straightness;
