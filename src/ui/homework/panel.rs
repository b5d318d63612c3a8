//! The panel beside the tabs, and the keeping of what is written in it.

use std::rc::Rc;

use egui::{Align, Layout, Panel, ScrollArea, Ui};

use super::acts::{Acts, Deletion, Request};
use super::store::{Page, Store};
use super::{Pin, ProblemSet, answering, list, writing};
use crate::ui::files::FileHost;
use crate::ui::widgets::layout::{side_frame, warning};
use crate::ui::widgets::{Question, button, heading, note};

const WIDTH: f32 = 300.0;
/// In a narrower window the panel goes below the tab.
const WIDE: f32 = 1260.0;

pub struct HomeworkPanel {
    host: Rc<dyn FileHost>,
    store: Store,
    /// As the host was last given it.
    offered: Store,
    /// Whether the host has taken it.
    is_kept: bool,
    /// What the host holds is of another release, or damaged, and must not be written over.
    is_foreign: bool,
    deletion: Option<Deletion>,
    /// Counts the times that texts have changed places. A field's undo must not bring back the text of another.
    shuffles: u32,
}

impl HomeworkPanel {
    pub fn new(host: Rc<dyn FileHost>) -> Self {
        let mut panel = Self {
            host,
            store: Store::default(),
            offered: Store::default(),
            is_kept: true,
            is_foreign: false,
            shuffles: 0,
            deletion: None,
        };
        panel.read();
        panel
    }

    fn read(&mut self) {
        let Some(text) = self.host.kept_homework() else { return };
        let store = Store::from_text(&text);
        self.is_foreign = store.is_none();
        self.store = store.unwrap_or_else(|| self.store.clone());
        self.offered = self.store.clone();
    }

    /// Takes in what another tab has written, and stays on its own page. Work that could not be kept is not given up.
    pub fn refresh(&mut self) {
        if !self.is_kept {
            return;
        }
        let page = self.store.page;
        let shown = self.store.shown_draft().map(|draft| (draft.set.clone(), draft.question));
        self.read();
        self.store.page = page;
        self.shuffles += 1;
        if let Some((set, question)) = shown {
            self.store.open(set);
            self.store.shown_draft().into_iter().for_each(|draft| draft.question = question);
        }
        self.offered = self.store.clone();
        self.deletion = None;
    }

    /// Hands the host any change.
    pub fn keep(&mut self) {
        if self.store != self.offered {
            self.offered = self.store.clone();
            self.is_kept = !self.is_foreign && self.host.keep_homework(&self.store.to_text());
        }
    }

    pub fn holds_unkept_work(&self) -> bool {
        !self.is_kept && self.store.holds_work()
    }

    pub fn toggle(&mut self) {
        self.store.page = if self.store.page == Page::Closed { Page::List } else { Page::Closed };
    }

    /// Returns the starting view of the question that it opens on.
    pub fn open(&mut self, set: ProblemSet) -> String {
        self.deletion = None;
        self.store.open(set);
        self.store.shown_draft().map(|draft| draft.set.questions[draft.question].view.clone()).unwrap_or_default()
    }

    pub fn pin(&mut self, pin: Pin) {
        if let Some(draft) = self.store.shown_draft() {
            draft.answers[draft.question].pins.push(pin);
        }
    }

    pub fn start_at(&mut self, question: usize, view: String) {
        self.store.written.questions[question].view = view;
    }

    /// `is_at_rest` is whether the view has finished computing and playing.
    pub fn show(&mut self, ui: &mut Ui, is_at_rest: bool) -> Option<Request> {
        if self.store.page == Page::Closed {
            return None;
        }
        let panel = if ui.available_width() >= WIDE {
            Panel::right("homework").exact_size(WIDTH)
        } else {
            Panel::bottom("homework below").exact_size((0.4 * ui.available_height()).round())
        };
        let mut acts = Acts::default();
        panel.frame(side_frame(ui)).resizable(false).show(ui, |ui| {
            self.header(ui);
            ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, |ui| ui.push_id((self.shuffles, self.store.page), |ui| self.page(ui, is_at_rest, &mut acts)));
        });
        self.deletion = self.deletion.or(acts.deletion);
        self.ask_before_deleting(ui.ctx());
        acts.request
    }

    fn header(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            heading(ui, "Homework");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if button(ui, "Hide", "Hide this panel. Your work stays.") {
                    self.store.page = Page::Closed;
                } else if self.store.page != Page::List
                    && button(ui, "All sets", "Your drafts, and the sets that come with Backstep.")
                {
                    self.store.page = Page::List;
                }
            });
        });
    }

    fn page(&mut self, ui: &mut Ui, is_at_rest: bool, acts: &mut Acts) {
        ui.set_width(ui.available_width() - 8.0);
        if self.is_foreign {
            warning(
                ui,
                "this release cannot read the homework that this browser holds, and leaves it as it is. Reload to update",
            );
        }
        if !self.is_kept {
            warning(ui, "your homework cannot be kept here, so save it as a file before you leave");
        }
        match self.store.page {
            Page::Closed | Page::List => list::show(ui, &mut self.store, acts),
            Page::Answering(index) => answering::show(ui, &mut self.store.drafts[index], is_at_rest, acts),
            Page::Writing => writing::show(ui, &mut self.store.written, self.host.address(), acts),
        }
        if self.is_kept {
            note(ui, "What you write stays in this browser. Nothing is uploaded.");
        }
    }

    fn ask_before_deleting(&mut self, context: &egui::Context) {
        let Some(deletion) = self.deletion else { return };
        let text = match deletion {
            Deletion::Draft(_) => "Your answers and pins for this set will be gone for good.",
            Deletion::Pin(_) => "This pin will be gone for good.",
            Deletion::Problem(_) => "This question will be gone for good.",
            Deletion::Written => "The set that you have written will be gone, unless you have saved or shared it.",
        };
        let Some(agreed) = (Question { title: "Delete it?", text, verb: "Delete it" }).ask(context) else { return };
        self.deletion = None;
        self.shuffles += 1;
        let store = &mut self.store;
        match deletion {
            _ if !agreed => {}
            Deletion::Draft(index) => drop(store.drafts.remove(index)),
            Deletion::Pin(index) => {
                drop(store.shown_draft().map(|draft| draft.answers[draft.question].pins.remove(index)))
            }
            Deletion::Problem(index) => drop(store.written.questions.remove(index)),
            Deletion::Written => store.written = ProblemSet::default(),
        }
    }
}
