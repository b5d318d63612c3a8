//! What the screen needs from its host besides the lab: files in and out, and a place for autosaves.

use serde::{Deserialize, Serialize};

use super::Drawing;
use crate::lab::model::import::{FileContents, Input};

/// What an autosave says about itself. `docs/formats.md` describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedRun {
    /// Where the host keeps it. In a new autosave, the slot of one that it replaces, if any.
    #[serde(default)]
    pub slot: String,
    pub data: String,
    pub step: u32,
    pub drawing: Option<Drawing>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileEvent {
    /// Chosen or dropped.
    Files(Vec<Input>),
    /// The files of an autosave that was asked for.
    Restored(SavedRun, Vec<Input>),
    Notice(String),
}

pub trait FileHost {
    /// Asks the user for files or a folder, which come back as a [`FileEvent`].
    fn choose(&self, folder: bool);
    /// Hands the user a file.
    fn save(&self, name: &str, contents: FileContents);
    /// Takes something out of the blob store.
    fn forget(&self, key: &str);
    fn next_event(&self) -> Option<FileEvent>;

    /// The page's address, without parameters. A window has none.
    fn address(&self) -> Option<String> {
        None
    }

    /// Stores the model and the data that are in the blob store under these keys, in place of the last ones stored.
    fn autosave(&self, _run: &SavedRun, _model: &str, _data: Option<&str>) {}

    fn restore(&self, _slot: &str) {}

    /// Deletes an autosave: this page's own, if none is named.
    fn discard(&self, _slot: Option<&str>) {}
}
