//! What a question asks for besides words, and the check of an answer to that.

use egui::Ui;
use serde::{Deserialize, Serialize};

use super::agreement::read_number;
use crate::diffusion::formula::{FormulaError, Line, MOST_CHARACTERS};
use crate::ui::figure::formula_field::checked;
use crate::ui::widgets::layout::sentence;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ask {
    /// The tolerance is the largest difference that is still right.
    Number { answer: f64, tolerance: f64 },
    /// Any formula that equals the answer at every t is right.
    Formula {
        line: Line,
        answer: String,
        /// What the student's field holds at first, such as a formula with a bug.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        start: String,
    },
}

pub struct Check {
    pub is_right: bool,
    pub words: String,
    /// Why a formula has no value.
    pub fault: Option<FormulaError>,
}

impl Check {
    fn new(is_right: bool, words: String) -> Self {
        Self { is_right, words, fault: None }
    }
}

impl Ask {
    pub fn start(&self) -> &str {
        match self {
            Self::Number { .. } => "",
            Self::Formula { start, .. } => start,
        }
    }

    /// None until the student has given something of their own.
    pub fn check(&self, ui: &Ui, given: &str) -> Option<Check> {
        if given.trim().is_empty() || given == self.start() {
            return None;
        }
        Some(match self {
            &Self::Number { answer, tolerance } => match read_number(given) {
                None => Check::new(false, "That is not a number. Write one as 0.25 or 2.5e-3.".into()),
                Some(given) if is_within(given, answer, tolerance) => {
                    Check::new(true, format!("Right, to within {tolerance}."))
                }
                Some(_) => Check::new(false, format!("Not right: it is more than {tolerance} from the answer.")),
            },
            Self::Formula { line, answer, .. } => match &*checked(ui, *line, given, Some(answer)) {
                Ok(verdict) if verdict.is_equal() => Check::new(true, format!("Right. {}", verdict.words())),
                Ok(verdict) => Check::new(false, format!("Not right. {}", verdict.words())),
                Err(fault) => Check {
                    fault: Some(fault.clone()),
                    ..Check::new(false, format!("Not right. {}", sentence(&fault.to_string())))
                },
            },
        })
    }

    /// Says why it cannot be asked. `formula_fault` says why a formula has no value at some t.
    pub fn fault(&self, formula_fault: impl Fn(Line, &str) -> Option<FormulaError>) -> Option<String> {
        match self {
            Self::Number { tolerance, .. } => (*tolerance < 0.0).then(|| "its tolerance is below 0".into()),
            Self::Formula { start, .. } if start.chars().count() > MOST_CHARACTERS => {
                Some(format!("its starting formula is over the limit of {MOST_CHARACTERS} characters"))
            }
            Self::Formula { line, answer, .. } => {
                formula_fault(*line, answer).map(|fault| format!("its answer is no formula: {fault}"))
            }
        }
    }
}

/// The ends count, though a decimal's nearest float may lie just outside them.
fn is_within(given: f64, answer: f64, tolerance: f64) -> bool {
    (given - answer).abs() <= tolerance + 4.0 * f64::EPSILON * answer.abs().max(tolerance)
}

#[cfg(test)]
mod tests {
    use super::is_within;

    #[test]
    fn both_ends_of_a_tolerance_are_right() {
        assert!([0.391, 0.396, 0.401].into_iter().all(|given| is_within(given, 0.396, 0.005)));
        assert!(![0.390_999, 0.401_001, -0.396].into_iter().any(|given| is_within(given, 0.396, 0.005)));
        assert!(is_within(1000.0, 1000.0, 0.0) && !is_within(1e-30, 0.0, 0.0));
    }
}
