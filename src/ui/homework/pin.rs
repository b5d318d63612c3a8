use serde::{Deserialize, Serialize};

use super::acts::Destination;
use super::pinned_model::{Checkpoints, PinnedModel};

/// Numbers as the screen prints them, each after its name.
pub type Readings = Vec<(String, String)>;

/// A result as it was on the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// Which view it is of.
    pub caption: String,
    /// An SVG, packed.
    pub figure: Option<String>,
    pub numbers: Readings,
    pub link: String,
    /// What neither that link nor the two fields below can carry.
    pub left_out: Vec<String>,
    /// The model, if the user trained it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<PinnedModel>,
    /// The training step of a comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared_step: Option<u32>,
}

impl Pin {
    pub(super) fn destination(&self, checkpoints: &Checkpoints) -> Result<Destination, String> {
        let fragment = self.link.split_once('#').map(|(_, fragment)| fragment);
        let address = fragment.filter(|fragment| fragment.starts_with("s=")).ok_or("its link holds no view")?;
        let trained = self.model.as_ref().map(|model| model.unpack(checkpoints)).transpose()?;
        Ok(Destination { trained, compared_step: self.compared_step, ..Destination::at(address) })
    }
}
