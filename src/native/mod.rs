//! The host outside a browser: built-in assets, files, and the library's blocking functions.

mod desk;
mod evaluation;
mod files;
mod host;
mod jobs;
mod lab_thread;
mod window;

pub use evaluation::{Bound, evaluate, evaluate_with, held_out};
pub use files::{Replacement, load_data, only_data, open};
pub use host::{NativeHost, open_workbench};
pub use jobs::{Plan, Source, sample, sample_with, train, train_with};
pub use window::open_window;
#[cfg(test)]
pub use {host::Shelf, lab_thread::LabThread};
