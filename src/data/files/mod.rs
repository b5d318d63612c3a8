//! Users' files as data sets. A file's contents say what it is, whatever its name.

mod archive;
mod array;
mod cell;
mod columns;
mod labels;
mod picture;
mod pixels;
mod table;
mod table_layout;
mod table_summary;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

#[cfg(not(target_arch = "wasm32"))]
pub use archive::is_stray;
pub use archive::{check_sizes, unpack};
pub use cell::DecimalMark;

use super::Dataset;
use crate::compute::Shape;
use array::Array;

pub const MAX_POINTS: usize = 1_000_000;

pub struct File {
    /// With any folders above it, joined by `/`.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Picture,
    Array,
    Safetensors,
    Zip,
    Gzip,
    Text,
    Other,
}

impl File {
    pub fn kind(&self) -> Kind {
        match self.bytes.as_slice() {
            [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Kind::Picture,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] | [0, 0, 8 | 9 | 11..=14, 1..=4, ..] => Kind::Array,
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => Kind::Safetensors,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Kind::Zip,
            [0x1f, 0x8b, ..] => Kind::Gzip,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Kind::Text,
            bytes if bytes.iter().take(4096).any(|&byte| byte == 0) => Kind::Other,
            _ => Kind::Text,
        }
    }
}

/// What the user has said about how to read the files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Empty, or x and y and perhaps the label: each a name, or a number from 1.
    pub columns: Vec<String>,
    pub unlabelled: bool,
    pub decimal: Option<DecimalMark>,
    /// The shape that images must take, to suit a model.
    pub shape: Option<Shape>,
}

/// How the files were read, as far as they were.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadReport {
    /// Rows or images that were left out.
    pub skipped: usize,
    pub notes: Vec<String>,
    /// A table's columns, and which of them are x, y and any label.
    pub columns: Vec<String>,
    pub chosen: Vec<usize>,
    /// Whether only the user can say what the decimal mark is.
    pub decimal_unclear: bool,
}

/// The cause of a refusal, in words for the user.
type Outcome<T> = Result<T, String>;

/// Reads files that have been through [`unpack`].
pub fn read(files: &[File], reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    let of = |kind| files.iter().filter(|file| file.kind() == kind).collect::<Vec<_>>();
    let pictures = of(Kind::Picture);
    let arrays = of(Kind::Array);
    let mut tables = of(Kind::Text);
    if tables.len() > 1 {
        tables.retain(|file| [".csv", ".tsv"].iter().any(|ending| file.name.to_lowercase().ends_with(ending)));
    }
    let (data, used) = match (files, &tables[..]) {
        ([], _) => return Err("there are no files in it".into()),
        _ if pictures.len() > arrays.len() => (picture::read(&pictures, reading, report)?, pictures.len()),
        _ if !arrays.is_empty() => (array::read(&arrays, reading, report)?, arrays.len()),
        (_, [file]) => (table::read(&file.bytes, reading, report)?, 1),
        (_, [first, second, ..]) => {
            return Err(format!(
                "there are several tables, such as {} and {}; open one at a time",
                first.name, second.name
            ));
        }
        ([file, ..], []) => {
            let known = image::guess_format(&file.bytes)
                .map_or(String::new(), |format| format!("a {format:?} image, which is "));
            return Err(format!("{} is {known}not CSV or TSV text, NPY, IDX, PNG, JPEG, zip or gzip", file.name));
        }
    };
    if used < files.len() {
        report.notes.push(format!("Other files ignored: {}.", files.len() - used));
    }
    Ok(data)
}

/// The shape and values of an IDX file of bytes.
pub fn idx_bytes(gzipped: &[u8]) -> Outcome<(Vec<usize>, Vec<u8>)> {
    let bytes = archive::gunzip(gzipped)?;
    let array = Array::new(&bytes)?;
    Ok((array.shape.clone(), array.as_bytes().ok_or("its values are not bytes")?.to_vec()))
}

fn too_many_points() -> String {
    "it has more than the limit of 1,000,000 points".into()
}
