//! Problem sets: writing one, answering one, handing it in and marking it. All of it stays with the user.

mod acts;
mod agreement;
mod answering;
mod ask;
mod caption;
mod draft;
mod file;
mod hand_in;
mod list;
mod marking;
mod marking_page;
mod on_show;
mod panel;
mod parts;
mod pin;
mod pinned_model;
mod problem_set;
mod readings;
mod store;
mod writing;

pub use acts::{Destination, Request, Retyping};
pub use caption::caption;
pub use marking::Recomputed;
pub use on_show::OnShow;
pub use panel::HomeworkPanel;
pub use pin::Pin;
pub use pinned_model::CarriedModel;
pub use problem_set::{ProblemSet, SHIPPED};
pub use readings::readings;
#[cfg(test)]
pub use {draft::Draft, file::hand_in_file, store::Store};
