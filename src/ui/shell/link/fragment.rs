//! The state that a shared link holds after `#s=`: JSON, compressed, in base 64.

use std::io::Write as _;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use crate::compute::Shape;
use crate::data::{Drawing, built_in_names};
use crate::lab::Experiment;
use crate::ui::session::StageView;
use crate::ui::view::View;

pub const FORMAT: u64 = 1;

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
        let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
        packer.write_all(&serde_json::to_vec(self).expect("a link is plain data")).expect("memory takes any write");
        URL_SAFE_NO_PAD.encode(packer.finish().expect("memory takes any write"))
    }
}

#[cfg(any(test, target_arch = "wasm32"))]
impl Fragment {
    /// Far more than the largest drawing takes.
    const MOST_BYTES: u64 = 1 << 20;

    pub fn decode(text: &str) -> Result<Self, String> {
        use std::io::Read as _;

        let mangled = |cause: &dyn std::fmt::Display| {
            format!("the link is mangled or cut short ({cause}), so the page has opened without it")
        };
        let packed = URL_SAFE_NO_PAD.decode(text).map_err(|error| mangled(&error))?;
        let mut json = Vec::new();
        flate2::read::ZlibDecoder::new(&packed[..])
            .take(Self::MOST_BYTES)
            .read_to_end(&mut json)
            .map_err(|error| mangled(&error))?;
        let value: serde_json::Value = serde_json::from_slice(&json).map_err(|error| mangled(&error))?;
        if value["format"] != FORMAT {
            return Err(format!(
                "the link has format {}, and this release reads format {FORMAT}; reload to update Backstep",
                value["format"]
            ));
        }
        let fragment: Self = serde_json::from_value(value).map_err(|error| mangled(&error))?;
        for experiment in fragment.compared.iter().flatten().chain([&fragment.experiment]) {
            experiment.validate(fragment.shape).map_err(|error| format!("the link cannot be used: {error}"))?;
        }
        if fragment.is_consistent() { Ok(fragment) } else { Err(mangled(&"it contradicts itself")) }
    }

    fn is_consistent(&self) -> bool {
        let data = &self.experiment.data;
        let built_in = self.has_built_in_data();
        let drawing_fits =
            |drawing: &Drawing| !built_in && self.shape == Shape::POINT && drawing.0.len() <= Drawing::MOST_POINTS;
        let model_fits =
            |name: &String| name.split('-').next() == Some(data) && crate::lab::PRETRAINED.contains(&name.as_str());
        (!built_in || self.shape == Experiment::built_in_shape(data))
            && self.drawing.as_ref().is_none_or(drawing_fits)
            && self.pretrained.as_ref().is_none_or(model_fits)
            && self.view.lesson <= crate::ui::lessons::LESSONS.len()
    }
}
