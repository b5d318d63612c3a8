//! A student's work on one problem set.

use serde::{Deserialize, Serialize};
use strum::VariantArray as _;

use super::acts::{Destination, Retyping};
use super::ask::Ask;
use super::pin::Pin;
use super::pinned_model::{CarriedModel, Checkpoints};
use super::problem_set::{Problem, ProblemSet};
use crate::diffusion::formula::Line;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    /// The number or the formula that is asked for, once the student has typed in its field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    pub pins: Vec<Pin>,
}

impl Answer {
    /// What the field for that holds.
    pub fn given<'a>(&'a self, ask: &'a Ask) -> &'a str {
        self.value.as_deref().unwrap_or(ask.start())
    }

    pub fn give(&mut self, ask: &Ask, given: String) {
        self.value = Some(given).filter(|given| given != ask.start());
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub set: ProblemSet,
    pub name: String,
    /// One for each question.
    pub answers: Vec<Answer>,
    /// The one on show.
    pub question: usize,
    /// Counts the editions of this set that the student has opened.
    pub edition: usize,
    #[serde(default, skip_serializing_if = "Checkpoints::is_empty")]
    pub checkpoints: Checkpoints,
}

impl Draft {
    pub fn new(set: ProblemSet) -> Self {
        Self {
            answers: vec![Answer::default(); set.questions.len()],
            set,
            name: String::new(),
            question: 0,
            edition: 1,
            checkpoints: Checkpoints::new(),
        }
    }

    /// A draft of a set that the teacher has changed. An answer follows its question's text, or else keeps its place if no
    /// question has come or gone.
    pub fn revised(&self, set: ProblemSet) -> Self {
        let old = &self.set.questions;
        let answer = |(place, problem): (usize, &Problem)| {
            let has_same_text = |old: &Problem| old.text == problem.text;
            let kept_place = (old.len() == set.questions.len()
                && set.questions.iter().all(|new| new.text != old[place].text))
            .then_some(place);
            // Several questions may have one text, as "Find the bug" does.
            let unmoved = old.get(place).filter(|old| has_same_text(old)).map(|_| place);
            let earlier = unmoved.or(old.iter().position(has_same_text)).or(kept_place);
            earlier.map(|index| self.answers[index].clone()).unwrap_or_default()
        };
        let answers = set.questions.iter().enumerate().map(answer).collect();
        let mut revised = Self { set, answers, question: 0, edition: self.edition.saturating_add(1), ..self.clone() };
        revised.drop_unused_checkpoints();
        revised
    }

    /// That of the question on show.
    pub fn starting_view(&self) -> Destination {
        let formulas = Line::VARIANTS.iter().filter_map(|&line| {
            let (index, ask) = asking_for(&self.set, self.question, line)?;
            Some((line, self.answers[index].given(ask).into()))
        });
        Destination { formulas: formulas.collect(), ..Destination::at(&self.set.questions[self.question].view) }
    }

    /// Follows an edit in Break it.
    pub fn retype(&mut self, Retyping { line, before, after }: Retyping) {
        if let Some((index, ask)) = asking_for(&self.set, self.question, line)
            && self.answers[index].given(ask) == before
        {
            self.answers[index].give(ask, after);
        }
    }

    pub fn answered(&self) -> usize {
        self.answers.iter().filter(|answer| **answer != Answer::default()).count()
    }

    pub fn is_sound(&self) -> bool {
        self.answers.len() == self.set.questions.len() && self.question < self.answers.len()
    }

    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.answers.iter().flat_map(|answer| &answer.pins)
    }

    /// To the question on show.
    pub fn add_pin(&mut self, mut pin: Pin, carried: Option<CarriedModel>) {
        if let Some(CarriedModel { model, checkpoints }) = carried {
            pin.model = Some(model);
            self.checkpoints.extend(checkpoints);
        }
        self.answers[self.question].pins.push(pin);
    }

    pub fn delete_pin(&mut self, index: usize) {
        self.answers[self.question].pins.remove(index);
        self.drop_unused_checkpoints();
    }

    fn drop_unused_checkpoints(&mut self) {
        let used = Vec::from_iter(self.pins().flat_map(|pin| &pin.model).flat_map(|model| model.keys()).cloned());
        self.checkpoints.retain(|key, _| used.contains(key));
    }
}

/// The question whose answer stands for this line: the one on show if it asks for the line, or else the first that does.
fn asking_for(set: &ProblemSet, on_show: usize, line: Line) -> Option<(usize, &Ask)> {
    let mut asks = std::iter::once(on_show)
        .chain(0..set.questions.len())
        .filter_map(|index| Some((index, set.questions[index].ask.as_ref()?)));
    asks.find(|(_, ask)| matches!(ask, Ask::Formula { line: asked, .. } if *asked == line))
}
