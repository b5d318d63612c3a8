//! One question at a time, with its answer and its pins.

use egui::{RichText, TextEdit, Ui};

use super::acts::{Acts, Deletion, Request};
use super::draft::Draft;
use super::file_name::file_name;
use super::{Pin, hand_in};

use crate::ui::widgets::layout::{banner, paragraph};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, button, note, offer_file, primary_button};

pub fn show(ui: &mut Ui, draft: &mut Draft, is_at_rest: bool, acts: &mut Acts) {
    ui.add(egui::Label::new(RichText::new(&draft.set.title).font(theme::bold(14.0))).wrap());
    if draft.edition > 1 {
        note(
            ui,
            "This set has changed. Your answers are copied from the earlier draft, which is still under All sets.",
        );
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.label("Question ");
        for index in 0..draft.answers.len() {
            ui.selectable_value(&mut draft.question, index, (index + 1).to_string())
                .named(&format!("Question {}", index + 1), "");
        }
    });
    let problem = &draft.set.questions[draft.question];
    paragraph(ui, &problem.text);
    ui.horizontal_wrapped(|ui| {
        if !problem.view.is_empty() && button(ui, "Open its view", "Go to where this question starts.") {
            acts.request = Some(Request::OpenView(problem.view.clone()));
        }
        let help = if is_at_rest {
            "Add the figure on show to your answer, with its numbers and its link."
        } else {
            "Pause, and let the view finish computing."
        };
        if ui.add_enabled_ui(is_at_rest, |ui| button(ui, "Pin this view", help)).inner {
            acts.request = Some(Request::Pin);
        }
        let pins = draft.answers[draft.question].pins.len();
        if pins > 0 {
            note(ui, format!("{pins} pinned"));
        }
    });
    let answer = &mut draft.answers[draft.question];
    let field = TextEdit::multiline(&mut answer.text).id_salt(draft.question).hint_text("Your answer");
    ui.add(field.desired_rows(4).desired_width(f32::INFINITY)).named("Your answer", "");

    ui.add(TextEdit::singleline(&mut draft.name).hint_text("Your name").desired_width(f32::INFINITY))
        .named("Your name", "");
    ui.horizontal_wrapped(|ui| {
        let is_named = !draft.name.trim().is_empty();
        let help =
            if is_named { "One HTML file with every question, answer and pin." } else { "Give your name first." };
        if ui.add_enabled_ui(is_named, |ui| primary_button(ui, "Save the hand-in", 128.0, help)).inner {
            let name = format!("hand-in {} {}", draft.name, draft.set.title);
            offer_file(ui.ctx(), file_name(&name, "html"), hand_in::html(draft).into_bytes());
        }
        note(ui, format!("{} of {} begun", draft.answered(), draft.answers.len()));
    });
    for (index, pin) in draft.answers[draft.question].pins.iter().enumerate().rev() {
        banner(ui, Palette::of(ui).estimate, |ui| pinned(ui, index, pin, acts));
    }
}

fn pinned(ui: &mut Ui, index: usize, pin: &Pin, acts: &mut Acts) {
    ui.spacing_mut().item_spacing.y = 3.0;
    let figure = if pin.figure.is_some() { ", with its figure" } else { "" };
    ui.add(egui::Label::new(RichText::new(format!("Pin {}: {}{figure}", index + 1, pin.caption)).small()).wrap());
    if !pin.numbers.is_empty() {
        note(ui, Vec::from_iter(pin.numbers.iter().map(|(name, value)| format!("{name} = {value}"))).join("\n"));
    }
    if !pin.left_out.is_empty() {
        note(ui, format!("Not in its link:\n{}", pin.left_out.join("\n")));
    }
    ui.horizontal(|ui| {
        if ui.small_button("Open").named(&format!("Open pin {}", index + 1), "Go back to this view.").clicked() {
            acts.request = pin.link.split_once('#').map(|(_, view)| Request::OpenView(view.into()));
        }
        if ui.small_button("Delete").named(&format!("Delete pin {}", index + 1), "After a question.").clicked() {
            acts.deletion = Some(Deletion::Pin(index));
        }
    });
}
