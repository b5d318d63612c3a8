//! The page's address: reading its parameters and its fragment, and making a link. `docs/formats.md` describes both.

mod fragment;
mod parameters;
mod share;
mod startup;

pub use share::{AddressFollower, ShareLink};
pub use startup::Startup;
