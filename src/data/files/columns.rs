//! Which columns are x, y and the label.

use std::collections::HashSet;

use super::cell::Cell;
use super::labels::plain_name;
use super::splits::Split;
use super::{Outcome, ReadReport, Reading};

/// A wider table is taken to be of pixels.
pub const MOST_POINT_COLUMNS: usize = 63;
/// The most columns that a menu lists.
const MOST_OFFERED: usize = 1000;

const AXES: [[&[&str]; 2]; 2] = [[&["x"], &["y"]], [&["lon", "lng", "long", "longitude"], &["lat", "latitude"]]];
const LABELS: [&str; 12] = [
    "label", "labels", "class", "category", "group", "cluster", "target", "species", "dataset", "digit", "kind", "type",
];
const INDICES: [&str; 9] = ["", "index", "idx", "id", "unnamed: 0", "...1", "row", "rownames", "row.names"];
const SPLITS: [&str; 6] = ["split", "usage", "set", "subset", "partition", "fold"];

/// A sample of a table starts with this many rows in a run.
pub const FIRST_ROWS: usize = 10;

/// How many rows to judge this many columns by.
pub fn sample_size(columns: usize) -> usize {
    ((4 << 20) / columns.max(1)).clamp(2 * FIRST_ROWS, 300)
}

/// What a sample of rows shows of a column.
pub struct Column {
    pub name: Option<String>,
    pub numeric: bool,
    pub values: Vec<f64>,
    filled: usize,
    pub distinct: usize,
    pub whole: bool,
    /// Whole numbers that count up from 0 or 1.
    pub counts: bool,
    /// Whether it says of each row if it is for training or for testing.
    pub is_split: bool,
}

impl Column {
    pub fn of_numbers(name: Option<String>, values: Vec<f64>) -> Self {
        let whole = values.iter().all(|value| value.fract() == 0.0);
        let counts = whole
            && matches!(values[..], [0.0 | 1.0, _, ..])
            && values.windows(2).take(FIRST_ROWS - 1).all(|pair| pair[1] == pair[0] + 1.0)
            && values.is_sorted_by(|a, b| a < b);
        Self {
            name,
            numeric: true,
            filled: values.len(),
            distinct: values.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len(),
            whole,
            counts,
            is_split: false,
            values,
        }
    }

    pub fn of_texts(name: Option<String>, texts: &[String]) -> Self {
        let texts: Vec<&String> = texts.iter().filter(|text| !text.is_empty()).collect();
        let mut column = Self {
            name,
            numeric: false,
            values: Vec::new(),
            filled: texts.len(),
            distinct: texts.iter().collect::<HashSet<_>>().len(),
            whole: false,
            counts: false,
            is_split: false,
        };
        column.is_split = column.is_named(&SPLITS) && texts.iter().all(|text| Split::named_in(text).is_some());
        column
    }

    fn is_named(&self, names: &[&str]) -> bool {
        self.name.as_ref().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
    }

    pub fn is_named_label(&self) -> bool {
        self.is_named(&LABELS)
    }

    pub fn is_named_index(&self) -> bool {
        self.is_named(&INDICES)
    }

    /// Its values repeat. A long run of different texts is names or notes.
    fn looks_like_labels(&self) -> bool {
        if self.numeric {
            self.whole && 2 * self.distinct <= self.filled
        } else {
            self.filled > 0 && (self.distinct < self.filled || self.filled <= 20)
        }
    }
}

pub fn is_label_name(name: &str) -> bool {
    LABELS.iter().any(|label| name.eq_ignore_ascii_case(label))
}

pub fn is_split_name(name: &str) -> bool {
    SPLITS.iter().any(|split| name.eq_ignore_ascii_case(split))
}

fn position(columns: &[Column], wanted: &str) -> Option<usize> {
    let exact = columns.iter().position(|column| column.name.as_deref() == Some(wanted));
    let numbered = || {
        wanted.trim_start_matches("column ").parse::<usize>().ok().filter(|number| (1..=columns.len()).contains(number))
    };
    exact.or_else(|| columns.iter().position(|column| column.is_named(&[wanted]))).or_else(|| Some(numbered()? - 1))
}

pub fn find(columns: &[Column], wanted: &str) -> Outcome<usize> {
    position(columns, &plain_name(wanted)).ok_or_else(|| format!("it has no column {wanted:?}. {}", listed(columns)))
}

fn name(columns: &[Column], place: usize) -> String {
    columns[place].name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("column {}", place + 1))
}

/// What [`find`] finds this column by: its name, unless another has that too.
pub fn reference(columns: &[Column], place: usize) -> String {
    Some(name(columns, place))
        .filter(|name| position(columns, name) == Some(place))
        .unwrap_or_else(|| format!("column {}", place + 1))
}

/// The column's name as the head of an exported column. A number there would be read back as data.
pub fn heading(column: &Column) -> Option<String> {
    column.name.clone().filter(|name| Cell::new(name) == Cell::Text)
}

fn listed(columns: &[Column]) -> String {
    let names: Vec<String> = (0..columns.len().min(40)).map(|place| name(columns, place)).collect();
    format!("Its columns are {}{}", names.join(", "), if columns.len() > names.len() { ", …" } else { "" })
}

fn among(columns: &[Column], places: &[usize], keep: &dyn Fn(&Column) -> bool) -> Vec<usize> {
    places.iter().copied().filter(|&place| keep(&columns[place])).collect()
}

/// The columns named x and y, or longitude and latitude.
pub fn named_axes(columns: &[Column], candidates: &[usize]) -> Option<Vec<usize>> {
    AXES.into_iter().find_map(|names| {
        let [x, y] = names.map(|names| among(columns, candidates, &|column| column.is_named(names)));
        (x.len() == 1 && y.len() == 1).then(|| vec![x[0], y[0]])
    })
}

fn guess_axes(columns: &[Column], candidates: &[usize]) -> Option<Vec<usize>> {
    let numbers = among(columns, candidates, &|column| column.numeric && !column.is_named_label());
    let measured = among(columns, &numbers, &|column| !column.looks_like_labels());
    let uncounted = among(columns, &measured, &|column| !column.counts);
    named_axes(columns, candidates).or(match (numbers.len(), measured.len(), uncounted.len()) {
        (2, ..) => Some(numbers),
        (3, 3, 2) | (4, 3, 2) if columns[numbers[0]].counts => Some(uncounted),
        (3, 2, 2) => Some(measured),
        _ => None,
    })
}

/// Those of the candidates that are likeliest to hold the labels.
pub fn likely_labels(columns: &[Column], candidates: &[usize]) -> Vec<usize> {
    let tests: [fn(&Column) -> bool; 3] =
        [Column::is_named_label, |column| !column.numeric && column.looks_like_labels(), Column::looks_like_labels];
    let passing = tests.map(|test| among(columns, candidates, &|column| !column.is_split && test(column)));
    passing.into_iter().find(|places| !places.is_empty()).unwrap_or_default()
}

/// The places of x, y and any label. `report` lists the columns, also when the choice is unclear.
pub fn choose(columns: &[Column], reading: &Reading, report: &mut ReadReport) -> Outcome<Vec<usize>> {
    report.columns = (0..columns.len().min(MOST_OFFERED)).map(|place| name(columns, place)).collect();
    let listed = listed(columns);
    let indexed = columns.len() > 2 && columns[0].is_named_index();
    let mut candidates: Vec<usize> =
        (usize::from(indexed)..columns.len()).filter(|&place| columns[place].filled > 0).collect();

    let mut chosen = reading.columns.iter().map(|wanted| find(columns, wanted)).collect::<Outcome<Vec<usize>>>()?;
    let label = reading.label_column.as_ref().map(|wanted| find(columns, wanted)).transpose()?;
    candidates.retain(|&place| Some(place) != label);
    if chosen.is_empty() {
        let wide = if columns.len() > MOST_POINT_COLUMNS {
            format!("its {} columns hold no square image, with or without a label, and ", columns.len())
        } else if columns.len() == 1 {
            "it has one column, which is read as points on a line only if you choose it as x. Otherwise ".into()
        } else {
            String::new()
        };
        chosen = guess_axes(columns, &candidates)
            .ok_or_else(|| format!("{wide}it is unclear which columns are x and y. {listed}"))?;
    }
    if let Some(label) = label {
        chosen.truncate(2);
        chosen.push(label);
    }
    report.chosen.clone_from(&chosen);
    if columns.len() == 1 && chosen == [0] {
        report.used.columns = vec![reference(columns, 0)];
        report.notes.push("Its one column is read as points on a line, with y = 0.".into());
        return Ok(chosen);
    }
    if !(2..=3).contains(&chosen.len()) || chosen.iter().collect::<HashSet<_>>().len() < chosen.len() {
        return Err(format!("choose two different columns for x and y, and perhaps a third for the label. {listed}"));
    }
    if reading.unlabelled {
        chosen.truncate(2);
    } else if chosen.len() == 2 {
        candidates.retain(|place| !chosen.contains(place));
        match likely_labels(columns, &candidates)[..] {
            [label] => chosen.push(label),
            [_, _, ..] if reading.columns.is_empty() => {
                return Err(format!("it is unclear which column holds the labels. {listed}"));
            }
            _ => {}
        }
    }
    report.chosen.clone_from(&chosen);
    report.used.columns = chosen.iter().map(|&place| reference(columns, place)).collect();
    let roles: Vec<String> = ["x", "y", "the label"]
        .iter()
        .zip(&chosen)
        .map(|(role, &place)| format!("{role} is {:?}", name(columns, place)))
        .collect();
    report.notes.push(format!("Of {} columns, {}.", columns.len(), roles.join(", ")));
    Ok(chosen)
}
