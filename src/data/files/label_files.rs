//! Labels in a file of their own: an array, or text with a label a line.

use std::collections::{HashMap, HashSet};

use super::array::Array;
use super::cell::Cell;
use super::columns::is_label_name;
use super::labels::{GivenLabels, label_in, one_hot};
use super::names::{own_name, words};
use super::records::{Record, Records};
use super::table_text::TableText;
use super::{File, Kind, Outcome, ReadReport};

const MAX_CELLS: usize = 20_000_000;
/// No reader takes more items than this, so their labels need not be held before they are refused.
const MAX_LABELS: usize = 8 << 20;
/// So few labels may well all differ.
const FEW_LABELS: usize = 20;

/// The files that may hold the labels.
#[derive(Default)]
pub struct LabelFiles<'a> {
    pub files: Vec<&'a File>,
    /// Whether the user named them, and one then has to fit.
    pub chosen: bool,
}

pub fn is_named_labels(file: &File) -> bool {
    let names = ["label", "labels", "target", "targets", "y", "classes", "gt"];
    words(own_name(&file.name)).iter().any(|word| names.contains(&word.as_str()))
}

fn split(text: &str, delimiter: u8) -> Outcome<Vec<Record>> {
    let mut cells = 0;
    let mut records = Vec::new();
    for record in Records::new(text, delimiter) {
        let record = record?;
        // A row itself takes as much memory as several cells.
        cells += record.cells().len() + 8;
        if cells > MAX_CELLS {
            return Err("it is too long for a file of labels".into());
        }
        records.push(record);
    }
    while records.pop_if(|record| record.cells().is_empty()).is_some() {}
    Ok(records)
}

pub fn records(file: &File) -> Outcome<Vec<Record>> {
    let text = TableText::of(&file.bytes)?.rows;
    let first = text.trim_start().split(['\n', '\r']).next().unwrap_or("");
    if let Some(delimiter) = [b'\t', b';', b','].into_iter().find(|delimiter| first.as_bytes().contains(delimiter)) {
        return split(&text, delimiter);
    }
    // Spaces may be part of a label. They set columns apart only among numbers, or after names that all differ.
    let spaced = split(&text, b' ').unwrap_or_default();
    let rows: Vec<Vec<&str>> = spaced.iter().map(Record::cells).collect();
    let numbers = rows.iter().flatten().all(|cell| Cell::new(cell).is_number());
    let named = rows.iter().map(|row| row.first()).collect::<HashSet<_>>().len() == rows.len();
    let is_table = !rows.is_empty() && rows.iter().all(|row| row.len() == rows[0].len()) && (numbers || named);
    if is_table { Ok(spaced) } else { split(&text, b'\t') }
}

pub fn labels_in(cells: &[&str]) -> Outcome<GivenLabels> {
    let numeric = 2 * cells.iter().filter(|cell| Cell::new(cell).is_number()).count() > cells.len();
    cells.iter().map(|cell| label_in(cell, numeric)).collect()
}

pub fn column<'a>(rows: &[Vec<&'a str>], place: usize) -> Vec<&'a str> {
    rows.iter().map(|row| row.get(place).copied().unwrap_or("")).collect()
}

/// The label of each line of text, or of each cell of a single line. A first line too many is a header.
fn listed_labels(file: &File, count: usize) -> Outcome<GivenLabels> {
    let records = records(file)?;
    let rows: Vec<Vec<&str>> = records.iter().map(Record::cells).collect();
    let [first, rest @ ..] = &rows[..] else { return Ok(Vec::new()) };
    if rest.is_empty() && count > 1 {
        return labels_in(first);
    }
    let is_new = |(place, cell): (usize, &&str)| Cell::new(cell) == Cell::Text && !column(rest, place).contains(cell);
    let named = first.iter().position(|name| is_label_name(name));
    let headed = named.is_some()
        || (rest.len() == count && (first.first() == Some(&"") || first.iter().enumerate().take(2).any(is_new)));
    let body = if headed { rest } else { &rows[..] };
    let hot = |row: &Vec<&str>| one_hot(row.iter().map(|cell| Cell::new(cell).value().unwrap_or(f64::NAN)));
    let classes = body.iter().map(hot).collect::<Option<Vec<usize>>>().filter(|_| first.len() > 1);
    let name = |class: usize| first.get(class).filter(|_| headed).map_or(class.to_string(), |name| name.to_string());
    let is_index = || column(body, 0).iter().collect::<HashSet<_>>().len() == body.len();
    match (named, classes, first.len()) {
        (Some(place), ..) => labels_in(&column(body, place)),
        (None, Some(classes), _) => Ok(classes.into_iter().map(|class| Some(name(class))).collect()),
        (None, None, 0 | 1) => labels_in(&column(body, 0)),
        (None, None, 2) if is_index() => labels_in(&column(body, 1)),
        _ => Err("it has several columns, and none is named label".into()),
    }
}

/// Whether labels that nobody pointed to are classes, and not names, captions or measurements.
pub fn look_like_classes<'a>(file: &File, labels: impl ExactSizeIterator<Item = &'a Option<String>>) -> bool {
    let count = labels.len();
    is_named_labels(file) || 2 * labels.collect::<HashSet<_>>().len() <= count
}

/// As [`look_like_classes`], for an array, which may also hold statistics of the items.
fn could_be_classes(file: &File, labels: &GivenLabels) -> bool {
    let is_fraction = |label: &String| label.parse::<f64>().is_ok_and(|value| value.fract() != 0.0);
    !labels.iter().flatten().any(is_fraction)
        && ((2..=FEW_LABELS).contains(&labels.len()) || look_like_classes(file, labels.iter()))
}

/// Equal for labels that group the items alike, whatever they call the groups.
fn grouping(labels: &GivenLabels) -> Vec<usize> {
    let mut firsts = HashMap::new();
    labels.iter().enumerate().map(|(item, label)| *firsts.entry(label).or_insert(item)).collect()
}

impl<'a> LabelFiles<'a> {
    /// What `read` makes of the likeliest file that fits. If an equally likely one says otherwise, the user must choose.
    pub fn fitting(
        &self,
        report: &mut ReadReport,
        read: impl Fn(&'a File) -> Outcome<GivenLabels>,
    ) -> Outcome<Option<GivenLabels>> {
        let mut misfit = None;
        for (place, &file) in self.files.iter().enumerate() {
            let labels = match read(file) {
                Ok(labels) => labels,
                Err(cause) => {
                    misfit = misfit.or((self.chosen || is_named_labels(file)).then_some((file, cause)));
                    continue;
                }
            };
            let is_rival = |other: &&&'a File| {
                (other.kind(), is_named_labels(other)) == (file.kind(), is_named_labels(file))
                    && read(other).is_ok_and(|others| grouping(&others) != grouping(&labels))
            };
            let rivals = Vec::from_iter(self.files[place + 1..].iter().filter(is_rival));
            if !rivals.is_empty() {
                report.label_files =
                    [&file].into_iter().chain(rivals).map(|file| own_name(&file.name).into()).collect();
                return Err(format!("it is unclear which file holds the labels: {}", report.label_files.join(" or ")));
            }
            if report.used.label_file.is_none() {
                report.notes.push(format!("The labels are those of {}.", file.name));
                report.used.label_file = Some(file.name.clone());
            }
            report.files_read.push(file.name.clone());
            return Ok(Some(labels));
        }
        match misfit {
            Some((file, cause)) if self.chosen || file.kind() == Kind::Array => {
                return Err(format!("{} does not hold its labels: {cause}", file.name));
            }
            Some((file, cause)) => report.warnings.push(format!("{} is not used for labels: {cause}.", file.name)),
            None => {}
        }
        Ok(None)
    }

    /// The labels of `count` items, in their order.
    pub fn in_order(&self, count: usize, report: &mut ReadReport) -> Outcome<Option<GivenLabels>> {
        if count > MAX_LABELS {
            return Ok(None);
        }
        let check = |len: usize| {
            if len == count { Ok(()) } else { Err(format!("it has {len} labels, and there are {count} items")) }
        };
        self.fitting(report, |file| {
            let (labels, are_classes) = if file.kind() == Kind::Array {
                let array = Array::new(&file.bytes)?;
                check(array.label_count().ok_or("it is neither one column nor one-hot")?)?;
                let labels = (0..count).map(|item| array.label(item)).collect();
                let are_classes = is_named_labels(file) || could_be_classes(file, &labels);
                (labels, are_classes)
            } else {
                let labels = listed_labels(file, count)?;
                check(labels.len())?;
                let are_classes = look_like_classes(file, labels.iter());
                (labels, are_classes)
            };
            if self.chosen || are_classes { Ok(labels) } else { Err("its values hardly repeat".into()) }
        })
    }
}
