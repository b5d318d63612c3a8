//! What the panel's pages ask for.

use crate::diffusion::formula::Line;
use crate::ui::files::TrainedModel;
use crate::ui::view::Lines;

/// A view to open.
#[derive(Clone, Default)]
pub struct Destination {
    /// See [`super::problem_set::Problem::view`].
    pub address: String,
    /// In place of the address's own model.
    pub trained: Option<TrainedModel>,
    /// The step to which the address's comparison is trained again.
    pub compared_step: Option<u32>,
    /// The student's formulas, for the lines of Break it that the address leaves blank.
    pub formulas: Lines,
}

impl Destination {
    pub fn at(address: &str) -> Self {
        Self { address: address.into(), ..Self::default() }
    }
}

/// An edit to a formula. An answer and a line of Break it that hold the same text follow each other's.
pub struct Retyping {
    pub line: Line,
    pub before: String,
    pub after: String,
}

/// What only the rest of the screen can do.
pub enum Request {
    Open(Destination),
    /// The view on show, for a pin.
    Pin,
    /// The same, for this question to start at.
    TakeView(usize),
    /// Each pin of the hand-in that is being marked.
    Recompute,
    /// Of Break it's line, as the answer has been.
    Retype(Retyping),
    Notice(String),
}

impl Request {
    pub(super) fn open(destination: Result<Destination, String>) -> Self {
        destination.map_or_else(|cause| Self::Notice(format!("that pin cannot be opened: {cause}")), Self::Open)
    }
}

/// Something of the user's, which goes only after a question.
#[derive(Clone, Copy)]
pub(super) enum Deletion {
    Draft(usize),
    /// Of the question on show.
    Pin(usize),
    /// Of the set that is being written.
    Problem(usize),
    Written(usize),
}

/// What the user has just done on a page.
#[derive(Default)]
pub(super) struct Acts {
    pub request: Option<Request>,
    pub deletion: Option<Deletion>,
    pub chooses_file: bool,
}
