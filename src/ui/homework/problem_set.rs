//! A teacher's questions, as a file and as a link. `docs/formats.md` describes both.

use serde::{Deserialize, Serialize};

use crate::lab::model::import::MOST_HOMEWORK_BYTES;
use crate::ui::packed::{pack, unpack};

const FORMAT: u32 = 1;
pub const MOST_PROBLEMS: usize = 30;
const LONGEST_TITLE: usize = 200;
const LONGEST_TEXT: usize = 4000;

pub const SHIPPED: [&str; 3] = [
    include_str!("../../../lessons/homework/1-homework.json"),
    include_str!("../../../lessons/homework/2-homework.json"),
    include_str!("../../../lessons/homework/3-homework.json"),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub text: String,
    /// Where it starts: an address's parameters, or its fragment `s=…`. Empty for none.
    #[serde(default)]
    pub view: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProblemSet {
    #[serde(rename = "backstep_homework")]
    format: u32,
    pub title: String,
    pub questions: Vec<Problem>,
}

#[derive(Deserialize)]
struct Version {
    backstep_homework: u32,
}

impl Default for ProblemSet {
    fn default() -> Self {
        Self { format: FORMAT, title: String::new(), questions: vec![Problem::default()] }
    }
}

fn too_large() -> String {
    format!("it is over the limit of {} kB", MOST_HOMEWORK_BYTES / 1000)
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("it is damaged or cut short ({cause})")
}

fn refusal(what: &str, cause: &str) -> String {
    format!("the homework {what} was not opened: {cause}. Your own work is untouched")
}

impl ProblemSet {
    pub fn shipped(index: usize) -> Self {
        Self::read(SHIPPED[index].as_bytes()).expect("the shipped sets are sound")
    }

    pub fn to_file(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("a problem set is plain data")
    }

    /// What follows `#h=`.
    pub fn to_link(&self) -> String {
        pack(&self.to_file())
    }

    pub fn from_file(text: &str) -> Result<Self, String> {
        let set = Self::read(text.as_bytes()).map_err(|cause| refusal("file", &cause))?;
        if text.contains(char::REPLACEMENT_CHARACTER) {
            Err(refusal("file", "some of its letters are not UTF-8; save it as that"))
        } else {
            Ok(set)
        }
    }

    pub fn from_link(text: &str) -> Result<Self, String> {
        let json = if text.len() > 2 * MOST_HOMEWORK_BYTES {
            Err(too_large())
        } else {
            unpack(text, MOST_HOMEWORK_BYTES + 1).map_err(damaged)
        };
        json.and_then(|json| Self::read(&json)).map_err(|cause| refusal("link", &cause))
    }

    fn read(json: &[u8]) -> Result<Self, String> {
        if json.len() > MOST_HOMEWORK_BYTES {
            return Err(too_large());
        }
        let Version { backstep_homework: format } = serde_json::from_slice(json).map_err(damaged)?;
        if format != FORMAT {
            return Err(format!("it has format {format}, and this release reads format {FORMAT}; update Backstep"));
        }
        let set: Self = serde_json::from_slice(json).map_err(damaged)?;
        set.check().map(|()| set)
    }

    /// Says what keeps it from being shared.
    pub fn check(&self) -> Result<(), String> {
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
        }
        if self.to_file().len() > MOST_HOMEWORK_BYTES { Err(too_large()) } else { Ok(()) }
    }
}
