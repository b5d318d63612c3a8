//! What the screen calls points and images, and how many of each it uses. Images cost far more to compute.

use crate::compute::Shape;

pub struct ItemOptions {
    pub plural: &'static str,
    /// In a data set's thumbnail.
    pub picker_items: usize,
    /// In each chain of the Break it tab.
    pub slip_samples: usize,
    /// What each bound of a comparison is measured on.
    pub comparison_items: usize,
}

const POINTS: ItemOptions =
    ItemOptions { plural: "points", picker_items: 300, slip_samples: 1000, comparison_items: 48 };

const IMAGES: ItemOptions = ItemOptions { plural: "images", picker_items: 1, slip_samples: 12, comparison_items: 2 };

impl ItemOptions {
    pub fn of(shape: Shape) -> &'static Self {
        if shape.is_image() { &IMAGES } else { &POINTS }
    }
}
