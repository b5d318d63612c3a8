//! A table's delimiter, header and first row of data, from its first rows, and its columns, from rows all through it.

use super::cell::Cell;
use super::columns::{Column, FIRST_ROWS, sample_size};
use super::labels::plain_name;
use super::pixels::square_shape;
use super::records::{DELIMITERS, Record, Records};
use super::table_text::TableText;
use super::{MAX_COLUMNS, Outcome};

pub const GLANCE_ROWS: usize = 300;
const GLANCE_BYTES: usize = 4 << 20;
/// The pixels of the smallest image in a row.
const FEWEST_PIXELS: usize = 64;

pub struct Layout {
    pub delimiter: u8,
    /// How many rows come before the data, and how many of those are titles.
    pub start: usize,
    pub titles: usize,
    pub columns: Vec<Column>,
    /// The column whose cells are each a long list of numbers, and the length of the first.
    pub list: Option<(usize, usize)>,
}

/// What a table's first rows show.
struct Head {
    delimiter: u8,
    start: usize,
    titles: usize,
    names: Option<Vec<String>>,
    /// For each column.
    numeric: Vec<bool>,
    list: Option<(usize, usize)>,
}

struct Row<'a> {
    texts: Vec<&'a str>,
    cells: Vec<Cell>,
}

impl<'a> Row<'a> {
    fn new(record: &'a Record) -> Self {
        let texts = record.cells();
        Self { cells: texts.iter().map(|text| Cell::new(text)).collect(), texts }
    }

    fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| cell.is_number()).count()
    }

    fn names(&self) -> Vec<String> {
        self.texts.iter().map(|name| plain_name(name).into()).collect()
    }
}

fn glance(text: &str, delimiter: u8) -> impl Iterator<Item = Outcome<Record>> {
    let mut first_end = None;
    let mut read = 0;
    Records::new(text, delimiter).take(GLANCE_ROWS).take_while(move |record| {
        let wanted = read < GLANCE_BYTES;
        if let Ok(record) = record {
            read = record.end - *first_end.get_or_insert(record.end);
        }
        wanted
    })
}

fn first_records(text: &str, delimiter: u8) -> Vec<Record> {
    glance(text, delimiter).map_while(Result::ok).collect()
}

/// Best is the delimiter that gives the most rows two numbers, and then the least text for each number.
fn choose_delimiter(text: &str) -> u8 {
    let score = |&delimiter: &u8| {
        let records = first_records(text, delimiter);
        let rows: Vec<Row> = records.iter().map(Row::new).filter(|row| row.numbers() >= 2).collect();
        let texts = rows.iter().flat_map(|row| &row.cells).filter(|cell| **cell == Cell::Text).count();
        let numbers = rows.iter().map(Row::numbers).sum::<usize>();
        (std::cmp::Reverse(rows.len()), 1000 * texts as u64 / numbers.max(1) as u64)
    };
    DELIMITERS.into_iter().min_by_key(score).unwrap_or(b',')
}

/// The items of a list in one cell, such as `0 12 255` or `[0, 12, 255]`.
pub fn list_items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([' ', ',', '[', ']', '\n', '\r']).filter(|item| !item.is_empty())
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
    let mut names = row.names();
    if names.len() + 1 == width && width > 2 && row_names {
        // R leaves its row names without a heading.
        names.insert(0, String::new());
    }
    (names.len() >= width && row.cells.contains(&Cell::Text) && !is_pixels(row)).then_some(names)
}

/// Columns may be named by numbers, but a long row of few different ones is pixels with a damaged cell.
fn is_pixels(row: &Row) -> bool {
    row.numbers() > 16 && 2 * row.texts.iter().collect::<std::collections::HashSet<_>>().len() < row.numbers()
}

/// Whether a row with text among its numbers is a row of data all the same, and neither a header nor a title.
fn is_damaged(row: &Row, width: usize) -> bool {
    row.cells.len() == width && (is_pixels(row) || (row.texts[0].starts_with('#') && row.numbers() + 1 == width))
}

fn names_axes(names: &[impl AsRef<str>]) -> bool {
    ["x", "y"].iter().all(|axis| names.iter().any(|name| name.as_ref().eq_ignore_ascii_case(axis)))
}

/// The names in an ARFF header, or in a comment with one for each column: the last comment, or one with x and y.
fn names_above(table: &TableText, delimiter: u8, width: usize) -> Option<Vec<String>> {
    if table.attributes.len() >= width {
        return Some(table.attributes.clone());
    }
    let names = |comment: &String| {
        let lists = [delimiter, b' ', b','].into_iter().filter_map(|delimiter| Records::new(comment, delimiter).next());
        lists.flatten().map(|record| Row::new(&record).names()).find(|names| names.len() == width)
    };
    let with_axes = table.comments.iter().filter_map(names).find(|names| names_axes(names));
    with_axes.or_else(|| names(table.comments.first()?))
}

/// Whether each of `width` columns has more numbers than texts.
fn numeric_columns(rows: &[&Row], width: usize) -> Vec<bool> {
    let tally = |column: usize, wanted: fn(Cell) -> bool| {
        rows.iter().filter(|row| row.cells.get(column).is_some_and(|&cell| wanted(cell))).count()
    };
    (0..width).map(|column| tally(column, Cell::is_number) > tally(column, |cell| cell == Cell::Text)).collect()
}

fn why_no_points(text: &str, rows: usize) -> String {
    let fault = [b',', b';', b'\t'].into_iter().find_map(|delimiter| glance(text, delimiter).find_map(Result::err));
    match fault {
        Some(fault) => fault,
        None if rows == 0 => "it is empty".into(),
        None if text.trim_start().starts_with(['{', '[']) => "it looks like JSON; save its table as CSV".into(),
        None if rows < GLANCE_ROWS => "none of its rows holds two numbers".into(),
        None => format!("none of its first {GLANCE_ROWS} rows holds two numbers"),
    }
}

impl Head {
    /// Of a table that has a long list of numbers in one cell of each row.
    fn with_list(table: &TableText, text: &str, delimiter: u8) -> Option<Self> {
        let list = |row: &Row| {
            let (place, cell) = row.texts.iter().enumerate().max_by_key(|(_, cell)| cell.len())?;
            let len = list_items(cell).try_fold(0, |len, item| item.parse::<f64>().ok().map(|_| len + 1))?;
            // A row of one cell may only have been split at the wrong delimiter.
            let is_cell = row.texts.len() > 1 || (delimiter == b',' && square_shape(len).is_some());
            (len >= FEWEST_PIXELS && is_cell).then_some((place, len))
        };
        let records = first_records(text, delimiter);
        let rows: Vec<Row> = records.iter().map(Row::new).collect();
        let start = rows.iter().position(|row| list(row).is_some())?;
        let body: Vec<&Row> = rows[start..].iter().filter(|row| list(row).is_some()).collect();
        let width = rows[start].texts.len();
        let header = rows[..start].iter().rev().find_map(|row| as_names(row, width, false));
        (2 * body.len() >= rows.len() - start && start <= FIRST_ROWS).then(|| Self {
            delimiter,
            start,
            titles: start - header.iter().len(),
            numeric: numeric_columns(&body, width),
            names: header.or_else(|| names_above(table, delimiter, width)),
            list: list(&rows[start]),
        })
    }

    fn of(table: &TableText, text: &str) -> Outcome<Self> {
        if let Some(head) =
            [b'\t', b';', b','].into_iter().find_map(|delimiter| Self::with_list(table, text, delimiter))
        {
            return Ok(head);
        }
        let delimiter = choose_delimiter(text);
        let records = first_records(text, delimiter);
        let rows: Vec<Row> = records.iter().map(Row::new).collect();
        let axes = if rows.iter().all(|row| row.cells.len() <= 1) { 1 } else { 2 };
        let full: Vec<&Row> = rows.iter().filter(|row| row.numbers() >= axes).collect();
        let mut widths: Vec<usize> = full.iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let width = *widths.get(widths.len() / 2).ok_or_else(|| why_no_points(text, rows.len()))?;
        let mut numeric = numeric_columns(&full, width);
        // A row whose numbers are all missing is still a row of data.
        let is_data = |row: &Row| {
            let numbers = row.cells.iter().zip(&numeric).filter(|(_, numeric)| **numeric).map(|(cell, _)| *cell);
            row.cells.len() > usize::from(row.numbers() > 0 && delimiter == b' ' && axes > 1)
                && numbers.clone().next().is_some()
                && (numbers.clone().all(|cell| cell != Cell::Text) || is_damaged(row, width))
        };
        let first_full = rows
            .iter()
            .position(|row| row.numbers() >= axes && is_data(row))
            .ok_or("its rows have no two columns of numbers in common")?;
        let mut start = rows[..first_full].iter().rposition(|row| !is_data(row)).map_or(0, |before| before + 1);

        let row_names = starts_with_row_names(&full);
        let mut headers: Vec<Vec<String>> =
            rows[..start].iter().rev().filter_map(|row| as_names(row, width, row_names)).collect();
        // A row of units may lie between the names and the data.
        headers.sort_by_key(|names| !names_axes(names));
        let named = headers.into_iter().next();
        let mut titles = rows[..start].iter().filter(|row| !row.cells.is_empty()).count() - named.iter().len();
        let names = match named {
            Some(names) => Some(names),
            None if table.attributes.is_empty() && is_numbered_header(&rows[first_full], &full[1..]) => {
                titles = titles + first_full - start;
                start = first_full + 1;
                Some(rows[first_full].names())
            }
            None => names_above(table, delimiter, width),
        };
        if let Some(header) =
            rows[..start].iter().find(|row| names.is_none() && row.texts.len() <= 3 && names_axes(&row.texts))
        {
            return Err(format!(
                "its header has {} names but its rows have {width} cells; decimal commas need quotes, or semicolons between cells",
                header.texts.len()
            ));
        }
        // A title in a file split at spaces can have any number of words.
        numeric.resize(names.as_ref().filter(|_| delimiter != b' ').map_or(width, Vec::len), false);
        Ok(Self { delimiter, start, titles, names, numeric, list: None })
    }

    /// A file may be sorted, so these come from rows all through it.
    fn columns(&self, text: &str) -> Vec<Column> {
        let width = self.numeric.len();
        let wanted = sample_size(width);
        let body = || Records::new(text, self.delimiter).map_while(Result::ok).skip(self.start);
        let gap = if body().nth(wanted).is_some() { text.len() / (wanted - FIRST_ROWS) } else { 0 };
        let mut numbers = vec![Vec::new(); width];
        let mut texts = vec![Vec::new(); width];
        let mut next = 0;
        for (index, record) in body().enumerate() {
            if index >= FIRST_ROWS {
                if record.end < next {
                    continue;
                }
                next = next.max(record.end.saturating_sub(gap)) + gap;
            }
            let row = Row::new(&record);
            if row.numbers() == 0 && self.list.is_none() {
                continue;
            }
            for (place, (text, cell)) in row.texts.iter().zip(&row.cells).enumerate().take(width) {
                if self.numeric[place] {
                    numbers[place].extend(cell.value());
                } else if self.list.is_none_or(|(list, _)| list != place) {
                    texts[place].push(text.to_string());
                }
            }
        }
        let column = |(place, (numbers, texts)): (usize, (Vec<f64>, Vec<String>))| {
            let name = self.names.as_ref().map(|names| names[place].clone());
            if self.numeric[place] { Column::of_numbers(name, numbers) } else { Column::of_texts(name, &texts) }
        };
        numbers.into_iter().zip(texts).enumerate().map(column).collect()
    }
}

pub fn is_table(bytes: &[u8]) -> bool {
    TableText::of(bytes).is_ok_and(|table| Head::of(&table, &table.rows).is_ok())
}

impl Layout {
    /// `text` is the table's rows, or their beginning.
    pub fn of(table: &TableText, text: &str) -> Outcome<Self> {
        let head = Head::of(table, text)?;
        if head.numeric.len() > MAX_COLUMNS {
            return Err(format!("its rows have {} cells, over the limit of 1,000,000", head.numeric.len()));
        }
        let Head { delimiter, start, titles, list, .. } = head;
        Ok(Self { delimiter, start, titles, columns: head.columns(text), list })
    }
}
