//! The lessons' source, which the screen and the plain web page both show. `docs/extending.md` lists its marks.

use serde::Serialize;

pub const GLOSSARY: &str = include_str!("../../../lessons/glossary.txt");
pub const SLIPS: &str = include_str!("../../../lessons/slips.txt");

#[derive(Serialize)]
pub enum TextBlock<'a> {
    Heading(&'a str),
    Paragraph(&'a str),
    Formula(&'a str),
    /// A symbol and its meaning.
    Term(&'a str, &'a str),
    /// A citation and its address.
    Paper(&'a str, &'a str),
    /// What is proved, and each line with its reason.
    Proof(&'a str, Vec<(&'a str, &'a str)>),
    Prediction(Prediction<'a>),
}

#[derive(Default, Serialize)]
pub struct Prediction<'a> {
    pub question: &'a str,
    /// Each with whether it is right.
    pub answers: Vec<(&'a str, bool)>,
    pub outcome: &'a str,
}

pub fn title(source: &str) -> &str {
    source.lines().next().unwrap_or("")
}

/// Everything below the title.
pub fn blocks(source: &str) -> Vec<TextBlock<'_>> {
    let mut blocks = Vec::new();
    for line in source.lines().skip(1).filter(|line| !line.is_empty()) {
        let (mark, rest) = line.split_once(' ').unwrap_or(("", line));
        let (tex, words) = rest.split_once(" :: ").unwrap_or((rest, ""));
        match (mark, blocks.last_mut()) {
            ("=", Some(TextBlock::Proof(_, lines))) => lines.push((tex, words)),
            ("+" | "-", Some(TextBlock::Prediction(prediction))) => prediction.answers.push((rest, mark == "+")),
            ("!", Some(TextBlock::Prediction(prediction))) => prediction.outcome = rest,
            ("#", _) => blocks.push(TextBlock::Heading(rest)),
            ("$", _) => blocks.push(TextBlock::Formula(rest)),
            ("*", _) => blocks.push(TextBlock::Term(tex, words)),
            ("@", _) => blocks.push(TextBlock::Paper(tex, words)),
            (">", _) => blocks.push(TextBlock::Proof(rest, Vec::new())),
            ("?", _) => blocks.push(TextBlock::Prediction(Prediction { question: rest, ..Prediction::default() })),
            _ => blocks.push(TextBlock::Paragraph(line)),
        }
    }
    blocks
}
