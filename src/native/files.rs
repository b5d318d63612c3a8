use std::path::{Path, PathBuf};

use futures::executor::block_on;

use super::NativeHost;
use super::atomic_file::AtomicFile;
use super::command_files::note_input;
use crate::data::files::{File, Kind, ReadReport, Reading, check_sizes, is_stray};
use crate::data::{Dataset, built_in_names};
use crate::error::{Error, Result};
use crate::lab::model::diffusers::{self, Layout, Source};
use crate::lab::model::import::{keep_diffusers_files, read_files};
use crate::lab::{Experiment, Model, load_built_in, load_pretrained};

/// Five copies of the largest network's weights, and the losses of the longest run.
const MOST_CHECKPOINT_BYTES: u64 = 1536 << 20;

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::File(format!("cannot read {}: {cause}", path.display()))
}

/// Every file of the user's is read here, so that a command knows its inputs.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    note_input(path)?;
    check_sizes([(path.to_string_lossy().as_ref(), size(path)?)].into_iter()).map_err(Error::File)?;
    std::fs::read(path).map_err(|error| unreadable(path, error))
}

/// Whether a whole checkpoint is there. Asking does not make it an input.
pub fn is_checkpoint(path: &Path) -> bool {
    path.is_file() && model_bytes(path).is_ok_and(|bytes| Model::from_bytes(&bytes).is_ok())
}

fn size(path: &Path) -> Result<u64> {
    Ok(path.metadata().map_err(|error| unreadable(path, error))?.len())
}

/// A checkpoint may be larger than any other file.
fn model_bytes(path: &Path) -> Result<Vec<u8>> {
    if size(path)? > MOST_CHECKPOINT_BYTES {
        return Err(Error::File(format!("{} is over the limit of 1.5 GiB for a checkpoint", path.display())));
    }
    std::fs::read(path).map_err(|error| unreadable(path, error))
}

/// Each file at or under these paths: its name from there down, its size and its path.
pub fn list(paths: &[PathBuf]) -> Result<Vec<(String, u64, PathBuf)>> {
    let mut found = Vec::new();
    for root in paths {
        let walk = walkdir::WalkDir::new(root).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_stray(&entry.file_name().to_string_lossy())) {
            let entry = entry.map_err(|error| unreadable(root, error))?;
            let parts: Vec<_> = entry.path().iter().map(|part| part.to_string_lossy()).collect();
            if entry.file_type().is_file() || (entry.depth() == 0 && !entry.file_type().is_dir()) {
                let name = parts[parts.len() - 1 - entry.depth()..].join("/");
                found.push((
                    name.trim_start_matches('.').to_owned(),
                    entry.metadata().map_err(|error| unreadable(root, error))?.len(),
                    entry.into_path(),
                ));
            }
        }
    }
    Ok(found)
}

/// The label file that lies beside an IDX file of images, by MNIST's naming.
fn sibling_labels(images: &Path) -> Option<PathBuf> {
    let name = images.file_name()?.to_str().filter(|name| name.contains("images") && name.contains("idx"))?;
    let name = name.replace("images", "labels").replace("idx3", "idx1");
    [name.clone(), format!("{name}.gz"), name.trim_end_matches(".gz").into()]
        .map(|name| images.with_file_name(name))
        .into_iter()
        .find(|path| path.is_file())
}

/// The file or folder called `name`, and any file of labels. A built-in set has neither.
pub fn data_paths(name: &str, reading: &Reading) -> Vec<PathBuf> {
    let path = Path::new(name);
    let labels = reading.label_file.as_ref().map(PathBuf::from).or_else(|| sibling_labels(path));
    // What is no path may be the name of a file or an array within the data.
    let labels = labels.filter(|labels| labels.exists());
    std::iter::once(path.into()).chain(labels).filter(|_| !built_in_names().contains(&name)).collect()
}

/// Opens a built-in set, a file or a folder. Built-in names win over file names.
pub fn open(name: &str, reading: &Reading, report: &mut ReadReport) -> Result<(Option<Model>, Option<Dataset>)> {
    let path = Path::new(name);
    let names = built_in_names();
    if names.contains(&name) {
        return Ok((None, Some(block_on(load_built_in(NativeHost::shared().as_ref(), name))?)));
    }
    if !path.exists() {
        return Err(Error::Data(format!("{name} is neither a file nor a built-in data set ({})", names.join(", "))));
    }
    let unusable = |error| Error::Data(format!("cannot use {name}: {error}"));
    let mut listed = list(&data_paths(name, reading))?;
    keep_diffusers_files(&mut listed, |(name, ..)| name).map_err(unusable)?;
    check_sizes(listed.iter().map(|(name, size, _)| (name.as_str(), *size))).map_err(Error::File)?;
    let files =
        listed.into_iter().map(|(name, _, path)| Ok(File { name, bytes: read(&path)? })).collect::<Result<_>>()?;
    read_files(files, reading, None, report).map_err(unusable)
}

/// The settings are checked before the weights are read.
fn open_model_folder(folder: &Path) -> Result<Model> {
    let listed = list(&[folder.into()])?;
    let layout = Layout::find(&Vec::from_iter(listed.iter().map(|(name, ..)| name.as_str())))?;
    let file = |wanted: &str| {
        let (name, _, path) = listed.iter().find(|(name, ..)| name == wanted).expect("the layout names listed files");
        Ok(File { name: name.clone(), bytes: read(path)? })
    };
    let mut files = layout.configs().into_iter().map(file).collect::<Result<Vec<_>>>()?;
    diffusers::describe(&layout, &files)?;
    files.push(file(&layout.weights)?);
    diffusers::read(&files, Source { name: layout.folder().unwrap_or("model").into(), revision: None })
}

fn model_in(file: File) -> Result<Model> {
    // PyTorch's own files are zips too, so the name comes first.
    if Layout::is_among(&[&file.name]) {
        Layout::find(&[&file.name])?;
    }
    if file.kind() != Kind::Zip {
        return Model::from_bytes(&file.bytes);
    }
    let (model, _) = read_files(vec![file], &Reading::default(), None, &mut ReadReport::default())?;
    model.ok_or_else(|| Error::Checkpoint("it holds data, and no model".into()))
}

/// Refuses what [`open`] found if it has no data.
pub fn only_data(name: &str, data: Option<Dataset>) -> Result<Dataset> {
    data.ok_or_else(|| Error::Data(format!("{name} is a model, not a data set")))
}

pub fn load_data(experiment: &Experiment, reading: &Reading) -> Result<Dataset> {
    let (_, data) = open(&experiment.data, reading, &mut ReadReport::default())?;
    experiment.divide(&only_data(&experiment.data, data)?)
}

impl Model {
    /// Opens a checkpoint, a folder or a zip in diffusers' layout, or `pretrained:NAME` for a shipped model such as
    /// `spiral`, `mnist` or `fashion`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = path.to_str().unwrap_or_default();
        if let Some(name) = text.strip_prefix("pretrained:") {
            return block_on(load_pretrained(NativeHost::shared().as_ref(), name));
        }
        let opened = if path.is_dir() {
            open_model_folder(path)
        } else {
            note_input(path)?;
            let name = path.file_name().unwrap_or_default().to_string_lossy().into();
            model_in(File { name, bytes: model_bytes(path)? })
        };
        opened.map_err(|error| Error::Checkpoint(format!("cannot open {}: {error}", path.display())))
    }

    /// Writes a checkpoint. A file already there is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        AtomicFile::new(path.as_ref())?.write(&self.to_bytes())
    }
}
