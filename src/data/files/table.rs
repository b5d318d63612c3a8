//! CSV and its relatives, holding points or rows of pixels.

use glam::DVec2;

use super::cell::{Cell, DecimalMark};
use super::columns::{self, Column, MOST_POINT_COLUMNS};
use super::label_files::LabelFiles;
use super::labels::{GivenLabels, LabelOf, Labels, label_in, one_hot};
use super::pixel_columns::{self, LabelColumns, PixelColumns};
use super::pixels::{Images, square_shape};
use super::records::{Records, line_at};
use super::splits::Split;
use super::stack::{self, Geometry, Stack};
use super::table_layout::{Layout, list_items};
use super::table_text::TableText;
use super::{MAX_POINTS, Outcome, ReadReport, Reading, hold_out, points, table_summary, too_many_points};
use crate::data::Dataset;

struct Row<'a> {
    cells: &'a [&'a str],
    /// Among the rows of data, from 1.
    number: usize,
    /// The byte of the text at which it ends.
    end: usize,
}

#[derive(Clone, Copy)]
struct Table<'a> {
    text: &'a str,
    layout: &'a Layout,
    /// The labels from a file of their own.
    labels: Option<&'a GivenLabels>,
    /// A column that names splits, and the split whose rows to read.
    only: Option<(usize, Split)>,
}

pub fn read(bytes: &[u8], label_files: &LabelFiles, reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    let whole = TableText::of(bytes)?;
    let mut layout = Layout::of(&whole, &whole.rows)?;
    let (text, summaries) = table_summary::split_off(&whole.rows, &layout);
    if !summaries.is_empty() {
        report.notes.push(format!("Rows below the table taken as its summary: {}.", summaries.join(", ")));
        layout = Layout::of(&whole, text)?;
    }
    if layout.titles > 0 {
        report.notes.push(format!("Rows above the table taken as its title: {}.", layout.titles));
    }
    let table = Table { text, layout: &layout, labels: None, only: None };
    let asked: Vec<&String> = reading.columns.iter().skip(2).chain(&reading.label_column).collect();
    let labels = if label_files.files.is_empty() || !(label_files.chosen || asked.is_empty()) {
        None
    } else {
        let rows = table.each_row(&mut ReadReport::default(), |_| Ok(true))?;
        label_files.in_order(rows, report)?
    };
    let table = Table { labels: labels.as_ref(), ..table };

    let is_label = |place| asked.iter().any(|wanted| columns::find(&layout.columns, wanted) == Ok(place));
    let column = layout.columns.iter().position(|column| column.is_split).filter(|&place| !is_label(place));
    let splits = column.map(|column| table.splits(column)).transpose()?.unwrap_or_default();
    let Some(column) = column.filter(|_| splits.len() > 1 && splits.contains(&Split::Training)) else {
        return table.read(reading, report);
    };
    let part = |split| Table { only: Some((column, split)), ..table };
    let data = part(Split::Training).read(reading, report)?;
    let held_out = Split::HELD_OUT.into_iter().filter(|split| splits.contains(split));
    Ok(hold_out(data, held_out, report, |split, reading, report| part(split).read(reading, report)))
}

impl Table<'_> {
    fn read(self, reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
        let reading = &Reading { unlabelled: reading.unlabelled || self.labels.is_some(), ..reading.clone() };
        let columns = &self.layout.columns;
        let all: Vec<usize> = (0..columns.len()).collect();
        if !reading.columns.is_empty() || columns::named_axes(columns, &all).is_some() {
            return self.points(reading, report);
        }
        let pixels = match self.layout.list {
            Some((place, len)) if let Some(shape) = square_shape(len) => {
                let others: Vec<usize> = all.into_iter().filter(|&other| other != place).collect();
                let label = pixel_columns::label_among(columns, &others, reading, report)?;
                Some(PixelColumns { shape, first: place, label })
            }
            Some((place, len)) if columns.iter().filter(|column| column.numeric).count() < 2 => {
                let name = columns::reference(columns, place);
                return Err(format!("a cell of {name:?} holds {len} numbers, which make no square image"));
            }
            None if columns.len() > MOST_POINT_COLUMNS => pixel_columns::find(columns, reading, report)?,
            _ => None,
        };
        match pixels {
            Some(pixels) => self.images(&pixels, reading, report),
            None => self.points(reading, report),
        }
    }

    /// The splits that a column names.
    fn splits(self, column: usize) -> Outcome<Vec<Split>> {
        let mut splits = Vec::new();
        self.each_row(&mut ReadReport::default(), |row| {
            splits.extend(Some(split_of(row.cells, column)).filter(|split| !splits.contains(split)));
            Ok(true)
        })?;
        Ok(splits)
    }

    /// Hands each row of data to `take`, which says whether it was complete. Those that were not are reported.
    /// Returns the number of rows.
    fn each_row(self, report: &mut ReadReport, mut take: impl FnMut(&Row) -> Outcome<bool>) -> Outcome<usize> {
        let layout = self.layout;
        let mut rows = 0;
        let mut empty = 0;
        let mut first_skipped = None;
        for (index, record) in Records::new(self.text, layout.delimiter).enumerate() {
            let record = record?;
            let cells = record.cells();
            if index < layout.start {
                continue;
            }
            if cells.is_empty() {
                // Empty cells are a row with its values missing, unless they only pad the table's end.
                empty += usize::from(record.is_delimited());
                continue;
            }
            rows += empty + 1;
            if cells.len() > layout.columns.len() && cells.iter().filter(|cell| Cell::new(cell).is_number()).count() > 1
            {
                return Err(format!(
                    "data row {rows} has {} cells, but the table has {} columns",
                    cells.len(),
                    layout.columns.len()
                ));
            }
            let row = Row { cells: &cells, number: rows, end: record.end };
            // Between spaces, a missing cell moves the others along.
            let complete = self.only.is_some_and(|(column, split)| split_of(&cells, column) != split)
                || ((layout.delimiter != b' ' || cells.len() == layout.columns.len())
                    && take(&row).map_err(|cause| format!("at data row {rows}, {cause}"))?);
            let is_held_out = self.only.is_some_and(|(_, split)| split != Split::Training);
            let skipped = if is_held_out { 0 } else { empty } + usize::from(!complete);
            first_skipped = first_skipped.or((skipped > 0).then_some(rows - empty));
            report.skipped += skipped;
            empty = 0;
        }
        if let Some(first) = first_skipped {
            report.notes.push(format!(
                "Skipped {} of {rows} rows for a value that is missing, not finite or no number; the first is data row {first}.",
                report.skipped
            ));
        }
        Ok(rows)
    }

    /// None if the table has no labels, and `Some(None)` if this row lacks its own.
    fn label(self, row: &Row, columns: Option<&LabelColumns>) -> Outcome<Option<Option<String>>> {
        let cell = |place: usize| row.cells.get(place).copied().unwrap_or("");
        Ok(match (self.labels, columns) {
            (Some(labels), _) => Some(labels[row.number - 1].clone()),
            (None, Some(&LabelColumns::One(place))) => Some(label_in(cell(place), self.layout.columns[place].numeric)?),
            (None, Some(LabelColumns::OneHot(places))) => {
                let values = places.clone().map(|place| Cell::new(cell(place)).value().unwrap_or(f64::NAN));
                let name = |class| columns::heading(&self.layout.columns[places.start + class]);
                Some(one_hot(values).map(|class| name(class).unwrap_or_else(|| class.to_string())))
            }
            (None, None) => None,
        })
    }

    fn points(self, reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
        let chosen = columns::choose(&self.layout.columns, reading, report)?;
        let label_column = chosen.get(2).map(|&place| LabelColumns::One(place));
        let mut points = [Vec::new(), Vec::new()];
        let mut places = Vec::new();
        let mut labels = Labels::new(reading);
        // For each decimal mark, the first cell that rules it out. And the first comma that could be either.
        let mut against: [Option<String>; 2] = Default::default();
        let mut doubtful: Option<String> = None;
        self.each_row(report, |row| {
            let cells =
                [0, 1].map(|axis| chosen.get(axis).map_or("0", |&place| row.cells.get(place).copied().unwrap_or("")));
            let [Some(x), Some(y)] = cells.map(|cell| Cell::new(cell).values()) else {
                return Ok(false);
            };
            if let Some(label) = self.label(row, label_column.as_ref())? {
                let Some(label) = label else { return Ok(false) };
                labels.push(&label)?;
            }
            for (values, cell) in [x, y].into_iter().zip(cells) {
                for mark in (0..2).filter(|&mark| values[mark].is_nan()) {
                    against[mark].get_or_insert_with(|| cell.into());
                }
                if doubtful.is_none() && cell.contains(',') {
                    doubtful = Some(cell.into());
                }
            }
            (0..2).for_each(|mark| points[mark].push(DVec2::new(x[mark], y[mark])));
            places.push((row.number, row.end));
            if places.len() > MAX_POINTS { Err(too_many_points()) } else { Ok(true) }
        })?;
        let mark = match (reading.decimal, &against, doubtful) {
            (None, [Some(comma), Some(point)], _) => {
                return Err(format!("it mixes decimal commas, as in {comma}, with decimal points, as in {point}"));
            }
            (Some(mark), ..) => mark,
            (None, [Some(_), None], _) => DecimalMark::Comma,
            (None, [None, None], Some(_)) if self.layout.delimiter == b';' => DecimalMark::Comma,
            (None, [None, None], Some(cell)) => {
                report.decimal_unclear = true;
                return Err(format!("it is unclear whether the comma in {cell} marks decimals or thousands"));
            }
            (None, [None, _], _) => DecimalMark::Point,
        };
        if let Some(cell) = &against[mark as usize] {
            return Err(format!("{cell} is no number with a decimal {}", <&str>::from(mark)));
        }
        if mark == DecimalMark::Comma {
            report.notes.push("Commas are read as decimal marks.".into());
        }
        report.used.decimal = Some(mark);
        let columns: Vec<&Column> = chosen.iter().map(|&place| &self.layout.columns[place]).collect();
        let place = |point: usize| {
            let (number, end) = places[point];
            format!("data row {number} (line {})", line_at(self.text, end))
        };
        points::finish(&points[mark as usize], labels, &columns, &place, reading, report)
    }

    fn images(self, columns: &PixelColumns, reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
        let len = columns.shape.len();
        let mut values = Vec::<f32>::new();
        let mut labels = Vec::new();
        let pixel = |cell: &str| match cell.parse::<u8>() {
            Ok(level) => Some(f32::from(level)),
            Err(_) => Some(Cell::new(cell).value()? as f32).filter(|value| value.is_finite()),
        };
        self.each_row(report, |row| {
            let cells = row.cells.get(columns.first..).unwrap_or_default();
            let image: Option<Vec<f32>> = match self.layout.list {
                Some(_) => cells.iter().take(1).flat_map(|cell| list_items(cell)).map(pixel).collect(),
                None => cells.iter().take(len).copied().map(pixel).collect(),
            };
            let label = self.label(row, columns.label.as_ref())?;
            let Some(image) = image.filter(|image| image.len() == len && label != Some(None)) else { return Ok(false) };
            labels.extend(label.flatten());
            values.extend(image);
            Images::check(values.len() / len, columns.shape).map(|()| true)
        })?;
        let stack = Stack {
            geometry: Geometry::of_rows(values.len() / len, columns.shape, 0, [len, 1]),
            number: |at: usize| f64::from(values[at]),
            label: (!labels.is_empty()).then(|| Box::new(|image: usize| Some(labels[image].clone())) as LabelOf),
        };
        stack::read(vec![stack], reading, report)
    }
}

/// A row that names no split is trained on.
fn split_of(cells: &[&str], column: usize) -> Split {
    cells.get(column).and_then(|cell| Split::named_in(cell)).unwrap_or(Split::Training)
}
