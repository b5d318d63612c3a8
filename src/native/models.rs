//! Opening a MODEL: a checkpoint, a shipped one, or one of diffusers' from a folder, a zip or the Hub.

use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use futures::executor::block_on;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::atomic_file::AtomicFile;
use super::command_files::note_input;
use super::files::{list, read, size, unreadable};
use super::hub::{HubSettings, Repository};
use super::{NativeHost, tell};
use crate::data::files::{File, Kind, ReadReport, Reading};
use crate::error::{Error, Result};
use crate::lab::model::diffusers::{self, HubName, Layout, Listing, Source};
use crate::lab::model::import::read_files;
use crate::lab::{Model, load_pretrained};

/// Five copies of the largest network's weights, and the losses of the longest run.
const MOST_CHECKPOINT_BYTES: u64 = 1536 << 20;

/// Whether a whole checkpoint is there. Asking does not make it an input.
pub fn is_checkpoint(path: &Path) -> bool {
    path.is_file() && model_bytes(path).is_ok_and(|bytes| Model::from_bytes(&bytes).is_ok())
}

/// A checkpoint may be larger than any other file.
fn model_bytes(path: &Path) -> Result<Vec<u8>> {
    if size(path)? > MOST_CHECKPOINT_BYTES {
        return Err(Error::File(format!("{} is over the limit of 1.5 GiB for a checkpoint", path.display())));
    }
    std::fs::read(path).map_err(|error| unreadable(path, error))
}

/// The settings are checked before the weights are asked for.
fn read_layout(layout: &Layout, source: Source, path_of: impl Fn(&str) -> Result<PathBuf>) -> Result<Model> {
    let file = |name: &str| Ok(File { name: name.into(), bytes: read(&path_of(name)?)? });
    let mut files = layout.configs().into_iter().map(file).collect::<Result<Vec<_>>>()?;
    diffusers::describe(layout, &files)?;
    files.push(file(&layout.weights)?);
    diffusers::read(&files, source)
}

fn open_folder(folder: &Path) -> Result<Model> {
    let listed = list(&[folder.into()])?;
    let layout = Layout::find(&Vec::from_iter(listed.iter().map(|(name, ..)| name.as_str())))?;
    let source = Source { name: layout.folder().unwrap_or("model").into(), revision: None };
    read_layout(&layout, source, |wanted| {
        let (.., path) = listed.iter().find(|(name, ..)| name == wanted).expect("the layout names listed files");
        Ok(path.clone())
    })
}

/// The Hub's newest files, or else the cache's.
fn newest_listing(repository: &Repository, name: &str) -> Result<Listing> {
    match repository.kept() {
        None => repository.list(),
        Some(kept) if repository.is_pinned() || repository.settings.is_offline => Ok(kept),
        Some(kept) => Ok(repository.list().unwrap_or_else(|cause| {
            tell(format_args!("warning: using the cached {name}, since {cause}"));
            kept
        })),
    }
}

/// Says what is about to be downloaded, and returns a bar for it.
fn announce(name: &str, size: u64, settings: &HubSettings) -> ProgressBar {
    let megabytes = size as f64 / 1e6;
    tell(format_args!(
        "Downloading {name} ({megabytes:.1} MB) from {} into {}",
        settings.host(),
        settings.cache.display()
    ));
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta} left");
    ProgressBar::new(size).with_style(style.expect("the template is sound")).with_finish(ProgressFinish::AndClear)
}

fn open_on_hub(name: HubName) -> Result<Model> {
    let repository = Repository::new(&name, HubSettings::from_environment());
    let listing = newest_listing(&repository, &name.name)?;
    let layout = Layout::find(&listing.paths())?;
    let source = Source { name: name.name.clone(), revision: Some(listing.commit.clone()) };
    let model = read_layout(&layout, source, |path| {
        let bar = LazyCell::new(|| announce(&name.name, listing.only(&[path]).size(), &repository.settings));
        repository.fetch(&listing.commit, path, &mut |received| {
            if path == layout.weights {
                bar.set_position(received);
            }
            ControlFlow::Continue(())
        })
    })?;
    repository.keep(&listing.commit);
    Ok(model)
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

impl Model {
    /// Opens a checkpoint, a folder or a zip in diffusers' layout, `hub:OWNER/NAME` for one on the Hugging Face Hub,
    /// or `pretrained:NAME` for a shipped model such as `spiral`, `mnist` or `fashion`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = path.to_str().unwrap_or_default();
        if let Some(name) = text.strip_prefix("pretrained:") {
            return block_on(load_pretrained(NativeHost::shared().as_ref(), name));
        }
        let opened = if let Some(name) = text.strip_prefix("hub:") {
            name.parse().and_then(open_on_hub)
        } else if path.is_dir() {
            open_folder(path)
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
