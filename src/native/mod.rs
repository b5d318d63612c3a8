//! The host outside a browser: built-in assets, files, and the library's blocking functions.

mod files;
mod host;
mod jobs;
mod window;

pub use files::{Replacement, load_data};
pub use host::{NativeHost, open_workbench};
pub use jobs::{Plan, Samples, Source, sample, sample_with, train, train_with};
#[cfg(test)]
pub use window::LabThread;
pub use window::open_window;
