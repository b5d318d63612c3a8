//! Chains of steps, forward or reverse, and what one step is made of.

pub mod chain;
pub mod denoiser;
pub mod frame;
pub mod inspection;
pub mod loss_guidance;
pub mod request;

pub use chain::{ChainContext, last_frame, run_chain};
pub use denoiser::Denoiser;
pub use frame::{Frame, Precision, Quantised};
pub use inspection::Inspection;
pub use request::{ChainRequest, Inpainting, Start};
