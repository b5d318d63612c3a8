//! Users' files as data sets. A file's contents say what it is, whatever its name.

mod archive;
mod array;
mod array_layout;
mod arrays;
mod cell;
mod cifar;
mod columns;
mod encoding;
mod file_lists;
mod folders;
mod label_files;
mod labels;
mod levels;
mod names;
mod pickle;
mod picture;
mod pixel_columns;
mod pixels;
mod points;
mod reading;
mod records;
#[cfg(not(target_arch = "wasm32"))]
mod schedule_table;
mod selection;
mod splits;
mod stack;
mod table;
mod table_layout;
mod table_summary;
mod table_text;
#[cfg(test)]
mod tests;
mod warnings;

use std::collections::HashSet;

#[cfg(not(target_arch = "wasm32"))]
pub use archive::is_stray;
pub use archive::{check_sizes, unpack};
pub use cell::DecimalMark;
pub use encoding::decode_text;
pub use reading::{ArrayContents, Background, ChannelOrder, ReadReport, Reading};

#[cfg(not(target_arch = "wasm32"))]
pub use schedule_table::read_curve;

use super::Dataset;
use array::Array;
use picture::Pictures;
use selection::{Selection, unread_format};
use splits::Split;

pub const MAX_POINTS: usize = 1_000_000;
const MAX_COLUMNS: usize = 1_000_000;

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
    Tar,
    Gzip,
    Text,
    Other,
}

impl File {
    pub fn kind(&self) -> Kind {
        match self.bytes.as_slice() {
            [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Kind::Picture,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..]
            | [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Kind::Picture,
            // With the length of its second header, since a table may start with BMI.
            [b'B', b'M', rest @ ..] if matches!(rest.get(12..16), Some([12..=124, 0, 0, 0])) => Kind::Picture,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] | [0, 0, 8 | 9 | 11..=14, 1..=4, ..] => Kind::Array,
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => Kind::Safetensors,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Kind::Zip,
            [0x1f, 0x8b, ..] => Kind::Gzip,
            bytes if bytes.get(257..262) == Some(b"ustar") && bytes[..512.min(bytes.len())].contains(&0) => Kind::Tar,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Kind::Text,
            bytes if bytes.iter().take(4096).any(|&byte| byte == 0) => Kind::Other,
            _ => Kind::Text,
        }
    }

    fn folder(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }
}

/// The cause of a refusal, in words for the user.
type Outcome<T> = Result<T, String>;

/// Reads files that have been through [`unpack`].
pub fn read(files: &[File], reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    if let Some([black, white]) = reading.range.filter(|[black, white]| !(black < white && (white - black).is_finite()))
    {
        report.used.range = reading.range;
        return Err(format!("a range needs a finite black below a finite white, not {black} and {white}"));
    }
    let selection = Selection::of(files, reading)?;
    let pictures = (selection.kind == Kind::Picture).then(|| Pictures::of(&selection.items));
    let mut used: HashSet<String> = selection.lists.iter().map(|file| file.name.clone()).collect();
    let mut read_split = |split, reading: &Reading, report: &mut ReadReport| {
        let items = selection.items_of(split);
        let labels = selection.labels_of(split);
        let data = match (&pictures, &items[..]) {
            (Some(pictures), _) => pictures.read(&items, &selection.classes, &labels, reading, report),
            _ if selection.kind == Kind::Array => arrays::read(&items, &selection.classes, &labels, reading, report),
            (_, [first, second, ..]) => {
                Err(format!("there are several tables, such as {} and {}; open one at a time", first.name, second.name))
            }
            _ => table::read(&items[0].bytes, &labels, reading, report),
        };
        used.extend(items.iter().filter(|_| selection.kind != Kind::Array).map(|file| file.name.clone()));
        used.extend(report.files_read.drain(..));
        data
    };
    report.used.verbatim_labels = reading.verbatim_labels;
    let data = read_split(Split::Training, reading, report)?;
    let held_out = Split::HELD_OUT.into_iter().filter(|&split| !selection.items_of(split).is_empty());
    let mut data = hold_out(data, held_out, report, read_split);
    report_unused(&Vec::from_iter(files.iter().filter(|file| !used.contains(&file.name))), report);
    report.warnings.extend(report.used.range.and_then(|range| warnings::of_images(&data, range)));
    report.warnings.extend(warnings::of_classes(&data.info.classes));
    data.info.reading = reading.as_used(report);
    Ok(data)
}

/// Holds out each split that can be read as the training items were.
fn hold_out(
    mut data: Dataset,
    splits: impl Iterator<Item = Split>,
    report: &mut ReadReport,
    mut read: impl FnMut(Split, &Reading, &mut ReadReport) -> Outcome<Dataset>,
) -> Dataset {
    let unlabelled = data.info.classes.is_empty();
    let reading = Reading { shape: Some(data.info.shape), unlabelled, label_file: None, ..report.used.clone() };
    for split in splits {
        let mut own = ReadReport::default();
        let before = data.held_out.count();
        match read(split, &reading, &mut own) {
            Ok(test) if test.info.shape == data.info.shape && test.info.classes.is_empty() == unlabelled => {
                data = data.holding_out(&test);
                let added = data.held_out.count() - before;
                report.notes.push(format!("The {split} split is held out, with {added} items."));
                if own.outliers_left_out() > 0 {
                    report.notes.push(format!("Left out its far outliers: {}.", own.outliers));
                }
                report.outliers += own.outliers;
                let skipped = own.skipped + test.info.count - added;
                if skipped > 0 {
                    report.skipped += skipped;
                    report.notes.push(format!(
                        "Skipped {skipped} of its items: incomplete, or of a class that training lacks."
                    ));
                }
            }
            Ok(test) => {
                let cause = if test.info.shape == data.info.shape { "has no labels" } else { "holds other items" };
                report.warnings.push(format!("The {split} split is not used: it {cause}."));
            }
            Err(cause) => report.warnings.push(format!("The {split} split is not used: {cause}.")),
        }
    }
    data
}

fn report_unused(files: &[&File], report: &mut ReadReport) {
    let Some(first) = files.first() else { return };
    let pictures = files.iter().filter(|file| file.kind() == Kind::Picture).count();
    match files.iter().find_map(|file| Some((file, unread_format(file)?))) {
        Some((file, format)) => {
            report.warnings.push(format!("Other files ignored: {}. For one, {} is {format}.", files.len(), file.name));
        }
        None => {
            let list = if pictures > 1 { &mut report.warnings } else { &mut report.notes };
            list.push(format!("Other files ignored: {}, such as {}.", files.len(), first.name));
        }
    }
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
