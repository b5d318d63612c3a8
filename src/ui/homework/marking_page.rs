//! The marker's side: each answer with its check, and each pin's claims beside what was computed again.

use egui::{Align, Layout, RichText, Ui};

use super::acts::{Acts, Request};
use super::agreement::Agreement;
use super::ask::Ask;
use super::draft::Answer;
use super::marking::{Marking, Provenance, Recomputed};
use super::parts::{left_out, pin_caption, question_row, shortened, small_button, title, verdict};
use super::pin::Pin;
use crate::ui::figure::formula_field::typeset_line;
use crate::ui::widgets::layout::{banner, paragraph, sentence, warning};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{button, note};

/// No view has this many. The rest of a pin's numbers still count toward its outcome.
const MOST_ROWS: usize = 100;
const NUMBER_WIDTH: f32 = 70.0;

type Outcome = Result<Recomputed, String>;

pub fn show(ui: &mut Ui, marking: &mut Marking, acts: &mut Acts) {
    title(ui, &marking.draft.set.title);
    paragraph(ui, format!("Handed in by {}", shortened(&marking.draft.name)));
    cautions(ui, marking);
    paragraph(ui, summary(ui, marking));
    let has_pins = marking.draft.pins().next().is_some();
    if has_pins && button(ui, "Recompute the pins", "Open each one afresh, and compare its numbers.") {
        marking.outcomes.clear();
        acts.request = Some(Request::Recompute);
    }
    ui.separator();
    let draft = &mut marking.draft;
    question_row(ui, &mut draft.question, draft.answers.len());
    let problem = &draft.set.questions[draft.question];
    let answer = &draft.answers[draft.question];
    note(ui, &problem.text);
    if let Some(ask) = &problem.ask {
        asked_value(ui, ask, answer);
    }
    paragraph(ui, if answer.text.is_empty() { "No written answer.".into() } else { shortened(&answer.text) });
    let earlier: usize = draft.answers[..draft.question].iter().map(|answer| answer.pins.len()).sum();
    for (index, pin) in answer.pins.iter().enumerate() {
        let outcome = marking.outcomes.get(earlier + index);
        let palette = Palette::of(ui);
        let tint = match agreement(pin, outcome) {
            Some(Agreement::Differs) => palette.noise,
            Some(_) => palette.estimate,
            None => palette.muted,
        };
        banner(ui, tint, |ui| {
            pinned(ui, index, pin, outcome);
            if small_button(ui, "Open", &format!("Open pin {}", index + 1), "Show this view, computed afresh.") {
                acts.request = Some(Request::open(pin.destination(&draft.checkpoints)));
            }
        });
    }
}

fn cautions(ui: &mut Ui, marking: &Marking) {
    if !marking.is_intact {
        warning(
            ui,
            "this file's page was changed after it was saved, or is another release's. Mark what is shown here",
        );
    }
    let caution = match &marking.provenance {
        Provenance::Known => return,
        Provenance::OtherEdition(lacking) if lacking.is_empty() => {
            "its set differs from yours. Each question is checked against your answer to it".into()
        }
        Provenance::OtherEdition(lacking) => format!(
            "its set differs from yours, which lacks its question {}. The right answer there is the hand-in's own",
            Vec::from_iter(lacking.iter().map(usize::to_string)).join(", ")
        ),
        Provenance::Unknown => {
            "you do not have its set, so the questions and the right answers are the hand-in's own. \
            To use the teacher's, open that set under Edit a shared set, and then this file again"
                .into()
        }
    };
    warning(ui, &caution);
}

fn agreement(pin: &Pin, outcome: Option<&Outcome>) -> Option<Agreement> {
    outcome?.as_ref().ok()?.agreement(pin)
}

/// How many pins reproduce and how many checked answers are right, with the questions of the others.
fn summary(ui: &Ui, marking: &Marking) -> String {
    let draft = &marking.draft;
    let numbered = || (1..).zip(&draft.answers);
    let pins = numbered().flat_map(|(number, answer)| answer.pins.iter().map(move |pin| (number, pin)));
    let reproduced = pins.enumerate().map(|(place, (number, pin))| {
        (number, agreement(pin, marking.outcomes.get(place)).is_some_and(|it| it != Agreement::Differs))
    });
    let right = numbered().zip(&draft.set.questions).filter_map(|((number, answer), problem)| {
        let ask = problem.ask.as_ref()?;
        Some((number, ask.check(ui, answer.given(ask)).is_some_and(|check| check.is_right)))
    });
    let tallies = [tally("Pins that reproduce", reproduced.collect()), tally("Right answers", right.collect())];
    let tallies = Vec::from_iter(tallies.into_iter().flatten());
    if tallies.is_empty() { "It has no pins and no checked answers.".into() } else { tallies.join("\n") }
}

/// Each result comes after its question's number.
fn tally(what: &str, results: Vec<(usize, bool)>) -> Option<String> {
    let mut others = Vec::from_iter(results.iter().filter(|result| !result.1).map(|result| result.0.to_string()));
    let good = results.len() - others.len();
    others.dedup();
    let see = match &others[..] {
        [] => String::new(),
        [one] => format!(" See question {one}."),
        several => format!(" See questions {}.", several.join(", ")),
    };
    (!results.is_empty()).then(|| format!("{what}: {good} of {}.{see}", results.len()))
}

fn asked_value(ui: &mut Ui, ask: &Ask, answer: &Answer) {
    let given = answer.given(ask);
    let Some(check) = ask.check(ui, given) else { return warning(ui, "not answered") };
    match ask {
        Ask::Number { answer, .. } => paragraph(ui, format!("{}, where the answer is {answer}", shortened(given))),
        Ask::Formula { line, .. } => typeset_line(ui, *line, &shortened(given)),
    }
    verdict(ui, &check);
}

fn pinned(ui: &mut Ui, index: usize, pin: &Pin, outcome: Option<&Outcome>) {
    pin_caption(ui, index, pin);
    let words = match (outcome, agreement(pin, outcome)) {
        (None, _) => "Not recomputed yet.".into(),
        (Some(Err(cause)), _) => sentence(&format!("not recomputed: {cause}")),
        (_, None) => "It has no numbers. Open it to see its figure.".into(),
        (_, Some(Agreement::Same)) => "Every number is the same.".into(),
        (_, Some(Agreement::Close)) => "Every number is within 2%, as on another device.".into(),
        (_, Some(Agreement::Differs)) => "Some numbers differ.".to_owned(),
    };
    ui.add(egui::Label::new(RichText::new(words).font(theme::bold(12.0))).wrap());
    let recomputed = outcome.and_then(|outcome| outcome.as_ref().ok());
    if let Some(recomputed) = recomputed.filter(|recomputed| recomputed.caption != pin.caption) {
        note(ui, format!("It opens as: {}", recomputed.caption));
    }
    if !pin.numbers.is_empty() {
        row(ui, ["", "claimed", "recomputed"], false);
    }
    for (name, claimed) in pin.numbers.iter().take(MOST_ROWS) {
        let found = recomputed.and_then(|recomputed| recomputed.number(name));
        let differs = recomputed.is_some() && Agreement::of(claimed, found) == Agreement::Differs;
        row(ui, [name, claimed, found.unwrap_or("none")], differs);
    }
    if pin.compared_step.is_some() {
        note(ui, "Its two runs are trained again. On another device they reach somewhat different weights.");
    }
    left_out(ui, pin);
}

fn row(ui: &mut Ui, cells: [&str; 3], differs: bool) {
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let widths = [ui.available_width() - 2.0 * NUMBER_WIDTH - 4.0, NUMBER_WIDTH, NUMBER_WIDTH];
        for (column, (cell, width)) in cells.into_iter().zip(widths).enumerate() {
            let text = RichText::new(if differs && column == 2 { format!("but {cell}") } else { shortened(cell) });
            let text = if differs { text.font(theme::bold(11.0)) } else { text.small() };
            ui.allocate_ui_with_layout(egui::vec2(width, 0.0), Layout::top_down(Align::Min), |ui| {
                ui.set_width(width);
                ui.add(egui::Label::new(text).wrap());
            });
        }
    });
}
