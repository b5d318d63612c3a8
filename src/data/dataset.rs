//! Items to train on, and items held out.

use std::sync::Arc;

use glam::DVec2;

use super::{DataInfo, Items, Scaling};
use crate::error::{Error, Result, check_range};

const FEWEST_TO_HOLD_OUT: usize = 200;

#[derive(Clone, Debug)]
pub struct Dataset {
    pub info: DataInfo,
    pub training: Items,
    /// Never trained on.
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
        let mut class_counts = vec![0; classes.len()];
        for &label in training.labels.as_deref().unwrap_or_default() {
            class_counts.get_mut(label as usize).into_iter().for_each(|count| *count += 1);
        }
        let info =
            DataInfo { class_counts, ..DataInfo::new(training.shape, training.count(), classes, scaling, hash.sum()) };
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
        let mut data = Self::new(&Items::points(values, labels), training, classes, Some(scaling));
        data.info.constant = variance.to_array().map(|variance| variance == 0.0);
        Ok(data)
    }

    /// The same items in another set's units and class numbers, as a model of that set needs them.
    /// Labels are dropped if it has none.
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
        let [training, held_out] = [&self.training, &self.held_out]
            .map(|items| items.converted(self.info.scaling.zip(other.scaling), &numbers));
        Ok(Self::from_parts(training, held_out, other.classes.clone(), other.scaling))
    }

    /// With the items of `test` held out too, but for those of a class that this set lacks.
    pub fn holding_out(self, test: &Self) -> Self {
        let number = |name| self.info.classes.iter().position(|known| known == name).map(|index| index as u32);
        let numbers: Vec<Option<u32>> = test.info.classes.iter().map(number).collect();
        let known = |&index: &usize| {
            let label = test.training.labels.as_ref().and_then(|labels| numbers[labels[index] as usize]);
            label.is_some() || self.info.classes.is_empty()
        };
        let items = test.training.select((0..test.info.count).filter(known));
        let numbers: Vec<u32> =
            numbers.iter().filter(|_| !self.info.classes.is_empty()).map(|number| number.unwrap_or(0)).collect();
        let items = items.converted(test.info.scaling.zip(self.info.scaling), &numbers);
        Self { held_out: self.held_out.followed_by(&items), ..self }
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
        Ok(self.divided(self.training.balanced(limit), held_out, classes))
    }

    /// With every tenth item of each class held out, unless it has some held out already or is too small to spare any.
    pub fn holding_out_a_tenth(&self) -> Self {
        if self.held_out.count() > 0 || self.info.count < FEWEST_TO_HOLD_OUT {
            return self.clone();
        }
        let turns = self.training.turns();
        let [training, held_out] = [false, true]
            .map(|is_tenth| self.training.select((0..turns.len()).filter(|&at| (turns[at] % 10 == 9) == is_tenth)));
        self.divided(training, held_out, self.info.classes.clone())
    }

    /// Other parts of the same set, which keep its units and its reading.
    fn divided(&self, training: Items, held_out: Items, classes: Vec<String>) -> Self {
        let mut data = Self::from_parts(training, held_out, classes, self.info.scaling);
        let DataInfo { count, classes, class_counts, hash, .. } = data.info;
        let class_counts = if self.info.class_counts.is_empty() { Vec::new() } else { class_counts };
        data.info = DataInfo { count, classes, class_counts, hash, ..self.info.clone() };
        data
    }
}
