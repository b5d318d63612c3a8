//! The Break it tab: a known mistake, beside the correct computation from the same noise.

mod cards;
mod cases;
mod clusters;
mod demo;
mod figures;
mod tab;

pub use demo::{ChainPair, OpenDemo, SlipDemo};
pub use tab::BreakItTab;
