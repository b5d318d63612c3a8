//! A student's work on one problem set.

use serde::{Deserialize, Serialize};

use super::ProblemSet;

/// A result as it was on the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// Which view it is of.
    pub caption: String,
    /// An SVG, packed.
    pub figure: Option<String>,
    /// Each with its name.
    pub numbers: Vec<(String, String)>,
    pub link: String,
    /// What that link cannot carry.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    pub pins: Vec<Pin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub set: ProblemSet,
    pub name: String,
    /// One for each question.
    pub answers: Vec<Answer>,
    /// The one on show.
    pub question: usize,
}

impl Draft {
    pub fn new(set: ProblemSet) -> Self {
        Self { answers: vec![Answer::default(); set.questions.len()], set, name: String::new(), question: 0 }
    }

    pub fn answered(&self) -> usize {
        self.answers.iter().filter(|answer| **answer != Answer::default()).count()
    }

    pub fn is_sound(&self) -> bool {
        self.answers.len() == self.set.questions.len() && self.question < self.answers.len()
    }
}
