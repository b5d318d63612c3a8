//! All of the user's homework, as the host keeps it between visits. `docs/formats.md` describes it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::draft::Draft;
use super::problem_set::ProblemSet;

const FORMAT: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Page {
    #[default]
    Closed,
    List,
    /// The draft with this index.
    Answering(usize),
    /// The written set with this index.
    Writing(usize),
    /// A set that is opened now goes to the editor.
    Reopening,
    Marking,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Store {
    format: u32,
    pub page: Page,
    pub drafts: Vec<Draft>,
    /// The sets that the user has written.
    pub written: Vec<ProblemSet>,
}

impl Default for Store {
    fn default() -> Self {
        Self { format: FORMAT, page: Page::Closed, drafts: Vec::new(), written: Vec::new() }
    }
}

impl Store {
    /// None if this release cannot read it.
    pub fn from_text(text: &str) -> Option<Self> {
        let mut value: Value = serde_json::from_str(text).ok()?;
        if value["format"] == 1 {
            // It holds one written set.
            value["format"] = json!(FORMAT);
            value["written"] = json!([value["written"]]);
            if value["page"] == "writing" {
                value["page"] = json!(Page::Writing(0));
            }
        }
        let is_sound =
            |store: &Self| store.format == FORMAT && store.has(store.page) && store.drafts.iter().all(Draft::is_sound);
        serde_json::from_value(value).ok().filter(is_sound)
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("homework is plain data")
    }

    fn has(&self, page: Page) -> bool {
        match page {
            Page::Answering(index) => index < self.drafts.len(),
            Page::Writing(index) => index < self.written.len(),
            _ => true,
        }
    }

    pub fn holds_work(&self) -> bool {
        self.written.iter().any(|set| !set.is_blank()) || self.drafts.iter().any(|draft| draft.answered() > 0)
    }

    /// Shows the latest draft of this set, which is a new one if there is none. Every other draft stays.
    pub fn open(&mut self, set: ProblemSet) {
        let known = self.drafts.iter().rposition(|draft| draft.set == set);
        self.page = Page::Answering(known.unwrap_or(self.drafts.len()));
        if known.is_none() {
            let earlier = self.drafts.iter().rfind(|draft| draft.set.is_edition_of(&set));
            self.drafts.push(earlier.map_or_else(|| Draft::new(set.clone()), |earlier| earlier.revised(set.clone())));
        }
    }

    /// Shows a draft from a file. Any other work on its set stays, as a draft of its own.
    pub fn open_draft(&mut self, draft: Draft) {
        let adds_nothing =
            |kept: &Draft| kept.set == draft.set && (kept.answered() == 0 || kept.answers == draft.answers);
        self.drafts.retain(|kept| !adds_nothing(kept));
        self.page = Page::Answering(self.drafts.len());
        self.drafts.push(draft);
    }

    /// Shows this set in the editor. Any other edition of it stays.
    pub fn edit(&mut self, set: ProblemSet) {
        self.written.retain(|kept| !kept.is_blank() && *kept != set);
        self.page = Page::Writing(self.written.len());
        self.written.push(set);
    }

    /// Takes on what another tab has kept, and stays on the draft or the set that is on show.
    pub fn take_on(&mut self, mut theirs: Self) {
        theirs.page = Page::List;
        match self.page {
            Page::Answering(index) => {
                let own = &self.drafts[index];
                if theirs.drafts.get(index).is_some_and(|draft| draft.set == own.set) {
                    theirs.page = self.page;
                } else {
                    theirs.open(own.set.clone());
                }
                theirs.shown_draft().into_iter().for_each(|draft| draft.question = own.question);
            }
            Page::Writing(index) => {
                let is_own = |set: &ProblemSet| set.is_edition_of(&self.written[index]);
                let place = theirs.written.get(index).filter(|set| is_own(set)).map(|_| index);
                theirs.page = place.or(theirs.written.iter().position(is_own)).map_or(Page::List, Page::Writing);
            }
            page => theirs.page = page,
        }
        *self = theirs;
    }

    pub fn shown_draft(&mut self) -> Option<&mut Draft> {
        if let Page::Answering(index) = self.page { self.drafts.get_mut(index) } else { None }
    }

    pub fn shown_set(&mut self) -> Option<&mut ProblemSet> {
        if let Page::Writing(index) = self.page { self.written.get_mut(index) } else { None }
    }
}
