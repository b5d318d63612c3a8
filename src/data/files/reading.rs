//! What the user says about how to read files, and what the readers say back.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::DecimalMark;
use super::labels::plain_name;
use crate::compute::Shape;
use crate::data::{DataInfo, Scaling};

/// How a row of values holds a colour image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ChannelOrder {
    /// All of red, then green, then blue.
    Planar,
    /// The red, green and blue of each pixel in turn.
    Interleaved,
}

/// What each of several arrays holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ArrayContents {
    /// One image.
    Image,
    /// Many images or points.
    Set,
}

/// What shows where an image is transparent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Background {
    White,
    Black,
}

/// What the user has said about how to read the files. The readers work out the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// Empty, or x and y and perhaps the label: each a name, or a number from 1.
    pub columns: Vec<String>,
    /// The label's column, by name or number.
    pub label_column: Option<String>,
    /// The path of the file that holds the labels, or its name among the others.
    pub label_file: Option<String>,
    pub unlabelled: bool,
    pub decimal: Option<DecimalMark>,
    /// The values of black and white.
    pub range: Option<[f64; 2]>,
    pub channels: Option<ChannelOrder>,
    pub each_array: Option<ArrayContents>,
    pub background: Option<Background>,
    pub keep_outliers: Option<bool>,
    /// The longer side that images are resized to, unless `shape` says.
    pub size: Option<usize>,
    /// The shape that images must take, to suit a model.
    pub shape: Option<Shape>,
    /// That model's scaling, which tells whether it was trained with these files' outliers.
    #[serde(skip)]
    pub scaling: Option<Scaling>,
    /// Whether that model's classes keep their accents and apostrophes just as its files spelled them.
    #[serde(skip)]
    pub verbatim_labels: bool,
}

impl Reading {
    /// How to read files for a model of this data.
    pub fn suiting(data: &DataInfo) -> Self {
        let verbatim_labels = data.classes.iter().any(|name| plain_name(name) != *name);
        Self { shape: Some(data.shape), scaling: data.scaling, verbatim_labels, ..Self::default() }
    }

    /// The same, with the choices that were made for this data.
    pub fn of(data: &DataInfo) -> Self {
        Self::suiting(data).or(&data.reading)
    }

    /// With whatever it leaves unsaid taken from `earlier`.
    pub fn or(&self, earlier: &Self) -> Self {
        let says_labels =
            self.unlabelled || self.columns.len() > 2 || self.label_column.is_some() || self.label_file.is_some();
        let labels = if says_labels { self } else { earlier };
        Self {
            columns: if self.columns.is_empty() { &earlier.columns } else { &self.columns }.clone(),
            label_column: labels.label_column.clone(),
            label_file: labels.label_file.clone(),
            unlabelled: labels.unlabelled,
            decimal: self.decimal.or(earlier.decimal),
            range: self.range.or(earlier.range),
            channels: self.channels.or(earlier.channels),
            each_array: self.each_array.or(earlier.each_array),
            background: self.background.or(earlier.background),
            keep_outliers: self.keep_outliers.or(earlier.keep_outliers),
            size: self.size.or(earlier.size),
            shape: self.shape.or(earlier.shape),
            scaling: self.scaling.or(earlier.scaling),
            verbatim_labels: self.verbatim_labels || earlier.verbatim_labels,
        }
    }

    /// The choices that had an effect, for a model to remember. The others are reported.
    pub(super) fn as_used(&self, report: &mut ReadReport) -> Self {
        let used = &report.used;
        // Columns go by name where they have one, which also suits a file that has them in another order.
        let kept = Self {
            columns: if self.columns.is_empty() { Vec::new() } else { used.columns.clone() },
            label_column: self.label_column.as_ref().and(used.label_column.as_ref().or(used.columns.get(2))).cloned(),
            label_file: used.label_file.as_ref().and(self.label_file.clone()),
            unlabelled: self.unlabelled,
            decimal: used.decimal.and(self.decimal),
            range: used.range.and(self.range),
            channels: used.channels.and(self.channels),
            each_array: used.each_array.and(self.each_array),
            background: used.background.and(self.background),
            keep_outliers: used.keep_outliers.filter(|&keep| keep && report.outliers > 0),
            ..Self::default()
        };
        let idle = [
            ("columns", self.columns.len() > 1 && kept.columns.is_empty()),
            ("label column", self.label_column.is_some() && kept.label_column.is_none() && !self.unlabelled),
            ("range", self.range != kept.range),
            ("channel order", self.channels != kept.channels),
            ("what each array holds", self.each_array != kept.each_array),
            ("background", self.background != kept.background),
            // A model remembers its shape instead.
            ("size", self.size.is_some() && self.size != used.size.or(self.shape.map(|it| it.width.max(it.height)))),
        ];
        for (choice, _) in idle.into_iter().filter(|(_, idle)| *idle) {
            report.warnings.push(format!("The choice of {choice} does not apply to these files."));
        }
        kept
    }
}

/// How the files were read, as far as they were.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadReport {
    /// Rows or images that were left out.
    pub skipped: usize,
    /// Points that lie far from the rest. They are left out too, unless `used` says that they are kept.
    pub outliers: usize,
    pub notes: Vec<String>,
    /// What is likely to spoil a model of this data.
    pub warnings: Vec<String>,
    /// A table's columns, and which of them are x, y and any label.
    pub columns: Vec<String>,
    pub chosen: Vec<usize>,
    /// The columns of a table of pixels that could hold its labels.
    pub label_columns: Vec<String>,
    /// The files of labels that only the user can choose between.
    pub label_files: Vec<String>,
    pub arrays_could_be_images: bool,
    /// The largest size that the images have the pixels for, or 0 if a model decides their size.
    pub largest_size: usize,
    /// Whether only the user can say what the decimal mark is.
    pub decimal_unclear: bool,
    /// The choices that were made, by the user or by the readers.
    pub used: Reading,
    /// The names of the arrays and the files of labels that have been read.
    #[serde(skip)]
    pub(super) files_read: Vec<String>,
}

impl ReadReport {
    /// The size that would keep more of the images' pixels, if there is one.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn finer_size(&self) -> Option<usize> {
        self.used.size.filter(|&size| size < self.largest_size).and(Some(self.largest_size))
    }

    pub fn outliers_left_out(&self) -> usize {
        if self.used.keep_outliers == Some(true) { 0 } else { self.outliers }
    }
}
