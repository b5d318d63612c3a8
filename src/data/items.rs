//! Points or images in memory.

use std::sync::Arc;

use glam::DVec2;
use rand::seq::SliceRandom as _;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::Scaling;
use super::outliers::outliers;
use crate::compute::random::{Purpose, Stream};
use crate::compute::{BufferContents, Shape};
use crate::diffusion::bound::Decoder;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Values {
    /// Standardised.
    Points(Arc<[f32]>),
    /// Bytes, packed in fours as the device holds them.
    Pixels(Arc<[u32]>),
}

/// All that differs between how points and images are held.
pub struct Storage {
    /// `points` or `images`.
    #[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "only the command line prints it"))]
    pub name: &'static str,
    /// Whether a set has a [`Scaling`]. Otherwise its values lie in [−1, 1].
    pub is_standardised: bool,
    pub(super) dtype: Dtype,
    /// An item's axes in a stored set, and in an exported array.
    pub(super) stored_axes: fn(Shape) -> Vec<usize>,
    pub(super) exported_axes: fn(Shape) -> Vec<usize>,
    from_bytes: fn(&[u8]) -> Values,
    /// So many random values.
    random: fn(Stream, u32) -> Values,
}

const POINTS: Storage = Storage {
    name: "points",
    is_standardised: true,
    dtype: Dtype::F32,
    stored_axes: |_| vec![2],
    exported_axes: |_| vec![2],
    from_bytes: |bytes| Values::Points(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()),
    random: |stream, len| {
        Values::Points((0..len / 2).flat_map(|index| stream.normal_pair(index)).map(|value| value as f32).collect())
    },
};

const IMAGES: Storage = Storage {
    name: "images",
    is_standardised: false,
    dtype: Dtype::U8,
    stored_axes: |shape| vec![shape.height, shape.width, shape.channels],
    exported_axes: |shape| vec![shape.channels, shape.height, shape.width],
    from_bytes: |bytes| Values::Pixels(bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()),
    random: |stream, len| Values::Pixels((0..len / 4).map(|index| stream.bits(index)[0]).collect()),
};

impl Storage {
    pub fn of(shape: Shape) -> &'static Self {
        if shape.is_image() { &IMAGES } else { &POINTS }
    }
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
        Self { shape, values: (IMAGES.from_bytes)(pixels), labels }
    }

    /// `values` are standardised, x and y in turn.
    pub(super) fn points(values: Arc<[f32]>, labels: Option<Arc<[u32]>>) -> Self {
        Self { shape: Shape::POINT, values: Values::Points(values), labels }
    }

    /// The reverse of [`Items::bytes`].
    pub(super) fn from_bytes(shape: Shape, bytes: &[u8], labels: Option<Arc<[u32]>>) -> Self {
        Self { shape, values: (Storage::of(shape).from_bytes)(bytes), labels }
    }

    /// Meaningless but varied items, for checks and benchmarks.
    pub fn patterned(shape: Shape, count: usize, classes: usize) -> Self {
        let stream = Stream::new(1, Purpose::Data, 0);
        let labels = (classes > 0).then(|| (0..count).map(|index| (index % classes) as u32).collect());
        let values = (Storage::of(shape).random)(stream, (count * shape.len()) as u32);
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

    /// Images have none.
    pub fn without_outliers(self) -> Self {
        let Values::Points(values) = &self.values else { return self };
        let points = Vec::from_iter(values.as_chunks().0.iter().map(|&[x, y]| DVec2::new(x.into(), y.into())));
        let far = outliers(&points, self.labels.as_deref());
        self.select((0..far.len()).filter(|&at| !far[at]))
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

    pub(super) fn followed_by(&self, other: &Self) -> Self {
        let labels = self.labels.as_ref().zip(other.labels.as_ref()).map(|(a, b)| [&a[..], b].concat().into());
        Self::from_bytes(self.shape, &[self.bytes(), other.bytes()].concat(), labels)
    }

    /// From the first scaling to the second, and with class i as `numbers[i]`. Without numbers, the labels go.
    pub(super) fn converted(&self, scalings: Option<(Scaling, Scaling)>, numbers: &[u32]) -> Self {
        let values = match (&self.values, scalings) {
            (Values::Points(values), Some((from, to))) if from != to => {
                let convert = |(at, &value): (usize, &f32)| {
                    let own = from.mean[at % 2] - to.mean[at % 2] + from.deviation[at % 2] * f64::from(value);
                    (own / to.deviation[at % 2]) as f32
                };
                Values::Points(values.iter().enumerate().map(convert).collect())
            }
            (values, _) => values.clone(),
        };
        let labels = self.labels.as_ref().filter(|_| !numbers.is_empty());
        let labels = labels.map(|labels| labels.iter().map(|&label| numbers[label as usize]).collect());
        Self { shape: self.shape, values, labels }
    }

    /// Up to `count` items from all through the set, in an order whose every beginning is a fair
    /// sample too, even of a sorted file.
    pub fn spread(&self, count: usize) -> Self {
        let mut order: Vec<usize> = (0..self.count()).collect();
        let (chosen, _) = order.partial_shuffle(&mut Stream::new(0, Purpose::Data, u32::MAX).in_order(), count);
        self.select(chosen.iter().copied())
    }

    /// Each item's place within its class, from 0.
    pub(super) fn turns(&self) -> Vec<usize> {
        let mut seen = std::collections::HashMap::new();
        let label = |index: usize| self.labels.as_ref().map(|labels| labels[index]);
        (0..self.count()).map(|index| *seen.entry(label(index)).and_modify(|turn| *turn += 1).or_insert(0)).collect()
    }

    /// The first item of each class, then the second of each, and so on, up to `count`.
    pub fn balanced(&self, count: usize) -> Self {
        let mut order: Vec<usize> = (0..self.count()).collect();
        if let Some(labels) = &self.labels {
            let turns = self.turns();
            order.sort_by_key(|&index| (turns[index], labels[index]));
        }
        self.select(order.into_iter().take(count))
    }
}
