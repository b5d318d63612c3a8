//! The desktop's file dialogs.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use rfd::AsyncFileDialog;

use super::atomic_file::AtomicFile;
use super::host::BlobStore;
use super::hub::HubSettings;
use super::hub_answers::answer;
use super::lab_thread::Wake;
use crate::error::Result;
use crate::lab::model::import::{FileContents, Input};
use crate::ui::{FileEvent, FileHost, HubEvent, HubRequest};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub struct NativeFileHost {
    blobs: BlobStore,
    wake: Wake,
    events: (Sender<FileEvent>, Receiver<FileEvent>),
    /// The number of the newest. A download for any other stops.
    hub_request: Arc<AtomicU32>,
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
        Self { blobs, wake, events: channel(), hub_request: Arc::default() }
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
        self.hub_request.store(number, Ordering::Relaxed);
        let newest = self.hub_request.clone();
        let events = self.events.0.clone();
        let wake = self.wake.clone();
        let mut reported = Instant::now();
        let watch = move |received| {
            if reported.elapsed() > PROGRESS_INTERVAL {
                reported = Instant::now();
                // The window may have closed.
                let _ = events.send(FileEvent::Hub(number, HubEvent::Progress(received)));
                wake();
            }
            if newest.load(Ordering::Relaxed) == number { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        self.in_background(async move {
            Ok(answer(request, HubSettings::from_environment(), watch).map(|event| FileEvent::Hub(number, event)))
        });
    }

    fn hub_name(&self) -> String {
        HubSettings::from_environment().host().into()
    }

    fn next_event(&self) -> Option<FileEvent> {
        self.events.1.try_recv().ok()
    }
}
