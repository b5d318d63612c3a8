//! The data sets and the models that come with Backstep.

use super::Model;
use crate::data::{Dataset, ImageSet, PointSet, built_in_names};
use crate::error::{Error, Result};
use crate::lab::device::Host;

/// The shipped models. Each name starts with its data's, and the last on a data set is its best.
pub const PRETRAINED: [&str; 10] = [
    "spiral",
    "spiral-score",
    "spiral-edm",
    "spiral-flow",
    "spiral-reflow",
    "spiral-epsilon",
    "mnist-flow",
    "mnist-reflow",
    "mnist",
    "fashion",
];

/// Small models that the lessons and the slips show.
const EXHIBITS: [&str; 4] = ["spiral-ddpm", "spiral-untimed", "mnist-short", "mnist-8"];

pub async fn load_built_in(host: &dyn Host, name: &str) -> Result<Dataset> {
    if let Some(set) = PointSet::named(name) {
        return Ok(set.dataset());
    }
    let unknown = || {
        Error::Data(format!(
            "there is no data set named {name:?}; the built-in ones are {}",
            built_in_names().join(", ")
        ))
    };
    let set = ImageSet::named(name).ok_or_else(unknown)?;
    let [images, labels] = set.files().map(|path| host.asset(&path));
    let (images, labels) = futures::try_join!(images, labels)?;
    set.dataset(&images, &labels)
}

pub async fn load_pretrained(host: &dyn Host, name: &str) -> Result<Model> {
    if !PRETRAINED.contains(&name) && !EXHIBITS.contains(&name) {
        return Err(Error::Setting(format!(
            "there is no pretrained model named {name:?}; there are {}",
            PRETRAINED.join(", ")
        )));
    }
    Model::from_bytes(&host.asset(&format!("models/{name}.safetensors")).await?)
}
