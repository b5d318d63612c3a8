//! The screen. Each tab has a folder with its state and its panels. The tabs draw with `figure` and `widgets`, know a
//! model through `session`, and are put on the page by `shell`.

mod break_it;
mod compare;
mod explore;
mod figure;
mod files;
mod lessons;
mod network;
mod objective;
mod session;
mod settings;
mod shell;
mod widgets;

#[cfg(test)]
mod tests;

#[cfg(target_arch = "wasm32")]
pub use files::SavedRun;
pub use files::{Arrival, FileHost};
pub use session::LabLink;
pub use shell::{App, Startup, Workspace};
#[cfg(target_arch = "wasm32")]
pub use widgets::control_positions;
