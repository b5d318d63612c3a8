//! What stands in for the page around the screen.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::job_memo::Recorder;
use super::stand_in_hub::StandInHub;
use crate::lab::BackendSettings;
use crate::lab::model::import::{FileContents, Input};
use crate::lab::service::protocol::{Command, Event};
use crate::native::{BlobStore, LabThread};
use crate::ui::{FileEvent, FileHost, HubRequest, LabLink, SavedRun};

pub const ADDRESS: &str = "https://example.org/backstep/";

/// A file's name and contents.
pub type NamedFile = (String, Vec<u8>);

/// One slot of the browser's storage.
#[derive(Clone, PartialEq)]
pub struct Autosave {
    pub run: SavedRun,
    files: Vec<NamedFile>,
}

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
    /// The autosaves of earlier visits, newest first.
    pub earlier_autosaves: RefCell<Vec<Autosave>>,
    pub own_autosave: RefCell<Option<Autosave>>,
    /// The fragment that the address was last given.
    pub followed: RefCell<Option<String>>,
    pub homework: RefCell<Option<String>>,
    pub hub: RefCell<StandInHub>,
    pub may_drop_homework: Cell<bool>,
    pub recorder: RefCell<Option<Recorder>>,
}

fn input((name, bytes): NamedFile) -> Input {
    Input { name, size: bytes.len() as u64, contents: FileContents::Inline(bytes) }
}

impl TestHost {
    pub fn with_lab() -> Self {
        let blobs = BlobStore::default();
        Self { lab: Some(LabThread::new(blobs.clone(), Arc::new(|| ()))), blobs, ..Self::default() }
    }

    pub fn lose_lab(&self, cause: &str) {
        self.staged_event.replace(Some(Event::Lost(cause.into())));
    }

    /// A later visit in the same browser.
    pub fn next_visit(&self) -> Self {
        let mut autosaves = self.earlier_autosaves.take();
        if let Some(mut own) = self.own_autosave.take() {
            own.run.slot = autosaves.first().map_or("0".into(), |newest| format!("{}+", newest.run.slot));
            autosaves.insert(0, own);
        }
        Self {
            earlier_autosaves: autosaves.into(),
            homework: self.homework.clone(),
            hub: self.hub.clone(),
            ..Self::with_lab()
        }
    }

    pub fn saved_runs(&self) -> Vec<SavedRun> {
        self.earlier_autosaves.borrow().iter().map(|autosave| autosave.run.clone()).collect()
    }

    pub fn deliver(&self, file: NamedFile) {
        self.deliver_folder(vec![file]);
    }

    pub fn deliver_folder(&self, files: Vec<NamedFile>) {
        self.file_event.replace(Some(FileEvent::Files(files.into_iter().map(input).collect())));
    }
}

impl LabLink for TestHost {
    fn send(&self, command: Command) {
        if let Command::Start(backend) = command {
            self.backend.set(Some(backend));
        }
        let is_answered = self.recorder.borrow_mut().as_mut().is_some_and(|recorder| recorder.answers(&command));
        if let Some(lab) = self.lab.as_ref().filter(|_| !is_answered) {
            lab.send(command);
        }
    }

    fn receive(&self) -> Option<Event> {
        let recorder = &mut *self.recorder.borrow_mut();
        let staged = self.staged_event.take().or_else(|| recorder.as_mut()?.replayed.pop_front());
        let event = staged.or_else(|| self.lab.as_ref()?.receive())?;
        recorder.iter_mut().for_each(|recorder| recorder.record(&event));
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

    fn ask_hub(&self, number: u32, request: HubRequest) {
        self.file_event.replace(self.hub.borrow_mut().answer(request).map(|event| FileEvent::Hub(number, event)));
    }

    fn hub_name(&self) -> String {
        "hub.example.org".into()
    }

    fn address(&self) -> Option<String> {
        Some(ADDRESS.into())
    }

    fn follow(&self, fragment: &str) {
        self.followed.replace(Some(fragment.into()));
    }

    fn autosave(&self, run: &SavedRun, model: &str, data: Option<&str>) {
        let keys = [("model.safetensors", Some(model)), ("data.safetensors", data)];
        let files = keys.into_iter().filter_map(|(name, key)| Some((name.into(), self.blobs.fetch(key?).unwrap())));
        self.own_autosave.replace(Some(Autosave { run: run.clone(), files: files.collect() }));
        self.discard(Some(&run.slot));
    }

    fn kept_homework(&self) -> Option<String> {
        self.homework.borrow().clone()
    }

    fn may_drop_homework(&self) -> bool {
        self.may_drop_homework.get()
    }

    fn keep_homework(&self, text: &str) -> bool {
        self.homework.replace(Some(text.into()));
        true
    }

    fn restore(&self, slot: &str) {
        let autosaves = self.earlier_autosaves.borrow();
        let Autosave { run, files } = autosaves.iter().find(|autosave| autosave.run.slot == slot).unwrap().clone();
        self.file_event.replace(Some(FileEvent::Restored(run, files.into_iter().map(input).collect())));
    }

    fn discard(&self, slot: Option<&str>) {
        match slot {
            Some(slot) => self.earlier_autosaves.borrow_mut().retain(|autosave| autosave.run.slot != slot),
            None => drop(self.own_autosave.take()),
        }
    }
}
