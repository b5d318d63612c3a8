//! Reading an address. Whatever makes no sense is left at its default and reported.

use std::io::Read as _;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use strum::VariantArray;

use super::{Cursor, FORMAT, Shared, Startup};
use crate::compute::Shape;
use crate::data::built_in_names;
use crate::lab::{BackendSettings, Experiment, PRETRAINED};
use crate::ui::files::Drawing;
use crate::ui::lessons::LESSONS;
use crate::ui::session::{Direction, ModelSpec, Shown};
use crate::ui::shell::{Part, Tab};

/// Far more than the largest drawing takes.
const MOST_BYTES: u64 = 1 << 20;

impl Shared {
    fn decode(text: &str) -> Result<Self, String> {
        let mangled = |cause: &dyn std::fmt::Display| {
            format!("the link is mangled or cut short ({cause}), so the page has opened without it")
        };
        let packed = URL_SAFE_NO_PAD.decode(text).map_err(|error| mangled(&error))?;
        let mut json = Vec::new();
        flate2::read::ZlibDecoder::new(&packed[..])
            .take(MOST_BYTES)
            .read_to_end(&mut json)
            .map_err(|error| mangled(&error))?;
        let value: serde_json::Value = serde_json::from_slice(&json).map_err(|error| mangled(&error))?;
        if value["format"] != FORMAT {
            return Err(format!(
                "the link has format {}, and this release reads format {FORMAT}; reload to update Backstep",
                value["format"]
            ));
        }
        let shared: Self = serde_json::from_value(value).map_err(|error| mangled(&error))?;
        let Self { experiment, shape, drawing, pretrained, view, .. } = &shared;
        experiment.validate(*shape).map_err(|error| format!("the link cannot be used: {error}"))?;
        let built_in = built_in_names().contains(&experiment.data.as_str());
        let sound = (!built_in || *shape == Experiment::built_in_shape(&experiment.data))
            && drawing
                .as_ref()
                .is_none_or(|drawing| !built_in && *shape == Shape::POINT && drawing.0.len() <= Drawing::MOST_POINTS)
            && pretrained.as_ref().is_none_or(|name| *name == experiment.data && PRETRAINED.contains(&name.as_str()))
            && view.lesson <= LESSONS.len();
        if sound { Ok(shared) } else { Err(mangled(&"it contradicts itself")) }
    }
}

struct Parameters<'a> {
    get: &'a dyn Fn(&str) -> Option<String>,
    complaints: Vec<String>,
}

impl Parameters<'_> {
    fn parse<T>(&mut self, name: &str, allowed: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = (self.get)(name)?;
        let value = parse(&text);
        if value.is_none() {
            self.complaints.push(format!("the link's {name} must be {allowed}, not {text:?}"));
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

impl Startup {
    /// `get` gives a parameter by its name, and `s` is the fragment's. A parameter wins over the fragment.
    pub fn from_address(get: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut startup = Self::default();
        let mut parameters = Parameters { get, complaints: Vec::new() };
        let shared =
            get("s").and_then(|text| Shared::decode(&text).map_err(|cause| parameters.complaints.push(cause)).ok());
        if let Some(shared) = &shared {
            startup.view = shared.view.clone();
            startup.cursor = Some(shared.cursor);
            startup.change = match &shared.pretrained {
                Some(name) => ModelSpec::pretrained(name),
                None if built_in_names().contains(&shared.experiment.data.as_str()) => {
                    ModelSpec::untrained(shared.experiment.clone(), shared.shape, None)
                }
                None => startup.change,
            };
        }
        let data = parameters.word("data", &built_in_names());
        let model = parameters.word("pretrained", &PRETRAINED);
        startup.shared = shared.filter(|_| data.or(model).is_none());
        startup.change = model.map(ModelSpec::pretrained).or(data.map(ModelSpec::built_in)).unwrap_or(startup.change);
        if let Some(seed) = parameters.number("seed", 0, u32::MAX).filter(|_| model.is_none()) {
            startup.change = startup.change.with(Experiment { seed, ..startup.change.experiment.clone() });
        }
        if let Some(t) = parameters.number("t", 0, 4000) {
            let direction = if model.is_some() { Direction::Reverse } else { Direction::Forward };
            startup.cursor = Some(Cursor {
                t: t as usize,
                ..startup.cursor.unwrap_or(Cursor { t: 0, direction, shown: Shown::default() })
            });
        }
        startup.backend = BackendSettings {
            backend: parameters.choice("backend").unwrap_or_default(),
            tiles: parameters.choice("tiles"),
        };

        let view = &mut startup.view;
        if let Some(page) = parameters.choice("page") {
            view.tab = Tab::Objective;
            view.page = page;
        }
        if let Some(slip) = parameters.choice("slip") {
            view.tab = Tab::BreakIt;
            view.slip = Some(slip);
        }
        let lesson = |text: &str| {
            if text == "glossary" {
                Some(LESSONS.len())
            } else {
                text.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < LESSONS.len())
            }
        };
        if let Some(lesson) = parameters.parse("lesson", &format!("from 1 to {}, or glossary", LESSONS.len()), lesson) {
            view.tab = Tab::Lessons;
            view.lesson = lesson;
        }
        view.tab = parameters.choice("view").unwrap_or(view.tab);
        view.embedded = parameters.parse("embed", &format!("a list from {}", names::<Part>()), |text| match text {
            "" | "1" | "true" => Some(vec![Part::Caption, Part::Filmstrip, Part::Transport]),
            "none" => Some(Vec::new()),
            list => list.split(',').map(|part| part.trim().parse().ok()).collect(),
        });
        view.large = parameters.word("type", &["normal", "large"]) == Some("large");
        view.dark = parameters.word("theme", &["light", "dark"]).map(|theme| theme == "dark");
        startup.is_plain = ["s", "data", "pretrained", "seed", "t"].iter().all(|name| get(name).is_none())
            && parameters.complaints.is_empty();
        Self { complaints: parameters.complaints, ..startup }
    }
}
