//! The Objective tab: what the model optimises. Each page has a file, and `item_pages` holds what they say and measure
//! differently for points and for images.

mod bound;
mod decoder;
mod decoder_bins;
mod decoder_density;
mod item_pages;
mod likelihood;
mod loss;
pub mod measuring;
mod outputs;
pub mod paper;
mod schedules;
mod tab;
mod variance;
mod weightings;

pub use likelihood::{density_map, training_data};
pub use tab::{page, show};
