//! The state that a shared link holds after `#s=`: JSON, compressed, in base 64.

use serde::{Deserialize, Serialize};

use crate::compute::Shape;
use crate::data::{Drawing, built_in_names};
use crate::lab::{Experiment, ShippedModel};
use crate::ui::lessons::LESSONS;
use crate::ui::packed::{pack, unpack};
use crate::ui::session::StageView;
use crate::ui::view::View;

pub const FORMAT: u64 = 1;
/// Far more than the largest drawing takes.
const MOST_BYTES: usize = 1 << 20;
/// The glossary's number in a link, however many lessons there are. Lessons count from 0, and pass over it.
const GLOSSARY: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fragment {
    pub format: u64,
    pub experiment: Experiment,
    pub shape: Shape,
    /// The shipped model that was open, untouched.
    pub pretrained: Option<String>,
    pub view: View,
    #[serde(rename = "cursor")]
    pub stage: StageView,
    pub drawing: Option<Drawing>,
    /// The pair on the Compare tab, if that is in view.
    #[serde(default)]
    pub compared: Option<[Experiment; 2]>,
    #[serde(default)]
    pub three_seeds: bool,
}

impl Fragment {
    pub fn has_built_in_data(&self) -> bool {
        built_in_names().contains(&self.experiment.data.as_str())
    }

    pub fn encode(&self) -> String {
        let mut stored = self.clone();
        stored.view.lesson = match self.view.lesson {
            lesson if lesson == LESSONS.len() => GLOSSARY,
            lesson => lesson + usize::from(lesson >= GLOSSARY),
        };
        pack(&serde_json::to_vec(&stored).expect("a link is plain data"))
    }

    pub fn decode(text: &str) -> Result<Self, String> {
        let mangled = |cause: &dyn std::fmt::Display| {
            format!("the link is mangled or cut short ({cause}), so the page has opened without it")
        };
        let json = unpack(text, MOST_BYTES).map_err(|error| mangled(&error))?;
        let value: serde_json::Value = serde_json::from_slice(&json).map_err(|error| mangled(&error))?;
        if value["format"] != FORMAT {
            return Err(format!(
                "the link has format {}, and this release reads format {FORMAT}; reload to update Backstep",
                value["format"]
            ));
        }
        let mut fragment: Self = serde_json::from_value(value).map_err(|error| mangled(&error))?;
        for experiment in fragment.compared.iter().flatten().chain([&fragment.experiment]) {
            experiment.validate(fragment.shape).map_err(|error| format!("the link cannot be used: {error}"))?;
        }
        if !fragment.is_consistent() {
            return Err(mangled(&"it contradicts itself"));
        }
        fragment.view.lesson = match fragment.view.lesson {
            GLOSSARY => LESSONS.len(),
            lesson => lesson - usize::from(lesson > GLOSSARY),
        };
        Ok(fragment)
    }

    fn is_consistent(&self) -> bool {
        let data = &self.experiment.data;
        let built_in = self.has_built_in_data();
        let drawing_fits =
            |drawing: &Drawing| !built_in && self.shape == Shape::POINT && drawing.0.len() <= Drawing::MOST_POINTS;
        let model_fits = |name: &String| ShippedModel::offered().any(|model| model.name == name && model.data == data);
        (!built_in || self.shape == Experiment::built_in_shape(data))
            && self.drawing.as_ref().is_none_or(drawing_fits)
            && self.pretrained.as_ref().is_none_or(model_fits)
            && self.view.lesson <= LESSONS.len()
    }
}
