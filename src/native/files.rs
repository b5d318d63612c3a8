use std::io::Write as _;
use std::path::{Path, PathBuf};

use futures::executor::block_on;

use super::NativeHost;
use crate::data::{Dataset, built_in_names, point_file};
use crate::error::{Error, Result};
use crate::lab::{Experiment, Model, load_built_in, load_pretrained};

const MAX_FILE_BYTES: u64 = 256 << 20;

fn read(path: &Path) -> Result<Vec<u8>> {
    let failed = |error| Error::File(format!("cannot read {}: {error}", path.display()));
    if path.metadata().map_err(failed)?.len() > MAX_FILE_BYTES {
        return Err(Error::File(format!("{} is over the limit of 256 MiB", path.display())));
    }
    std::fs::read(path).map_err(failed)
}

/// The experiment's data. Built-in names win over file names.
pub fn load_data(experiment: &Experiment) -> Result<Dataset> {
    let (name, names) = (experiment.data.as_str(), built_in_names());
    let data = if names.contains(&name) {
        block_on(load_built_in(NativeHost::shared().as_ref(), name))?
    } else if Path::new(name).exists() {
        point_file::read(&read(name.as_ref())?).map_err(|error| Error::Data(format!("cannot use {name}: {error}")))?
    } else {
        return Err(Error::Data(format!("{name} is neither a file nor a built-in data set ({})", names.join(", "))));
    };
    data.limited(experiment.training_items)
}

/// A file that takes the place of `path` only once it is whole. Making one before long work
/// finds out early whether the path can be written.
pub struct Replacement {
    path: PathBuf,
    draft: tempfile::NamedTempFile,
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::File(format!("cannot write {}: {cause}", path.display()))
}

impl Replacement {
    pub fn new(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(unwritable(path, "it is a folder"));
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // `File::create_new` gives the usual permissions, where a temporary file's are private.
        let draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path));
        Ok(Self { path: path.into(), draft: draft.map_err(|error| unwritable(path, error.kind()))? })
    }

    pub fn write(mut self, bytes: &[u8]) -> Result<()> {
        self.draft
            .write_all(bytes)
            .and_then(|()| self.draft.as_file().sync_all())
            .map_err(|error| unwritable(&self.path, error))?;
        self.draft.persist(&self.path).map(drop).map_err(|error| unwritable(&self.path, error))
    }
}

impl Model {
    /// Opens a checkpoint, or `pretrained:NAME` for `spiral`, `mnist` or `fashion`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.to_str().and_then(|text| text.strip_prefix("pretrained:")) {
            Some(name) => block_on(load_pretrained(NativeHost::shared().as_ref(), name)),
            None => Self::from_bytes(&read(path)?)
                .map_err(|error| Error::Checkpoint(format!("cannot open {}: {error}", path.display()))),
        }
    }

    /// Writes a checkpoint. A file already there is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Replacement::new(path.as_ref())?.write(&self.to_bytes())
    }
}
