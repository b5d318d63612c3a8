//! Samples, chains and models as files for other programs.

mod gif_writer;
mod picture;
mod samples;

use std::io::{self, Cursor, Write};

use strum::{EnumString, IntoStaticStr};

use super::{Model, diffusers};
use crate::data::files::File;
use crate::data::{DataInfo, Dataset};

pub use gif_writer::GifWriter;
pub use samples::Samples;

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

    /// `frames` is frames × samples. `labels` has one for each sample, or none. Nothing as large as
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
    // Without this mark, Excel reads the text in its own code page.
    file.write_all("\u{feff}".as_bytes())?;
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
    let (mut header, cell): (Vec<String>, fn(&f64) -> String) = if data.shape.is_image() {
        ((0..len).map(|pixel| format!("pixel{pixel}")).collect(), |&value| (value as f32).to_string())
    } else {
        // Points keep f64's digits, which an offset such as a longitude needs.
        (vec![name(0), name(1)], f64::to_string)
    };
    header.extend(labels.first().map(|_| name(2)));
    let label = |item: usize| {
        let label = *labels.get(item)?;
        Some(spreadsheet_text(data.classes.get(label as usize).map_or("", String::as_str)))
    };
    let rows =
        values.chunks_exact(len).enumerate().map(|(item, values)| values.iter().map(cell).chain(label(item)).collect());
    write_csv(std::iter::once(header).chain(rows), file)
}

/// A zip of the checkpoint, its data and the script that trains it further. That script has only our own networks, so
/// diffusers' goes in diffusers' layout.
pub fn for_pytorch(model: &Model, data: &Dataset) -> Vec<u8> {
    if let Ok(files) = diffusers::write(model) {
        return zipped(files);
    }
    let mut files = vec![
        ("README.md", include_bytes!("pytorch_readme.md").to_vec()),
        ("backstep_torch.py", include_bytes!("../../../../examples/pytorch/backstep_torch.py").to_vec()),
        ("requirements.txt", include_bytes!("../../../../examples/pytorch/requirements.txt").to_vec()),
        ("model.safetensors", model.to_bytes()),
    ];
    files.extend((data.training.count() > 0).then(|| ("data.safetensors", data.to_bytes())));
    zipped(files.into_iter().map(|(name, bytes)| File { name: name.into(), bytes }).collect())
}

fn zipped(files: Vec<File>) -> Vec<u8> {
    let write = || {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for File { name, bytes } in files {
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
