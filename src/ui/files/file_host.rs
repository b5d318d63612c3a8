//! What the screen needs from its host besides the lab: files in and out, and a place for autosaves.

use serde::{Deserialize, Serialize};

use super::hub_protocol::{HubEvent, HubRequest};
use crate::data::Drawing;
use crate::lab::model::import::{FileContents, Input};
use crate::ui::figure::numbers::count;

/// What an autosave says about itself. `docs/formats.md` describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedRun {
    /// Where the host keeps it. In a new autosave, the slot of one that it replaces, if any.
    #[serde(default)]
    pub slot: String,
    pub data: String,
    /// 0 if the user has not trained it.
    pub step: u32,
    /// What its data was made from, if that was drawn.
    pub drawing: Option<Drawing>,
    /// What the drawing pad held, if that was something else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sketch: Option<Drawing>,
}

impl SavedRun {
    /// To follow "your".
    pub fn description(&self) -> String {
        match self.step {
            0 if self.drawing.is_some() || self.sketch.is_some() => "drawing".into(),
            step => format!("run on {}, at step {}", self.data, count(step)),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileEvent {
    /// Chosen or dropped.
    Files(Vec<Input>),
    /// The files of an autosave that was asked for.
    Restored(SavedRun, Vec<Input>),
    /// An answer to the request of this number.
    Hub(u32, HubEvent),
    Notice(String),
    /// By another tab.
    HomeworkKept,
    /// The clipboard has taken what it was given.
    Copied,
    /// The browser will not promise to keep its storage.
    NotPersistent,
}

pub trait FileHost {
    /// Asks the user for files or a folder, which come back as a [`FileEvent`].
    fn choose(&self, folder: bool);
    /// Hands the user a file.
    fn save(&self, name: &str, contents: FileContents);
    /// Takes something out of the blob store.
    fn forget(&self, key: &str);
    fn next_event(&self) -> Option<FileEvent>;

    /// Its answers are [`FileEvent::Hub`], with this number.
    fn ask_hub(&self, number: u32, request: HubRequest);
    /// The host that it would ask.
    fn hub_name(&self) -> String;

    /// The page's address, without parameters. A window has none.
    fn address(&self) -> Option<String> {
        None
    }

    /// Makes the page's address a link with this fragment.
    fn follow(&self, _fragment: &str) {}

    /// Returns whether the host takes this over from egui. It then answers with [`FileEvent::Copied`], or shows the text.
    fn copy(&self, _text: &str) -> bool {
        false
    }

    /// Has the browser keep every data set and shipped model. A notice says how that went.
    fn keep_offline(&self) {}

    /// Stores the model and the data that are in the blob store under these keys, in place of the last ones stored.
    fn autosave(&self, _run: &SavedRun, _model: &str, _data: Option<&str>) {}

    fn restore(&self, _slot: &str) {}

    /// Deletes an autosave: this page's own, if none is named.
    fn discard(&self, _slot: Option<&str>) {}

    fn kept_homework(&self) -> Option<String> {
        None
    }

    /// Whether the browser is known to clear what it has kept, without a word.
    fn may_drop_homework(&self) -> bool {
        false
    }

    /// Returns whether it will be there at the next visit.
    fn keep_homework(&self, _text: &str) -> bool {
        false
    }
}
