//! The user's lines as formulas, and the models and samplers that run them beside the right ones.

use strum::VariantArray as _;

use crate::compute::Shape;
use crate::diffusion::formula::{Line, TypedFormula, Verdict, usual_schedule};
use crate::diffusion::{Sampler, SamplerKind, ScheduleKind, Spacing, TimeDraw, Weighting};
use crate::error::{Error, Result};
use crate::lab::{Experiment, ExperimentChoices, Recipe, Setting};
use crate::ui::view::{Lines, text_of};

pub const DATA: &str = "spiral";

/// The schedule's line, which is βₜ unless the user has chosen to write ᾱₜ.
pub fn schedule_line(lines: &Lines) -> Line {
    if lines.contains_key(&Line::AlphaBar) { Line::AlphaBar } else { Line::Beta }
}

/// Each line of the two algorithms with its text, in their order.
pub fn texts(lines: &Lines) -> impl Iterator<Item = (Line, &str)> {
    let shown = Line::VARIANTS.iter().filter(|line| !line.is_schedule() || **line == schedule_line(lines));
    shown.map(|&line| (line, text_of(lines, line)))
}

/// Lines that are all sound.
#[derive(Clone, PartialEq)]
pub struct Writing {
    /// The right settings and the typed ones, if a line of training means something other than the paper's.
    pub training: Option<[Experiment; 2]>,
    /// The known rule that is nearest to the update, and the update itself.
    pub samplers: [Sampler; 2],
    /// The name of that rule.
    pub rule: String,
}

impl Writing {
    pub fn of(lines: &Lines, steps: usize, spacing: Spacing) -> Result<Self> {
        let schedule = usual_schedule();
        let mut changed = Vec::new();
        for (line, text) in texts(lines).filter(|(line, _)| *line != Line::Update) {
            let formula = parsed(line, text)?;
            changed.extend((!formula.means_the_usual(line)).then(|| Setting::typed(line, formula)));
        }
        let update = parsed(Line::Update, text_of(lines, Line::Update))?;
        let rule = Verdict::of(Line::Update, update, &schedule).map_err(|_| unsound(Line::Update))?.reference;
        let right = Sampler { steps, spacing, ..rule.sampler.expect("a known update is a sampler") };
        let typed = Sampler { kind: SamplerKind::Typed(update), ..right };

        let training = (!changed.is_empty()).then(|| experiments(changed)).transpose()?;
        typed.check_formula(&training.as_ref().map_or(Ok(schedule), |[_, typed]| typed.build_schedule())?)?;
        Ok(Self { training, samplers: [right, typed], rule: rule.title })
    }
}

/// As it is typeset, since the screen gives a line no other name.
fn left_side(line: Line) -> &'static str {
    match line {
        Line::Beta => "βₜ",
        Line::AlphaBar => "ᾱₜ",
        Line::Noising => "xₜ",
        Line::Target => "the target",
        Line::Weight => "wₜ",
        Line::Update => "xₜ₋₁",
    }
}

/// The line's own field says more.
fn unsound(line: Line) -> Error {
    Error::Setting(format!("mend the line for {} to run this side", left_side(line)))
}

fn parsed(line: Line, text: &str) -> Result<TypedFormula> {
    if text.trim().is_empty() {
        return Err(Error::Setting(format!("fill in the line for {} to run this side", left_side(line))));
    }
    TypedFormula::parse(line, text).map_err(|_| unsound(line))
}

/// The two differ in nothing but the typed lines.
fn experiments(changed: Vec<Setting>) -> Result<[Experiment; 2]> {
    let papers = [
        Setting::Schedule(ScheduleKind::Linear),
        Setting::Weighting(Weighting::Simple),
        Setting::Times(TimeDraw::Uniform),
    ];
    let choices = ExperimentChoices::new(Recipe::Ddpm, papers);
    let typed = choices.with(changed).resolve(DATA, Shape::POINT)?;
    Ok([choices.with([Setting::Skip(typed.objective.skip)]).resolve(DATA, Shape::POINT)?, typed])
}
