//! Each layer's forward and backward pass, side by side with their formulas. `dy` is always the loss's gradient with
//! respect to the layer's output.

mod affine_norm;
mod attention;
mod channels;
mod conv;
mod features;
mod normalisation;
mod pointwise;
mod resample;
mod reshape;

pub use affine_norm::AffineNorm;
pub use attention::{SOFTMAX, attend};
pub use channels::{concatenate, keep_channels, pad_channels};
pub use conv::{ClassEmbedding, Conv, WeightRole};
pub use features::{PointFeatures, positional_features, time_features};
pub use normalisation::{group_norm, modulate, shift};
pub use pointwise::{add, silu};
pub use resample::{repeat_pixels, subsample};
pub use reshape::{crop, fold, unfold};

const NO_BACKWARD_PASS: &str = r"\text{none: nothing before it is trained}";
