//! The screen. `state` holds what is shown and talks to the lab, `draw` holds the figures' parts,
//! and `panels` puts them on the page.

mod app;
mod draw;
mod panels;
mod state;

#[cfg(test)]
mod tests;

pub use app::App;
#[cfg(target_arch = "wasm32")]
pub use draw::widgets::control_positions;
#[cfg(target_arch = "wasm32")]
pub use state::SavedRun;
pub use state::{Arrival, Desk, LabLink, Launch, Workspace};
