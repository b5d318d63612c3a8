//! Which part of the product is on the screen.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::ui::session::Slip;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Tab {
    #[default]
    Explore,
    Objective,
    Network,
    Flows,
    Compare,
    BreakIt,
    Lessons,
}

/// A page of the Objective tab.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Page {
    #[default]
    Bound,
    Loss,
    Weightings,
    Outputs,
    Decoder,
    Likelihood,
    Variance,
    Schedules,
}

/// A page of the Flows tab.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FlowsPage {
    #[default]
    Paths,
    Lines,
    Solvers,
    Density,
    Inversion,
    Recipes,
    Schedule,
    Straighten,
    Noise,
}

/// What an embedded page may show besides the stage.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Region {
    Tabs,
    Data,
    Model,
    Sampler,
    Caption,
    Filmstrip,
    Transport,
    Step,
    Progress,
    Plots,
    Status,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub tab: Tab,
    pub page: Page,
    #[serde(default)]
    pub flows: FlowsPage,
    /// From 0. The glossary comes after the last.
    pub lesson: usize,
    pub slip: Option<Slip>,
    /// Whether the lesson's prediction has been tried.
    #[serde(default)]
    pub tried: bool,
    /// Whether the slip's outcome is hidden until the user has predicted it.
    #[serde(default)]
    pub predicting: bool,
    /// A bit for each lesson whose prediction has been tried. The page's address keeps it, and a shared link does not.
    #[serde(default)]
    pub lessons_done: u64,
    /// The only regions to show, if the page is embedded.
    #[serde(skip)]
    pub embedded: Option<Vec<Region>>,
    #[serde(skip)]
    pub large: bool,
    /// Chosen, in place of the system's theme.
    #[serde(skip)]
    pub dark: Option<bool>,
    /// The user asks for reduced motion, so nothing moves unasked.
    #[serde(skip)]
    pub reduced_motion: bool,
}

impl View {
    pub fn shows(&self, region: Region) -> bool {
        self.embedded.as_ref().is_none_or(|regions| regions.contains(&region))
    }

    pub fn shows_any(&self, regions: &[Region]) -> bool {
        regions.iter().any(|&region| self.shows(region))
    }
}
