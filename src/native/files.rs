use std::path::{Path, PathBuf};

use futures::executor::block_on;

use super::NativeHost;
use super::command_files::note_input;
use crate::data::files::{File, ReadReport, Reading, check_sizes, is_stray};
use crate::data::{Dataset, built_in_names};
use crate::error::{Error, Result};
use crate::lab::model::import::{keep_diffusers_files, read_files};
use crate::lab::{Experiment, Model, load_built_in};

pub(super) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::File(format!("cannot read {}: {cause}", path.display()))
}

/// Every file of the user's is read here, so that a command knows its inputs.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    note_input(path)?;
    check_sizes([(path.to_string_lossy().as_ref(), size(path)?)].into_iter()).map_err(Error::File)?;
    std::fs::read(path).map_err(|error| unreadable(path, error))
}

pub(super) fn size(path: &Path) -> Result<u64> {
    Ok(path.metadata().map_err(|error| unreadable(path, error))?.len())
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

/// Refuses what [`open`] found if it has no data.
pub fn only_data(name: &str, data: Option<Dataset>) -> Result<Dataset> {
    data.ok_or_else(|| Error::Data(format!("{name} is a model, not a data set")))
}

pub fn load_data(experiment: &Experiment, reading: &Reading) -> Result<Dataset> {
    let (_, data) = open(&experiment.data, reading, &mut ReadReport::default())?;
    experiment.divide(&only_data(&experiment.data, data)?)
}
