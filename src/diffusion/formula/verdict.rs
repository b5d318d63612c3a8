//! The check: which known rule a formula equals at every t, or else how it differs from the nearest.

use serde::Serialize;

use super::effect::{Effect, rounded, with_digits};
use super::known::{KnownRule, Reference, references};
use super::slips::{self, Slip};
use super::table::{Basis, Row, Steps, rows_are_alike};
use super::{FormulaError, Line, TypedFormula, usual_schedule};
use crate::diffusion::{SamplerKind, Schedule};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    /// The known rules that it equals at every t.
    pub matches: Vec<KnownRule>,
    /// From the reference: the one that was given, or else the nearest known rule.
    pub difference: Option<Difference>,
    #[serde(skip)]
    pub reference: KnownRule,
    #[serde(skip)]
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub from: KnownRule,
    /// The least t at which they differ, a term that differs there, and its two values.
    pub t: usize,
    pub term: &'static str,
    pub typed: f64,
    pub reference: f64,
    /// Those that turn the reference into the formula, if one or two do.
    pub slips: Vec<Slip>,
    pub gaussian: Effects,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Effects {
    pub typed: Effect,
    pub reference: Effect,
}

/// One term's coefficient at t = 1…T.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Curve {
    pub term: &'static str,
    pub typed: Vec<f64>,
    pub reference: Vec<f64>,
}

/// A formula that is finite on its steps.
struct Subject {
    line: Line,
    steps: Steps,
    table: Vec<Row>,
}

impl Verdict {
    /// Against the known rules, on every step of this schedule. A schedule's own formula takes only T from it.
    pub fn of(line: Line, formula: TypedFormula, schedule: &Schedule) -> Result<Self, FormulaError> {
        let subject = Subject::new(line, formula, schedule)?;
        Ok(subject.against(&subject.known()))
    }

    /// Against one formula, such as a teacher's answer.
    pub fn against(
        line: Line,
        formula: TypedFormula,
        reference: TypedFormula,
        schedule: &Schedule,
    ) -> Result<Self, FormulaError> {
        let subject = Subject::new(line, formula, schedule)?;
        let answer = Subject::new(line, reference, schedule)
            .map_err(|_| formula.fault("cannot be checked, since the answer itself is not sound"))?;
        let rule = KnownRule { name: "answer".into(), title: "the answer".into(), sampler: None };
        let own = Reference { rule: rule.clone(), line, writings: vec![reference.postfix().clone()] };
        let equal = answer.known().into_iter().filter(|known| known.gives(&answer.steps, &answer.table));
        let others = equal.map(|known| Reference { rule: rule.clone(), ..known });
        Ok(subject.against(&Vec::from_iter([own].into_iter().chain(others))))
    }

    pub fn is_equal(&self) -> bool {
        self.difference.is_none()
    }

    pub fn words(&self) -> String {
        let titles = Vec::from_iter(self.matches.iter().map(|rule| rule.title.as_str())).join(", and also ");
        let Some(difference) = &self.difference else {
            let title = if titles.is_empty() { &self.reference.title } else { &titles };
            return format!("This equals {title} at every t.");
        };
        let Difference { from, t, term, typed, reference, slips, gaussian } = difference;
        let known = if titles.is_empty() { String::new() } else { format!("This is {titles}. ") };
        let term = match *term {
            "beta" => "βₜ".into(),
            "weight" => "the weight".into(),
            tensor => format!("the factor on {tensor}"),
        };
        let shown = |digits| [typed, reference].map(|&value| with_digits(value, digits));
        let [typed, reference] = (3..8).map(shown).find(|[ours, theirs]| ours != theirs).unwrap_or_else(|| shown(8));
        let slips = Vec::from_iter(slips.iter().map(|slip| slip.words())).join(", and ");
        let slips = if slips.is_empty() { slips } else { format!(" It looks as if {slips}.") };
        let mut weights = self.curves.iter().filter(|curve| curve.term == "weight").flat_map(|curve| &curve.typed);
        let unlearned = weights.position(|&weight| weight <= 0.0).map_or_else(String::new, |index| {
            format!(" But training does not lower the error where the weight is 0 or less, as at t = {}.", index + 1)
        });
        format!(
            "{known}It differs from {}, first at t = {t}, where {term} is {typed} in place of {reference}.{slips} {}{unlearned}",
            from.title,
            gaussian.typed.against(gaussian.reference)
        )
    }
}

impl TypedFormula {
    /// Whether it is the paper's line, however it is written.
    pub(crate) fn means_the_usual(self, line: Line) -> bool {
        let steps = Steps::of(&usual_schedule());
        let papers = if line.is_schedule() { Line::Beta } else { line };
        let usual = Self::parse(papers, papers.usual()).expect("our formulas parse");
        (line, self) == (papers, usual) || steps.gives(line, self.postfix(), &steps.table(papers, usual.postfix()))
    }
}

impl Subject {
    fn new(line: Line, formula: TypedFormula, schedule: &Schedule) -> Result<Self, FormulaError> {
        let steps = Steps::of(schedule);
        if line.is_schedule() {
            formula.schedule(line, schedule.timesteps())?;
        } else {
            formula.check(line, steps.0.iter().map(|(_, scalars)| *scalars))?;
        }
        Ok(Self { line, table: steps.table(line, formula.postfix()), steps })
    }

    fn known(&self) -> Vec<Reference> {
        references(self.line, &self.steps, &self.table)
    }

    fn against(&self, references: &[Reference]) -> Verdict {
        let Self { line, steps, table } = self;
        let mut matches = Vec::<KnownRule>::new();
        for known in self.known().into_iter().filter(|known| known.gives(steps, table)) {
            if matches.iter().all(|earlier| earlier.name != known.rule.name) {
                matches.push(known.rule);
            }
        }
        let equal = references.iter().find(|reference| reference.gives(steps, table));
        let (reference, slips) = equal
            .map(|reference| (reference, Vec::new()))
            .or_else(|| slips::find(references, steps, table))
            .unwrap_or_else(|| (self.nearest(references), Vec::new()));
        let right = reference.table(steps);
        let curves = self.curves(&reference.rule, &right);
        let first = table.iter().zip(&right).position(|(&ours, &theirs)| !rows_are_alike(*line, ours, theirs));
        let difference = first.map(|index| {
            let gap = |curve: &&Curve| (curve.typed[index] - curve.reference[index]).abs();
            let curve =
                curves.iter().max_by(|a, b| rounded(gap(a)).total_cmp(&rounded(gap(b)))).expect("a line has a term");
            Difference {
                from: reference.rule.clone(),
                t: index + 1,
                term: curve.term,
                typed: rounded(curve.typed[index]),
                reference: rounded(curve.reference[index]),
                slips,
                gaussian: Effects {
                    typed: Effect::of(*line, steps, table),
                    reference: Effect::of(*line, steps, &right),
                },
            }
        });
        Verdict { matches, difference, reference: reference.rule.clone(), curves }
    }

    /// By the sum of relative gaps. Of two that are as near, the earlier.
    fn nearest<'a>(&self, references: &'a [Reference]) -> &'a Reference {
        let distance = |reference: &Reference| {
            let right = reference.table(&self.steps);
            let gap = |(&ours, &theirs): (&f64, &f64)| match self.line.finds_alike(ours, theirs) {
                true => 0.0,
                false => ((ours - theirs).abs() / (ours.abs() + theirs.abs())).min(1.0),
            };
            rounded(self.table.as_flattened().iter().zip(right.as_flattened()).map(gap).sum())
        };
        let distances = references.iter().map(|reference| (distance(reference), reference));
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).expect("each line has a known rule").1
    }

    /// In the terms in which fewest differ.
    fn curves(&self, rule: &KnownRule, right: &[Row]) -> Vec<Curve> {
        let in_basis = |basis: Basis| {
            let column = |table: &[Row], term: usize| {
                table.iter().zip(&self.steps.0).map(|(&row, &(level, _))| (basis.split)(row, level)[term]).collect()
            };
            let curve =
                |(index, &term)| Curve { term, typed: column(&self.table, index), reference: column(right, index) };
            Vec::from_iter(basis.terms.iter().enumerate().map(curve))
        };
        let differs = |curve: &&Curve| {
            curve.typed.iter().zip(&curve.reference).any(|(&ours, &theirs)| !self.line.finds_alike(ours, theirs))
        };
        let is_ddim = rule.sampler.is_some_and(|sampler| sampler.kind == SamplerKind::Ddim);
        let all = Basis::all_for(self.line, is_ddim).into_iter().map(in_basis);
        all.min_by_key(|curves| curves.iter().filter(differs).count()).expect("each line has a basis")
    }
}
