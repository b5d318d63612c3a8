//! Which part of the product is on the screen, and each choice there that belongs to no one model. A model's are its
//! [`ModelView`](crate::ui::session::ModelView). A link holds both whole, and no panel keeps a choice of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::diffusion::Gaussian;
use crate::diffusion::formula::Line;
use crate::ui::figure::chart::Scales;
use crate::ui::figure::formula_field::MOST_IN_FIELD;
use crate::ui::packed::is_default;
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

impl Tab {
    /// The others have models of their own.
    pub fn shows_users_model(self) -> bool {
        !matches!(self, Self::BreakIt | Self::Lessons)
    }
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
    Progressive,
    Branches,
    Interpolation,
    Rate,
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

/// The name by which links know a lesson. Its place among the lessons is in their list, and may change.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LessonId {
    #[default]
    Gaussians,
    Forward,
    Reverse,
    Bound,
    Terms,
    Noise,
    Weights,
    Algorithms,
    Guidance,
    Memorising,
    Score,
    Langevin,
    Sde,
    Solvers,
    Flow,
    Straightening,
    Paper,
    Glossary,
}

impl LessonId {
    /// Those that links have known by number, from 1. So this never changes.
    pub const NUMBERED: [Self; 16] = [
        Self::Gaussians,
        Self::Forward,
        Self::Reverse,
        Self::Bound,
        Self::Terms,
        Self::Noise,
        Self::Weights,
        Self::Algorithms,
        Self::Guidance,
        Self::Memorising,
        Self::Score,
        Self::Langevin,
        Self::Sde,
        Self::Solvers,
        Self::Flow,
        Self::Straightening,
    ];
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

/// What a comparison plots over training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Score {
    #[default]
    Bound,
    Distance,
}

/// Which point of a comparison's training, and of its chains, is on show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CompareChoices {
    /// Without one, the newest.
    pub snapshot: Option<usize>,
    /// How far the chains' cursor is from the data (0) toward noise (1).
    pub depth: f32,
    pub score: Score,
}

/// The two that the first lesson combines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GaussianPair(pub [Gaussian; 2]);

impl GaussianPair {
    pub const MEANS: RangeInclusive<f64> = -4.0..=4.0;
    pub const DEVIATIONS: RangeInclusive<f64> = 0.4..=2.5;
}

impl Default for GaussianPair {
    fn default() -> Self {
        Self([Gaussian { mean: -1.5, variance: 0.36 }, Gaussian { mean: 2.0, variance: 0.64 }])
    }
}

/// What the user has typed in Break it. A line that is absent is the paper's, an empty one is a blank, and ᾱₜ stands in
/// the place of βₜ.
pub type Lines = BTreeMap<Line, String>;

/// The user's text for a line, or else the paper's.
pub fn text_of(lines: &Lines, line: Line) -> &str {
    lines.get(&line).map_or(line.usual(), String::as_str)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub tab: Tab,
    pub page: Page,
    #[serde(default)]
    pub flows: FlowsPage,
    pub lesson: LessonId,
    pub slip: Option<Slip>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lines: Lines,
    /// The user's lines from before some were last replaced, for Undo.
    #[serde(skip)]
    pub replaced_lines: Option<Lines>,
    /// Whether the lesson's prediction has been tried.
    #[serde(default)]
    pub tried: bool,
    /// Whether the slip's outcome is hidden until the user has predicted it.
    #[serde(default)]
    pub predicting: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub compare: CompareChoices,
    #[serde(default, skip_serializing_if = "is_default")]
    pub gaussians: GaussianPair,
    #[serde(default, skip_serializing_if = "is_default")]
    pub log_scales: Scales,
    /// The lessons whose predictions have been tried. The page's address keeps them, and a shared link does not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lessons_done: BTreeSet<LessonId>,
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
    /// Takes on every choice of `other`. How the user likes the page, and the lessons done, stay.
    pub fn replace_with(&mut self, other: Self) {
        self.replace_lines(other.lines.clone());
        let Self { replaced_lines, lessons_done, embedded, large, dark, reduced_motion, .. } = std::mem::take(self);
        *self = Self { replaced_lines, lessons_done, embedded, large, dark, reduced_motion, ..other };
    }

    /// In a way that can be undone, if any of the user's own text goes.
    pub fn replace_lines(&mut self, lines: Lines) {
        let earlier = std::mem::replace(&mut self.lines, lines);
        let is_lost = |(line, text): (&Line, &String)| {
            !["", line.usual()].contains(&text.trim()) && self.lines.get(line) != Some(text)
        };
        if earlier.iter().any(is_lost) {
            self.replaced_lines = Some(earlier);
        }
    }

    /// Whether the screen's own controls could have set it.
    pub fn is_sound(&self) -> bool {
        let is_drawable = |Gaussian { mean, variance }: &Gaussian| {
            GaussianPair::MEANS.contains(mean) && GaussianPair::DEVIATIONS.contains(&variance.sqrt())
        };
        let fits_its_field = |text: &String| text.chars().count() <= MOST_IN_FIELD;
        self.lines.values().all(fits_its_field)
            && (0.0..=1.0).contains(&self.compare.depth)
            && self.gaussians.0.iter().all(is_drawable)
    }

    /// Whether Break it waits for a prediction.
    pub fn is_outcome_hidden(&self) -> bool {
        self.predicting && self.slip.is_some()
    }

    pub fn shows(&self, region: Region) -> bool {
        self.embedded.as_ref().is_none_or(|regions| regions.contains(&region))
    }

    pub fn shows_any(&self, regions: &[Region]) -> bool {
        regions.iter().any(|&region| self.shows(region))
    }
}
