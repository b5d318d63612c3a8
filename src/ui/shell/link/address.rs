//! Reading an address. Whatever makes no sense is left at its default and reported.

use std::str::FromStr;

use strum::VariantArray;

use super::Startup;
use super::fragment::Fragment;
use crate::data::built_in_names;
use crate::lab::{BackendSettings, ShippedModel};
use crate::ui::homework::{ProblemSet, SHIPPED};

use crate::ui::session::ModelSpec;
use crate::ui::view::{LessonId, Region, Tab, View};

struct ParameterReader<'a> {
    get: &'a dyn Fn(&str) -> Option<String>,
    errors: Vec<String>,
}

impl ParameterReader<'_> {
    fn parse<T>(&mut self, name: &str, allowed: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = (self.get)(name)?;
        let value = parse(&text);
        if value.is_none() {
            self.errors.push(format!("the link's {name} must be {allowed}, not {text:?}"));
        }
        value
    }

    fn number(&mut self, name: &str, low: u32, high: u32) -> Option<u32> {
        self.parse(name, &format!("a whole number from {low} to {high}"), |text| {
            text.parse().ok().filter(|number| (low..=high).contains(number))
        })
    }

    fn word(&mut self, name: &str, words: &[&'static str]) -> Option<&'static str> {
        self.parse(name, &format!("one of {}", words.join(", ")), |text| {
            words.iter().copied().find(|word| *word == text)
        })
    }

    fn choice<T: FromStr + VariantArray + ToString>(&mut self, name: &str) -> Option<T> {
        self.parse(name, &format!("one of {}", names::<T>()), |text| text.parse().ok())
    }
}

fn names<T: VariantArray + ToString>() -> String {
    T::VARIANTS.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

pub fn read(get: &dyn Fn(&str) -> Option<String>) -> Startup {
    let mut startup = Startup::default();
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
    startup.homework =
        parameters.number("homework", 1, SHIPPED.len() as u32).map(|number| ProblemSet::shipped(number as usize - 1));
    match get("h").map(|text| ProblemSet::from_link(&text)) {
        Some(Ok(set)) => startup.homework = Some(set),
        Some(Err(error)) => parameters.errors.push(error),
        None => {}
    }
    startup.errors = parameters.errors;
    startup.is_plain =
        ["s", "data", "pretrained", "seed", "t"].iter().all(|name| get(name).is_none()) && startup.errors.is_empty();
    startup
}

fn take_fragment(startup: &mut Startup, fragment: Fragment) {
    startup.view = fragment.view.clone();
    startup.model_view = Some(fragment.model_view.clone());
    if let Some(name) = &fragment.pretrained {
        startup.model = ModelSpec::pretrained(name);
    } else if fragment.has_built_in_data() {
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
