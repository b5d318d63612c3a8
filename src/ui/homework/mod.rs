//! Problem sets: writing one, answering one, and the file that is handed in. All of it stays with the user.

mod answering;
mod draft;
mod hand_in;
mod list;
mod panel;
mod problem_set;
mod readings;
mod store;
mod writing;

pub use draft::Pin;
pub use panel::{HomeworkPanel, Request};
pub use problem_set::{ProblemSet, SHIPPED};
pub use readings::readings;

/// The first words of a text in any script, as a file's name.
fn file_name(text: &str, ending: &str) -> String {
    let words = Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    format!("{}.{ending}", String::from_iter(words.join("-").to_lowercase().chars().take(60)))
}
