//! How the screen starts, as its address says.

use strum::VariantArray as _;

use super::fragment::Fragment;
use super::parameters::{ParameterReader, names};
use crate::data::built_in_names;
use crate::diffusion::formula::Line;
use crate::lab::model::diffusers::HubName;
use crate::lab::{BackendSettings, Experiment, ShippedModel};
use crate::ui::compare::Pairing;
use crate::ui::figure::formula_field::MOST_IN_FIELD;
use crate::ui::files::{Files, LinkedRun, TrainedModel};
use crate::ui::homework::{ProblemSet, SHIPPED};
use crate::ui::session::{Action, DemoView, ModelSlot, ModelSpec, ModelView};
use crate::ui::view::{LessonId, Region, Tab, View};

pub struct Startup {
    pub backend: BackendSettings,
    pub view: View,
    pub model: ModelSpec,
    /// A model on the Hub, which takes the place of that one once it has come.
    hub: Option<HubName>,
    model_view: Option<ModelView>,
    /// Where the cursor goes, if the address has no whole view of the model.
    t: Option<usize>,
    /// The address asks for nothing on the stage.
    pub is_plain: bool,
    fragment: Option<Fragment>,
    /// What made no sense in the address.
    pub errors: Vec<String>,
    pub homework: Option<ProblemSet>,
    /// What a pin carries in place of its link's model.
    pub trained: Option<TrainedModel>,
}

impl Default for Startup {
    fn default() -> Self {
        Self {
            backend: BackendSettings::default(),
            view: View::default(),
            model: ModelSpec::built_in("spiral"),
            hub: None,
            model_view: None,
            t: None,
            is_plain: true,
            fragment: None,
            errors: Vec::new(),
            homework: None,
            trained: None,
        }
    }
}

impl Startup {
    /// `get` gives a parameter by its name, and `s` and `h` are the fragment's. A parameter wins over the fragment.
    pub fn from_address(get: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut startup = Self::default();
        let mut parameters = ParameterReader { get, errors: Vec::new() };
        match get("s").map(|text| Fragment::decode(&text)) {
            Some(Ok(fragment)) => take_fragment(&mut startup, fragment),
            Some(Err(error)) => parameters.errors.push(error),
            None => {}
        }
        read_run(&mut parameters, &mut startup);
        startup.backend = BackendSettings {
            backend: parameters.choice("backend").unwrap_or_default(),
            tiles: parameters.choice("tiles"),
        };
        read_view(&mut parameters, &mut startup.view);
        startup.homework = parameters
            .number("homework", 1, SHIPPED.len() as u32)
            .map(|number| ProblemSet::shipped(number as usize - 1));
        match get("h").map(|text| ProblemSet::from_link(&text)) {
            Some(Ok(set)) => startup.homework = Some(set),
            Some(Err(error)) => parameters.errors.push(error),
            None => {}
        }
        startup.errors = parameters.errors;
        startup.is_plain = ["s", "data", "pretrained", "hub", "seed", "t"].iter().all(|name| get(name).is_none())
            && startup.errors.is_empty();
        startup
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

    /// Sets up what a slot opened on [`Self::model`] still lacks.
    pub fn apply_to(self, main: &mut ModelSlot, files: &mut Files) {
        main.error = (!self.errors.is_empty()).then(|| self.errors.join("; "));
        if let Some((fragment, trained)) = self.fragment.as_ref().zip(self.trained) {
            let linked =
                LinkedRun { experiment: fragment.experiment.clone(), view: self.model_view, is_for_model: false };
            return files.importer.open_pin(linked, trained);
        }
        let view = self.model_view.clone().map(|view| Action::Show(view.into()));
        let place = view.or(self.t.map(|t| Action::Seek(t as f64)));
        if let Some(name) = &self.hub {
            let settings = self.fragment.map(|fragment| Action::Adopt(fragment.experiment.into()));
            return files.hub.open_link(name, settings.into_iter().chain(place).collect());
        }
        match self.fragment {
            // The settings and the view have to wait for their data, or for a model from the user's files.
            Some(fragment) if !fragment.has_built_in_data() || fragment.source.is_some() => {
                let is_for_model = fragment.source.is_some();
                let data = fragment.source.map_or(fragment.experiment.data.clone(), |source| source.name);
                let experiment = Experiment { data, ..fragment.experiment };
                files
                    .importer
                    .open_link(LinkedRun { experiment, view: self.model_view, is_for_model }, fragment.drawing);
                return;
            }
            Some(Fragment { pretrained: Some(_), experiment, .. }) => main.carry_out(Action::Edit(experiment.into())),
            _ => {}
        }
        place.into_iter().for_each(|action| main.carry_out(action));
    }
}

fn take_fragment(startup: &mut Startup, fragment: Fragment) {
    startup.view = fragment.view.clone();
    startup.model_view = Some(fragment.model_view.clone());
    startup.hub = fragment.hub_name();
    if let Some(name) = &fragment.pretrained {
        startup.model = ModelSpec::pretrained(name);
    } else if fragment.has_built_in_data() && fragment.source.is_none() {
        startup.model = ModelSpec::untrained(fragment.experiment.clone(), fragment.shape, None);
    }
    startup.fragment = Some(fragment);
}

/// The model to open, and the place in its chain.
fn read_run(parameters: &mut ParameterReader, startup: &mut Startup) {
    let data = parameters.word("data", &built_in_names());
    let pretrained = parameters.word("pretrained", &ShippedModel::offered_names());
    if let Some(model) = pretrained.map(ModelSpec::pretrained).or(data.map(ModelSpec::built_in)) {
        startup.model = model;
        startup.hub = None;
        startup.fragment = None;
    }
    if let Some(name) = parameters.parse("hub", "OWNER/NAME or OWNER/NAME@REVISION", |text| text.parse().ok()) {
        startup.hub = Some(name);
        startup.fragment = None;
    }
    if let Some(seed) = parameters.number("seed", 0, u32::MAX).filter(|_| pretrained.is_none()) {
        // A seed is of random weights, so it takes only the settings of a shipped model that the fragment names.
        let shipped = startup.fragment.take_if(|fragment| fragment.pretrained.is_some());
        let model = shipped.map_or_else(|| startup.model.clone(), |fragment| startup.model.with(fragment.experiment));
        startup.model = model.changed(|experiment| experiment.seed = seed);
    }
    startup.t = parameters.number("t", 0, 4000).map(|t| t as usize);
    if let Some((view, t)) = startup.model_view.as_mut().zip(startup.t) {
        view.t = t;
    }
}

fn read_view(parameters: &mut ParameterReader, view: &mut View) {
    if let Some(page) = parameters.choice("page") {
        view.tab = Tab::Objective;
        view.page = page;
    }
    if let Some(page) = parameters.choice("flows") {
        view.tab = Tab::Flows;
        view.flows = page;
    }
    for &line in Line::VARIANTS {
        let fits = |text: &str| (text.chars().count() <= MOST_IN_FIELD).then(|| text.to_owned());
        if let Some(text) = parameters.parse(&line.to_string(), "a shorter formula", fits) {
            view.tab = Tab::BreakIt;
            view.slip = None;
            view.lines.insert(line, text);
        }
    }
    if let Some(slip) = parameters.choice("slip") {
        view.tab = Tab::BreakIt;
        view.slip = Some(slip);
    }
    let numbered = |text: &str| LessonId::NUMBERED.get(text.parse::<usize>().ok()?.checked_sub(1)?).copied();
    let allowed = format!("from 1 to {}, or one of {}", LessonId::NUMBERED.len(), names::<LessonId>());
    if let Some(lesson) = parameters.parse("lesson", &allowed, |text| text.parse().ok().or(numbered(text))) {
        view.tab = Tab::Lessons;
        view.lesson = lesson;
    }
    view.tab = parameters.choice("view").unwrap_or(view.tab);
    view.embedded = parameters.parse("embed", &format!("a list from {}", names::<Region>()), |text| match text {
        "" | "1" | "true" => Some(vec![Region::Caption, Region::Filmstrip, Region::Transport]),
        "none" => Some(Vec::new()),
        list => list.split(',').map(|name| name.trim().parse().ok()).collect(),
    });
    view.large = parameters.word("type", &["normal", "large"]) == Some("large");
    view.dark = parameters.word("theme", &["light", "dark"]).map(|theme| theme == "dark");
}
