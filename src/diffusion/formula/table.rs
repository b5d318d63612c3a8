//! A formula's meaning as numbers, in a form that does not depend on how it is written.

use super::postfix::Postfix;
use super::schedule::beta;
use super::{Line, Scalars};
use crate::diffusion::{Level, Schedule};

/// Two numbers are alike if they differ by less than this share. For factors on a tensor, which are of the order of 1,
/// this much is allowed too: it is the root of a rounding error.
const TOLERANCE: f64 = 3e-8;

/// At one t: the factors on x₀, ε and z once x is written out. Or else βₜ or wₜ, and two zeros.
pub type Row = [f64; 3];

pub fn are_alike(ours: f64, theirs: f64) -> bool {
    (ours - theirs).abs() <= TOLERANCE * (1.0 + ours.abs().min(theirs.abs()))
}

impl Line {
    pub(super) fn finds_alike(self, ours: f64, theirs: f64) -> bool {
        if self.tensors().is_empty() {
            return (ours - theirs).abs() <= TOLERANCE * ours.abs().min(theirs.abs());
        }
        are_alike(ours, theirs)
    }
}

/// The steps t = 1…T on which formulas are compared.
pub struct Steps(pub Vec<(Level, Scalars)>);

impl Steps {
    pub fn of(schedule: &Schedule) -> Self {
        Self(schedule.levels().into_iter().skip(1).map(|level| (level, Scalars::at(schedule, level))).collect())
    }

    pub fn row(&self, line: Line, postfix: &Postfix, t: usize) -> Row {
        if line.is_schedule() {
            return [beta(line, postfix, t, self.0.len()), 0.0, 0.0];
        }
        let (level, scalars) = &self.0[t - 1];
        let it = postfix.at(scalars).0;
        [it.number + it.x0 + it.x * level.signal(), it.eps + it.x * level.noise(), it.z]
    }

    pub fn table(&self, line: Line, postfix: &Postfix) -> Vec<Row> {
        (1..=self.0.len()).map(|t| self.row(line, postfix, t)).collect()
    }

    pub fn middle(&self) -> usize {
        self.0.len() / 2 + 1
    }

    /// Whether a formula gives this table. Most that do not are found out in the middle, so that is tried first.
    pub fn gives(&self, line: Line, postfix: &Postfix, table: &[Row]) -> bool {
        let mut times = std::iter::once(self.middle()).chain(1..=table.len());
        times.all(|t| rows_are_alike(line, self.row(line, postfix, t), table[t - 1]))
    }
}

pub fn rows_are_alike(line: Line, ours: Row, theirs: Row) -> bool {
    (0..3).all(|term| line.finds_alike(ours[term], theirs[term]))
}

/// One way to split a row into named terms. Any two of x, x₀ and ε fix the third.
#[derive(Clone, Copy)]
pub struct Basis {
    pub terms: &'static [&'static str],
    pub split: fn(Row, Level) -> Row,
}

impl Basis {
    /// The one in which the reference is usually written comes first.
    pub fn all_for(line: Line, is_ddim: bool) -> Vec<Self> {
        let plain = |terms| Self { terms, split: |row, _| row };
        match line {
            Line::Beta | Line::AlphaBar => vec![plain(&["beta"][..])],
            Line::Weight => vec![plain(&["weight"])],
            Line::Noising | Line::Target => vec![plain(&["x0", "eps"])],
            Line::Update => {
                let ddpms = Self {
                    terms: &["x", "eps", "z"],
                    split: |[x0, eps, z], level| [x0 / level.signal(), eps - x0 * level.sigma(), z],
                };
                let ddims = plain(&["x0", "eps", "z"]);
                let posteriors = Self {
                    terms: &["x", "x0", "z"],
                    split: |[x0, eps, z], level| [eps / level.noise(), x0 - eps / level.sigma(), z],
                };
                if is_ddim { vec![ddims, ddpms, posteriors] } else { vec![ddpms, ddims, posteriors] }
            }
        }
    }
}
