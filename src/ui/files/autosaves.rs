//! The runs that the host keeps between visits.

use std::rc::Rc;

use egui::Context;

use super::{FileHost, SavedRun};
use crate::data::Drawing;
use crate::lab::service::protocol::snapshot_key;
use crate::ui::session::Training;
use crate::ui::widgets::Question;

pub struct Autosaves {
    host: Rc<dyn FileHost>,
    runs: Vec<SavedRun>,
    restored: Option<RestoredAutosave>,
    /// The one that the user is being asked about.
    pub to_delete: Option<SavedRun>,
    pub may_be_cleared: bool,
}

struct RestoredAutosave {
    slot: String,
    /// The blob store's key for the model that came from it.
    model_key: String,
}

impl Autosaves {
    pub fn new(host: Rc<dyn FileHost>, mut runs: Vec<SavedRun>) -> Self {
        runs.sort_by_key(|run| run.step == 0);
        Self { host, runs, restored: None, to_delete: None, may_be_cleared: false }
    }

    /// Those of earlier visits: the trained ones and then the rest, each newest first.
    pub fn runs(&self) -> &[SavedRun] {
        &self.runs
    }

    /// Asks the host for the files of one of [`Self::runs`].
    pub fn restore(&self, index: usize) {
        self.host.restore(&self.runs[index].slot);
    }

    pub fn ask_before_deleting(&mut self, context: &Context) {
        let Some(run) = &self.to_delete else { return };
        let text = format!("Your {} will be gone for good.", run.description());
        let question = Question { title: "Delete what this browser kept?", text: &text, verb: "Delete it" };
        let Some(agreed) = question.ask(context) else { return };
        if let Some(run) = self.to_delete.take().filter(|_| agreed) {
            self.runs.retain(|kept| kept.slot != run.slot);
            self.host.discard(Some(&run.slot));
        }
    }

    pub(super) fn mark_restored(&mut self, slot: &str, model_key: &str) {
        self.restored = Some(RestoredAutosave { slot: slot.into(), model_key: model_key.into() });
    }

    /// Stores the run's snapshot and the user's drawing, in place of any autosave that they were restored from.
    /// With neither training nor a drawing, this visit leaves no autosave.
    pub(super) fn store(&mut self, training: &Training, sketch: Option<&Drawing>) {
        let Some(snapshot_step) = training.snapshot_step else { return };
        let step = if training.holds_work() { snapshot_step } else { 0 };
        if step == 0 && sketch.is_none() {
            return self.host.discard(None);
        }
        let replaced = self.restored.take_if(|restored| training.origin.keys().any(|key| *key == restored.model_key));
        let slot = replaced.map(|restored| restored.slot).unwrap_or_default();
        self.runs.retain(|run| run.slot != slot);
        let drawing = training.origin.drawing.clone();
        let sketch = sketch.filter(|&sketch| drawing.as_ref() != Some(sketch)).cloned();
        let run = SavedRun { slot, data: training.experiment.data.clone(), step, drawing, sketch };
        self.host.autosave(&run, &snapshot_key(training.run.id), training.origin.own_data.as_deref());
    }
}
