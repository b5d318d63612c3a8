//! What a model remembers about its training data.

use serde::{Deserialize, Serialize};

use super::Storage;
use super::files::Reading;
use crate::compute::Shape;

/// How a point set was standardised: stored = (own − mean) / deviation, on each axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    pub mean: [f64; 2],
    pub deviation: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataInfo {
    pub shape: Shape,
    pub count: usize,
    /// The classes' names. Empty without labels.
    pub classes: Vec<String>,
    /// The training items of each. Empty where samples are to take the classes in turn.
    #[serde(default)]
    pub class_counts: Vec<u32>,
    pub scaling: Option<Scaling>,
    /// CRC-32 of the training values and labels.
    pub hash: u32,
    /// What the user said about how to read the files. Its `shape` is left out.
    #[serde(default)]
    pub reading: Reading,
    /// The file's own names for x, y and the label, where it has them.
    #[serde(default)]
    pub columns: [Option<String>; 3],
    /// The axes on which all training points are the same. Their deviation is given as 1.
    #[serde(default)]
    pub constant: [bool; 2],
}

/// Equal for the same items, however they were read and whichever release described them.
impl PartialEq for DataInfo {
    fn eq(&self, other: &Self) -> bool {
        let Self { shape, count, classes, scaling, hash, class_counts: _, reading: _, columns: _, constant: _ } = self;
        *shape == other.shape
            && *count == other.count
            && *classes == other.classes
            && *scaling == other.scaling
            && *hash == other.hash
    }
}

impl DataInfo {
    pub fn new(shape: Shape, count: usize, classes: Vec<String>, scaling: Option<Scaling>, hash: u32) -> Self {
        let reading = Reading::default();
        Self {
            shape,
            count,
            classes,
            class_counts: Vec::new(),
            scaling,
            hash,
            reading,
            columns: Default::default(),
            constant: [false; 2],
        }
    }

    /// An item's axes in an exported array.
    pub fn item_shape(&self) -> Vec<usize> {
        (Storage::of(self.shape).exported_axes)(self.shape)
    }

    /// Whether its values lie in [−1, 1], so that x̂₀ can be clipped.
    pub fn is_bounded(&self) -> bool {
        !Storage::of(self.shape).is_standardised
    }

    /// Whether it has a scaling just if its items need one.
    pub fn is_consistent(&self) -> bool {
        self.scaling.is_some() == Storage::of(self.shape).is_standardised
    }
}
