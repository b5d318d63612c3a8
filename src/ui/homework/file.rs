//! The three files of homework: a problem set, a draft and a hand-in. `docs/formats.md` describes them.

use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::hand_in;
use super::problem_set::{ProblemSet, damaged, refusal};
use crate::lab::model::homework_file::{HomeworkKind, HomeworkText, MOST_WORK_BYTES};
use crate::ui::packed::{pack, unpack};

const DRAFT_FORMAT: u32 = 1;
const MOST_PINS: usize = 1000;

pub enum HomeworkFile {
    Set(ProblemSet),
    Draft(Draft),
    /// With whether its page says what its draft does.
    HandIn {
        draft: Draft,
        is_intact: bool,
    },
}

#[derive(Serialize, Deserialize)]
struct Stored<D> {
    backstep_draft: u32,
    draft: D,
}

impl HomeworkFile {
    pub fn read(HomeworkText { kind, text }: &HomeworkText) -> Result<Self, String> {
        match kind {
            HomeworkKind::Set => {
                ProblemSet::from_file(text).map(Self::Set).map_err(|cause| refusal("homework file", &cause))
            }
            HomeworkKind::Draft => {
                read_draft(text.as_bytes()).map(Self::Draft).map_err(|cause| refusal("draft", &cause))
            }
            HomeworkKind::HandIn => read_hand_in(text).map_err(|cause| refusal("hand-in", &cause)),
        }
    }
}

pub fn draft_file(draft: &Draft) -> Vec<u8> {
    serde_json::to_vec(&Stored { backstep_draft: DRAFT_FORMAT, draft }).expect("a draft is plain data")
}

/// The page has the figures, so its draft does without them.
pub fn hand_in_file(draft: &Draft) -> Vec<u8> {
    let mut plain = draft.clone();
    let pins = plain.answers.iter_mut().flat_map(|answer| &mut answer.pins);
    pins.flat_map(|pin| &mut pin.figure).for_each(String::clear);
    hand_in::html(draft, &pack(&draft_file(&plain))).into_bytes()
}

fn check_size(bytes: &[u8]) -> Result<(), String> {
    if bytes.len() > MOST_WORK_BYTES {
        return Err(format!("it is over the limit of {} MB", MOST_WORK_BYTES / 1_000_000));
    }
    Ok(())
}

fn read_draft(json: &[u8]) -> Result<Draft, String> {
    check_size(json)?;
    let version: Stored<serde::de::IgnoredAny> = serde_json::from_slice(json).map_err(damaged)?;
    if version.backstep_draft != DRAFT_FORMAT {
        return Err(format!(
            "it has format {}, and this release reads format {DRAFT_FORMAT}; update Backstep",
            version.backstep_draft
        ));
    }
    let Stored::<Draft> { draft, .. } = serde_json::from_slice(json).map_err(damaged)?;
    draft.set.check()?;
    if !draft.is_sound() {
        return Err(damaged("its answers do not fit its questions"));
    }
    if draft.pins().count() > MOST_PINS {
        return Err(format!("it has over {MOST_PINS} pins"));
    }
    Ok(draft)
}

fn read_hand_in(page: &str) -> Result<HomeworkFile, String> {
    check_size(page.as_bytes())?;
    let packed = hand_in::packed_draft(page).ok_or(
        "it holds nothing to recompute. An earlier release saved it, or it was cut short or cleaned on its way. Read it \
         in a browser and follow its links, or ask for it to be saved again",
    )?;
    let json = unpack(packed, MOST_WORK_BYTES + 1).map_err(|_| "it is damaged or cut short")?;
    let draft = read_draft(&json)?;
    Ok(HomeworkFile::HandIn { is_intact: hand_in::says_the_same(page, &draft), draft })
}

/// The first words of a text in any script, as a file's name.
pub fn file_name(text: &str, ending: &str) -> String {
    let words = Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    format!("{}.{ending}", String::from_iter(words.join("-").to_lowercase().chars().take(60)))
}
