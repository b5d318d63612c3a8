//! What the user has chosen for the figures of Ho et al. A link holds every field, by its name here.

use serde::{Deserialize, Serialize};

use crate::diffusion::Schedule;
use crate::lab::measure::figure_chains::FigureSize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PaperFigure {
    #[default]
    Progression,
    Branches,
    Interpolation,
    Rate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PaperChoices {
    /// Without one, the lab takes the one that suits the network and the device.
    pub size: Option<FigureSize>,
    /// How many times new noise has been asked for.
    pub draws: u32,
    /// The two images that are interpolated. The numbers go round the images at hand.
    pub pair: [usize; 2],
    /// The t at which they are mixed.
    pub t: Option<usize>,
    /// The figure that the lesson shows.
    pub in_lesson: PaperFigure,
}

impl Default for PaperChoices {
    fn default() -> Self {
        Self { size: None, draws: 0, pair: [0, 1], t: None, in_lesson: PaperFigure::default() }
    }
}

impl PaperChoices {
    /// Halfway, as in the paper, unless one is chosen that this schedule has.
    pub fn mixing_time(&self, schedule: &Schedule) -> usize {
        let last = schedule.timesteps();
        self.t.filter(|t| (1..=last).contains(t)).unwrap_or(last.div_ceil(2))
    }
}
