//! The user's drafts, the shipped sets, and the way to write one.

use egui::Ui;

use super::acts::{Acts, Deletion, Request};
use super::store::{Page, Store};
use super::{ProblemSet, SHIPPED};
use crate::ui::widgets::{Named as _, button, heading, note};

fn entry(ui: &mut Ui, title: &str) -> bool {
    ui.add(egui::Button::new(title).wrap()).named(title, "").clicked()
}

pub fn show(ui: &mut Ui, store: &mut Store, acts: &mut Acts) {
    note(
        ui,
        "Answer a problem set beside the live views, and save one file to hand in. If your teacher sent a file, drop it on this page.",
    );
    let mut chosen = None;
    for (index, draft) in store.drafts.iter().enumerate() {
        chosen = chosen.or(entry(ui, &draft.set.title).then(|| draft.set.clone()));
        ui.horizontal(|ui| {
            let edition = if draft.edition > 1 { format!("edition {} · ", draft.edition) } else { String::new() };
            note(ui, format!("{edition}{} of {} begun", draft.answered(), draft.answers.len()));
            if ui.small_button("Delete").named(&format!("Delete draft {}", index + 1), "After a question.").clicked() {
                acts.deletion = Some(Deletion::Draft(index));
            }
        });
    }
    for set in (0..SHIPPED.len()).map(ProblemSet::shipped) {
        if store.drafts.iter().all(|draft| draft.set != set) && entry(ui, &set.title) {
            acts.request = Some(Request::OpenView(set.questions[0].view.clone()));
            chosen = Some(set);
        }
    }
    chosen.into_iter().for_each(|set| store.open(set));
    ui.separator();
    heading(ui, "For teachers");
    if button(ui, "Write a problem set", "Questions, each with a starting view, to share as one link or file.") {
        store.page = Page::Writing;
    }
}
