//! What surrounds the tabs: the bars, banners and dialogs, the address, and the workspace that holds all that is open.

mod app;
pub mod banners;
mod dialogs;
pub mod link;
#[cfg(any(test, target_arch = "wasm32"))]
mod remote;
mod screen;
mod status_bar;
mod title_bar;
mod view;
mod workspace;

pub use app::App;
pub use link::Startup;
pub use screen::Screen;
pub use view::{Page, Part, Tab, View};
pub use workspace::Workspace;
