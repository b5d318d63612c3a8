//! Problem sets: writing one, answering one, and the file that is handed in. All of it stays with the user.

mod acts;
mod answering;
mod draft;
mod file_name;
mod hand_in;
mod list;
mod panel;
mod problem_set;
mod readings;
mod store;
mod writing;

pub use acts::Request;
pub use draft::Pin;
pub use panel::HomeworkPanel;
pub use problem_set::{ProblemSet, SHIPPED};
pub use readings::readings;
