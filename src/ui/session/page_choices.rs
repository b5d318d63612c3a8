//! What the user has chosen within the inspector and the pages. A link holds every field, by its name here.

use serde::{Deserialize, Serialize};

use crate::diffusion::{ScheduleKind, ScheduleSettings, Spacing, Variance};

/// Far more than anyone presses "Another item", and few enough that counting on cannot overflow.
const MOST_ITEMS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InspectorChoices {
    /// The index of the value that the formulas are filled in with. Without one, the middle pixel's first.
    pub value: Option<usize>,
    /// Which x₀'s posterior the true step marks.
    pub posterior_draw: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectiveChoices {
    /// The σₜ² to measure with, if the user has chosen one.
    pub variance: Option<Variance>,
    /// The held-out item that the decoder and the likelihood look at.
    pub item: usize,
    /// The index of its value whose bins are shown. Without one, the greyest.
    pub value: Option<usize>,
    /// Whether the weightings are plotted over log SNR, in place of t.
    pub over_snr: bool,
    /// What the Schedules page builds each family from.
    pub schedule: ScheduleSettings,
}

impl Default for ObjectiveChoices {
    fn default() -> Self {
        let schedule = ScheduleSettings::new(ScheduleKind::Linear, 1000);
        Self { variance: None, item: 0, value: None, over_snr: false, schedule }
    }
}

impl ObjectiveChoices {
    pub(super) fn is_sound(&self) -> bool {
        self.item < MOST_ITEMS
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FlowsChoices {
    /// Which of a point's two coordinates the paths show.
    pub axis: usize,
    /// Of the race's steps.
    pub spacing: Spacing,
    /// Where the noise has been dragged, and how many of Euler's steps decode it.
    pub noise: [f32; 2],
    pub noise_steps: usize,
    /// The first of the items that are inverted.
    pub first_item: usize,
    /// The log SNR at each knot from t = 1 to T, if the user has drawn a schedule.
    pub curve: Option<Vec<f64>>,
}

impl Default for FlowsChoices {
    fn default() -> Self {
        Self { axis: 0, spacing: Spacing::Karras, noise: [0.8, 0.5], noise_steps: 1, first_item: 0, curve: None }
    }
}

impl FlowsChoices {
    pub const NOISE_STEPS: [usize; 4] = [1, 2, 4, 8];
    pub const KNOTS: usize = 11;
    /// The largest log SNR of a knot, either way.
    pub const CURVE_REACH: f64 = 15.0;

    pub(super) fn is_sound(&self) -> bool {
        let is_drawable =
            |curve: &Vec<f64>| curve.len() == Self::KNOTS && curve.iter().all(|knot| knot.abs() <= Self::CURVE_REACH);
        self.axis < 2
            && self.noise.iter().all(|place| place.abs() < 100.0)
            && Self::NOISE_STEPS.contains(&self.noise_steps)
            && self.first_item < MOST_ITEMS
            && self.curve.as_ref().is_none_or(is_drawable)
    }
}

/// These outlast a change of the network, so the tab checks each index against the one on show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NetworkChoices {
    /// The index of the layer on show.
    pub layer: Option<usize>,
    /// The pixel of an image, and the block and unit of a point network, that were last under the pointer.
    pub pixel: Option<usize>,
    pub unit: Option<[usize; 2]>,
    /// The head whose attention is shown.
    pub head: usize,
    /// How many phases of a training step in slow motion have passed, while one is on show.
    pub slow_motion: Option<usize>,
}
