//! Each layer's forward and backward pass, side by side with their formulas. `dy` is always the loss's gradient with
//! respect to the layer's output.

mod conv;
mod features;
mod normalisation;
mod pointwise;
mod reshape;

pub use conv::{ClassEmbedding, Conv, WeightRole};
pub use features::{PointFeatures, time_features};
pub use normalisation::{group_norm, modulate};
pub use pointwise::{add, silu};
pub use reshape::{crop, fold, unfold};

const NO_BACKWARD_PASS: &str = r"\text{none: nothing before it is trained}";
