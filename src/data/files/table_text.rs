//! A table's text, apart from its comments and any ARFF header.

use std::borrow::Cow;

use super::Outcome;
use super::cell::Cell;

const MARKERS: [&str; 3] = ["#", "%", "//"];
/// The names of the columns are sought among this many of the last comments above a table.
const KEPT_COMMENTS: usize = 20;

pub struct TableText<'a> {
    /// With an empty line for each that was taken out, so that lines keep their numbers.
    pub rows: Cow<'a, str>,
    /// The last comments above the rows, without their markers, from the nearest up.
    pub comments: Vec<String>,
    /// The names that an ARFF header gives the columns.
    pub attributes: Vec<String>,
}

fn after_marker(line: &str) -> Option<&str> {
    MARKERS.iter().find_map(|marker| line.strip_prefix(marker))
}

/// Whether a line that starts with `#` is a row all the same, as `#REF!,2.5` is: it has as many cells as `first`, and
/// they are no names.
fn is_row(line: &str, first: &str) -> bool {
    let is_value = |cell: &str| !cell.is_empty() && Cell::new(cell) != Cell::Text;
    let splits_like_first = |delimiter: char| {
        line.matches(delimiter).count() == first.matches(delimiter).count()
            && line.split(delimiter).skip(1).map(str::trim).any(is_value)
    };
    line.starts_with('#') && !line.starts_with("# ") && [',', ';', '\t'].into_iter().any(splits_like_first)
}

/// What follows an ARFF keyword such as `@data`.
fn after_keyword<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    word.eq_ignore_ascii_case(keyword).then(|| rest.trim())
}

fn attribute_name(declaration: &str) -> &str {
    let quoted = ['\'', '"'].into_iter().find_map(|quote| declaration.strip_prefix(quote)?.split(quote).next());
    quoted.or_else(|| declaration.split([' ', '\t', '{']).next()).unwrap_or("")
}

impl<'a> TableText<'a> {
    pub fn of(bytes: &'a [u8]) -> Outcome<Self> {
        let text = super::decode_text(bytes);
        let lines = || text.split_inclusive(['\n', '\r']);
        let is_remark = |line: &str| line.is_empty() || after_marker(line).is_some();
        let first = lines().map(str::trim).find(|line| !is_remark(line));
        let is_arff = first.is_some_and(|line| after_keyword(line, "@relation").is_some());
        // If every line starts with a marker, they are rows that start with a colour or a tag.
        if first.is_none() || !(is_arff || MARKERS.iter().any(|marker| text.contains(marker))) {
            return Ok(Self { rows: text, comments: Vec::new(), attributes: Vec::new() });
        }
        let mut rows = String::new();
        let mut comments = std::collections::VecDeque::new();
        let mut attributes = Vec::new();
        let mut above = true;
        let mut quoted = false;
        for whole in lines() {
            let line = whole.trim();
            let is_header = is_arff && above && line.starts_with('@');
            // Among the rows, #red may be a label.
            let comment = after_marker(line)
                .filter(|rest| !quoted && (above || is_arff || rest.is_empty() || rest.starts_with([' ', '#', '%'])))
                .filter(|_| is_arff || !is_row(line, first.unwrap_or("")));
            if is_header || comment.is_some() {
                if attributes.len() <= super::MAX_COLUMNS {
                    attributes.extend(after_keyword(line, "@attribute").map(|rest| attribute_name(rest).to_owned()));
                }
                if let Some(comment) = comment.filter(|text| above && text.contains(char::is_alphabetic)) {
                    comments.push_front(comment.trim_start_matches(['#', '%', ' ']).to_owned());
                    comments.truncate(KEPT_COMMENTS);
                }
                rows += &whole[whole.trim_end_matches(['\n', '\r']).len()..];
                continue;
            }
            if is_arff && line.starts_with('{') {
                return Err("it is a sparse ARFF file; save it with every value written out".into());
            }
            above &= line.is_empty();
            quoted ^= line.matches('"').count() % 2 == 1;
            if is_arff && !line.contains('"') {
                rows += &whole.replace('\'', "\"");
            } else {
                rows += whole;
            }
        }
        Ok(Self { rows: rows.into(), comments: comments.into(), attributes })
    }
}
