//! Writing a file so that no reader, and no crash, ever meets half of it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// A file that takes the place of another only once it is whole. Making one before long work finds out early whether
/// the path can be written, and leaves nothing on the disk.
#[derive(Clone)]
pub struct AtomicFile {
    /// As the user gave it.
    path: PathBuf,
    /// Where that leads, past any symbolic links. A pipe or a device has none: it is written to, never replaced.
    target: Option<PathBuf>,
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::File(format!("cannot write {}: {cause}", path.display()))
}

impl AtomicFile {
    pub fn new(path: &Path) -> Result<Self> {
        let target = match path.metadata() {
            Ok(found) if found.is_dir() => return Err(unwritable(path, "it is a folder")),
            Ok(found) if found.permissions().readonly() => return Err(unwritable(path, "it is read-only")),
            Ok(found) if !found.is_file() => None,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(unwritable(path, error)),
            _ => Some(resolve(path).map_err(|error| unwritable(path, error))?),
        };
        if let Some(target) = &target {
            draft_beside(target).map_err(|error| unwritable(path, error))?;
        }
        Ok(Self { path: path.into(), target })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is a pipe or a device, where a second write would follow the first.
    pub fn is_stream(&self) -> bool {
        self.target.is_none()
    }

    /// Whether `other` leads to the same file, which need not exist yet.
    pub fn is_same_as(&self, other: &Path) -> bool {
        match &self.target {
            // Only regular files, since opening a pipe would wait for its writer.
            Some(target) if other.is_file() => same_file::is_same_file(target, other).unwrap_or(false),
            Some(target) => !other.exists() && resolve(other).is_ok_and(|other| other == *target),
            None => false,
        }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_with(|file| file.write_all(bytes))
    }

    pub fn write_with(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut buffered = BufWriter::new(file);
            contents(&mut buffered)?;
            buffered.flush()
        };
        let written = match &self.target {
            Some(target) => replace(target, fill),
            None => File::create(&self.path).and_then(|stream| fill(&stream)),
        };
        written.map_err(|error| unwritable(&self.path, error))
    }
}

/// The absolute path that `path` leads to. Unlike `canonicalize`, it needs only the folder to exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    // `file_name` overlooks a final `/` or `/.`.
    let is_last = |name: &&OsStr| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes());
    let name = path.file_name().filter(is_last).ok_or_else(|| io::Error::other("it names a folder, not a file"))?;
    let folder = Path::new(".").join(path).with_file_name("").canonicalize()?;
    match path.read_link() {
        Ok(link) => resolve(&folder.join(link)),
        Err(_) => Ok(folder.join(name)),
    }
}

fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    // `File::create_new` gives the usual permissions, where a temporary file's are private.
    let draft = tempfile::Builder::new().make_in(target.with_file_name(""), |path| File::create_new(path));
    // The whole error would name the draft.
    draft.map_err(|error| error.kind().into())
}

fn replace(target: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let draft = draft_beside(target)?;
    if let Ok(old) = target.metadata() {
        // Not every file system has permissions, and the contents matter more.
        let _ = draft.as_file().set_permissions(old.permissions());
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}
