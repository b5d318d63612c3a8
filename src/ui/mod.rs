//! The screen. Imports point one way: `shell` → the tabs → `banner`, `view` → `session` → `item_options`, `figure` →
//! `widgets`, `packed`. `tests/native/layers.rs` has the whole order, in which a tab may borrow panels from one before it.
//!
//! Each tab has a folder with its panels, and reads a `Session` and the `View` that `shell` hands it. `homework` stands
//! beside whichever tab is in view.

mod banner;
mod break_it;
mod compare;
mod explore;
mod figure;
mod files;
mod flows;
mod homework;
mod item_options;
mod lessons;
mod network;
mod objective;
mod packed;
mod session;
mod settings;
mod shell;
mod view;
mod widgets;

#[cfg(test)]
mod tests;

#[cfg(not(target_arch = "wasm32"))]
pub use files::HubEvent;
#[cfg(any(test, target_arch = "wasm32"))]
pub use files::SavedRun;
pub use files::{FileEvent, FileHost, HubRequest};
pub use session::LabLink;
pub use shell::{App, Startup, Workspace};
#[cfg(target_arch = "wasm32")]
pub use shell::{outline::Outline, remote};
