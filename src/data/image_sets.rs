//! The built-in image sets. Their files are in `assets/`, and the host fetches them.

use super::{Dataset, Items, files};
use crate::compute::Shape;
use crate::error::{Error, Result};

/// As in the original files.
const NUMBERED: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];

pub struct ImageSet {
    pub name: &'static str,
    pub credit: &'static str,
    pub shape: Shape,
    classes: &'static [&'static str],
    /// The images after these are held out.
    training: usize,
    thumbnail: &'static [u8],
}

pub const IMAGE_SETS: [ImageSet; 3] = [
    ImageSet {
        name: "mnist",
        credit: "MNIST digits by LeCun, Cortes and Burges (CC BY-SA 3.0).",
        shape: ImageSet::SHAPE,
        classes: &NUMBERED,
        training: 20_000,
        thumbnail: include_bytes!("../../assets/mnist/thumbnail.u8"),
    },
    ImageSet {
        name: "fashion",
        credit: "Fashion-MNIST, © 2017 Zalando SE (MIT). Classes 0 to 9 are top, trousers, pullover, dress, coat, sandal, shirt, trainer, bag and boot.",
        shape: ImageSet::SHAPE,
        classes: &NUMBERED,
        training: 10_000,
        thumbnail: include_bytes!("../../assets/fashion/thumbnail.u8"),
    },
    ImageSet {
        name: "noto-emoji",
        credit: "Noto Emoji, © Google (Apache 2.0), shrunk to 32×32.",
        shape: Shape { height: 32, width: 32, channels: 3 },
        classes: &["clock", "face", "flag", "heart", "person"],
        training: 524,
        thumbnail: include_bytes!("../../assets/noto-emoji/thumbnail.u8"),
    },
];

impl ImageSet {
    /// That of MNIST.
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
        Items::images(self.shape, self.thumbnail, None)
    }

    pub fn dataset(&self, images: &[u8], labels: &[u8]) -> Result<Dataset> {
        let damaged = |cause: String| Error::Data(format!("the files of {} are damaged: {cause}", self.name));
        let (shape, images) = files::idx_bytes(images).map_err(damaged)?;
        let (_, labels) = files::idx_bytes(labels).map_err(damaged)?;
        let count = labels.len();
        let Shape { height, width, channels } = self.shape;
        // A grey set's file has no axis for its one channel.
        if shape != [count, height, width, channels][..3 + usize::from(channels > 1)]
            || count < self.training
            || labels.iter().any(|&label| usize::from(label) >= self.classes.len())
        {
            return Err(damaged("the images and labels do not match".into()));
        }
        let items = Items::images(self.shape, &images, Some(labels.into_iter().map(u32::from).collect()));
        let mut data =
            Dataset::new(&items, self.training, self.classes.iter().map(|&class| class.into()).collect(), None);
        // A picture of its classes reads best with each in turn.
        data.info.class_counts.clear();
        Ok(data)
    }
}
