//! The runs that the host keeps between visits.

use std::rc::Rc;

use super::{Drawing, FileHost, SavedRun};
use crate::lab::runtime::protocol::snapshot_key;
use crate::ui::session::Training;

pub struct Autosaves {
    host: Rc<dyn FileHost>,
    runs: Vec<SavedRun>,
    restored: Option<RestoredAutosave>,
}

struct RestoredAutosave {
    slot: String,
    /// The blob store's key for the model that came from it.
    model_key: String,
}

impl Autosaves {
    pub fn new(host: Rc<dyn FileHost>, runs: Vec<SavedRun>) -> Self {
        Self { host, runs, restored: None }
    }

    /// Those of earlier visits, newest first.
    pub fn runs(&self) -> &[SavedRun] {
        &self.runs
    }

    /// Asks the host for the files of one of [`Self::runs`].
    pub fn restore(&self, index: usize) {
        self.host.restore(&self.runs[index].slot);
    }

    pub fn delete(&mut self, index: usize) {
        self.host.discard(Some(&self.runs.remove(index).slot));
    }

    /// Deletes this visit's autosave.
    pub(super) fn delete_own(&self) {
        self.host.discard(None);
    }

    pub(super) fn mark_restored(&mut self, slot: &str, model_key: &str) {
        self.restored = Some(RestoredAutosave { slot: slot.into(), model_key: model_key.into() });
    }

    /// Stores the run's snapshot of `step`, in place of any autosave that the run was restored from.
    pub(super) fn store(&mut self, training: &Training, step: u32, drawing: Option<Drawing>) {
        let replaced = self.restored.take_if(|restored| training.origin.keys().any(|key| *key == restored.model_key));
        let slot = replaced.map(|restored| restored.slot).unwrap_or_default();
        self.runs.retain(|run| run.slot != slot);
        let run = SavedRun { slot, data: training.experiment.data.clone(), step, drawing };
        self.host.autosave(&run, &snapshot_key(training.id), training.origin.own_data.as_deref());
    }
}
