//! Telling a file of homework from data. The screen reads its text.

use serde::{Deserialize, Serialize};

use crate::data::files::{File, decode_text};

pub const HOMEWORK_ENDING: &str = "homework.json";
pub const MOST_SET_BYTES: usize = 500_000;
/// Of a draft or a hand-in, which hold figures and trained weights.
pub const MOST_WORK_BYTES: usize = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HomeworkKind {
    Set,
    Draft,
    HandIn,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HomeworkText {
    pub kind: HomeworkKind,
    pub text: String,
}

impl HomeworkText {
    /// Its first words say so, or else its name. Past its limit it is cut, for the screen to refuse.
    pub(super) fn of(file: &File) -> Option<Self> {
        // A letter of UTF-16 takes two bytes.
        let text_within = |most: usize| decode_text(&file.bytes[..file.bytes.len().min(2 * most + 4)]);
        let start = text_within(MOST_SET_BYTES);
        let has = |first: char, words: &str| start.trim_start().starts_with(first) && start.contains(words);
        let (kind, most) = if has('<', r#"Handed in by <strong id="name">"#) {
            (HomeworkKind::HandIn, MOST_WORK_BYTES)
        } else if has('{', r#""backstep_draft""#) {
            (HomeworkKind::Draft, MOST_WORK_BYTES)
        } else if has('{', r#""backstep_homework""#) || file.name.ends_with(HOMEWORK_ENDING) {
            (HomeworkKind::Set, MOST_SET_BYTES)
        } else {
            return None;
        };
        Some(Self { kind, text: text_within(most).into_owned() })
    }
}
