//! How the screen starts.

use super::fragment::Fragment;
use crate::lab::BackendSettings;
use crate::ui::files::Importer;
use crate::ui::session::{ModelSpec, Session};
use crate::ui::view::{LinkCursor, View};

pub struct Startup {
    pub backend: BackendSettings,
    pub view: View,
    pub model: ModelSpec,
    pub cursor: Option<LinkCursor>,
    /// The address asks for nothing on the stage.
    pub is_plain: bool,
    pub(super) fragment: Option<Fragment>,
    /// What made no sense in the address.
    pub(super) errors: Vec<String>,
}

impl Default for Startup {
    fn default() -> Self {
        Self {
            backend: BackendSettings::default(),
            view: View::default(),
            model: ModelSpec::built_in("spiral"),
            cursor: None,
            is_plain: true,
            fragment: None,
            errors: Vec::new(),
        }
    }
}

impl Startup {
    /// `get` gives a parameter by its name, and `s` is the fragment's. A parameter wins over the fragment.
    #[cfg(any(test, target_arch = "wasm32"))]
    pub fn from_address(get: &dyn Fn(&str) -> Option<String>) -> Self {
        super::address::read(get)
    }

    /// Sets up what a session opened on [`Self::model`] still lacks. Returns any notice for the user.
    pub fn apply_to(self, main: &mut Session, importer: &mut Importer) -> Option<String> {
        main.error = (!self.errors.is_empty()).then(|| self.errors.join("; "));
        let mut notice = None;
        match self.fragment {
            Some(Fragment { drawing: Some(drawing), experiment, .. }) => {
                // The cursor has to wait for the drawing's run.
                importer.open_linked_drawing(drawing, experiment, self.cursor);
                return None;
            }
            Some(fragment) if !fragment.has_built_in_data() => {
                notice = Some(format!(
                    "this link was made with {}, which it cannot carry. Open that data, and the link's settings will apply",
                    fragment.experiment.data
                ));
                importer.linked_settings = Some(fragment.experiment);
            }
            Some(Fragment { pretrained: Some(_), experiment, .. }) => main.on_opening = Some(experiment),
            _ => {}
        }
        self.cursor.iter().for_each(|cursor| cursor.apply_to(main));
        notice
    }
}
