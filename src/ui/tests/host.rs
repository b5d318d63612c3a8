//! What stands in for the page around the screen.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::lab::BackendSettings;
use crate::lab::model::import::{FileContents, Input};
use crate::lab::runtime::protocol::{Command, Event};
use crate::native::{BlobStore, LabThread};
use crate::ui::{FileEvent, FileHost, LabLink};

pub const ADDRESS: &str = "https://example.org/backstep/";

/// A file's name and contents.
pub type NamedFile = (String, Vec<u8>);

/// A lab whose loss can be staged, and a file host that keeps what it is handed. The default one has no lab.
#[derive(Default)]
pub struct TestHost {
    lab: Option<LabThread>,
    blobs: BlobStore,
    /// What the lab was last told to start with.
    pub backend: Cell<Option<BackendSettings>>,
    /// How many events the screen has taken.
    pub events_taken: Cell<usize>,
    staged_event: RefCell<Option<Event>>,
    /// What the user picks when the screen next asks for files.
    pub to_choose: RefCell<Option<NamedFile>>,
    file_event: RefCell<Option<FileEvent>>,
    /// The last file that the user was handed.
    pub download: RefCell<Option<NamedFile>>,
}

impl TestHost {
    pub fn with_lab() -> Self {
        let blobs = BlobStore::default();
        Self { lab: Some(LabThread::new(blobs.clone(), Arc::new(|| ()))), blobs, ..Self::default() }
    }

    pub fn lose_lab(&self, cause: &str) {
        self.staged_event.replace(Some(Event::Lost(cause.into())));
    }

    pub fn deliver(&self, (name, bytes): NamedFile) {
        let input = Input { name, size: bytes.len() as u64, contents: FileContents::Inline(bytes) };
        self.file_event.replace(Some(FileEvent::Files(vec![input])));
    }
}

impl LabLink for TestHost {
    fn send(&self, command: Command) {
        if let Command::Start(backend) = command {
            self.backend.set(Some(backend));
        }
        if let Some(lab) = &self.lab {
            lab.send(command);
        }
    }

    fn receive(&self) -> Option<Event> {
        let event = self.staged_event.take().or_else(|| self.lab.as_ref()?.receive())?;
        self.events_taken.update(|count| count + 1);
        Some(event)
    }

    fn restart(&self) {
        self.lab.iter().for_each(LabThread::restart);
    }
}

impl FileHost for TestHost {
    fn choose(&self, _: bool) {
        self.deliver(self.to_choose.take().expect("the test has a file to choose"));
    }

    fn save(&self, name: &str, contents: FileContents) {
        let bytes = match contents {
            FileContents::Stored(key) => self.blobs.fetch(&key).unwrap(),
            FileContents::Inline(bytes) => bytes,
        };
        self.download.replace(Some((name.into(), bytes)));
    }

    fn forget(&self, key: &str) {
        self.blobs.forget(key);
    }

    fn next_event(&self) -> Option<FileEvent> {
        self.file_event.take()
    }

    fn address(&self) -> Option<String> {
        Some(ADDRESS.into())
    }
}
