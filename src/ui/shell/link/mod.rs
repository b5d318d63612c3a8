//! The page's address: its parameters, and the shared state in its fragment. `docs/formats.md` describes that.

use std::io::Write as _;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use super::{View, Workspace};
use crate::compute::Shape;
use crate::data::built_in_names;
use crate::lab::runtime::protocol::ModelSource;
use crate::lab::{BackendSettings, Experiment};
use crate::ui::files::Drawing;
use crate::ui::files::importing::ImportPurpose;
use crate::ui::session::{Direction, ModelSpec, Session, Shown};

const FORMAT: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    t: usize,
    direction: Direction,
    shown: Shown,
}

impl Cursor {
    pub fn place(&self, session: &mut Session) {
        session.choices.direction = self.direction;
        session.choices.shown = self.shown;
        session.seek(self.t);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Shared {
    format: u64,
    experiment: Experiment,
    shape: Shape,
    /// The shipped model that was open, untouched.
    pretrained: Option<String>,
    view: View,
    cursor: Cursor,
    drawing: Option<Drawing>,
}

/// How the screen starts.
#[derive(Clone)]
pub struct Startup {
    pub backend: BackendSettings,
    pub view: View,
    pub change: ModelSpec,
    pub cursor: Option<Cursor>,
    /// The address asks for nothing on the stage.
    pub is_plain: bool,
    shared: Option<Shared>,
    complaints: Vec<String>,
}

impl Default for Startup {
    fn default() -> Self {
        let (backend, view) = Default::default();
        Self {
            backend,
            view,
            change: ModelSpec::built_in("spiral"),
            cursor: None,
            is_plain: true,
            shared: None,
            complaints: Vec::new(),
        }
    }
}

impl Shared {
    fn encode(&self) -> String {
        let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
        packer.write_all(&serde_json::to_vec(self).expect("a link is plain data")).expect("memory takes any write");
        URL_SAFE_NO_PAD.encode(packer.finish().expect("memory takes any write"))
    }
}

#[cfg(any(test, target_arch = "wasm32"))]
mod parameters;

impl Workspace {
    /// Sets up what a new session could not take from the link by itself.
    pub fn follow_link(&mut self, Startup { cursor, shared, complaints, .. }: Startup) {
        self.main.error = (!complaints.is_empty()).then(|| complaints.join("; "));
        match shared {
            Some(Shared { drawing: Some(drawing), experiment, .. }) => {
                return self.import_drawing(drawing, ImportPurpose::Link(Box::new(experiment), cursor));
            }
            Some(Shared { experiment, .. }) if !built_in_names().contains(&experiment.data.as_str()) => {
                self.news = Some(format!(
                    "this link was made with {}, which it cannot carry. Open that data, and the link's settings will apply",
                    experiment.data
                ));
                self.linked = Some(experiment);
            }
            Some(Shared { pretrained: Some(_), experiment, .. }) => self.main.on_opening = Some(experiment),
            _ => {}
        }
        cursor.iter().for_each(|cursor| cursor.place(&mut self.main));
    }

    /// The fragment that restores what is on the screen, and what it leaves out.
    pub fn share(&mut self) -> (String, Vec<String>) {
        let view = self.view.clone();
        let own = self.own_data.as_ref().map(|own| (own.key.clone(), own.drawing.clone()));
        let session = self.staged();
        let training = &session.training;
        let choices = &session.choices;
        let drawing =
            own.filter(|(key, _)| training.origin.own_data.as_ref() == Some(key)).and_then(|(_, drawing)| drawing);
        let pretrained = match &training.origin.model {
            ModelSource::Pretrained(name) if !training.holds_work() => Some(name.clone()),
            _ => None,
        };
        let mut left_out = Vec::new();
        if training.holds_work() {
            left_out.push("The trained weights: save a checkpoint for those.".into());
            left_out.push("Changes made mid-run: it holds the settings as they are now.".into());
        }
        if drawing.is_none() && !built_in_names().contains(&training.experiment.data.as_str()) {
            left_out.push(format!("The data, {}: send that separately.", training.experiment.data));
        }
        let cursor = Cursor { t: session.t(), direction: choices.direction, shown: choices.shown };
        let experiment = training.experiment.clone();
        let shape = training.origin.shape;
        (
            format!("#s={}", Shared { format: FORMAT, experiment, shape, pretrained, view, cursor, drawing }.encode()),
            left_out,
        )
    }
}
