use std::sync::Arc;

use glam::DVec2;
use rand::seq::SliceRandom as _;
use serde::{Deserialize, Serialize};

use crate::compute::random::{Purpose, Stream};
use crate::compute::{BufferContents, Shape};
use crate::diffusion::bound::Decoder;
use crate::error::{Error, Result, check_range};

/// How a point set was standardised: stored = (own − mean) / deviation, on each axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    pub mean: [f64; 2],
    pub deviation: [f64; 2],
}

/// What a model remembers about its training data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataInfo {
    pub shape: Shape,
    pub count: usize,
    /// The classes' names. Empty without labels.
    pub classes: Vec<String>,
    pub scaling: Option<Scaling>,
    /// CRC-32 of the training values and labels.
    pub hash: u32,
}

impl DataInfo {
    /// Sample i has class i mod the class count, unless `class` is given. Empty without classes.
    pub fn labels_in_turn(&self, samples: std::ops::Range<usize>, class: Option<u32>) -> Vec<u32> {
        samples
            .filter_map(|sample| sample.checked_rem(self.classes.len()).map(|turn| class.unwrap_or(turn as u32)))
            .collect()
    }

    /// An item's axes in an exported array.
    pub fn item_shape(&self) -> Vec<usize> {
        if self.shape.is_image() { vec![self.shape.channels, self.shape.height, self.shape.width] } else { vec![2] }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Values {
    /// Standardised.
    Points(Arc<[f32]>),
    /// Bytes, packed in fours as the device holds them.
    Pixels(Arc<[u32]>),
}

/// Items of one shape, with a label each or none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Items {
    pub shape: Shape,
    values: Values,
    pub labels: Option<Arc<[u32]>>,
}

impl Items {
    pub fn images(shape: Shape, pixels: &[u8], labels: Option<Arc<[u32]>>) -> Self {
        let words = pixels.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
        Self { shape, values: Values::Pixels(words.collect()), labels }
    }

    /// The reverse of [`Items::bytes`].
    pub(super) fn from_bytes(shape: Shape, bytes: &[u8], labels: Option<Arc<[u32]>>) -> Self {
        if shape.is_image() {
            return Self::images(shape, bytes, labels);
        }
        Self {
            shape,
            values: Values::Points(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()),
            labels,
        }
    }

    /// Meaningless but varied items, for checks and benchmarks.
    pub fn patterned(shape: Shape, count: usize, classes: usize) -> Self {
        let stream = Stream::new(1, Purpose::Data, 0);
        let labels = (classes > 0).then(|| (0..count).map(|index| (index % classes) as u32).collect());
        let values = if shape.is_image() {
            Values::Pixels((0..count * shape.len() / 4).map(|index| stream.bits(index as u32)[0]).collect())
        } else {
            Values::Points(
                (0..count).flat_map(|index| stream.normal_pair(index as u32)).map(|value| value as f32).collect(),
            )
        };
        Self { shape, values, labels }
    }

    pub fn count(&self) -> usize {
        match &self.values {
            Values::Points(values) => values.len() / 2,
            Values::Pixels(words) => 4 * words.len() / self.shape.len(),
        }
    }

    /// The values in the model's units, with pixels in [−1, 1].
    pub fn values(&self, items: std::ops::Range<usize>) -> Vec<f32> {
        let range = items.start * self.shape.len()..items.end * self.shape.len();
        match &self.values {
            Values::Points(values) => values[range].to_vec(),
            Values::Pixels(_) => self.bytes()[range].iter().map(|&byte| f32::from(byte) / 127.5 - 1.0).collect(),
        }
    }

    pub fn item(&self, index: usize) -> Vec<f32> {
        self.values(index..index + 1)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match &self.values {
            Values::Points(values) => bytemuck::cast_slice(values),
            Values::Pixels(words) => bytemuck::cast_slice(words),
        }
    }

    /// Up to `count` items to draw: the first images of each class, or points from all along the set.
    pub fn to_draw(&self, count: usize) -> Self {
        match self.values {
            Values::Points(_) => self.spread(count),
            Values::Pixels(_) => self.balanced(count),
        }
    }

    /// Pixels have 256 levels, and a point's coordinates are real.
    pub fn decoder(&self) -> Decoder {
        match self.values {
            Values::Points(_) => Decoder::Continuous,
            Values::Pixels(_) => Decoder::Discrete,
        }
    }

    pub fn contents(&self) -> BufferContents {
        match &self.values {
            Values::Points(values) => BufferContents::Reals(values.clone()),
            Values::Pixels(words) => BufferContents::Words(words.clone()),
        }
    }

    /// The largest magnitude of any value.
    pub fn reach(&self) -> f32 {
        match &self.values {
            Values::Points(values) => values.iter().fold(0.0, |most, value| most.max(value.abs())),
            Values::Pixels(_) => 1.0,
        }
    }

    pub fn select(&self, indices: impl Iterator<Item = usize> + Clone) -> Self {
        fn rows<T: Copy>(values: &[T], len: usize, indices: impl Iterator<Item = usize>) -> Arc<[T]> {
            indices.flat_map(|index| &values[index * len..][..len]).copied().collect()
        }
        let values = match &self.values {
            Values::Points(values) => Values::Points(rows(values, 2, indices.clone())),
            Values::Pixels(words) => Values::Pixels(rows(words, self.shape.len() / 4, indices.clone())),
        };
        Self { shape: self.shape, values, labels: self.labels.as_ref().map(|labels| rows(labels, 1, indices)) }
    }

    /// Up to `count` items from all through the set, in an order whose every beginning is a fair
    /// sample too, even of a sorted file.
    pub fn spread(&self, count: usize) -> Self {
        let mut order: Vec<usize> = (0..self.count()).collect();
        let (chosen, _) = order.partial_shuffle(&mut Stream::new(0, Purpose::Data, u32::MAX).in_order(), count);
        self.select(chosen.iter().copied())
    }

    /// The first item of each class, then the second of each, and so on, up to `count`.
    pub fn balanced(&self, count: usize) -> Self {
        let mut order: Vec<usize> = (0..self.count()).collect();
        if let Some(labels) = &self.labels {
            let mut seen = std::collections::HashMap::new();
            let turns: Vec<usize> =
                labels.iter().map(|label| *seen.entry(label).and_modify(|turn| *turn += 1).or_insert(0)).collect();
            order.sort_by_key(|&index| (turns[index], labels[index]));
        }
        self.select(order.into_iter().take(count))
    }
}

#[derive(Clone, Debug)]
pub struct Dataset {
    pub info: DataInfo,
    pub training: Items,
    /// Never trained on. A user's file has none.
    pub held_out: Items,
}

impl Dataset {
    /// Trains on the first `training` of `items`, and holds out the rest.
    pub fn new(items: &Items, training: usize, classes: Vec<String>, scaling: Option<Scaling>) -> Self {
        Self::from_parts(items.select(0..training), items.select(training..items.count()), classes, scaling)
    }

    /// Holds nothing out.
    pub fn whole(items: Items, classes: Vec<String>, scaling: Option<Scaling>) -> Self {
        let none = items.select(0..0);
        Self::from_parts(items, none, classes, scaling)
    }

    /// Stands in for a model's data that is not at hand.
    pub fn absent(info: DataInfo) -> Self {
        let none = Items::from_bytes(info.shape, &[], None);
        Self { info, training: none.clone(), held_out: none }
    }

    /// For points, each axis's in their own units. For images, one number in [−1, 1].
    pub fn mean(&self) -> Vec<f64> {
        let bytes = self.training.bytes();
        let grey =
            || bytes.iter().map(|&level| u64::from(level)).sum::<u64>() as f64 / bytes.len() as f64 / 127.5 - 1.0;
        self.info.scaling.map_or_else(|| vec![grey()], |scaling| scaling.mean.into())
    }

    fn from_parts(training: Items, held_out: Items, classes: Vec<String>, scaling: Option<Scaling>) -> Self {
        let mut hash = flate2::Crc::new();
        hash.update(training.bytes());
        hash.update(bytemuck::cast_slice(training.labels.as_deref().unwrap_or_default()));
        let info = DataInfo { shape: training.shape, count: training.count(), classes, scaling, hash: hash.sum() };
        Self { info, training, held_out }
    }

    /// Standardises by the training points. `labels` count from 0 up to the number of `classes`.
    pub fn from_points(
        points: &[DVec2],
        training: usize,
        labels: Option<Arc<[u32]>>,
        classes: Vec<String>,
    ) -> Result<Self> {
        if training == 0 {
            return Err(Error::Data("there are no points".into()));
        }
        // About the first point, so that a constant axis has a deviation of exactly 0.
        let mean =
            points[0] + points[..training].iter().map(|&point| point - points[0]).sum::<DVec2>() / training as f64;
        let variance =
            points[..training].iter().map(|&point| (point - mean) * (point - mean)).sum::<DVec2>() / training as f64;
        if !variance.is_finite() {
            return Err(Error::Data("the points are too far apart: their variance overflows".into()));
        }
        let deviation = variance.map(|variance| if variance > 0.0 { variance.sqrt() } else { 1.0 });
        let values = points.iter().flat_map(|&point| ((point - mean) / deviation).as_vec2().to_array()).collect();
        let scaling = Scaling { mean: mean.to_array(), deviation: deviation.to_array() };
        Ok(Self::new(
            &Items { shape: Shape::POINT, values: Values::Points(values), labels },
            training,
            classes,
            Some(scaling),
        ))
    }

    /// The same items in another set's units and class numbers, as a model of that set needs them.
    /// Labels are dropped if it has none.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn expressed_for(&self, other: &DataInfo) -> Result<Self> {
        if self.info.shape != other.shape {
            return Err(Error::Data(format!(
                "the data holds {}, but the model is for {}",
                self.info.shape, other.shape
            )));
        }
        let number = |name: &String| {
            let lacking = || {
                Error::Data(format!("the model has no class {name:?}; its classes are {}", other.classes.join(", ")))
            };
            other.classes.iter().position(|known| known == name).map(|index| index as u32).ok_or_else(lacking)
        };
        let numbers =
            self.info.classes.iter().filter(|_| !other.classes.is_empty()).map(number).collect::<Result<Vec<u32>>>()?;
        let [training, held_out] = [&self.training, &self.held_out].map(|items| {
            let values = match (&items.values, self.info.scaling.zip(other.scaling)) {
                (Values::Points(values), Some((from, to))) if from != to => {
                    let convert = |(at, &value): (usize, &f32)| {
                        let own = from.mean[at % 2] - to.mean[at % 2] + from.deviation[at % 2] * f64::from(value);
                        (own / to.deviation[at % 2]) as f32
                    };
                    Values::Points(values.iter().enumerate().map(convert).collect())
                }
                (values, _) => values.clone(),
            };
            let labels = items.labels.as_ref().filter(|_| !numbers.is_empty());
            Items {
                shape: items.shape,
                values,
                labels: labels.map(|labels| labels.iter().map(|&label| numbers[label as usize]).collect()),
            }
        });
        Ok(Self::from_parts(training, held_out, other.classes.clone(), other.scaling))
    }

    /// The same set with only `limit` training items, spread over the classes. Classes left
    /// without an item are dropped.
    pub fn limited(&self, limit: Option<usize>) -> Result<Self> {
        let Some(limit) = limit else { return Ok(self.clone()) };
        check_range("training-items", limit, 1, self.info.count)?;
        let classes: Vec<String> = self.info.classes.iter().take(limit).cloned().collect();
        let kept = |index: &usize| {
            self.held_out.labels.as_ref().is_none_or(|labels| (labels[*index] as usize) < classes.len())
        };
        let held_out = self.held_out.select((0..self.held_out.count()).filter(kept));
        Ok(Self::from_parts(self.training.balanced(limit), held_out, classes, self.info.scaling))
    }
}
