//! A table's delimiter, header and first row of data, worked out from its first rows.

use super::Outcome;
use super::cell::Cell;
use super::columns::Column;

pub const GLANCE_ROWS: usize = 300;
/// In order of preference. A comma comes last, since it may be a decimal mark.
const DELIMITERS: [u8; 5] = *b"\t;| ,";

pub struct Layout {
    pub delimiter: u8,
    /// How many rows come before the data, and how many of those are titles.
    pub start: usize,
    pub titles: usize,
    pub columns: Vec<Column>,
}

pub fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// A row's cells, without the empty ones that spreadsheets pad it with.
pub fn cells(record: &csv::StringRecord, delimiter: u8) -> Vec<&str> {
    fn bare(cell: &str) -> &str {
        let cell = cell.trim();
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
    }
    let mut cells: Vec<&str> = if delimiter == b' ' {
        record.iter().flat_map(|cell| cell.split('\t')).filter(|cell| !cell.is_empty()).collect()
    } else {
        record.iter().map(bare).collect()
    };
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

pub fn is_comment(cells: &[&str]) -> bool {
    cells.first().is_some_and(|first| matches!(*first, "#" | "%" | "//") || first.starts_with("# "))
}

struct Row<'a> {
    texts: Vec<&'a str>,
    cells: Vec<Cell>,
}

impl Row<'_> {
    fn numbers(&self) -> usize {
        if is_comment(&self.texts) { 0 } else { self.cells.iter().filter(|cell| cell.is_number()).count() }
    }
}

fn glance(text: &str, delimiter: u8) -> Vec<csv::StringRecord> {
    reader(text, delimiter).into_records().map_while(Result::ok).take(GLANCE_ROWS).collect()
}

fn rows(records: &[csv::StringRecord], delimiter: u8) -> Vec<Row<'_>> {
    let texts = records.iter().map(|record| cells(record, delimiter));
    texts.map(|texts| Row { cells: texts.iter().map(|text| Cell::new(text)).collect(), texts }).collect()
}

/// Best is the delimiter that gives the most rows two numbers, and then the least text for each number.
fn choose_delimiter(text: &str) -> u8 {
    let score = |&delimiter: &u8| {
        let records = glance(text, delimiter);
        let rows: Vec<Row> = rows(&records, delimiter).into_iter().filter(|row| row.numbers() >= 2).collect();
        let texts = rows.iter().flat_map(|row| &row.cells).filter(|cell| **cell == Cell::Text).count();
        (std::cmp::Reverse(rows.len()), 1000 * texts / rows.iter().map(Row::numbers).sum::<usize>().max(1))
    };
    DELIMITERS.into_iter().min_by_key(score).unwrap_or(b',')
}

/// Papers name columns (1), (2)…, and pandas 0, 1, 2… The second is a header if its corner is empty, or if no row
/// below holds such whole numbers.
fn is_numbered_header(row: &Row, below: &[&Row]) -> bool {
    let corner = usize::from(row.texts[0].is_empty());
    let fractional = |row: &&Row| row.texts.iter().filter(|text| text.contains(['.', ','])).count() >= 2;
    let counts =
        |name: fn(usize) -> String| row.texts[corner..].iter().enumerate().all(|(place, text)| *text == name(place));
    counts(|place| format!("({})", place + 1))
        || (counts(|place| place.to_string())
            && (corner == 1 || row.texts.len() > 16 || (below.len() > 1 && below.iter().all(fractional))))
}

/// Whether the first column could be R's row names, which are all different and never fractions.
fn starts_with_row_names(rows: &[&Row]) -> bool {
    let mut seen = std::collections::HashSet::new();
    rows.iter().all(|row| seen.insert(row.texts[0]) && !(row.cells[0].is_number() && row.texts[0].contains(['.', ','])))
}

/// The row's cells as the names of `width` columns, if they can be.
fn as_names(row: &Row, width: usize, row_names: bool) -> Option<Vec<String>> {
    let mut names: Vec<String> = row.texts.iter().map(|name| name.trim_start_matches('#').trim().to_owned()).collect();
    if names.len() == width + 1 && is_comment(&row.texts) {
        names.remove(0);
    } else if names.len() + 1 == width && width > 2 && row_names {
        // R leaves its row names without a heading.
        names.insert(0, String::new());
    }
    (names.len() >= width && row.cells.contains(&Cell::Text)).then_some(names)
}

impl Layout {
    pub fn of(text: &str) -> Outcome<Self> {
        let delimiter = choose_delimiter(text);
        let records = glance(text, delimiter);
        let rows = rows(&records, delimiter);
        let full: Vec<&Row> = rows.iter().filter(|row| row.numbers() >= 2).collect();
        let mut widths: Vec<usize> = full.iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let Some(&width) = widths.get(widths.len() / 2) else {
            return Err(if rows.is_empty() {
                "it is empty".into()
            } else {
                let looked_at =
                    if rows.len() < GLANCE_ROWS { "rows".into() } else { format!("first {GLANCE_ROWS} rows") };
                format!("none of its {looked_at} holds two numbers, as a point needs")
            });
        };
        let tally = |column: usize, wanted: fn(Cell) -> bool| {
            full.iter().filter(|row| row.cells.get(column).is_some_and(|&cell| wanted(cell))).count()
        };
        let numeric: Vec<bool> = (0..width)
            .map(|column| tally(column, Cell::is_number) > tally(column, |cell| cell == Cell::Text))
            .collect();
        // A row whose numbers are all missing is still a row of data.
        let is_data = |row: &Row| {
            let numbers = row.cells.iter().zip(&numeric).filter(|(_, numeric)| **numeric).map(|(cell, _)| *cell);
            row.cells.len() > usize::from(row.numbers() > 0 && delimiter == b' ')
                && !is_comment(&row.texts)
                && numbers.clone().next().is_some()
                && numbers.clone().all(|cell| cell != Cell::Text)
        };
        let first_full = rows
            .iter()
            .position(|row| row.numbers() >= 2 && is_data(row))
            .ok_or("its rows have no two columns of numbers in common")?;
        let mut start = rows[..first_full].iter().rposition(|row| !is_data(row)).map_or(0, |before| before + 1);

        let row_names = starts_with_row_names(&full);
        let mut headers: Vec<Vec<String>> =
            rows[..start].iter().rev().filter_map(|row| as_names(row, width, row_names)).collect();
        let names_axes =
            |names: &[&str]| ["x", "y"].iter().all(|axis| names.iter().any(|name| name.eq_ignore_ascii_case(axis)));
        // A row of units may lie between the names and the data.
        headers.sort_by_key(|names| !names_axes(&names.iter().map(String::as_str).collect::<Vec<_>>()));
        let named = headers.into_iter().next();
        let mut titles = rows[..start].iter().filter(|row| !row.cells.is_empty()).count() - named.iter().len();
        let names = match named {
            Some(names) => Some(names),
            None if is_numbered_header(&rows[first_full], &full[1..]) => {
                titles = titles + first_full - start;
                start = first_full + 1;
                Some(rows[first_full].texts.iter().map(|&name| name.into()).collect())
            }
            None => None,
        };
        if let Some(header) =
            rows[..start].iter().find(|row| names.is_none() && row.texts.len() <= 3 && names_axes(&row.texts))
        {
            return Err(format!(
                "its header has {} names but its rows have {width} cells; decimal commas need quotes, or semicolons between cells",
                header.texts.len()
            ));
        }
        let body: Vec<&Row> = rows[start..].iter().filter(|row| row.numbers() > 0).collect();
        let column = |place: usize| {
            let present = body.iter().filter_map(|row| Some((*row.texts.get(place)?, *row.cells.get(place)?)));
            let name = names.as_ref().map(|names| names[place].clone());
            let numeric = numeric.get(place) == Some(&true);
            if numeric {
                Column::of_numbers(name, present.filter_map(|(_, cell)| cell.value()))
            } else {
                Column::of_texts(name, present.map(|(text, _)| text))
            }
        };
        // A title in a file split at spaces can have any number of words.
        let width = names.as_ref().filter(|_| delimiter != b' ').map_or(width, Vec::len);
        Ok(Self { delimiter, start, titles, columns: (0..width).map(column).collect() })
    }
}
