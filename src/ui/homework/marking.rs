//! A hand-in that is being marked, and what has come of computing its pins again.

use super::acts::Destination;
use super::agreement::Agreement;
use super::draft::Draft;
use super::pin::{Pin, Readings};
use super::problem_set::{Problem, ProblemSet};

/// A pin's view, opened afresh.
pub struct Recomputed {
    pub caption: String,
    pub numbers: Readings,
}

impl Recomputed {
    pub(super) fn number(&self, name: &str) -> Option<&str> {
        self.numbers.iter().find(|number| number.0 == name).map(|number| number.1.as_str())
    }

    /// That of the pin's worst number, if it has any.
    pub(super) fn agreement(&self, pin: &Pin) -> Option<Agreement> {
        pin.numbers.iter().map(|(name, claimed)| Agreement::of(claimed, self.number(name))).max()
    }
}

/// Whose questions and right answers are on show. A student can change those in a hand-in.
pub enum Provenance {
    /// The marker has this very set.
    Known,
    /// The marker has another edition, whose right answers are used. It lacks the questions with these numbers.
    OtherEdition(Vec<usize>),
    Unknown,
}

pub struct Marking {
    pub(super) draft: Draft,
    pub(super) provenance: Provenance,
    /// Whether the hand-in's page says what its draft does.
    pub(super) is_intact: bool,
    /// For the first pins, in the order of [`Draft::pins`]. An error says why one was not recomputed.
    pub(super) outcomes: Vec<Result<Recomputed, String>>,
}

impl Marking {
    /// `known` are the sets that the marker has, the latest last.
    pub(super) fn new(mut draft: Draft, is_intact: bool, known: &[ProblemSet]) -> Self {
        let provenance = if known.contains(&draft.set) {
            Provenance::Known
        } else if let Some(own) = known.iter().rfind(|set| set.is_edition_of(&draft.set) && set.check().is_ok()) {
            let mut lacking = Vec::new();
            for (place, problem) in draft.set.questions.iter_mut().enumerate() {
                let is_same = |own: &&Problem| own.text == problem.text;
                match own.questions.get(place).filter(is_same).or(own.questions.iter().find(is_same)) {
                    Some(own) => problem.ask.clone_from(&own.ask),
                    None => lacking.push(place + 1),
                }
            }
            Provenance::OtherEdition(lacking)
        } else {
            Provenance::Unknown
        };
        draft.question = 0;
        Self { draft, provenance, is_intact, outcomes: Vec::new() }
    }

    /// Of the first pin that has no outcome.
    pub fn next_destination(&self) -> Option<Result<Destination, String>> {
        Some(self.draft.pins().nth(self.outcomes.len())?.destination(&self.draft.checkpoints))
    }

    /// Of that pin.
    pub fn record(&mut self, outcome: Result<Recomputed, String>) {
        self.outcomes.push(outcome);
    }

    /// Which pin that is, in words.
    pub fn progress(&self) -> String {
        format!("Pin {} of {}", self.outcomes.len() + 1, self.draft.pins().count())
    }
}
