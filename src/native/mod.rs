//! The host outside a browser: built-in assets, files, and the library's blocking functions.

mod atomic_file;
mod command_files;
mod evaluation;
#[cfg(feature = "window")]
mod file_host;
mod files;
mod host;
mod hub;
#[cfg(feature = "window")]
mod hub_answers;
mod jobs;
#[cfg(feature = "window")]
mod lab_thread;
mod models;
#[cfg(feature = "window")]
mod window;

pub use command_files::{CommandFiles, OutputFile};
pub use evaluation::{Bound, bound_terms, evaluate, measure_with, quality_with, with_held_out};
pub use files::{data_paths, load_data, only_data, open, read};
pub use host::{NativeHost, open_devices, tell};
pub use jobs::{DenoiserSource, SampleRequest, sample, sample_with, train, train_with};
pub use models::is_checkpoint;
#[cfg(feature = "window")]
pub use window::open_window;
#[cfg(all(test, feature = "window"))]
pub use {host::BlobStore, lab_thread::LabThread};

#[cfg(not(feature = "window"))]
pub fn open_window() -> crate::error::Result<()> {
    let cause = "this build has no `window` feature; `backstep --help` lists the commands that need none";
    Err(crate::error::Error::Device(cause.into()))
}
