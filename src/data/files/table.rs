//! CSV and its relatives, holding points or rows of pixels.

use glam::DVec2;
use half::f16;

use super::cell::{Cell, DecimalMark};
use super::labels::Labels;
use super::pixels::{Images, Levels, square_shape};
use super::table_layout::{Layout, cells, is_comment, reader};
use super::{MAX_POINTS, Outcome, ReadReport, Reading, columns, table_summary, too_many_points};
use crate::compute::Shape;
use crate::data::Dataset;

/// A wider table can only be of pixels.
const MOST_POINT_COLUMNS: usize = 63;

pub fn read(bytes: &[u8], reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut layout = Layout::of(&text)?;
    let (text, summaries) = table_summary::split_off(&text, &layout);
    if !summaries.is_empty() {
        report.notes.push(format!("Rows below the table taken as its summary: {}.", summaries.join(", ")));
        layout = Layout::of(text)?;
    }
    if layout.titles > 0 {
        report.notes.push(format!("Rows above the table taken as its title: {}.", layout.titles));
    }
    match pixel_columns(&layout).filter(|_| reading.columns.is_empty() && layout.columns.len() > MOST_POINT_COLUMNS) {
        Some(pixels) => {
            let label = pixels.label.filter(|_| !reading.unlabelled);
            images(text, &layout, PixelColumns { label, ..pixels }, reading, report)
        }
        None => points(text, &layout, reading, report),
    }
}

/// Hands each row of data to `take`, which says whether it was complete. Those that were not are reported.
fn each_row(
    text: &str,
    layout: &Layout,
    report: &mut ReadReport,
    mut take: impl FnMut(&[&str]) -> Outcome<bool>,
) -> Outcome<()> {
    let mut reader = reader(text, layout.delimiter);
    let mut record = csv::StringRecord::new();
    let mut passed = 0;
    let mut rows = 0;
    let mut empty = 0;
    let mut first_skipped = None;
    while reader.read_record(&mut record).map_err(|error| error.to_string())? {
        let cells = cells(&record, layout.delimiter);
        passed += 1;
        if passed <= layout.start || is_comment(&cells) {
            continue;
        }
        if cells.is_empty() {
            // Empty cells are a row with its values missing, unless they only pad the table's end.
            empty += usize::from(record.len() > 1 && layout.delimiter != b' ');
            continue;
        }
        rows += empty + 1;
        if cells.iter().any(|cell| cell.contains(['\n', '\r'])) && reader.position().byte() as usize >= text.len() {
            return Err(format!("a quote opened in data row {rows} is never closed"));
        }
        if cells.len() > layout.columns.len() && cells.iter().filter(|cell| Cell::new(cell).is_number()).count() > 1 {
            return Err(format!(
                "data row {rows} has {} cells, but the table has {} columns",
                cells.len(),
                layout.columns.len()
            ));
        }
        // Between spaces, a missing cell moves the others along.
        let complete = (layout.delimiter != b' ' || cells.len() == layout.columns.len())
            && take(&cells).map_err(|cause| format!("at data row {rows}, {cause}"))?;
        let skipped = empty + usize::from(!complete);
        first_skipped = first_skipped.or((skipped > 0).then_some(rows - empty));
        report.skipped += skipped;
        empty = 0;
    }
    if let Some(first) = first_skipped {
        report.notes.push(format!(
            "Skipped {} of {rows} rows for a missing or non-finite value; the first is data row {first}.",
            report.skipped
        ));
    }
    Ok(())
}

/// The row's label, if it has one. In a column of numbers, 1 and 1.0 are one class.
fn label(cells: &[&str], place: usize, layout: &Layout) -> Outcome<Option<String>> {
    let text = cells.get(place).copied().unwrap_or("");
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!("the label {text:?} is not UTF-8; save the file as CSV UTF-8"));
    }
    Ok(match layout.columns[place].numeric.then(|| Cell::new(text)) {
        Some(Cell::Missing) => None,
        Some(cell) if text.contains(['.', ',']) && cell.value().is_some_and(|value| value.fract() == 0.0) => {
            cell.value().map(|value| value.to_string())
        }
        _ => (!text.is_empty()).then(|| text.to_owned()),
    })
}

fn points(text: &str, layout: &Layout, reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    let chosen = columns::choose(&layout.columns, reading, report)?;
    let mut points = [Vec::new(), Vec::new()];
    let mut labels = Labels::default();
    // For each decimal mark, the first cell that rules it out. And the first comma that could be either.
    let mut against: [Option<String>; 2] = Default::default();
    let mut doubtful: Option<String> = None;
    each_row(text, layout, report, |cells| {
        let [Some(x), Some(y)] = [0, 1].map(|axis| Cell::new(cells.get(chosen[axis])?).values()) else {
            return Ok(false);
        };
        if let Some(&place) = chosen.get(2) {
            let Some(label) = label(cells, place, layout)? else { return Ok(false) };
            labels.push(&label)?;
        }
        for (values, cell) in [(x, cells[chosen[0]]), (y, cells[chosen[1]])] {
            for mark in (0..2).filter(|&mark| values[mark].is_nan()) {
                against[mark].get_or_insert_with(|| cell.into());
            }
            if doubtful.is_none() && cell.contains(',') {
                doubtful = Some(cell.into());
            }
        }
        (0..2).for_each(|mark| points[mark].push(DVec2::new(x[mark], y[mark])));
        if points[0].len() > MAX_POINTS { Err(too_many_points()) } else { Ok(true) }
    })?;
    let mark = match (reading.decimal, &against, doubtful) {
        (None, [Some(comma), Some(point)], _) => {
            return Err(format!("it mixes decimal commas, as in {comma}, with decimal points, as in {point}"));
        }
        (Some(mark), ..) => mark,
        (None, [Some(_), None], _) => DecimalMark::Comma,
        (None, [None, None], Some(_)) if layout.delimiter == b';' => DecimalMark::Comma,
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
    let (labels, classes) = labels.sorted();
    let points = &points[mark as usize];
    Dataset::from_points(points, points.len(), labels, classes).map_err(|error| error.to_string())
}

/// Where a row holds its image.
struct PixelColumns {
    shape: Shape,
    first: usize,
    label: Option<usize>,
}

fn pixel_columns(layout: &Layout) -> Option<PixelColumns> {
    let columns = &layout.columns;
    let last = layout.columns.len() - 1;
    let first = usize::from(columns[0].is_named_index());
    if let Some(shape) = square_shape(columns.len() - first) {
        return Some(PixelColumns { shape, first, label: None });
    }
    let shape = square_shape(last - first)?;
    let is_label = |place: usize| columns[place].is_named_label() || !columns[place].numeric;
    // Unnamed, the label comes first, unless that column is as constant as a corner pixel and the last is not.
    let at_end = !is_label(first)
        && (is_label(last) || (columns[first].distinct == 1 && (2..=16).contains(&columns[last].distinct)));
    Some(if at_end {
        PixelColumns { shape, first, label: Some(last) }
    } else {
        PixelColumns { shape, first: first + 1, label: Some(first) }
    })
}

fn images(
    text: &str,
    layout: &Layout,
    PixelColumns { shape, first, label: labelled }: PixelColumns,
    reading: &Reading,
    report: &mut ReadReport,
) -> Outcome<Dataset> {
    // Half precision holds every byte exactly.
    let mut values = Vec::<f16>::new();
    let mut labels = Labels::default();
    each_row(text, layout, report, |cells| {
        let pixel = |cell: &&str| {
            cell.parse::<u8>()
                .map_or_else(|_| Cell::new(cell).value(), |level| Some(level.into()))
                .map(|value| f16::from_f32(value.clamp(-65e3, 65e3) as f32))
        };
        let row =
            cells.get(first..first + shape.len()).and_then(|cells| cells.iter().map(pixel).collect::<Option<Vec<_>>>());
        let label = labelled.map(|place| label(cells, place, layout)).transpose()?;
        let Some(row) = row else {
            return Ok(false);
        };
        match label {
            Some(None) => return Ok(false),
            Some(Some(label)) => labels.push(&label)?,
            None => {}
        }
        values.extend(row);
        Images::check(values.len() / shape.len(), shape).map(|()| true)
    })?;
    let levels = Levels::of(values.iter().map(|value| value.to_f64()), report);
    let mut images = Images::new(values.len() / shape.len(), &[[shape.width, shape.height]], reading, report)?;
    for row in values.chunks_exact(shape.len()) {
        // Rows of colour hold one channel after another, as CIFAR's and our own do.
        images.push_values(
            shape,
            (0..shape.len())
                .map(|at| levels.byte(row[at % shape.channels * shape.pixels() + at / shape.channels].to_f64()))
                .collect(),
        )?;
    }
    images.finish(labels)
}
