//! What the screen calls points and images, and how many of each it uses. Images cost far more to compute.

use crate::compute::Shape;
use crate::ui::widgets::Choice;

pub struct ItemOptions {
    pub plural: &'static str,
    /// The ones whose speed is measured, to start a sentence.
    pub benchmarked: &'static str,
    /// Whether an item is a place, which has coordinates and a field around it.
    pub lie_on_a_plane: bool,
    /// How many samples the user can put through a chain.
    pub sample_counts: &'static [Choice<'static, usize>],
    /// Whether the values have a range that x̂₀ can be clipped to.
    pub can_clip: bool,
    /// The ratio of noise to signal at which their picture changes fastest.
    pub telling_noise: f64,
    /// In a data set's thumbnail.
    pub picker_items: usize,
    /// In each chain of the Break it tab.
    pub slip_samples: usize,
    /// What each bound of a comparison is measured on.
    pub comparison_items: usize,
    /// What each step's cost is measured on, beside a drawn schedule.
    pub cost_items: usize,
}

const POINTS: ItemOptions = ItemOptions {
    plural: "points",
    benchmarked: "Points",
    lie_on_a_plane: true,
    sample_counts: &[(200, "200", ""), (2000, "2,000", ""), (10_000, "10,000", "")],
    can_clip: false,
    telling_noise: 0.3,
    picker_items: 300,
    slip_samples: 1000,
    comparison_items: 48,
    cost_items: 300,
};

const IMAGES: ItemOptions = ItemOptions {
    plural: "images",
    benchmarked: "MNIST-sized images",
    lie_on_a_plane: false,
    sample_counts: &[(1, "1", ""), (4, "4", ""), (16, "16", ""), (36, "36", ""), (64, "64", "")],
    can_clip: true,
    telling_noise: 1.0,
    picker_items: 1,
    slip_samples: 12,
    comparison_items: 2,
    cost_items: 4,
};

impl ItemOptions {
    pub fn of(shape: Shape) -> &'static Self {
        if shape.is_image() { &IMAGES } else { &POINTS }
    }

    /// Whether the menu or a demo puts so many through a chain.
    pub fn allows_count(&self, samples: usize) -> bool {
        samples == self.slip_samples || self.sample_counts.iter().any(|(count, ..)| *count == samples)
    }
}
