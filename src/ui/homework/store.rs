//! All of the user's homework, as the host keeps it between visits. `docs/formats.md` describes it.

use serde::{Deserialize, Serialize};

use super::ProblemSet;
use super::draft::Draft;

const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Page {
    #[default]
    Closed,
    List,
    /// The draft with this index.
    Answering(usize),
    Writing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Store {
    format: u32,
    pub page: Page,
    pub drafts: Vec<Draft>,
    /// The set that the user is writing.
    pub written: ProblemSet,
}

impl Default for Store {
    fn default() -> Self {
        Self { format: FORMAT, page: Page::Closed, drafts: Vec::new(), written: ProblemSet::default() }
    }
}

impl Store {
    /// None if this release cannot read it.
    pub fn from_text(text: &str) -> Option<Self> {
        let is_sound = |store: &Self| {
            let has_page = !matches!(store.page, Page::Answering(index) if index >= store.drafts.len());
            store.format == FORMAT && has_page && store.drafts.iter().all(Draft::is_sound)
        };
        serde_json::from_str(text).ok().filter(is_sound)
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("homework is plain data")
    }

    pub fn holds_work(&self) -> bool {
        self.written != ProblemSet::default() || self.drafts.iter().any(|draft| draft.answered() > 0)
    }

    /// Shows the draft of this set, which is a new one if there is none. Every other draft stays.
    pub fn open(&mut self, set: ProblemSet) {
        let known = self.drafts.iter().position(|draft| draft.set == set);
        self.page = Page::Answering(known.unwrap_or(self.drafts.len()));
        if known.is_none() {
            let earlier = self.drafts.iter().rfind(|draft| draft.set.title == set.title);
            self.drafts.push(earlier.map_or_else(|| Draft::new(set.clone()), |earlier| earlier.revised(set.clone())));
        }
    }

    pub fn shown_draft(&mut self) -> Option<&mut Draft> {
        if let Page::Answering(index) = self.page { self.drafts.get_mut(index) } else { None }
    }
}
