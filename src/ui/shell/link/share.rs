//! A link that restores what is on the screen.

use super::fragment::{FORMAT, Fragment};
use crate::lab::runtime::protocol::ModelSource;
use crate::ui::shell::Workspace;
use crate::ui::view::LinkCursor;

pub struct ShareLink {
    /// Only the fragment, where the host has no address.
    pub url: String,
    /// A sentence for each thing that it cannot carry.
    pub left_out: Vec<String>,
}

impl ShareLink {
    pub fn of(workspace: &Workspace) -> Self {
        let session = workspace.intro.as_ref().map_or(&workspace.main, |intro| &intro.session);
        let training = &session.training;
        let fragment = Fragment {
            format: FORMAT,
            experiment: training.experiment.clone(),
            shape: training.origin.shape,
            pretrained: match &training.origin.model {
                ModelSource::Pretrained(name) if !training.holds_work() => Some(name.clone()),
                _ => None,
            },
            view: workspace.view.clone(),
            cursor: LinkCursor::of(session),
            drawing: workspace.files.importer.drawing_behind(session),
        };
        let mut left_out = Vec::new();
        if training.holds_work() {
            left_out.push("The trained weights: save a checkpoint for those.".into());
            left_out.push("Changes made mid-run: it holds the settings as they are now.".into());
        }
        if fragment.drawing.is_none() && !fragment.has_built_in_data() {
            left_out.push(format!("The data, {}: send that separately.", training.experiment.data));
        }
        let address = workspace.files.host.address().unwrap_or_default();
        Self { url: format!("{address}#s={}", fragment.encode()), left_out }
    }
}
