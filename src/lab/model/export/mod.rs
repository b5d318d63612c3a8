//! Samples, chains and models as files for other programs.

mod picture;

use std::io::{Cursor, Write as _};

use npyz::WriterBuilder as _;
use strum::{EnumString, IntoStaticStr};

use crate::data::{DataInfo, Dataset};
use crate::diffusion::Level;
use crate::lab::Model;

/// An array in row-major order: N×2 points in the data's own units, or N×C×H×W images.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The values. Finished images lie in [−1, 1].
    pub values: Vec<f64>,
}

impl Samples {
    /// Room for frames × samples.
    pub(crate) fn blank(data: &DataInfo, frames: usize, count: usize) -> Self {
        Self {
            shape: [vec![frames, count], data.item_shape()].concat(),
            values: vec![0.0; frames * count * data.shape.len()],
        }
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
                Some(scaling) => scaling.mean[channel] + scaling.deviation[channel] * value,
                None if level.is_data() => value.clamp(-1.0, 1.0),
                None => value,
            };
        }
    }

    fn frame(&self, index: usize) -> &[f64] {
        let len = self.values.len() / self.shape[0];
        &self.values[index * len..][..len]
    }

    pub(crate) fn last_frame(&self) -> Self {
        Self { shape: self.shape[1..].to_vec(), values: self.frame(self.shape[0] - 1).to_vec() }
    }

    pub(crate) fn npy(&self) -> Vec<u8> {
        let shape: Vec<u64> = self.shape.iter().map(|&len| len as u64).collect();
        let mut bytes = Vec::new();
        let mut write = || {
            let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd()?;
            writer.extend(self.values.iter().map(|&value| value as f32))?;
            writer.finish()
        };
        write().expect("memory takes any write");
        bytes
    }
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

    /// `frames` is frames × samples. `labels` holds each sample's class, or nothing.
    pub fn encode(self, frames: &Samples, data: &DataInfo, labels: &[u32]) -> Vec<u8> {
        let painter = || picture::Painter::new(frames, data, labels);
        match self {
            Self::Npy => frames.last_frame().npy(),
            Self::Csv => table(frames.frame(frames.shape[0] - 1), data, labels),
            Self::Png => painter().still(),
            Self::Gif => painter().animation(),
            Self::Strip => painter().strip(),
        }
    }
}

/// Text that a spreadsheet will not take for a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let risky = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if risky && !text.parse::<f64>().is_ok_and(f64::is_finite) { format!("'{text}") } else { text.into() }
}

pub fn csv(rows: impl Iterator<Item = impl IntoIterator<Item = String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.for_each(|row| writer.write_record(row).expect("the rows are equally long"));
    writer.into_inner().expect("memory takes any write")
}

fn table(values: &[f64], data: &DataInfo, labels: &[u32]) -> Vec<u8> {
    let len = data.shape.len();
    let mut header: Vec<String> = if data.shape.is_image() {
        (0..len).map(|pixel| format!("pixel{pixel}")).collect()
    } else {
        vec!["x".into(), "y".into()]
    };
    header.extend(labels.first().map(|_| "label".into()));
    // Points keep f64's digits, which an offset such as a longitude needs.
    let cell = |&value: &f64| if data.shape.is_image() { (value as f32).to_string() } else { value.to_string() };
    let label = |item: usize| {
        labels.get(item).map(|&label| spreadsheet_text(data.classes.get(label as usize).map_or("", String::as_str)))
    };
    let rows =
        values.chunks_exact(len).enumerate().map(|(item, values)| values.iter().map(cell).chain(label(item)).collect());
    csv(std::iter::once(header).chain(rows))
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
