//! Data and models on their way in and out: opening, drawing, saving and autosaving.

mod autosaves;
mod drawing_pad;
pub mod export;
mod file_host;
mod hub;
mod hub_dialog;
mod hub_protocol;
mod import;
pub mod import_dialog;
mod importer;
mod state;

pub use autosaves::Autosaves;
pub use drawing_pad::DrawingPad;
pub use file_host::{FileEvent, FileHost, SavedRun};
pub use hub::{Hub, PAPERS_MODEL};
pub use hub_protocol::{HubEvent, HubRequest};
pub use importer::{Importer, LinkedRun, OwnData, TrainedModel};
pub use state::Files;
