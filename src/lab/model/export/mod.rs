//! Samples, chains and models as files for other programs.

mod picture;

use std::io::{self, Cursor, Write};

use npyz::WriterBuilder as _;
use strum::{EnumString, IntoStaticStr};

use super::Model;
use crate::data::{DataInfo, Dataset, Scaling};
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

    fn frame(&self, index: usize) -> &[f64] {
        let len = self.values.len() / self.shape[0];
        &self.values[index * len..][..len]
    }

    fn last_frame(&self) -> &[f64] {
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
    fn write_part(&self, shape: &[usize], values: &[f64], file: &mut dyn Write) -> io::Result<()> {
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

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Format {
    Npy,
    Csv,
    Png,
    /// The chain as an animation.
    Gif,
    /// The chain's frames in a row.
    #[strum(serialize = "strip.png")]
    Strip,
}

impl Format {
    pub fn shows_chain(self) -> bool {
        matches!(self, Self::Gif | Self::Strip)
    }

    /// `frames` is frames × samples. The samples take the `labels` in turn, if there are any. Nothing as large as
    /// `frames` is held on the way.
    pub fn write(self, frames: &Samples, data: &DataInfo, labels: &[u32], file: &mut dyn Write) -> io::Result<()> {
        let painter = picture::Painter::new(frames, data, labels);
        match self {
            Self::Npy => frames.write_part(&frames.shape[1..], frames.last_frame(), file),
            Self::Csv => write_table(frames.last_frame(), data, labels, file),
            Self::Png => painter.still(file),
            Self::Gif => painter.animation(file),
            Self::Strip => painter.strip(file),
        }
    }
}

/// Text that a spreadsheet will not take for a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let risky = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if risky && !text.parse::<f64>().is_ok_and(f64::is_finite) { format!("'{text}") } else { text.into() }
}

fn write_csv(rows: impl Iterator<Item = impl IntoIterator<Item = String>>, file: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    for row in rows {
        writer.write_record(row)?;
    }
    writer.flush()
}

pub fn csv(rows: impl Iterator<Item = impl IntoIterator<Item = String>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_csv(rows, &mut bytes).expect("the rows are equally long");
    bytes
}

fn write_table(values: &[f64], data: &DataInfo, labels: &[u32], file: &mut dyn Write) -> io::Result<()> {
    let len = data.shape.len();
    let name = |role: usize| spreadsheet_text(data.columns[role].as_deref().unwrap_or(["x", "y", "label"][role]));
    let mut header: Vec<String> = if data.shape.is_image() {
        (0..len).map(|pixel| format!("pixel{pixel}")).collect()
    } else {
        vec![name(0), name(1)]
    };
    header.extend(labels.first().map(|_| name(2)));
    // Points keep f64's digits, which an offset such as a longitude needs.
    let cell = |&value: &f64| if data.shape.is_image() { (value as f32).to_string() } else { value.to_string() };
    let label = |item: usize| {
        let label = labels[item.checked_rem(labels.len())?];
        Some(spreadsheet_text(data.classes.get(label as usize).map_or("", String::as_str)))
    };
    let rows =
        values.chunks_exact(len).enumerate().map(|(item, values)| values.iter().map(cell).chain(label(item)).collect());
    write_csv(std::iter::once(header).chain(rows), file)
}

/// A zip of the checkpoint, its data and the script that trains it further.
pub fn for_pytorch(model: &Model, data: &Dataset) -> Vec<u8> {
    let mut files = vec![
        ("backstep_torch.py", include_bytes!("../../../../examples/pytorch/backstep_torch.py").to_vec()),
        ("requirements.txt", include_bytes!("../../../../examples/pytorch/requirements.txt").to_vec()),
        ("model.safetensors", model.to_bytes()),
    ];
    files.extend((data.training.count() > 0).then(|| ("data.safetensors", data.to_bytes())));
    let write = || {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in files {
            zip.start_file(
                name,
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )?;
            zip.write_all(&bytes)?;
        }
        zip.finish()
    };
    write().expect("memory takes any write").into_inner()
}
