//! The state that a shared link holds after `#s=`: JSON, compressed, in base 64.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::compute::Shape;
use crate::data::{Drawing, built_in_names};
use crate::lab::model::diffusers::{HubName, Source};
use crate::lab::{Experiment, ShippedModel};

use crate::ui::packed::{pack, unpack};
use crate::ui::session::{DemoView, ModelView};
use crate::ui::view::{LessonId, View};

pub const FORMAT: u64 = 2;
/// Far more than the largest drawing takes.
const MOST_BYTES: usize = 1 << 20;
const MANGLED: &str =
    "the link is mangled or cut short, so the page has opened without it. Copy all of it, and try again";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fragment {
    pub format: u64,
    pub experiment: Experiment,
    pub shape: Shape,
    /// The shipped model that was open, untouched.
    pub pretrained: Option<String>,
    /// Where the model is from, if it was first trained elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    pub view: View,
    #[serde(rename = "cursor")]
    pub model_view: ModelView,
    /// That of the lesson or the slip in view.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demo: Option<DemoView>,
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

    /// The model on the Hub that it names, at its commit.
    pub fn hub_name(&self) -> Option<HubName> {
        let Source { name, revision } = self.source.as_ref()?;
        format!("{name}@{}", revision.as_ref()?).parse().ok()
    }

    pub fn encode(&self) -> String {
        pack(&serde_json::to_vec(self).expect("a link is plain data"))
    }

    pub fn decode(text: &str) -> Result<Self, String> {
        let json = unpack(text, MOST_BYTES).map_err(|_| MANGLED)?;
        let mut value: Value = serde_json::from_slice(&json).map_err(|_| MANGLED)?;
        if value["format"] == 1 {
            name_lessons(&mut value).ok_or(MANGLED)?;
        } else if value["format"] != FORMAT {
            return Err(format!(
                "the link has format {}, and this release reads formats 1 to {FORMAT}; reload to update Backstep",
                value["format"]
            ));
        }
        let fragment: Self = serde_json::from_value(value).map_err(|_| MANGLED)?;
        for experiment in fragment.compared.iter().flatten().chain([&fragment.experiment]) {
            experiment.validate(fragment.shape).map_err(|error| format!("the link cannot be used: {error}"))?;
        }
        if !fragment.is_consistent() {
            return Err(MANGLED.into());
        }
        Ok(fragment)
    }

    fn is_consistent(&self) -> bool {
        let data = &self.experiment.data;
        let built_in = self.has_built_in_data();
        let drawing_fits = |drawing: &Drawing| !built_in && drawing.suits(self.shape);
        let model_fits = |name: &String| ShippedModel::offered().any(|model| model.name == name && model.data == data);
        (!built_in || self.shape == Experiment::built_in_shape(data))
            && self.drawing.as_ref().is_none_or(drawing_fits)
            && self.pretrained.as_ref().is_none_or(model_fits)
            && self.source.as_ref().is_none_or(|source| source.revision.is_none() || self.hub_name().is_some())
            && (self.source.is_none() || self.pretrained.is_none())
            && self.view.is_sound()
    }
}

/// Format 1 counts lessons from 0, and passes over 10, which is the glossary. It has a bit for each that is done.
fn name_lessons(fragment: &mut Value) -> Option<()> {
    let view = fragment.get_mut("view")?.as_object_mut()?;
    let lesson = match usize::try_from(view.get("lesson")?.as_u64()?).ok()? {
        10 => LessonId::Glossary,
        number => *LessonId::NUMBERED.get(number - usize::from(number > 10))?,
    };
    let bits = view.get("lessons_done").and_then(Value::as_u64).unwrap_or(0);
    let done = (0..).zip(LessonId::NUMBERED).filter_map(|(bit, lesson)| (bits >> bit & 1 == 1).then_some(lesson));
    view.insert("lesson".into(), json!(lesson));
    view.insert("lessons_done".into(), json!(Vec::from_iter(done)));
    Some(())
}
