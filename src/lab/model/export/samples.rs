use std::io::{self, Write};

use npyz::WriterBuilder as _;

use crate::data::{DataInfo, Scaling};
use crate::diffusion::Level;
use crate::error::{Error, Result};

/// An array in row-major order: N×2 points in the data's own units, or N×C×H×W images.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The values. Finished images lie in [−1, 1].
    pub values: Vec<f64>,
    /// Whether the data's own units are beyond f32.
    needs_f64: bool,
}

/// Whether f32 would lose these points: out of its range, or too close together for their distance from 0.
fn is_beyond_f32(scaling: Scaling) -> bool {
    scaling.mean.into_iter().zip(scaling.deviation).any(|(mean, deviation)| {
        !(1e-30..1e30).contains(&deviation) || mean.abs() * f64::from(f32::EPSILON) > deviation / 500.0
    })
}

impl Samples {
    /// Room for frames × samples.
    pub(crate) fn blank(data: &DataInfo, frames: usize, count: usize) -> Result<Self> {
        let len = frames * count * data.shape.len();
        let mut values = Vec::new();
        let no_room = |_| Error::Setting(format!("there is no memory for {} MiB of samples; ask for fewer", len >> 17));
        values.try_reserve_exact(len).map_err(no_room)?;
        values.resize(len, 0.0);
        let shape = [vec![frames, count], data.item_shape()].concat();
        Ok(Self { shape, values, needs_f64: data.scaling.is_some_and(is_beyond_f32) })
    }

    /// Fills a frame from sample `first` on, in the data's own units and with channels first.
    pub(crate) fn fill(&mut self, data: &DataInfo, frame: usize, first: usize, level: Level, states: &[f32]) {
        let len = data.shape.len();
        let slots = &mut self.values[(frame * self.shape[1] + first) * len..];
        for (at, &value) in states.iter().enumerate() {
            let pixel = at % len / data.shape.channels;
            let channel = at % data.shape.channels;
            let value = f64::from(value);
            slots[at / len * len + channel * data.shape.pixels() + pixel] = match data.scaling {
                Some(scaling) if level.is_data() && data.constant[channel] => scaling.mean[channel],
                Some(scaling) => scaling.mean[channel] + scaling.deviation[channel] * value,
                None if level.is_data() => value.clamp(-1.0, 1.0),
                None => value,
            };
        }
    }

    /// Multiplies each frame's states by its factor, about the data's mean.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn scale_frames(&mut self, data: &DataInfo, factors: &[f64]) {
        let len = self.values.len() / self.shape[0];
        for (frame, factor) in self.values.chunks_mut(len).zip(factors).filter(|(_, factor)| **factor != 1.0) {
            for (at, value) in frame.iter_mut().enumerate() {
                let mean = data.scaling.map_or(0.0, |scaling| scaling.mean[at % 2]);
                *value = mean + factor * (*value - mean);
            }
        }
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn keep_frames(&mut self, count: usize) {
        self.values.truncate(self.values.len() / self.shape[0] * count);
        self.shape[0] = count;
    }

    pub(super) fn frame(&self, index: usize) -> &[f64] {
        let len = self.values.len() / self.shape[0];
        &self.values[index * len..][..len]
    }

    pub(super) fn last_frame(&self) -> &[f64] {
        self.frame(self.shape[0] - 1)
    }

    /// Drops the axis of frames, of which there must be one.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn into_only_frame(mut self) -> Self {
        assert_eq!(self.shape.remove(0), 1);
        self
    }

    /// Every frame.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn write_npy(&self, file: &mut dyn Write) -> io::Result<()> {
        self.write_part(&self.shape, &self.values, file)
    }

    /// As NPY, in f32 unless that would lose values.
    pub(super) fn write_part(&self, shape: &[usize], values: &[f64], file: &mut dyn Write) -> io::Result<()> {
        let values = values.iter().copied();
        if self.needs_f64 || values.clone().any(|value| value.is_finite() && !(value as f32).is_finite()) {
            write_npy(shape, values, file)
        } else {
            write_npy(shape, values.map(|value| value as f32), file)
        }
    }
}

fn write_npy<T: npyz::AutoSerialize>(
    shape: &[usize],
    values: impl Iterator<Item = T>,
    file: &mut dyn Write,
) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&len| len as u64).collect();
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
    writer.extend(values)?;
    writer.finish()
}
