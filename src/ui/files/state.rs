//! The imports and the autosaves, and the blobs that they leave with the host.

use std::collections::HashSet;
use std::rc::Rc;

use super::import::ImportPurpose;
use super::{Autosaves, FileHost, Importer, SavedRun};
use crate::lab::model::import::Preview;
use crate::lab::runtime::protocol::{JobId, RunId, snapshot_key};
use crate::ui::session::Session;
use crate::ui::session::client::Client;
use crate::ui::view::{Tab, View};

pub struct Files {
    pub host: Rc<dyn FileHost>,
    pub importer: Importer,
    pub autosaves: Autosaves,
    /// The keys that are in the blob store, to be forgotten once nothing needs them.
    blobs: HashSet<String>,
}

impl Files {
    pub fn new(client: &Client, host: Rc<dyn FileHost>, saved: Vec<SavedRun>) -> Self {
        Self {
            importer: Importer::new(client.clone(), host.clone()),
            autosaves: Autosaves::new(host.clone(), saved),
            host,
            blobs: HashSet::new(),
        }
    }

    /// Takes in what the lab has read. Only the user's own files, and failures, wait for a decision.
    pub fn take_preview(&mut self, job: JobId, preview: Preview, main: &mut Session, view: &mut View) {
        self.blobs.extend(preview.keys().cloned());
        let Some(import) = self.importer.pending.as_mut().filter(|import| import.is_for(job)) else { return };
        let is_settled = preview.failure.is_none() && !matches!(import.purpose, ImportPurpose::Offer);
        import.preview = Some(preview);
        if is_settled {
            self.accept_import(main, view);
        }
    }

    /// Opens what has been read as the user's run.
    pub fn accept_import(&mut self, main: &mut Session, view: &mut View) {
        let Some(mut import) = self.importer.pending.take() else { return };
        let Some(preview) = import.preview.take() else { return };
        if let (ImportPurpose::Restore { slot }, Some(model)) = (&import.purpose, &preview.model) {
            self.autosaves.mark_restored(slot, &model.key);
        }
        // A link says which tab to show.
        if !matches!(import.purpose, ImportPurpose::Link { .. }) {
            view.tab = Tab::Explore;
        }
        self.importer.apply(import, preview, main);
    }

    /// The host keeps a copy of each snapshot that holds training or the user's own data.
    pub fn take_snapshot(&mut self, run: RunId, step: u32, main: &Session) {
        self.blobs.insert(snapshot_key(run));
        let training = &main.training;
        if run != training.id {
            return;
        }
        if training.holds_work() || training.origin.own_data.is_some() {
            self.autosaves.store(training, step, self.importer.drawing_behind(main));
        } else if self.importer.own_data.is_none() {
            self.autosaves.delete_own();
        }
    }

    /// The keys that a session's model needs, and those of any model proposed to replace it.
    pub fn blobs_used_by(session: &Session) -> impl Iterator<Item = String> {
        session.proposed.iter().chain([&session.training.origin]).flat_map(|model| model.keys()).cloned()
    }

    /// Keeps the blobs `in_use` by sessions, the snapshot of the user's run, and what the importer holds.
    pub fn forget_unused_blobs(&mut self, main: &Session, mut in_use: Vec<String>) {
        in_use.push(snapshot_key(main.training.id));
        in_use.extend(self.importer.blobs().cloned());
        self.blobs.extract_if(|key| !in_use.contains(key)).for_each(|key| self.host.forget(&key));
    }
}
