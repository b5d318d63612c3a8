//! What the screen shows, without any drawing. The panels change choices; [`Session::update`]
//! works out which chains those need and asks the lab for the missing ones.

mod choices;
mod client;
mod film;
mod microscope;
#[cfg(any(test, target_arch = "wasm32"))]
mod remote;
mod session;
mod timeline;
mod training;

pub use choices::{Denoisers, Direction, Field, Followed, Intervention, Shown};
pub use client::LabLink;
pub use film::Film;
pub use microscope::FIELD_ROWS;
pub use session::{Change, Data, Session};
