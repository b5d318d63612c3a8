use std::fmt;
use std::ops::Range;

use super::Line;
use crate::error::Error;

/// The most of a formula that a message repeats.
const LONGEST_QUOTE: usize = 40;

/// Why a formula is refused, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct FormulaError {
    pub cause: String,
    /// In bytes of the text.
    pub place: Range<usize>,
    /// Where that place starts, counting characters from 1.
    character: usize,
}

impl FormulaError {
    pub(super) fn new(text: &str, place: Range<usize>, cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), character: text[..place.start].chars().count() + 1, place }
    }

    /// One that quotes its place, and goes on with `predicate`.
    pub(super) fn quoting(text: &str, place: Range<usize>, predicate: impl fmt::Display) -> Self {
        let part = &text[place.clone()];
        let shown = part.chars().take(LONGEST_QUOTE).map(|letter| if letter.is_control() { ' ' } else { letter });
        let more = if part.chars().count() > LONGEST_QUOTE { "…" } else { "" };
        Self::new(text, place, format!("“{}{more}” {predicate}", String::from_iter(shown)))
    }

    /// As a refused setting.
    pub fn in_line(&self, line: Line) -> Error {
        Error::Setting(format!("the formula for {line} cannot be used: {self}"))
    }
}

impl fmt::Display for FormulaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at character {}, {}", self.character, self.cause)
    }
}

impl std::error::Error for FormulaError {}
