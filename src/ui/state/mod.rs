//! What the screen shows, without any drawing. The panels change choices; [`Workspace::update`]
//! works out which chains those need and asks the lab for the missing ones.

mod chains;
mod change;
mod choices;
mod classroom;
mod client;
mod comparison;
mod desk;
mod drawing;
mod film;
mod films;
mod importing;
mod keeping;
mod link;
mod probes;
#[cfg(any(test, target_arch = "wasm32"))]
mod remote;
mod session;
mod slips;
mod studies;
pub mod text;
mod timeline;
mod tour;
mod training;
mod view;
mod workspace;

pub use change::Change;
pub use choices::{Denoisers, Direction, Field, Followed, Intervention, Shown};
pub use classroom::{LESSONS, Live};
pub use client::LabLink;
pub use comparison::{Comparison, Preset, SNAPSHOT_MIB};
pub use desk::{Arrival, Desk, SavedRun};
pub use drawing::Drawing;
pub use film::Film;
pub use link::Launch;
pub use probes::FIELD_ROWS;
pub use session::{Data, Session};
pub use slips::{Breakage, Slip};
pub use studies::{Measurement, Topic};
pub use tour::TOUR;
pub use view::{Page, Part, Tab, View};
pub use workspace::Workspace;
