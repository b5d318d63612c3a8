//! The desktop's file dialogs.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use rfd::AsyncFileDialog;

use super::atomic_file::AtomicFile;
use super::host::BlobStore;
use super::lab_thread::Wake;
use crate::error::Result;
use crate::lab::model::import::{FileContents, Input};
use crate::ui::{FileEvent, FileHost, HubEvent, HubRequest};

pub struct NativeFileHost {
    blobs: BlobStore,
    wake: Wake,
    events: (Sender<FileEvent>, Receiver<FileEvent>),
}

fn listed(paths: &[PathBuf]) -> Result<Option<FileEvent>> {
    let input = |(name, size, path): (String, u64, PathBuf)| Input {
        name,
        size,
        contents: FileContents::Stored(path.to_string_lossy().into()),
    };
    Ok(if paths.is_empty() {
        None
    } else {
        Some(FileEvent::Files(super::files::list(paths)?.into_iter().map(input).collect()))
    })
}

impl NativeFileHost {
    pub fn new(blobs: BlobStore, wake: Wake) -> Self {
        Self { blobs, wake, events: channel() }
    }

    pub fn take_dropped(&self, paths: Vec<PathBuf>) {
        self.in_background(async move { listed(&paths) });
    }

    /// Waits for a dialog or the disk without holding up the window.
    fn in_background(&self, work: impl Future<Output = Result<Option<FileEvent>>> + Send + 'static) {
        let events = self.events.0.clone();
        let wake = self.wake.clone();
        std::thread::spawn(move || {
            let event =
                futures::executor::block_on(work).unwrap_or_else(|error| Some(FileEvent::Notice(error.to_string())));
            // The window may have closed.
            event.into_iter().for_each(|event| _ = events.send(event));
            wake();
        });
    }
}

impl FileHost for NativeFileHost {
    fn choose(&self, folder: bool) {
        let paths = |chosen: Option<Vec<rfd::FileHandle>>| {
            Vec::from_iter(chosen.iter().flatten().map(|file| file.path().to_owned()))
        };
        if folder {
            let dialog = AsyncFileDialog::new().pick_folders();
            self.in_background(async move { listed(&paths(dialog.await)) });
        } else {
            let dialog = AsyncFileDialog::new().pick_files();
            self.in_background(async move { listed(&paths(dialog.await)) });
        }
    }

    fn save(&self, name: &str, contents: FileContents) {
        let bytes = match contents {
            FileContents::Stored(key) => self.blobs.fetch(&key),
            FileContents::Inline(bytes) => Ok(bytes),
        };
        let dialog = AsyncFileDialog::new().set_file_name(name).save_file();
        self.in_background(async move {
            let Some(file) = dialog.await else { return Ok(None) };
            AtomicFile::new(file.path())?.write(&bytes?).map(|()| None)
        });
    }

    fn forget(&self, key: &str) {
        self.blobs.forget(key);
    }

    fn ask_hub(&self, number: u32, request: HubRequest) {
        let event = match request {
            HubRequest::FindKept(_) => HubEvent::Kept(None),
            HubRequest::List(_) => {
                HubEvent::Failed("the window cannot download a model yet. Drop its folder here".into())
            }
            _ => return,
        };
        self.in_background(async move { Ok(Some(FileEvent::Hub(number, event))) });
    }

    fn hub_name(&self) -> String {
        "huggingface.co".into()
    }

    fn next_event(&self) -> Option<FileEvent> {
        self.events.1.try_recv().ok()
    }
}
