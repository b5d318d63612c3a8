//! One set of files, from when the lab starts to read it until it is accepted or dropped.

use std::rc::Rc;

use super::{Drawing, FileHost};
use crate::data::files::Reading;
use crate::lab::Experiment;
use crate::lab::model::import::{FileContents, Input, Preview};
use crate::lab::runtime::protocol::{Command, JobId};
use crate::ui::session::client::Client;
use crate::ui::view::LinkCursor;

pub enum ImportPurpose {
    /// The user sees what was understood, and decides.
    Offer,
    /// The files of an autosave.
    Restore { slot: String },
    /// A drawing, to train on at once.
    Train,
    /// A link's drawing, with that link's settings.
    Link { experiment: Box<Experiment>, cursor: Option<LinkCursor> },
}

pub struct ImportSource {
    pub name: String,
    pub inputs: Vec<Input>,
    /// What the inputs were made from, if they were drawn.
    pub drawing: Option<Drawing>,
}

pub struct Import {
    pub source: ImportSource,
    pub purpose: ImportPurpose,
    pub reading: Reading,
    pub preview: Option<Preview>,
    job: JobId,
    client: Client,
    host: Rc<dyn FileHost>,
}

impl Import {
    pub fn start(client: Client, host: Rc<dyn FileHost>, source: ImportSource, purpose: ImportPurpose) -> Self {
        let job = client.fresh_id();
        let import = Self { source, purpose, reading: Reading::default(), preview: None, job, client, host };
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
        self.client.link.send(Command::Read(self.job, self.source.inputs.clone(), self.reading.clone()));
    }

    pub fn cancel(&self) {
        self.client.link.send(Command::Cancel(self.job));
    }

    pub fn is_for(&self, job: JobId) -> bool {
        self.job == job
    }

    pub fn is_being_read(&self) -> bool {
        self.preview.is_none()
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
