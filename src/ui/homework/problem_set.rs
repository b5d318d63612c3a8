//! A teacher's questions, as a file and as a link. `docs/formats.md` describes both.

use serde::{Deserialize, Serialize};
use web_time::{SystemTime, UNIX_EPOCH};

use super::ask::Ask;
use crate::diffusion::formula::{FormulaError, Line, TypedFormula, Verdict, usual_schedule};
use crate::lab::model::homework_file::MOST_SET_BYTES;
use crate::ui::packed::{is_default, pack, unpack};

const FORMAT: u32 = 2;
pub const MOST_PROBLEMS: usize = 30;
const LONGEST_TITLE: usize = 200;
const LONGEST_TEXT: usize = 4000;
/// A longer view, which holds a drawing or a picture, is too far from the next for compression to use it.
const LONGEST_UNPACKED_VIEW: usize = 16_000;
/// With every view unpacked, and each quotation mark in it escaped.
const MOST_LINK_BYTES: usize = MOST_SET_BYTES + 2 * MOST_PROBLEMS * LONGEST_UNPACKED_VIEW;

pub const SHIPPED: [&str; 4] = [
    include_str!("../../../lessons/homework/1-homework.json"),
    include_str!("../../../lessons/homework/2-homework.json"),
    include_str!("../../../lessons/homework/3-homework.json"),
    include_str!("../../../lessons/homework/4-homework.json"),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub text: String,
    /// Where it starts: an address's parameters, or its fragment `s=…`. Empty for none.
    #[serde(default)]
    pub view: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ask: Option<Ask>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProblemSet {
    #[serde(rename = "backstep_homework")]
    format: Format,
    /// Every edition of a set has the same. A set of format 1 has none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    id: String,
    pub title: String,
    /// Whether only the marker sees if a number or a formula is right.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hides_checks: bool,
    pub questions: Vec<Problem>,
}

/// A set that has been read is of the present format, whichever it was written in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
struct Format;

impl From<u32> for Format {
    fn from(_: u32) -> Self {
        Self
    }
}

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        FORMAT
    }
}

#[derive(Deserialize)]
struct Version {
    backstep_homework: u32,
}

fn too_large() -> String {
    format!("it is over the limit of {} kB", MOST_SET_BYTES / 1000)
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> String {
    format!("it is damaged or cut short ({cause})")
}

pub(super) fn refusal(what: &str, cause: &str) -> String {
    format!("the {what} was not opened: {cause}. Your own work is untouched")
}

fn fresh_id() -> String {
    format!("{:x}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos())
}

impl ProblemSet {
    pub fn blank() -> Self {
        let questions = vec![Problem::default()];
        Self { format: Format, id: fresh_id(), title: String::new(), hides_checks: false, questions }
    }

    pub fn is_blank(&self) -> bool {
        self.title.is_empty() && self.questions.iter().all(|problem| *problem == Problem::default())
    }

    pub fn shipped(index: usize) -> Self {
        serde_json::from_str(SHIPPED[index]).expect("the shipped sets are sound")
    }

    /// Another set with the same questions, which takes over nobody's answers.
    pub fn copied(&self) -> Self {
        Self { id: fresh_id(), title: format!("{} (copy)", self.title), ..self.clone() }
    }

    /// Without ids, two are editions of one set if they share the title and at least half of their questions.
    pub fn is_edition_of(&self, other: &Self) -> bool {
        if !self.id.is_empty() || !other.id.is_empty() {
            return self.id == other.id;
        }
        let is_shared = |problem: &&Problem| other.questions.iter().any(|theirs| theirs.text == problem.text);
        let most = self.questions.len().max(other.questions.len());
        self.title == other.title && 2 * self.questions.iter().filter(is_shared).count() >= most
    }

    pub fn to_file(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("a problem set is plain data")
    }

    /// What follows `#h=`. Views differ little, so they are compressed together and not one by one.
    pub fn to_link(&self) -> String {
        let mut set = self.clone();
        for problem in &mut set.questions {
            if let Some(json) = unpacked_view(&problem.view) {
                problem.view = json;
            }
        }
        pack(&serde_json::to_vec(&set).expect("a problem set is plain data"))
    }

    pub fn from_link(text: &str) -> Result<Self, String> {
        let read = || {
            if text.len() > 2 * MOST_SET_BYTES {
                return Err(too_large());
            }
            let json = unpack(text, MOST_LINK_BYTES + 1).map_err(|_| "it is damaged or cut short")?;
            Self::read(&json, MOST_LINK_BYTES)
        };
        read().map_err(|cause| refusal("homework link", &cause))
    }

    pub(super) fn from_file(text: &str) -> Result<Self, String> {
        let set = Self::read(text.as_bytes(), MOST_SET_BYTES)?;
        if text.contains(char::REPLACEMENT_CHARACTER) {
            Err("some of its letters are not UTF-8; save it as that".into())
        } else {
            Ok(set)
        }
    }

    fn read(json: &[u8], most_bytes: usize) -> Result<Self, String> {
        if json.len() > most_bytes {
            return Err(too_large());
        }
        let Version { backstep_homework: format } = serde_json::from_slice(json).map_err(damaged)?;
        if !(1..=FORMAT).contains(&format) {
            return Err(format!(
                "it has format {format}, and this release reads formats 1 to {FORMAT}; update Backstep"
            ));
        }
        let mut set: Self = serde_json::from_slice(json).map_err(damaged)?;
        for problem in set.questions.iter_mut().take(MOST_PROBLEMS).filter(|problem| problem.view.starts_with('{')) {
            problem.view = packed_view(&problem.view);
        }
        set.check().map(|()| set)
    }

    /// Says what keeps it from being used.
    pub fn check(&self) -> Result<(), String> {
        self.check_with(|line, text| {
            TypedFormula::parse(line, text).and_then(|formula| Verdict::of(line, formula, &usual_schedule())).err()
        })
    }

    /// `formula_fault` says why a formula has no value at some t.
    pub(super) fn check_with(&self, formula_fault: impl Fn(Line, &str) -> Option<FormulaError>) -> Result<(), String> {
        let check = |name: &str, text: &str, most: usize| match text.trim().chars().count() {
            0 => Err(format!("{name} is empty")),
            length if length > most => Err(format!("{name} has {length} characters, and the limit is {most}")),
            _ => Ok(()),
        };
        check("the title", &self.title, LONGEST_TITLE)?;
        if !(1..=MOST_PROBLEMS).contains(&self.questions.len()) {
            return Err(format!("it has {} questions, and needs from 1 to {MOST_PROBLEMS}", self.questions.len()));
        }
        for (number, problem) in (1..).zip(&self.questions) {
            check(&format!("question {number}"), &problem.text, LONGEST_TEXT)?;
            if let Some(fault) = problem.ask.as_ref().and_then(|ask| ask.fault(&formula_fault)) {
                return Err(format!("in question {number}, {fault}"));
            }
        }
        if self.to_file().len() > MOST_SET_BYTES { Err(too_large()) } else { Ok(()) }
    }
}

fn packed_view(json: &str) -> String {
    format!("s={}", pack(json.as_bytes()))
}

/// The JSON of a short fragment, if packing it again gives this very text.
fn unpacked_view(view: &str) -> Option<String> {
    let json = String::from_utf8(unpack(view.strip_prefix("s=")?, LONGEST_UNPACKED_VIEW).ok()?).ok()?;
    (json.starts_with('{') && packed_view(&json) == view).then_some(json)
}
