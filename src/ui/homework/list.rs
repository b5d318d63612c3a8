//! The user's drafts, the shipped sets and the user's own, and the way to edit a set that was shared.

use egui::{TextEdit, Ui};

use super::acts::{Acts, Deletion, Request};
use super::parts::small_button;
use super::problem_set::{ProblemSet, SHIPPED};
use super::store::{Page, Store};
use crate::ui::widgets::layout::{paragraph, warning};
use crate::ui::widgets::{Named as _, button, heading, note, outlined};

fn entry(ui: &mut Ui, title: &str, name: &str, help: &str) -> bool {
    ui.add(egui::Button::new(title).wrap()).named(name, help).clicked()
}

pub fn show(ui: &mut Ui, store: &mut Store, acts: &mut Acts) {
    note(ui, "Answer a problem set beside the live views, and save one file to hand in.");
    drafts(ui, store, acts);
    for set in (0..SHIPPED.len()).map(ProblemSet::shipped) {
        if store.drafts.iter().all(|draft| draft.set != set) && entry(ui, &set.title, &set.title, "Start this set.") {
            store.open(set);
            acts.request = store.shown_draft().map(|draft| Request::Open(draft.starting_view()));
        }
    }
    acts.chooses_file |= button(
        ui,
        "Open a set or a draft…",
        "A file from your teacher, or one that you saved. Or drop it on the page.",
    );
    ui.separator();
    heading(ui, "For teachers");
    written(ui, store, acts);
    ui.horizontal_wrapped(|ui| {
        if button(ui, "Write a problem set", "Questions, each with a starting view, to share as one link or file.") {
            store.edit(ProblemSet::blank());
        }
        if button(ui, "Edit a shared set", "From its link or its file, or a copy of one that comes with Backstep.") {
            store.page = Page::Reopening;
        }
        acts.chooses_file |=
            button(ui, "Mark a hand-in…", "Check its answers and compute its pins again. Or drop it on the page.");
    });
}

fn drafts(ui: &mut Ui, store: &mut Store, acts: &mut Acts) {
    for (index, draft) in store.drafts.iter().enumerate() {
        let title = &draft.set.title;
        let has_namesake = store.drafts.iter().filter(|other| other.set.title == *title).count() > 1;
        let name = if has_namesake { format!("{title}, draft {}", index + 1) } else { title.clone() };
        if entry(ui, &name, &name, "Go on with this draft.") {
            store.page = Page::Answering(index);
        }
        ui.horizontal(|ui| {
            let edition = if draft.edition > 1 { format!("edition {} · ", draft.edition) } else { String::new() };
            note(ui, format!("{edition}{} of {} begun", draft.answered(), draft.answers.len()));
            if small_button(ui, "Delete", &format!("Delete draft {}", index + 1), "After a question.") {
                acts.deletion = Some(Deletion::Draft(index));
            }
        });
    }
}

fn written(ui: &mut Ui, store: &mut Store, acts: &mut Acts) {
    let mut copy = None;
    for (number, (index, set)) in (1..).zip(store.written.iter().enumerate().filter(|(_, set)| !set.is_blank())) {
        let title = if set.title.trim().is_empty() { "No title yet" } else { &set.title };
        if entry(ui, title, &format!("Edit set {number}: {title}"), "Edit or share this set.") {
            store.page = Page::Writing(index);
        }
        ui.horizontal(|ui| {
            let count = set.questions.len();
            note(ui, format!("{count} question{}", if count == 1 { "" } else { "s" }));
            if small_button(ui, "Duplicate", &format!("Duplicate set {number}"), "Start another set from this one.") {
                copy = Some(set.copied());
            }
            if small_button(ui, "Delete", &format!("Delete set {number}"), "After a question.") {
                acts.deletion = Some(Deletion::Written(index));
            }
        });
    }
    copy.into_iter().for_each(|set| store.edit(set));
}

/// `link` is what has been pasted so far.
pub fn reopening(ui: &mut Ui, store: &mut Store, link: &mut PastedLink, acts: &mut Acts) {
    paragraph(
        ui,
        "Paste a set's link, or open its file. Students who open it once you have changed it keep their answers.",
    );
    let field = TextEdit::singleline(&mut link.text).hint_text("The set's link").desired_width(f32::INFINITY);
    if outlined(ui, field).named("The set's link", "").changed() {
        let packed = link.text.trim().split(['#', '&']).find_map(|part| part.strip_prefix("h="));
        match packed.ok_or_else(|| "a set's link has #h= in it".into()).and_then(ProblemSet::from_link) {
            Ok(set) => {
                store.edit(set);
                *link = PastedLink::default();
            }
            Err(fault) => link.fault = Some(fault).filter(|_| !link.text.is_empty()),
        }
    }
    link.fault.iter().for_each(|fault| warning(ui, fault));
    acts.chooses_file |= button(ui, "Open the set's file…", "Or drop it on the page, while this is on show.");
    ui.separator();
    note(ui, "Or start from a copy of one that comes with Backstep.");
    for set in (0..SHIPPED.len()).map(ProblemSet::shipped) {
        if entry(ui, &set.title, &format!("Duplicate {}", set.title), "") {
            store.edit(set.copied());
        }
    }
}

#[derive(Default)]
pub struct PastedLink {
    text: String,
    fault: Option<String>,
}
