//! The teacher's side: questions with their starting views, and the link or file that carries them.

use egui::{TextEdit, Ui};
use strum::VariantArray as _;

use super::acts::{Acts, Deletion, Destination, Request};
use super::ask::Ask;
use super::file::file_name;
use super::parts::question_row;
use super::problem_set::{MOST_PROBLEMS, Problem, ProblemSet};
use crate::diffusion::formula::{FormulaError, Line};
use crate::lab::model::homework_file::HOMEWORK_ENDING;
use crate::ui::figure::formula_field::{checked, formula_field};
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::{
    Choice, Named as _, button, checkbox, menu_row, note, number_row, offer_file, outlined, primary_button, segmented,
    settings_grid,
};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Words,
    Number,
    Formula,
}

const KINDS: [Choice<Kind>; 3] = [
    (Kind::Words, "words", "An answer in words and pins, which you mark."),
    (Kind::Number, "a number", "It is checked against yours, within a tolerance."),
    (Kind::Formula, "a formula", "It is checked against yours at every t, however it is written."),
];

/// What the editor remembers of the set on show.
#[derive(Default)]
pub struct Editor {
    question: usize,
    /// What this question asked for under another kind, so that looking at one loses nothing.
    set_aside: Vec<Ask>,
}

impl Editor {
    /// `address` is the page's own, which a window does not have.
    pub fn show(&mut self, ui: &mut Ui, set: &mut ProblemSet, address: Option<String>, acts: &mut Acts) {
        outlined(ui, TextEdit::singleline(&mut set.title).hint_text("Title").desired_width(f32::INFINITY))
            .named("Title", "");
        let before = self.question;
        self.question = self.question.min(set.questions.len().saturating_sub(1));
        question_row(ui, &mut self.question, set.questions.len());
        if set.questions.len() < MOST_PROBLEMS && button(ui, "Add a question", "After the last one.") {
            self.question = set.questions.len();
            set.questions.push(Problem::default());
        }
        if self.question != before {
            self.set_aside.clear();
        }
        if let Some(problem) = set.questions.get_mut(self.question) {
            ui.push_id(self.question, |ui| self.question(ui, problem, acts));
        }
        ui.separator();
        if set.questions.iter().any(|problem| problem.ask.is_some()) {
            let mut checks_at_once = !set.hides_checks;
            let help =
                "Students see whether a number or a formula is right as they type. Otherwise only the marker does.";
            checkbox(ui, &mut checks_at_once, "Check answers at once", help);
            set.hides_checks = !checks_at_once;
            note(
                ui,
                "The set's link and its file hold your answers. A student who looks can read them, even with the check off.",
            );
        }
        let fault = set.check_with(|line, text| formula_fault(ui, line, text)).err();
        ui.add_enabled_ui(fault.is_none(), |ui| ui.horizontal(|ui| share(ui, set, address)));
        fault.into_iter().for_each(|fault| drop(note(ui, sentence(&format!("it cannot be shared yet: {fault}")))));
    }

    fn question(&mut self, ui: &mut Ui, problem: &mut Problem, acts: &mut Acts) {
        let index = self.question;
        let number = index + 1;
        let field = TextEdit::multiline(&mut problem.text).hint_text("The question").desired_rows(4);
        outlined(ui, field.desired_width(f32::INFINITY)).named(&format!("Text of question {number}"), "");
        ui.horizontal(|ui| {
            let mut pressed =
                |label: &str, help| ui.button(label).named(&format!("{label}, question {number}"), help).clicked();
            let take = if problem.view.is_empty() { "Start here" } else { "Start here instead" };
            if pressed(take, "Make the view on show its starting view.") {
                acts.request = Some(Request::TakeView(index));
            }
            if !problem.view.is_empty() && pressed("Open", "Go to its starting view.") {
                acts.request = Some(Request::Open(Destination::at(&problem.view)));
            }
            if pressed("Delete", "After a question.") {
                acts.deletion = Some(Deletion::Problem(index));
            }
        });
        if problem.view.is_empty() {
            note(
                ui,
                "Set up any tab as students should find it, and press Start here. A view holds settings and shipped models, but not weights that you trained.",
            );
        }
        self.choose_kind(ui, &mut problem.ask);
        problem.ask.iter_mut().for_each(|ask| right_answer(ui, ask));
    }

    fn choose_kind(&mut self, ui: &mut Ui, ask: &mut Option<Ask>) {
        let kind_of = |ask: &Ask| if matches!(ask, Ask::Number { .. }) { Kind::Number } else { Kind::Formula };
        let mut kind = ask.as_ref().map_or(Kind::Words, kind_of);
        let row = ui.horizontal(|ui| {
            ui.label("Ask for");
            segmented(ui, &mut kind, &KINDS)
        });
        if !row.inner {
            return;
        }
        self.set_aside.extend(ask.take());
        let earlier = self.set_aside.extract_if(.., |ask| kind_of(ask) == kind).next();
        *ask = earlier.or(match kind {
            Kind::Words => None,
            Kind::Number => Some(Ask::Number { answer: 0.0, tolerance: 0.01 }),
            Kind::Formula => Some(Ask::Formula { line: Line::Update, answer: String::new(), start: String::new() }),
        });
    }
}

fn formula_fault(ui: &Ui, line: Line, text: &str) -> Option<FormulaError> {
    checked(ui, line, text, None).as_ref().as_ref().err().cloned()
}

fn right_answer(ui: &mut Ui, ask: &mut Ask) {
    match ask {
        Ask::Number { answer, tolerance } => settings_grid(ui, "number", |ui| {
            number_row(ui, "Right number", "What the student should arrive at.", answer, 0.0);
            number_row(ui, "Tolerance", "The largest difference from it that is still right.", tolerance, 0.0);
        }),
        Ask::Formula { line, answer, start } => {
            let lines = Vec::from_iter(Line::VARIANTS.iter().map(|&line| (line, line.label(), line.about())));
            settings_grid(ui, "formula", |ui| _ = menu_row(ui, "Line", "What the formula gives.", line, &lines));
            note(ui, format!("The right formula. It may use {}.", line.names()));
            let fault = formula_fault(ui, *line, answer).filter(|_| !answer.trim().is_empty());
            formula_field(ui, "Right formula", *line, answer, fault.as_ref());
            note(ui, "What the student starts from: a blank, or a formula with a bug.");
            formula_field(ui, "Starting formula", *line, start, None);
        }
    }
}

fn share(ui: &mut Ui, set: &ProblemSet, address: Option<String>) {
    if let Some(address) =
        address.filter(|_| primary_button(ui, "Copy the link", 104.0, "One link that holds every question and view."))
    {
        ui.ctx().copy_text(format!("{address}#h={}", set.to_link()));
    }
    if button(ui, "Save as a file", "Students drop it on the page.") {
        offer_file(ui.ctx(), file_name(&format!("set {}", set.title), HOMEWORK_ENDING), set.to_file());
    }
}
