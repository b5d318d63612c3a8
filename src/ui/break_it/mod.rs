//! The Break it tab: the user's own formulas or a known mistake, beside the correct computation from the same noise.

mod algorithms;
mod cases;
mod clusters;
mod coefficients;
mod demo;
mod figures;
mod tab;
mod writing;

pub use demo::{ChainPair, OpenDemo, SlipDemo};
pub use tab::BreakItTab;
