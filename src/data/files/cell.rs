//! One cell of a table, read under both decimal marks.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DecimalMark {
    Point,
    Comma,
}

const MISSING: [&str; 10] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "?", "-", "."];

#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    /// Its value with a decimal point, and with a decimal comma. NaN where it has none.
    Number([f64; 2]),
    /// Empty, marked as absent, or not finite.
    Missing,
    Text,
}

/// The value of digits whose thousands may be set apart, as in 1,234.5 or 1 234,5.
fn grouped(text: &str, mark: char, other: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, "0"));
    let mut groups = whole.trim_start_matches(['-', '+']).split([other, ' ', '\u{a0}', '\u{202f}', '\'']);
    let first = groups.next()?;
    let rest: Vec<&str> = groups.collect();
    let sound = rest.is_empty()
        || ((1..=3).contains(&first.len()) && !first.starts_with('0') && rest.iter().all(|group| group.len() == 3));
    let sign = if whole.starts_with('-') { "-" } else { "" };
    (sound && !fraction.is_empty()).then(|| format!("{sign}{first}{}.{fraction}", rest.concat()).parse().ok())?
}

/// The digits of a negative number as accounts write it, (1.5) or 1.5-.
fn accounting_negative(text: &str) -> Option<&str> {
    let size = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).or_else(|| text.strip_suffix('-'))?;
    let is_digit = |c: char| c.is_ascii_digit();
    (size.starts_with(is_digit) && size.ends_with(is_digit)).then_some(size)
}

/// Such as `#REF!` and `#NAME?` in any language, or the `####` of a column that was too narrow.
fn is_spreadsheet_error(text: &str) -> bool {
    text.len() > 2 && text.starts_with('#') && text.ends_with(['!', '?', '#'])
}

/// A typeset minus, or the full-width digit or sign of an East Asian keyboard, as ASCII.
fn narrow(c: char) -> char {
    match c {
        '−' => '-',
        '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
        _ => c,
    }
}

impl Cell {
    pub fn new(text: &str) -> Self {
        match text.parse::<f64>() {
            Ok(value) if !value.is_finite() => Self::Missing,
            Ok(value) => Self::Number([
                value,
                match text.split_once('.') {
                    None => value,
                    // With a decimal comma, 1.234 is over a thousand.
                    Some((_, fraction)) if fraction.len() == 3 => grouped(text, ',', '.').unwrap_or(f64::NAN),
                    Some(_) => f64::NAN,
                },
            ]),
            Err(_) if MISSING.iter().any(|mark| text.eq_ignore_ascii_case(mark)) => Self::Missing,
            Err(_) if is_spreadsheet_error(text) => Self::Missing,
            Err(_) if text.chars().any(|c| narrow(c) != c) => Self::new(&String::from_iter(text.chars().map(narrow))),
            Err(_) if let Some(size) = accounting_negative(text) => match Self::new(size) {
                Self::Number(values) => Self::Number(values.map(|value| -value)),
                _ => Self::Text,
            },
            Err(_) if !text.ends_with(|c: char| c.is_ascii_digit()) || text.starts_with("--") => Self::Text,
            Err(_) => match [grouped(text, '.', ','), grouped(text, ',', '.')] {
                [None, None] => Self::Text,
                values => Self::Number(values.map(|value| value.unwrap_or(f64::NAN))),
            },
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }

    pub fn values(self) -> Option<[f64; 2]> {
        if let Self::Number(values) = self { Some(values) } else { None }
    }

    /// For a glance at a column, where either reading will do.
    pub fn value(self) -> Option<f64> {
        self.values().map(|[point, comma]| if point.is_nan() || comma.abs() < point.abs() { comma } else { point })
    }
}
