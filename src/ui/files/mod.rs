//! Data and models on their way in and out: opening, drawing, saving and autosaving.

mod drawing;
pub mod drawing_pad;
mod file_host;
pub mod import_dialog;
pub mod importing;
mod saving;

pub use drawing::Drawing;
pub use file_host::{Arrival, FileHost, SavedRun};
