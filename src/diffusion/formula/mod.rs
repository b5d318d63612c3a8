//! Formulas that a user types. Each is linear in the tensors, so it reduces to coefficients for each t, and the usual
//! kernels run those. `docs/formulas.md` describes the language.

mod effect;
mod error;
mod known;
mod line;
mod parser;
mod postfix;
mod scalars;
mod schedule;
mod slips;
mod symbol;
mod table;
mod tex;
mod typed;
mod verdict;

pub use error::FormulaError;
pub use line::Line;
pub use parser::MOST_CHARACTERS;
pub use postfix::Coefficients;
pub use scalars::Scalars;
pub use schedule::usual_schedule;
pub use table::are_alike;
pub use tex::Notation;
pub use typed::TypedFormula;
pub use verdict::Verdict;

#[cfg(test)]
pub mod tests;
