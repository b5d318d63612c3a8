//! A student's work on one problem set.

use serde::{Deserialize, Serialize};

use super::problem_set::{Problem, ProblemSet};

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
    /// Counts the sets of this title that the student has opened.
    pub edition: usize,
}

impl Draft {
    pub fn new(set: ProblemSet) -> Self {
        Self {
            answers: vec![Answer::default(); set.questions.len()],
            set,
            name: String::new(),
            question: 0,
            edition: 1,
        }
    }

    /// A draft of a set that the teacher has changed. An answer follows its question's text, or else keeps its place if no
    /// question has come or gone.
    pub fn revised(&self, set: ProblemSet) -> Self {
        let old = &self.set.questions;
        let answer = |(place, problem): (usize, &Problem)| {
            let kept_place = (old.len() == set.questions.len()
                && set.questions.iter().all(|new| new.text != old[place].text))
            .then_some(place);
            old.iter()
                .position(|old| old.text == problem.text)
                .or(kept_place)
                .map(|index| self.answers[index].clone())
                .unwrap_or_default()
        };
        let answers = set.questions.iter().enumerate().map(answer).collect();
        Self { set, name: self.name.clone(), answers, question: 0, edition: self.edition + 1 }
    }

    pub fn answered(&self) -> usize {
        self.answers.iter().filter(|answer| **answer != Answer::default()).count()
    }

    pub fn is_sound(&self) -> bool {
        self.answers.len() == self.set.questions.len() && self.question < self.answers.len()
    }
}
