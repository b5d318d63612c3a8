//! How the screen starts.

use super::fragment::Fragment;
use crate::lab::BackendSettings;
use crate::ui::compare::Pairing;
use crate::ui::files::{Importer, LinkedRun};
use crate::ui::homework::ProblemSet;
use crate::ui::session::{Action, DemoView, ModelSlot, ModelSpec, ModelView};
use crate::ui::view::View;

pub struct Startup {
    pub backend: BackendSettings,
    pub view: View,
    pub model: ModelSpec,
    pub(super) model_view: Option<ModelView>,
    /// Where the cursor goes, if the address has no whole view of the model.
    pub(super) t: Option<usize>,
    /// The address asks for nothing on the stage.
    pub is_plain: bool,
    pub(super) fragment: Option<Fragment>,
    /// What made no sense in the address.
    pub errors: Vec<String>,
    pub homework: Option<ProblemSet>,
}

impl Default for Startup {
    fn default() -> Self {
        Self {
            backend: BackendSettings::default(),
            view: View::default(),
            model: ModelSpec::built_in("spiral"),
            model_view: None,
            t: None,
            is_plain: true,
            fragment: None,
            errors: Vec::new(),
            homework: None,
        }
    }
}

impl Startup {
    /// `get` gives a parameter by its name, and `s` and `h` are the fragment's. A parameter wins over the fragment.
    pub fn from_address(get: &dyn Fn(&str) -> Option<String>) -> Self {
        super::address::read(get)
    }

    /// The pair that the Compare tab is to open on.
    pub fn compared(&self) -> Option<Pairing> {
        let fragment = self.fragment.as_ref()?;
        Some(Pairing { experiments: fragment.compared.clone()?, three_seeds: fragment.three_seeds })
    }

    pub fn demo(&self) -> Option<DemoView> {
        self.fragment.as_ref()?.demo.clone()
    }

    pub fn sets_cursor(&self) -> bool {
        self.model_view.is_some() || self.t.is_some()
    }

    /// Sets up what a slot opened on [`Self::model`] still lacks. Returns any notice for the user.
    pub fn apply_to(self, main: &mut ModelSlot, importer: &mut Importer) -> Option<String> {
        main.error = (!self.errors.is_empty()).then(|| self.errors.join("; "));
        match self.fragment {
            // The settings and the view have to wait for their data.
            Some(fragment) if !fragment.has_built_in_data() => {
                let notice = fragment.drawing.is_none().then(|| {
                    let data = &fragment.experiment.data;
                    format!(
                        "this link was made with {data}, which it cannot carry. Open that data, and the link's settings will apply"
                    )
                });
                importer
                    .open_link(LinkedRun { experiment: fragment.experiment, view: self.model_view }, fragment.drawing);
                return notice;
            }
            Some(Fragment { pretrained: Some(_), experiment, .. }) => main.carry_out(Action::Edit(experiment.into())),
            _ => {}
        }
        let view = self.model_view.map(|view| Action::Show(view.into()));
        view.or(self.t.map(|t| Action::Seek(t as f64))).into_iter().for_each(|action| main.carry_out(action));
        None
    }
}
