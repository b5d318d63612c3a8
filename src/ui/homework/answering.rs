//! One question at a time, with its answer and its pins.

use egui::{Response, TextEdit, Ui};

use super::acts::{Acts, Deletion, Request, Retyping};
use super::ask::Ask;
use super::draft::{Answer, Draft};
use super::file::{draft_file, file_name, hand_in_file};
use super::parts::{left_out, pin_caption, question_row, shortened, small_button, title, verdict};
use crate::lab::model::homework_file::HOMEWORK_ENDING;
use crate::ui::figure::formula_field::formula_field;
use crate::ui::view::{Lines, text_of};
use crate::ui::widgets::layout::{banner, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, note, offer_file, outlined, primary_button};

/// `lines` are those of Break it, while it is in view.
pub fn show(ui: &mut Ui, draft: &mut Draft, is_at_rest: bool, lines: Option<&Lines>, acts: &mut Acts) {
    title(ui, &draft.set.title);
    if draft.edition > 1 {
        note(
            ui,
            "This set has changed. Your answers are copied from the earlier draft, which is still under All sets.",
        );
    }
    question_row(ui, &mut draft.question, draft.answers.len());
    let problem = &draft.set.questions[draft.question];
    paragraph(ui, &problem.text);
    // After Next question the keyboard goes on from the question's first control.
    let moved_id = ui.scope_id().with("has moved on");
    let mut has_moved_on = ui.data_mut(|data| data.remove_temp(moved_id)).unwrap_or(false);
    let mut offer_focus = |control: &Response| std::mem::take(&mut has_moved_on).then(|| control.request_focus());
    ui.horizontal_wrapped(|ui| {
        if !problem.view.is_empty() {
            // The focus comes here with each question, and help would cover the formula below.
            let open = ui.button("Open its view").named("Open its view", "");
            offer_focus(&open);
            if open.clicked() {
                acts.request = Some(Request::Open(draft.starting_view()));
            }
        }
        pin_button(ui, is_at_rest, acts);
        let pins = draft.answers[draft.question].pins.len();
        if pins > 0 {
            note(ui, format!("{pins} pinned"));
        }
    });
    let answer = &mut draft.answers[draft.question];
    ui.push_id(draft.question, |ui| {
        if let Some(ask) = &problem.ask {
            let is_apart = matches!((ask, lines), (Ask::Formula { line, .. }, Some(lines))
                if text_of(lines, *line) != answer.given(ask));
            offer_focus(&asked_value(ui, ask, answer, draft.set.hides_checks, acts));
            ui.scope(|ui| {
                if is_apart && !problem.view.is_empty() {
                    note(ui, "The tab beside this runs another formula. Open its view to run your answer.");
                }
            });
        }
        let (hint, rows) = if problem.ask.is_some() { ("Your reasoning", 2) } else { ("Your answer", 4) };
        let field = TextEdit::multiline(&mut answer.text).id_salt("words").hint_text(hint);
        offer_focus(&outlined(ui, field.desired_rows(rows).desired_width(f32::INFINITY)).named(hint, ""));
    });
    let has_next = draft.question + 1 < draft.answers.len();
    if ui.add_enabled_ui(has_next, |ui| button(ui, "Next question", "Your answer stays.")).inner {
        draft.question += 1;
        ui.data_mut(|data| data.insert_temp(moved_id, true));
        ui.ctx().request_repaint();
    }
    ui.separator();
    saving(ui, draft);
    for index in (0..draft.answers[draft.question].pins.len()).rev() {
        banner(ui, Palette::of(ui).estimate, |ui| pinned(ui, draft, index, acts));
    }
}

fn pin_button(ui: &mut Ui, is_at_rest: bool, acts: &mut Acts) {
    let help = if is_at_rest {
        "Add the figure on show to your answer, with its numbers and all that is needed to compute them again."
    } else {
        "Pause, and let the view finish computing."
    };
    if ui.add_enabled_ui(is_at_rest, |ui| button(ui, "Pin this view", help)).inner {
        acts.request = Some(Request::Pin);
    }
}

fn asked_value(ui: &mut Ui, ask: &Ask, answer: &mut Answer, hides_checks: bool, acts: &mut Acts) -> Response {
    let mut given = answer.given(ask).to_owned();
    let check = if hides_checks { None } else { ask.check(ui, &given) };
    let field = match ask {
        Ask::Number { tolerance, .. } => {
            let field = TextEdit::singleline(&mut given).hint_text(format!("Your number, to within {tolerance}"));
            outlined(ui, field.char_limit(100).desired_width(f32::INFINITY))
                .named("Your number", "Such as 0.25 or 2.5e-3.")
        }
        Ask::Formula { line, .. } => {
            let fault = check.as_ref().and_then(|check| check.fault.as_ref());
            let field = formula_field(ui, "Your formula", *line, &mut given, fault);
            note(ui, format!("It may use {}. Write * for each product, and sqrt(…) for a root.", line.names()));
            field
        }
    };
    if field.changed() {
        if let &Ask::Formula { line, .. } = ask {
            let retyping = Retyping { line, before: answer.given(ask).into(), after: given.clone() };
            acts.request = Some(Request::Retype(retyping));
        }
        answer.give(ask, given);
        ui.ctx().request_repaint();
    }
    // A scope of its own, so that the controls after it keep their ids, and with them the focus, as it comes and goes.
    ui.scope(|ui| match check {
        // The field points at a fault.
        Some(check) if check.fault.is_none() => verdict(ui, &check),
        None if hides_checks => drop(note(ui, "Your marker will check it.")),
        _ => {}
    });
    field
}

fn saving(ui: &mut Ui, draft: &mut Draft) {
    outlined(ui, TextEdit::singleline(&mut draft.name).hint_text("Your name").desired_width(f32::INFINITY))
        .named("Your name", "");
    let name = |kind: &str, ending| file_name(&format!("{kind} {} {}", draft.name, draft.set.title), ending);
    ui.horizontal_wrapped(|ui| {
        let is_named = !draft.name.trim().is_empty();
        let help =
            if is_named { "One HTML file with every question, answer and pin." } else { "Give your name first." };
        if ui.add_enabled_ui(is_named, |ui| primary_button(ui, "Save the hand-in", 128.0, help)).inner {
            offer_file(ui.ctx(), name("hand-in", "html"), hand_in_file(draft));
        }
        if button(ui, "Save the draft", "A file to go on from, in any browser: drop it on the page.") {
            offer_file(ui.ctx(), name("draft", HOMEWORK_ENDING), draft_file(draft));
        }
    });
    let mut progress = format!("{} of {} begun", draft.answered(), draft.answers.len());
    let asked = draft.set.questions.iter().zip(&draft.answers).filter(|_| !draft.set.hides_checks);
    let checks = Vec::from_iter(
        asked.filter_map(|(problem, answer)| problem.ask.as_ref().map(|ask| ask.check(ui, answer.given(ask)))),
    );
    if !checks.is_empty() {
        let right = checks.iter().flatten().filter(|check| check.is_right).count();
        progress += &format!(" · {right} of {} checked answers right", checks.len());
    }
    if draft.name.trim().is_empty() {
        progress += ". The hand-in needs your name.";
    }
    note(ui, progress);
}

fn pinned(ui: &mut Ui, draft: &Draft, index: usize, acts: &mut Acts) {
    let pin = &draft.answers[draft.question].pins[index];
    pin_caption(ui, index, pin);
    if !pin.numbers.is_empty() {
        let lines = Vec::from_iter(pin.numbers.iter().map(|(name, value)| format!("{name} = {value}")));
        note(ui, shortened(&lines.join("\n")));
    }
    match (&pin.figure, &pin.model) {
        (Some(_), Some(_)) => drop(note(ui, "With its figure and your trained weights.")),
        (Some(_), None) => drop(note(ui, "With its figure.")),
        (None, Some(_)) => drop(note(ui, "With your trained weights.")),
        (None, None) => {}
    }
    left_out(ui, pin);
    ui.horizontal(|ui| {
        if small_button(ui, "Open", &format!("Open pin {}", index + 1), "Go back to this view.") {
            acts.request = Some(Request::open(pin.destination(&draft.checkpoints)));
        }
        if small_button(ui, "Delete", &format!("Delete pin {}", index + 1), "After a question.") {
            acts.deletion = Some(Deletion::Pin(index));
        }
    });
}
