//! The totals and averages that a spreadsheet keeps under its data.

use super::table_layout::{GLANCE_ROWS, Layout, cells, reader};

const WORDS: [&str; 13] =
    ["total", "totals", "grand total", "sum", "mean", "average", "median", "min", "max", "count", "sd", "std", "stdev"];

/// The summary that one of the row's cells names, if any does.
fn word(record: &csv::StringRecord, delimiter: u8) -> Option<&'static str> {
    let named = |cell: &str| WORDS.into_iter().find(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word));
    cells(record, delimiter).into_iter().find_map(named)
}

/// The text without its last rows that sum up the others, and their names. A word that heads another
/// row too is a label, and a lone Max or SD is a person or a state.
pub fn split_off<'a>(text: &'a str, layout: &Layout) -> (&'a str, Vec<&'static str>) {
    let mut rest = text;
    let mut found = Vec::new();
    while let Some((above, line)) = rest.trim_end().rsplit_once(['\n', '\r']) {
        let Some(Ok(record)) = reader(line, layout.delimiter).into_records().next() else { break };
        match word(&record, layout.delimiter) {
            Some(word) if found.iter().any(|&(known, _)| known == word) => {
                found.truncate(found.iter().take_while(|&&(known, _)| known != word).count());
                break;
            }
            Some(word) => found.push((word, above)),
            None if cells(&record, layout.delimiter).is_empty() => {}
            None => break,
        }
        rest = above;
    }
    if found.is_empty() {
        return (text, Vec::new());
    }
    let body = reader(rest, layout.delimiter).into_records().map_while(Result::ok).skip(layout.start);
    let labels: Vec<_> = body.take(GLANCE_ROWS).filter_map(|record| word(&record, layout.delimiter)).collect();
    found.truncate(found.iter().take_while(|(word, _)| !labels.contains(word)).count());
    if matches!(found[..], [("max" | "sd", _)]) {
        found.clear();
    }
    (found.last().map_or(text, |&(_, above)| above), found.iter().rev().map(|&(word, _)| word).collect())
}
