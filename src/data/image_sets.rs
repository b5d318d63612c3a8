//! The built-in image sets. Their files are in `assets/`, and the host fetches them.

use super::{Dataset, Items, files};
use crate::compute::Shape;
use crate::error::{Error, Result};

/// Classes are named by their numbers, as in the original files.
const CLASSES: u8 = 10;

pub struct ImageSet {
    pub name: &'static str,
    pub credit: &'static str,
    /// The images after these are held out.
    training: usize,
    thumbnail: &'static [u8],
}

pub const IMAGE_SETS: [ImageSet; 2] = [
    ImageSet {
        name: "mnist",
        credit: "MNIST digits by LeCun, Cortes and Burges (CC BY-SA 3.0).",
        training: 20_000,
        thumbnail: include_bytes!("../../assets/mnist/thumbnail.u8"),
    },
    ImageSet {
        name: "fashion",
        credit: "Fashion-MNIST, © 2017 Zalando SE (MIT). Classes 0 to 9 are top, trousers, pullover, dress, coat, sandal, shirt, trainer, bag and boot.",
        training: 10_000,
        thumbnail: include_bytes!("../../assets/fashion/thumbnail.u8"),
    },
];

impl ImageSet {
    pub const SHAPE: Shape = Shape { height: 28, width: 28, channels: 1 };

    pub fn named(name: &str) -> Option<&'static Self> {
        IMAGE_SETS.iter().find(|set| set.name == name)
    }

    /// The paths of its images and its labels, within `assets/`. They do not end in `.gz`, which
    /// some servers would have the browser unpack.
    pub fn files(&self) -> [String; 2] {
        ["images", "labels"].map(|part| format!("{}/{part}.idx.gz.bin", self.name))
    }

    /// Its first four images, which need no download.
    pub fn thumbnail(&self) -> Items {
        Items::images(Self::SHAPE, self.thumbnail, None)
    }

    pub fn dataset(&self, images: &[u8], labels: &[u8]) -> Result<Dataset> {
        let damaged = |cause: String| Error::Data(format!("the files of {} are damaged: {cause}", self.name));
        let (shape, images) = files::idx_bytes(images).map_err(damaged)?;
        let (_, labels) = files::idx_bytes(labels).map_err(damaged)?;
        let count = labels.len();
        if shape != [count, Self::SHAPE.height, Self::SHAPE.width]
            || count < self.training
            || labels.iter().any(|&label| label >= CLASSES)
        {
            return Err(damaged("the images and labels do not match".into()));
        }
        let items = Items::images(Self::SHAPE, &images, Some(labels.into_iter().map(u32::from).collect()));
        let mut data = Dataset::new(&items, self.training, (0..CLASSES).map(|class| class.to_string()).collect(), None);
        // Its classes are nearly equal, and a picture of them reads best in order.
        data.info.class_counts.clear();
        Ok(data)
    }
}
