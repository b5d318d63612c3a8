//! What the panel's pages ask for.

/// What only the rest of the screen can do.
pub enum Request {
    /// See [`super::problem_set::Problem::view`].
    OpenView(String),
    /// The view on show, for a pin.
    Pin,
    /// The same, for this question to start at.
    TakeView(usize),
}

/// Something of the user's, which goes only after a question.
#[derive(Clone, Copy)]
pub(super) enum Deletion {
    Draft(usize),
    /// Of the question on show.
    Pin(usize),
    Problem(usize),
    Written,
}

/// What the user has just done on a page.
#[derive(Default)]
pub(super) struct Acts {
    pub request: Option<Request>,
    pub deletion: Option<Deletion>,
}
