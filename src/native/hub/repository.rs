use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use super::HubSettings;
use super::cache::{ModelCache, is_commit};
use super::client::{Client, FileInfo};
use crate::data::files::check_sizes;
use crate::error::{Error, Result};
use crate::lab::model::diffusers::{HubName, Layout, Listing};

/// One model, on the Hub and in the cache.
pub struct Repository {
    pub settings: HubSettings,
    revision: String,
    client: Client,
    cache: ModelCache,
}

/// It is told the bytes that have come so far, and may cancel.
type Watch<'a> = &'a mut dyn FnMut(u64) -> ControlFlow<()>;

impl Repository {
    pub fn new(HubName { name, revision }: &HubName, settings: HubSettings) -> Self {
        Self {
            revision: revision.as_deref().unwrap_or("main").into(),
            client: Client::new(&settings, name),
            cache: ModelCache::new(&settings.cache, name),
            settings,
        }
    }

    /// Whether its name is of a commit, whose files never change.
    pub fn is_pinned(&self) -> bool {
        is_commit(&self.revision)
    }

    /// An earlier download, if it is whole. It contacts no one.
    pub fn kept(&self) -> Option<Listing> {
        self.cache.listing(&self.revision).filter(|listing| Layout::find(&listing.paths()).is_ok())
    }

    /// The files on the Hub that make the model.
    pub fn list(&self) -> Result<Listing> {
        let listing = self.client.list(&self.revision)?;
        let mut listing = listing.only(&Layout::find(&listing.paths())?.names());
        for file in listing.files.iter_mut().filter(|file| file.size == 0) {
            file.size = match self.cache.find(&listing.commit, &file.path).and_then(|path| path.metadata().ok()) {
                Some(cached) => cached.len(),
                None => self.client.describe(&listing.commit, &file.path)?.size,
            };
        }
        Ok(listing)
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::File(format!("cannot write to {}: {cause}", self.settings.cache.display()))
    }

    /// Where the cache has this file, once it has been downloaded if need be.
    pub fn fetch(&self, commit: &str, name: &str, watch: Watch) -> Result<PathBuf> {
        if let Some(path) = self.cache.find(commit, name) {
            return Ok(path);
        }
        let FileInfo { etag, size } = self.client.describe(commit, name)?;
        check_sizes([(name, size)].into_iter()).map_err(Error::File)?;
        if !self.cache.has_blob(&etag) {
            let busy = || Error::File("another download of it is under way. Try again once that has ended".into());
            let partial = self.cache.start_blob(&etag).map_err(|cause| self.unwritable(cause))?.ok_or_else(busy)?;
            self.download(commit, name, size, &partial.file, watch)?;
            self.cache.finish_blob(&etag, partial).map_err(|cause| self.unwritable(cause))?;
        }
        self.cache.link(&etag, commit, name).map_err(|cause| self.unwritable(cause))
    }

    /// Goes on from the end of `file`.
    fn download(&self, commit: &str, name: &str, size: u64, mut file: &File, watch: Watch) -> Result<()> {
        let earlier = file.metadata().map_err(|cause| self.unwritable(cause))?.len();
        let (mut received, mut body) =
            self.client.read(commit, name, if earlier < size { earlier } else { 0 }, size)?;
        if received != earlier {
            file.set_len(received).map_err(|cause| self.unwritable(cause))?;
        }
        let mut chunk = vec![0; 1 << 16];
        let cause = loop {
            if watch(received).is_break() {
                return Err(Error::File("the download was cancelled".into()));
            }
            match body.read(&mut chunk) {
                Ok(0) if received == size => return Ok(()),
                Ok(0) => break "the connection closed".into(),
                Ok(len) => {
                    file.write_all(&chunk[..len]).map_err(|cause| self.unwritable(cause))?;
                    received += len as u64;
                }
                Err(cause) => break cause.to_string(),
            }
            if received > size {
                return Err(self.client.unexpected_answer());
            }
        };
        let [received, size] = [received, size].map(|bytes| bytes as f64 / 1e6);
        Err(Error::File(format!(
            "the download of {name} was cut off at {received:.1} of {size:.1} MB ({cause}). Try again, and it will go on \
             from there"
        )))
    }

    /// Makes this commit the one that [`Self::kept`] finds. Until a newer one is whole, the older one stays in use.
    pub fn keep(&self, commit: &str) {
        if !self.is_pinned() && self.kept().is_none_or(|kept| kept.commit != commit) {
            // A cache that cannot be written still opens.
            let _ = self.cache.set_commit(&self.revision, commit);
        }
    }
}
