//! The common slips. They are made in the right formula, and the result is compared with the user's by its numbers, so
//! a slip is found however the user has written it.

use serde::Serialize;

use super::Line;
use super::known::Reference;
use super::postfix::{Node, Op, Postfix};
use super::symbol::{Function, Symbol};
use super::table::{Row, Steps};

/// Two slips at once are looked for only where one can be made in no more ways than this.
const MOST_PAIRED: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Slip {
    AlphaForAlphaBar,
    AlphaBarForAlpha,
    VarianceForDeviation,
    LostSquareRoot,
    Sign,
    OffByOne,
    MissingTerm,
}

impl Slip {
    pub fn words(self) -> &'static str {
        match self {
            Self::AlphaForAlphaBar => "αₜ stands where the product ᾱₜ should",
            Self::AlphaBarForAlpha => "the product ᾱₜ stands where αₜ should",
            Self::VarianceForDeviation => "the noise is scaled by its variance, not by its standard deviation",
            Self::LostSquareRoot => "a square root is lost",
            Self::Sign => "a sign is wrong",
            Self::OffByOne => "t is off by one",
            Self::MissingTerm => "a term is left out",
        }
    }
}

/// One way to make a slip: the nodes with these indices become these ops.
struct Change {
    slip: Slip,
    edits: Vec<(usize, Vec<Op>)>,
}

fn changed(postfix: &Postfix, changes: &[&Change]) -> Postfix {
    let mut nodes = Vec::with_capacity(postfix.nodes.len() + 4);
    for (index, node) in postfix.nodes.iter().enumerate() {
        match changes.iter().flat_map(|change| &change.edits).find(|(at, _)| *at == index) {
            Some((_, ops)) => nodes.extend(ops.iter().map(|&op| Node { op, ..node.clone() })),
            None => nodes.push(node.clone()),
        }
    }
    Postfix { nodes }
}

/// The likelier come first, since two slips can give the same numbers.
fn changes(line: Line, postfix: &Postfix, steps: &Steps) -> Vec<Change> {
    let mut all = Vec::new();
    // At each place in turn, and then at all of them.
    let mut add = |slip, edit: &dyn Fn(Op) -> Option<Vec<Op>>| {
        let edits =
            Vec::from_iter(postfix.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, edit(node.op)?))));
        all.extend(edits.iter().map(|edit| Change { slip, edits: vec![edit.clone()] }));
        all.extend((edits.len() > 1 && slip != Slip::LostSquareRoot).then_some(Change { slip, edits }));
    };
    let swaps = [
        (Slip::AlphaForAlphaBar, Symbol::AlphaBar, Symbol::Alpha),
        (Slip::AlphaBarForAlpha, Symbol::Alpha, Symbol::AlphaBar),
        (Slip::OffByOne, Symbol::AlphaBar, Symbol::PreviousAlphaBar),
        (Slip::OffByOne, Symbol::PreviousAlphaBar, Symbol::AlphaBar),
    ];
    for (slip, right, wrong) in swaps {
        add(slip, &|op| (op == Op::Symbol(right)).then(|| vec![Op::Symbol(wrong)]));
    }
    for shifted in [&[Symbol::Time][..], &[Symbol::Time, Symbol::Timesteps]] {
        for shift in [Op::Add, Op::Subtract] {
            let is_shifted = |op| matches!(op, Op::Symbol(symbol) if shifted.contains(&symbol));
            add(Slip::OffByOne, &|op| is_shifted(op).then(|| vec![op, Op::Number(1.0), shift]));
        }
    }
    // (t − 1)/(T − 1) becomes t/T, while a T that only scales the range stays.
    add(Slip::OffByOne, &|op| (line.is_schedule() && op == Op::Number(1.0)).then(|| vec![Op::Number(0.0)]));
    add(Slip::LostSquareRoot, &|op| (op == Op::Call(Function::Sqrt)).then(Vec::new));
    let is_tensor = |op| matches!(op, Op::Symbol(symbol) if symbol.is_tensor());
    add(Slip::Sign, &|op| is_tensor(op).then(|| vec![op, Op::Negate]));
    add(Slip::Sign, &|op| match op {
        Op::Add => Some(vec![Op::Subtract]),
        Op::Subtract => Some(vec![Op::Add]),
        _ => None,
    });
    add(Slip::MissingTerm, &|op| is_tensor(op).then(|| vec![op, Op::Number(0.0), Op::Multiply]));

    let noise = match line {
        Line::Noising => 1,
        Line::Update => 2,
        _ => return all,
    };
    let right = steps.row(line, postfix, steps.middle());
    for change in all.iter_mut().filter(|change| change.slip == Slip::LostSquareRoot) {
        let wrong = steps.row(line, &changed(postfix, &[change]), steps.middle());
        if (0..3).all(|term| term == noise || line.finds_alike(right[term], wrong[term])) {
            change.slip = Slip::VarianceForDeviation;
        }
    }
    all
}

/// The first reference that gives this table after one slip, or else after two, and those slips.
pub fn find<'a>(references: &'a [Reference], steps: &Steps, table: &[Row]) -> Option<(&'a Reference, Vec<Slip>)> {
    let writings = references.iter().flat_map(|reference| reference.writings.iter().map(move |it| (reference, it)));
    let writings = Vec::from_iter(writings.map(|(reference, it)| (reference, it, changes(reference.line, it, steps))));
    let explains = |reference: &'a Reference, writing, made: &[&Change]| {
        let mut slips = Vec::from_iter(made.iter().map(|change| change.slip));
        slips.dedup();
        steps.gives(reference.line, &changed(writing, made), table).then_some((reference, slips))
    };
    let single = writings
        .iter()
        .find_map(|(reference, writing, all)| all.iter().find_map(|one| explains(reference, writing, &[one])));
    single.or_else(|| {
        writings.iter().filter(|(.., all)| all.len() <= MOST_PAIRED).find_map(|(reference, writing, all)| {
            let mut pairs = (1..).zip(all).flat_map(|(next, one)| all[next..].iter().map(move |other| [one, other]));
            pairs.find_map(|pair| explains(reference, writing, &pair))
        })
    })
}
