//! Data sets: the built-in ones, and the readers of files.

mod classes;
mod dataset;
mod drawing;
pub mod files;
mod image_sets;
mod info;
mod items;
mod outliers;
mod point_sets;
mod stored;

pub use classes::{Classes, Dealing};
pub use dataset::Dataset;
pub use drawing::Drawing;
pub use image_sets::{IMAGE_SETS, ImageSet};
pub use info::{DataInfo, Scaling};
pub use items::{Items, Storage};
pub use point_sets::{POINT_SETS, PointSet};

/// Every built-in set's name.
pub fn built_in_names() -> Vec<&'static str> {
    POINT_SETS.iter().map(|set| set.name).chain(IMAGE_SETS.iter().map(|set| set.name)).collect()
}
