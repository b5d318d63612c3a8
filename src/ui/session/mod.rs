//! A model as the screen knows it. A `ModelSlot` holds one that is opening or open, and an open one is a `Session`: its
//! run in the lab, the chains and measurements made of it, and the user's choices. Panels read a session, and send it
//! `Action`s. Nothing here draws.

mod action;
mod chain_frames;
mod chain_requests;
mod choices;
pub mod client;
mod data;
mod edited_item;
mod job_cache;
mod job_state;
mod measurement;
mod measurements;
mod model_session;
mod model_slot;
mod model_spec;
mod model_view;
mod opening;
mod page_choices;
mod paper_choices;
mod playhead;
mod previews;
mod run;
mod slip;
mod stage;
mod timeline;
mod training;
mod training_log;

pub use action::Action;
pub use chain_frames::ChainFrames;
pub use chain_requests::FIELD_ROWS;
pub use choices::{Choices, Denoisers, Direction, Field, Followed, Intervention, Overlays, Shown, Zoom};
pub use client::{DeviceStatus, LabLink};
pub use data::{Data, Provenance};
pub use edited_item::{EditedItem, EditedItems};
pub use job_cache::Slot;
pub use measurement::{Measurement, Topic};
pub use model_session::Session;
pub use model_slot::ModelSlot;
pub use model_spec::ModelSpec;
pub use model_view::{DemoView, ModelView};
pub use page_choices::{FlowsChoices, NetworkChoices, ObjectiveChoices};
pub use paper_choices::PaperFigure;
#[cfg(test)]
pub use previews::DWELL;
pub use slip::Slip;
pub use timeline::{Cursor, Timeline};
pub use training::Training;

#[cfg(test)]
mod tests;
