//! What surrounds the tabs. The `Workspace` owns all that is open, and the `Screen` lays it out each frame.

mod app;
mod banners;
mod clipboard;
mod device_dialog;
mod finished_work;
mod homework;
mod link;
#[cfg(any(test, target_arch = "wasm32"))]
pub mod outline;
mod questions;
mod recovery;
#[cfg(any(test, target_arch = "wasm32"))]
pub mod remote;
mod screen;
mod share_dialog;
mod status_bar;
mod title_bar;
mod tour_bar;
mod workspace;

pub use app::App;
#[cfg(test)]
pub use link::ShareLink;
pub use link::Startup;
pub use screen::Screen;
pub use workspace::Workspace;
