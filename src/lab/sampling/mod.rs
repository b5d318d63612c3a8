//! Chains of steps, forward or reverse, and what one step is made of.

pub mod chain;
pub mod denoiser;
pub mod frame;
pub mod inspection;
pub mod loss_guidance;
pub mod request;
