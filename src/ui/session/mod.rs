//! One model as the screen knows it: its run in the lab, the chains and measurements made of it, and the cursor.
//! Nothing here draws.

mod chain_frames;
mod chain_requests;
mod choices;
pub mod client;
mod data;
mod edited_item;
mod following;
mod job_cache;
mod measurement;
mod measurements;
mod model_session;
mod model_spec;
mod playback;
mod playhead;
mod previews;
mod slip;
mod stage_view;
mod straightening;
mod timeline;
mod training;

pub use chain_frames::ChainFrames;
pub use chain_requests::FIELD_ROWS;
pub use choices::{Choices, Denoisers, Direction, Field, Followed, Intervention, Overlays, Shown, Zoom};
pub use client::{DeviceStatus, LabLink};
pub use data::Data;
pub use edited_item::{EditedItem, EditedItems};
pub use job_cache::Slot;
pub use measurement::{Measurement, Topic};
pub use model_session::Session;
pub use model_spec::ModelSpec;
pub use previews::DWELL;
pub use slip::Slip;
pub use stage_view::StageView;
pub use timeline::{Cursor, Timeline};
pub use training::Training;

#[cfg(test)]
mod tests;
