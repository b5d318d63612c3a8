//! Labels as they are met, and then as numbered classes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization as _;

use super::cell::Cell;
use super::{Outcome, Reading};
use crate::compute::MAX_CLASSES;

/// The label of each item by its index, or none where it is missing.
pub type LabelOf<'a> = Box<dyn Fn(usize) -> Option<String> + 'a>;
/// The same as a list.
pub type GivenLabels = Vec<Option<String>>;

/// With every kind of space as the plain one, and without the characters that have no width.
fn plain_spaces(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let visible = text.chars().filter(|c| !matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}'));
    let plain: String = visible.map(|c| if c.is_whitespace() && !c.is_ascii() { ' ' } else { c }).collect();
    plain.trim().to_owned().into()
}

/// The one spelling of a class's or a column's name: with plain spaces and composed accents, and without the apostrophe
/// that keeps a spreadsheet from taking it for a formula.
pub fn plain_name(text: &str) -> Cow<'_, str> {
    let text = plain_spaces(text);
    let bare = text.trim_start_matches('\'');
    let name = if bare.starts_with(['=', '+', '-', '@']) { bare } else { &text };
    if name.is_ascii() && name.len() == text.len() { text } else { name.nfc().collect() }
}

/// The label in a cell, if it has one. In a column of numbers, 1 and 1.0 are one class.
pub fn label_in(text: &str, numeric: bool) -> Outcome<Option<String>> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!("the label {text:?} is not UTF-8; save the file as CSV UTF-8"));
    }
    Ok(match numeric.then(|| Cell::new(text)) {
        Some(Cell::Missing) => None,
        Some(cell) if text.contains(['.', ',']) && cell.value().is_some_and(|value| value.fract() == 0.0) => {
            cell.value().map(|value| value.to_string())
        }
        _ => (!text.is_empty()).then(|| text.to_owned()),
    })
}

/// The place of the only 1 among 0s.
pub fn one_hot(values: impl Iterator<Item = f64>) -> Option<usize> {
    let mut others = values.enumerate().filter(|(_, value)| *value != 0.0);
    others.next().filter(|(_, value)| *value == 1.0 && others.next().is_none()).map(|(place, _)| place)
}

pub struct Labels {
    verbatim: bool,
    /// Each class's number in the order met.
    met: HashMap<String, u32>,
    items: Vec<u32>,
}

impl Labels {
    pub fn new(reading: &Reading) -> Self {
        Self { verbatim: reading.verbatim_labels, met: HashMap::new(), items: Vec::new() }
    }

    pub fn push(&mut self, name: &str) -> Outcome<()> {
        let name = if self.verbatim { plain_spaces(name) } else { plain_name(name) };
        let number = match self.met.get(&*name) {
            Some(&number) => number,
            None if self.met.len() == MAX_CLASSES => {
                return Err(format!(
                    "it has more than the limit of {MAX_CLASSES} classes; it can be read with no labels"
                ));
            }
            None => {
                let number = self.met.len() as u32;
                self.met.insert(name.into(), number);
                number
            }
        };
        self.items.push(number);
        Ok(())
    }

    /// The items' labels, if there are any, and the classes' names: by number if all are integers, and otherwise by name.
    pub fn sorted(self) -> (Option<Arc<[u32]>>, Vec<String>) {
        let mut classes: Vec<(String, u32)> = self.met.into_iter().collect();
        classes.sort();
        if classes.iter().all(|(name, _)| name.parse::<i64>().is_ok()) {
            classes.sort_by_key(|(name, _)| name.parse::<i64>().ok());
        }
        let mut places = vec![0; classes.len()];
        (0..).zip(&classes).for_each(|(place, (_, met))| places[*met as usize] = place);
        let labels = (!classes.is_empty()).then(|| self.items.iter().map(|&met| places[met as usize]).collect());
        (labels, classes.into_iter().map(|(name, _)| name).collect())
    }
}
