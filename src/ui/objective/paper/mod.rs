//! Figures 5 to 8 of Ho et al. (2020), for any model of images.

mod branches;
mod controls;
mod interpolation;
mod page;
mod progression;
mod rate;
mod sheet;

pub use page::{choose, show};
