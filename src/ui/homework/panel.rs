//! The panel beside the tabs, and the keeping of what is written in it.

use std::rc::Rc;

use egui::{Align, Layout, Panel, ScrollArea, Ui};

use super::acts::{Acts, Deletion, Destination, Request, Retyping};
use super::file::HomeworkFile;
use super::list::PastedLink;
use super::marking::Marking;
use super::pin::Pin;
use super::pinned_model::CarriedModel;
use super::problem_set::{ProblemSet, SHIPPED};
use super::store::{Page, Store};
use super::writing::Editor;
use super::{answering, list, marking_page};
use crate::lab::model::homework_file::HomeworkText;
use crate::ui::files::FileHost;
use crate::ui::view::Lines;
use crate::ui::widgets::layout::{landmark, side_frame, warning};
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
    /// The host does not keep it, since it is another's work.
    pub marking: Option<Marking>,
    /// What a file has asked for since the last frame.
    request: Option<Request>,
    deletion: Option<Deletion>,
    /// With the page that it is for.
    editor: (Page, Editor),
    pasted: PastedLink,
    /// Counts the times that texts have changed places. A field's undo must not bring back the text of another.
    shuffles: u32,
}

impl HomeworkPanel {
    pub fn new(host: Rc<dyn FileHost>) -> Self {
        let kept = host.kept_homework().map(|text| Store::from_text(&text));
        let is_foreign = kept == Some(None);
        let store = kept.flatten().unwrap_or_default();
        Self {
            host,
            offered: store.clone(),
            store,
            is_kept: true,
            is_foreign,
            marking: None,
            request: None,
            deletion: None,
            editor: Default::default(),
            pasted: PastedLink::default(),
            shuffles: 0,
        }
    }

    /// Takes in what another tab has written, and stays on its own page. Work that could not be kept is not given up.
    pub fn refresh(&mut self) {
        let Some(text) = self.host.kept_homework().filter(|_| self.is_kept) else { return };
        let theirs = Store::from_text(&text);
        self.is_foreign = theirs.is_none();
        theirs.into_iter().for_each(|theirs| self.store.take_on(theirs));
        self.offered = self.store.clone();
        self.reshuffle();
    }

    fn reshuffle(&mut self) {
        self.deletion = None;
        self.shuffles += 1;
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
    pub fn open(&mut self, set: ProblemSet) -> Destination {
        self.reshuffle();
        self.store.open(set);
        self.store.shown_draft().map(|draft| draft.starting_view()).unwrap_or_default()
    }

    /// Returns any view that goes with it.
    pub fn open_file(&mut self, text: &HomeworkText) -> Result<Option<Destination>, String> {
        let file = HomeworkFile::read(text)?;
        self.reshuffle();
        match file {
            HomeworkFile::Set(set) if self.store.page == Page::Reopening => self.store.edit(set),
            HomeworkFile::Set(set) => return Ok(Some(self.open(set))),
            HomeworkFile::Draft(draft) => self.store.open_draft(draft),
            HomeworkFile::HandIn { draft, is_intact } => {
                let known = (0..SHIPPED.len()).map(ProblemSet::shipped).chain(self.store.written.iter().cloned());
                self.request = draft.pins().next().map(|_| Request::Recompute);
                self.marking = Some(Marking::new(draft, is_intact, &Vec::from_iter(known)));
                self.store.page = Page::Marking;
            }
        }
        Ok(None)
    }

    pub fn pin(&mut self, pin: Pin, carried: Option<CarriedModel>) {
        if let Some(draft) = self.store.shown_draft() {
            draft.add_pin(pin, carried);
        }
    }

    pub fn retype(&mut self, retyping: Retyping) {
        if let Some(draft) = self.store.shown_draft() {
            draft.retype(retyping);
        }
    }

    pub fn start_at(&mut self, question: usize, view: String) {
        if let Some(problem) = self.store.shown_set().and_then(|set| set.questions.get_mut(question)) {
            problem.view = view;
        }
    }

    /// `is_at_rest` is whether the view has finished computing and playing. `lines` are those of Break it, while it is in view.
    pub fn show(&mut self, ui: &mut Ui, is_at_rest: bool, lines: Option<&Lines>) -> Option<Request> {
        if self.store.page == Page::Marking && self.marking.is_none() {
            self.store.page = Page::List;
        }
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
            landmark(ui, egui::Role::Article, "Homework panel");
            self.header(ui);
            let salt = (self.shuffles, self.store.page);
            ScrollArea::vertical()
                .id_salt(self.store.page)
                .auto_shrink(false)
                .show(ui, |ui| ui.push_id(salt, |ui| self.page(ui, is_at_rest, lines, &mut acts)));
        });
        if acts.chooses_file {
            self.host.choose(false);
        }
        self.deletion = self.deletion.or(acts.deletion);
        self.ask_before_deleting(ui.ctx());
        self.request.take().or(acts.request)
    }

    fn header(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            heading(ui, "Homework");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if button(ui, "Hide", "Hide this panel. Your work stays.") {
                    self.store.page = Page::Closed;
                } else if self.store.page != Page::List
                    && button(ui, "All sets", "Your drafts, the sets that come with Backstep, and your own.")
                {
                    self.store.page = Page::List;
                }
            });
        });
    }

    fn page(&mut self, ui: &mut Ui, is_at_rest: bool, lines: Option<&Lines>, acts: &mut Acts) {
        ui.set_width(ui.available_width() - 8.0);
        let page = self.store.page;
        if self.editor.0 != page {
            self.editor = (page, Editor::default());
        }
        // A scope of its own, so that a field keeps its id, and with it the focus, when a warning appears.
        ui.scope(|ui| self.storage_warnings(ui));
        match (page, &mut self.marking) {
            (Page::Answering(index), _) => answering::show(ui, &mut self.store.drafts[index], is_at_rest, lines, acts),
            (Page::Writing(index), _) => {
                self.editor.1.show(ui, &mut self.store.written[index], self.host.address(), acts)
            }
            (Page::Reopening, _) => list::reopening(ui, &mut self.store, &mut self.pasted, acts),
            (Page::Marking, Some(marking)) => return marking_page::show(ui, marking, acts),
            _ => list::show(ui, &mut self.store, acts),
        }
        if self.is_kept {
            note(ui, "What you write stays in this browser, until its data is cleared. Nothing is uploaded.");
        }
    }

    fn storage_warnings(&self, ui: &mut Ui) {
        if self.is_foreign {
            warning(
                ui,
                "this release cannot read the homework that this browser holds, and leaves it as it is. Reload to update",
            );
        }
        if !self.is_kept {
            warning(ui, "your homework cannot be kept here, so save it as a file before you leave");
        } else if matches!(self.store.page, Page::Answering(_) | Page::Writing(_)) && self.host.may_drop_homework() {
            warning(
                ui,
                "in Safari, or inside another site's page, the browser may drop your homework without warning. Save it as \
                 a file before you leave",
            );
        }
    }

    fn ask_before_deleting(&mut self, context: &egui::Context) {
        let Some(deletion) = self.deletion else { return };
        let text = match deletion {
            Deletion::Draft(_) => "Your answers and pins for this set will be gone for good.",
            Deletion::Pin(_) => "This pin will be gone for good.",
            Deletion::Problem(_) => "This question will be gone for good.",
            Deletion::Written(_) => "This set will be gone, unless you have saved or shared it.",
        };
        let Some(agreed) = (Question { title: "Delete it?", text, verb: "Delete it" }).ask(context) else { return };
        self.reshuffle();
        let store = &mut self.store;
        match deletion {
            _ if !agreed => {}
            Deletion::Draft(index) => drop(store.drafts.remove(index)),
            Deletion::Pin(index) => store.shown_draft().into_iter().for_each(|draft| draft.delete_pin(index)),
            Deletion::Problem(index) => drop(store.shown_set().map(|set| set.questions.remove(index))),
            Deletion::Written(index) => drop(store.written.remove(index)),
        }
    }
}
