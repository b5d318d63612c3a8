//! The teacher's side: questions with their starting views, and the link or file that carries them.

use egui::{RichText, TextEdit, Ui};

use super::ProblemSet;
use super::acts::{Acts, Deletion, Request};
use super::file_name::file_name;
use super::problem_set::{MOST_PROBLEMS, Problem};
use crate::lab::model::import::HOMEWORK_ENDING;

use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::{Named as _, button, note, offer_file, primary_button, theme};

/// `address` is the page's own, which a window does not have.
pub fn show(ui: &mut Ui, set: &mut ProblemSet, address: Option<String>, acts: &mut Acts) {
    note(
        ui,
        "For each question, set up any tab as students should find it, and press Start here. A view holds settings and shipped models, but not weights that you trained.",
    );
    ui.add(TextEdit::singleline(&mut set.title).hint_text("Title").desired_width(f32::INFINITY)).named("Title", "");
    for (index, problem) in set.questions.iter_mut().enumerate() {
        ui.push_id(index, |ui| question(ui, index, problem, acts));
    }
    ui.horizontal(|ui| {
        if set.questions.len() < MOST_PROBLEMS && button(ui, "Add a question", "") {
            set.questions.push(Problem::default());
        }
        if button(ui, "Start afresh", "Delete this set, after a question.") {
            acts.deletion = Some(Deletion::Written);
        }
    });
    ui.separator();
    let fault = set.check().err();
    ui.add_enabled_ui(fault.is_none(), |ui| ui.horizontal(|ui| share(ui, set, address)));
    fault.into_iter().for_each(|fault| drop(note(ui, sentence(&format!("it cannot be shared yet: {fault}")))));
}

fn question(ui: &mut Ui, index: usize, problem: &mut Problem, acts: &mut Acts) {
    let number = index + 1;
    let view = if problem.view.is_empty() { "no starting view" } else { "has a starting view" };
    ui.horizontal(|ui| {
        ui.label(RichText::new(format!("Question {number}")).font(theme::bold(13.0)));
        note(ui, view);
    });
    ui.add(TextEdit::multiline(&mut problem.text).desired_rows(3).desired_width(f32::INFINITY))
        .named(&format!("Text of question {number}"), "");
    ui.horizontal(|ui| {
        let mut pressed =
            |label: &str, help| ui.button(label).named(&format!("{label}, question {number}"), help).clicked();
        let take = if problem.view.is_empty() { "Start here" } else { "Start here instead" };
        if pressed(take, "Make the view on show its starting view.") {
            acts.request = Some(Request::TakeView(index));
        }
        if !problem.view.is_empty() && pressed("Open", "Go to its starting view.") {
            acts.request = Some(Request::OpenView(problem.view.clone()));
        }
        if pressed("Delete", "After a question.") {
            acts.deletion = Some(Deletion::Problem(index));
        }
    });
}

fn share(ui: &mut Ui, set: &ProblemSet, address: Option<String>) {
    let id = ui.scope_id().with("copied");
    let is_copied = ui.data(|data| data.get_temp::<ProblemSet>(id)).as_ref() == Some(set);
    let label = if is_copied { "Copied" } else { "Copy the link" };
    if let Some(address) =
        address.filter(|_| primary_button(ui, label, 104.0, "One link that holds every question and view."))
    {
        ui.ctx().copy_text(format!("{address}#h={}", set.to_link()));
        ui.data_mut(|data| data.insert_temp(id, set.clone()));
    }
    if button(ui, "Save as a file", "Students drop it on the page.") {
        offer_file(ui.ctx(), file_name(&format!("set {}", set.title), HOMEWORK_ENDING), set.to_file());
    }
}
