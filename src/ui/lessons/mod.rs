//! The Lessons tab: the derivation, with a live demo for each chapter.

mod algorithms;
mod contents;
mod demo;
mod figures;
mod gaussians;
mod list;
pub mod prose;
pub mod shares;
mod tab;
pub mod text;
pub mod write_it;

pub use demo::{DemoId, LessonDemo};
pub use list::{DemoKind, LESSONS, place_of};
pub use tab::LessonsTab;
