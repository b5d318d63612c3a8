//! One set of files, from when the lab starts to read it until it is accepted or dropped.

use std::rc::Rc;
use std::sync::Arc;

use super::FileHost;
use crate::data::files::Reading;
use crate::data::{DataInfo, Drawing};
use crate::lab::Frozen;
use crate::lab::model::import::{FileContents, Input, Preview, ReadRequest};
use crate::lab::service::protocol::{Command, JobId};
use crate::ui::session::ModelSlot;
use crate::ui::session::client::Client;

pub enum ImportPurpose {
    /// The user sees what was understood, and decides.
    Offer,
    /// The files of an autosave.
    Restore { slot: String, sketch: Option<Drawing> },
    /// A drawing, to train on at once.
    Train,
    /// A link's drawing.
    Link,
    /// A pin's checkpoint, with the weights that it was to improve on.
    Pin { before: Option<Arc<Frozen>> },
}

pub struct ImportSource {
    pub name: String,
    pub inputs: Vec<Input>,
    /// What the inputs were made from, if they were drawn.
    pub drawing: Option<Drawing>,
    /// The data that the open model lacks, which the inputs may hold.
    pub wanted: Option<DataInfo>,
}

pub struct Import {
    pub source: ImportSource,
    pub purpose: ImportPurpose,
    pub reading: Reading,
    pub preview: Option<Preview>,
    /// Whether it has been accepted, and the user is being asked about what it would replace.
    pub awaits_answer: bool,
    job: JobId,
    client: Client,
    host: Rc<dyn FileHost>,
}

impl Import {
    pub fn start(client: Client, host: Rc<dyn FileHost>, source: ImportSource, purpose: ImportPurpose) -> Self {
        let job = client.fresh_id();
        let reading = source.drawing.as_ref().map_or_else(Reading::default, |_| Drawing::reading());
        let import = Self { source, purpose, reading, preview: None, awaits_answer: false, job, client, host };
        import.ask_lab();
        import
    }

    pub fn read_again(&mut self, reading: Reading) {
        self.cancel();
        self.job = self.client.fresh_id();
        self.preview = None;
        self.reading = reading;
        self.ask_lab();
    }

    fn ask_lab(&self) {
        let ImportSource { inputs, wanted, .. } = &self.source;
        let request = ReadRequest { inputs: inputs.clone(), reading: self.reading.clone(), wanted: wanted.clone() };
        self.client.link.send(Command::Read(self.job, request.into()));
    }

    pub fn cancel(&self) {
        self.client.link.send(Command::Cancel(self.job));
    }

    pub fn is_for(&self, job: JobId) -> bool {
        self.job == job
    }

    /// Whether a link asked for it, and not the user.
    pub fn is_linked(&self) -> bool {
        matches!(self.purpose, ImportPurpose::Link | ImportPurpose::Pin { .. })
    }

    pub fn is_being_read(&self) -> bool {
        self.preview.is_none()
    }

    /// The drawing that its data was made from, if any.
    pub fn drawing(&self) -> Option<&Drawing> {
        self.source.drawing.as_ref().or_else(|| self.preview.as_ref()?.model.as_ref()?.drawing.as_ref())
    }

    /// What it would put on the drawing pad.
    pub fn sketch(&self) -> Option<&Drawing> {
        match &self.purpose {
            ImportPurpose::Restore { sketch: Some(sketch), .. } => Some(sketch),
            ImportPurpose::Train => None,
            _ => self.drawing(),
        }
    }

    /// Whether it holds only the data that the open model was opened without.
    pub fn completes(&self, main: &ModelSlot) -> bool {
        let read = self.preview.as_ref().filter(|preview| preview.model.is_none()).and_then(|read| read.data.as_ref());

        read.is_some_and(|read| read.is_wanted) && main.wanted_data() == self.source.wanted
    }

    /// Whether it holds images for an open model that came without any.
    pub fn is_for_imported_model(&self) -> bool {
        let read = self.preview.as_ref().filter(|preview| preview.model.is_none()).and_then(|read| read.data.as_ref());
        read.is_some_and(|read| read.is_wanted) && self.source.wanted.as_ref().is_some_and(|wanted| wanted.count == 0)
    }

    pub fn needs_a_decision(&self) -> bool {
        matches!(self.purpose, ImportPurpose::Offer) || self.preview.is_some()
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        for input in &self.source.inputs {
            if let FileContents::Stored(key) = &input.contents {
                self.host.forget(key);
            }
        }
    }
}
