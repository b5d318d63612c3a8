//! The data sets and the models that come with Backstep.

use super::{Model, Recipe};
use crate::data::{Dataset, ImageSet, PointSet, built_in_names};
use crate::error::{Error, Result};
use crate::lab::device::Host;

/// A trained model in `assets/models`.
#[derive(Debug)]
pub struct ShippedModel {
    /// That of its file, and what links and commands call it.
    pub name: &'static str,
    /// The built-in set that it was trained on.
    pub data: &'static str,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// What the page opens for its data, unless another is of the chosen recipe. It is of a recipe too.
    Best,
    /// It is offered to whoever has chosen this recipe.
    ByRecipe(Recipe),
    /// It began as the shipped model of this name.
    ReflowOf(&'static str),
    /// It is there for whoever asks for it by name.
    Other,
    /// Only the lessons and the slips show it.
    Exhibit,
}

const fn shipped(name: &'static str, data: &'static str, role: Role) -> ShippedModel {
    ShippedModel { name, data, role }
}

pub static SHIPPED_MODELS: [ShippedModel; 17] = [
    shipped("spiral", "spiral", Role::Other),
    shipped("spiral-score", "spiral", Role::ByRecipe(Recipe::Score)),
    shipped("spiral-edm", "spiral", Role::ByRecipe(Recipe::Edm)),
    shipped("spiral-flow", "spiral", Role::ByRecipe(Recipe::Flow)),
    shipped("spiral-reflow", "spiral", Role::ReflowOf("spiral-flow")),
    shipped("spiral-epsilon", "spiral", Role::Best),
    shipped("mnist-flow", "mnist", Role::ByRecipe(Recipe::Flow)),
    shipped("mnist-reflow", "mnist", Role::ReflowOf("mnist-flow")),
    shipped("mnist", "mnist", Role::Other),
    shipped("fashion", "fashion", Role::Other),
    shipped("mnist-epsilon", "mnist", Role::Best),
    shipped("fashion-fast", "fashion", Role::Best),
    shipped("noto-emoji", "noto-emoji", Role::Best),
    shipped("spiral-ddpm", "spiral", Role::Exhibit),
    shipped("spiral-untimed", "spiral", Role::Exhibit),
    shipped("mnist-short", "mnist", Role::Exhibit),
    shipped("mnist-8", "mnist", Role::Exhibit),
];

impl ShippedModel {
    pub fn named(name: &str) -> Option<&'static Self> {
        SHIPPED_MODELS.iter().find(|model| model.name == name)
    }

    /// Those that users are offered.
    pub fn offered() -> impl Iterator<Item = &'static Self> {
        SHIPPED_MODELS.iter().filter(|model| model.role != Role::Exhibit)
    }

    pub fn offered_names() -> Vec<&'static str> {
        Self::offered().map(|model| model.name).collect()
    }

    /// The model of this data by this recipe, or else its best.
    pub fn nearest(data: &str, recipe: Option<Recipe>) -> Option<&'static Self> {
        let with_role = |role| Self::offered().find(|model| model.data == data && model.role == role);
        recipe.map(Role::ByRecipe).and_then(with_role).or_else(|| with_role(Role::Best))
    }

    pub fn reflowed(data: &str) -> Option<&'static Self> {
        Self::offered().find(|model| model.data == data && model.teacher().is_some())
    }

    pub fn teacher(&self) -> Option<&'static Self> {
        if let Role::ReflowOf(name) = self.role { Self::named(name) } else { None }
    }
}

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
    if ShippedModel::named(name).is_none() {
        return Err(Error::Setting(format!(
            "there is no pretrained model named {name:?}; there are {}",
            ShippedModel::offered_names().join(", ")
        )));
    }
    Model::from_bytes(&host.asset(&format!("models/{name}.safetensors")).await?)
}
