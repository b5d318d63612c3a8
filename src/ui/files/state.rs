//! The imports, the drawing and the autosaves, and the blobs that they leave with the host.

use std::collections::HashSet;
use std::rc::Rc;

use egui::Context;

use super::import::{Import, ImportPurpose};
use super::{Autosaves, DrawingPad, FileHost, Hub, HubEvent, Importer, SavedRun, hub_dialog, import_dialog};
use crate::lab::model::import::Preview;
use crate::lab::service::protocol::{JobId, RunId, snapshot_key};
use crate::ui::figure::numbers::count;
use crate::ui::session::ModelSlot;
use crate::ui::session::client::Client;
use crate::ui::view::{Tab, View};
use crate::ui::widgets::Question;

pub struct Files {
    pub host: Rc<dyn FileHost>,
    pub importer: Importer,
    pub hub: Hub,
    pub autosaves: Autosaves,
    pub drawing_pad: DrawingPad,
    /// The keys that are in the blob store, to be forgotten once nothing needs them.
    blobs: HashSet<String>,
}

impl Files {
    pub fn new(client: &Client, host: Rc<dyn FileHost>, saved: Vec<SavedRun>) -> Self {
        Self {
            importer: Importer::new(client.clone(), host.clone()),
            hub: Hub::new(host.clone()),
            autosaves: Autosaves::new(host.clone(), saved),
            drawing_pad: DrawingPad::default(),
            host,
            blobs: HashSet::new(),
        }
    }

    /// Takes in what the lab has read. Only the user's own files, and failures, wait for a decision.
    pub fn take_preview(&mut self, job: JobId, preview: Preview, main: &mut ModelSlot, view: &mut View) {
        self.blobs.extend(preview.keys().cloned());
        let Some(import) = self.importer.pending.as_mut().filter(|import| import.is_for(job)) else { return };
        let is_settled = preview.failure.is_none() && !matches!(import.purpose, ImportPurpose::Offer);
        import.preview = Some(preview);
        if is_settled {
            self.accept_import(main, view);
        }
    }

    pub fn take_hub_event(&mut self, request: u32, event: HubEvent, main: &mut ModelSlot, view: &mut View) {
        self.blobs.extend(self.hub.take(request, event, main, view));
    }

    /// Opens what has been read as the user's run, or asks first if that would lose any work.
    fn accept_import(&mut self, main: &mut ModelSlot, view: &mut View) {
        let Some(mut import) = self.importer.pending.take() else { return };
        if Replaced::by(&import, main, &self.drawing_pad).is_anything() {
            import.awaits_answer = true;
            self.importer.pending = Some(import);
        } else {
            self.open(import, main, view);
        }
    }

    fn open(&mut self, import: Import, main: &mut ModelSlot, view: &mut View) {
        let model = import.preview.as_ref().and_then(|preview| preview.model.as_ref());
        if let (ImportPurpose::Restore { slot, sketch }, Some(model)) = (&import.purpose, model) {
            self.autosaves.mark_restored(slot, &model.key);
            // Nothing else would show that it is back.
            self.drawing_pad.is_open = sketch.is_some() && model.step == 0;
        }
        if let Some(sketch) = import.sketch() {
            self.drawing_pad.replace(sketch.clone(), import.is_linked());
        }
        let resumes_here = matches!(import.purpose, ImportPurpose::Restore { .. }) && view.tab.shows_users_model();
        // A link says which tab to show.
        if !self.importer.apply(import, main) && !resumes_here {
            view.tab = Tab::Explore;
        }
    }

    #[cfg(any(test, target_arch = "wasm32"))]
    pub fn is_asking(&self) -> bool {
        self.autosaves.to_delete.is_some() || self.importer.pending.as_ref().is_some_and(|import| import.awaits_answer)
    }

    pub fn show_dialogs(&mut self, context: &Context, main: &mut ModelSlot, view: &mut View) {
        if self.drawing_pad.show(context, &mut self.importer) {
            self.autosave(main);
        }
        self.autosaves.ask_before_deleting(context);
        hub_dialog::show(context, &mut self.hub);
        let Some(import) = self.importer.pending.as_ref().filter(|import| import.awaits_answer) else {
            if import_dialog::show(context, &mut self.importer) {
                self.accept_import(main, view);
            }
            return;
        };
        let Some(agreed) = Replaced::by(import, main, &self.drawing_pad).ask(context) else { return };
        if let Some(import) = self.importer.pending.take().filter(|_| agreed) {
            self.open(import, main, view);
        }
    }

    pub fn take_snapshot(&mut self, run: RunId, main: &ModelSlot) {
        self.blobs.insert(snapshot_key(run));
        if run == main.run_id() {
            self.autosave(main);
        }
    }

    fn autosave(&mut self, main: &ModelSlot) {
        if let Some(session) = main.session() {
            self.autosaves.store(&session.training, self.drawing_pad.own_drawing());
        }
    }

    /// Keeps the blobs `in_use` by models, and what the importer holds.
    pub fn forget_unused_blobs(&mut self, mut in_use: Vec<String>) {
        in_use.extend(self.importer.blobs().cloned());
        self.blobs.extract_if(|key| !in_use.contains(key)).for_each(|key| self.host.forget(&key));
    }
}

/// The user's work that an import would take the place of.
struct Replaced {
    /// Of the user's training.
    steps: Option<u32>,
    drawing: bool,
}

impl Replaced {
    fn by(import: &Import, main: &ModelSlot, pad: &DrawingPad) -> Self {
        Self {
            steps: (main.holds_work() && !import.completes(main)).then(|| main.step()),
            drawing: import.sketch().zip(pad.own_drawing()).is_some_and(|(new, old)| new != old),
        }
    }

    fn is_anything(&self) -> bool {
        self.steps.is_some() || self.drawing
    }

    fn ask(&self, context: &Context) -> Option<bool> {
        let title = if self.steps.is_some() { "Discard the trained model?" } else { "Discard your drawing?" };
        let steps = self.steps.map(|steps| format!("the {} steps trained so far", count(steps)));
        let lost: Vec<String> = steps.into_iter().chain(self.drawing.then(|| "your drawing".into())).collect();
        let text = format!("If you go on, {} will be lost.", lost.join(" and "));
        Question { title, text: &text, verb: "Discard" }.ask(context)
    }
}
