//! One model's folder in the standard cache: `blobs/ETAG`, `snapshots/COMMIT/PATH` as links to those, and
//! `refs/BRANCH` with a commit.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::lab::model::diffusers::{HubFile, Listing};

pub struct ModelCache {
    folder: PathBuf,
    locks: PathBuf,
}

/// A blob on its way. No other client writes it while this lives.
pub struct PartialBlob {
    /// Open for appending.
    pub file: File,
    path: PathBuf,
    _lock: File,
}

pub fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn with_folder(path: &Path) -> io::Result<&Path> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| path)
}

impl ModelCache {
    pub fn new(cache: &Path, name: &str) -> Self {
        let folder = format!("models--{}", name.replace('/', "--"));
        Self { locks: cache.join(".locks").join(&folder), folder: cache.join(folder) }
    }

    fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    fn blob(&self, etag: &str) -> PathBuf {
        self.folder.join("blobs").join(etag)
    }

    /// The files that it has of a branch, a tag or a commit.
    pub fn listing(&self, revision: &str) -> Option<Listing> {
        let commit = fs::read_to_string(self.folder.join("refs").join(revision));
        let commit = commit.as_deref().map_or(revision, str::trim);
        let snapshot = is_commit(commit).then(|| self.snapshot(commit))?;
        let file = |entry: walkdir::DirEntry| {
            let parts = entry.path().strip_prefix(&snapshot).ok()?.iter().map(|part| part.to_string_lossy());
            Some(HubFile { path: Vec::from_iter(parts).join("/"), size: entry.metadata().ok()?.len() })
        };
        let files = walkdir::WalkDir::new(&snapshot).follow_links(true).into_iter().flatten().filter_map(file);
        Some(Listing { commit: commit.into(), licence: None, files: files.collect() })
    }

    pub fn set_commit(&self, revision: &str, commit: &str) -> io::Result<()> {
        fs::write(with_folder(&self.folder.join("refs").join(revision))?, commit)
    }

    pub fn find(&self, commit: &str, name: &str) -> Option<PathBuf> {
        Some(self.snapshot(commit).join(name)).filter(|path| path.is_file())
    }

    pub fn has_blob(&self, etag: &str) -> bool {
        self.blob(etag).is_file()
    }

    /// With what an earlier download left. There is none while another is under way.
    pub fn start_blob(&self, etag: &str) -> io::Result<Option<PartialBlob>> {
        let lock = File::create(with_folder(&self.locks.join(format!("{etag}.lock")))?)?;
        // Some file systems have no locks.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(None);
        }
        let path = self.blob(&format!("{etag}.incomplete"));
        let file = File::options().create(true).append(true).open(with_folder(&path)?)?;
        Ok(Some(PartialBlob { file, path, _lock: lock }))
    }

    pub fn finish_blob(&self, etag: &str, partial: PartialBlob) -> io::Result<()> {
        partial.file.sync_all()?;
        fs::rename(&partial.path, self.blob(etag))
    }

    /// Gives a blob its name in a commit.
    pub fn link(&self, etag: &str, commit: &str, name: &str) -> io::Result<PathBuf> {
        let path = self.snapshot(commit).join(name);
        // A link whose blob was deleted may be there.
        let _ = fs::remove_file(with_folder(&path)?);
        #[cfg(unix)]
        if std::os::unix::fs::symlink(format!("../{}blobs/{etag}", "../".repeat(name.split('/').count())), &path)
            .is_ok()
        {
            return Ok(path);
        }
        let draft = self.blob(&format!("{etag}.copy"));
        fs::hard_link(self.blob(etag), &draft).or_else(|_| fs::copy(self.blob(etag), &draft).map(drop))?;
        fs::rename(draft, &path).map(|()| path)
    }
}
