//! What can be measured of a model. A measurement is a type that implements [`Measure`], in a file of its own, and is
//! listed below. `docs/extending.md` has an example.

mod context;
#[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "the page has no command line"))]
pub mod eval_flag;
mod list;

pub mod bound;
pub mod branches;
pub mod decoding;
pub mod density;
pub mod figure_chains;
pub mod floor;
pub mod gradient;
pub mod gradient_check;
pub mod interpolation;
pub mod inversion;
pub mod likelihood;
pub mod nearest;
pub mod ode_density;
pub mod ode_likelihood;
pub mod passes;
pub mod profile;
pub mod progression;
pub mod quality;
pub mod race;
pub mod rate_distortion;
pub mod straightness;
pub mod weight_corner;

pub use context::{Measure, MeasureContext};

// `eval` prints those that it offers in this order.
list::measurements! {
    bound::Scores,
    profile::Profile,
    decoding::Decoding,
    likelihood::LogWeights,
    density::Density,
    floor::LossFloor,
    passes::Passes,
    weight_corner::WeightCorner,
    gradient::Gradient,
    gradient_check::GradientCheck,
    nearest::Neighbours,
    quality::Quality,
    ode_likelihood::OdeLikelihood,
    ode_density::OdeDensity,
    race::Race,
    inversion::Inversion,
    straightness::Straightness,
    progression::Progression,
    branches::Branches,
    interpolation::Interpolation,
    rate_distortion::RateDistortion,
}
