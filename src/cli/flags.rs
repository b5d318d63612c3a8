//! Flags that several commands share.

use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

use crate::compute::Shape;
use crate::compute::gpu::Tiles;
use crate::data::files::read_curve;
use crate::diffusion::formula::{FormulaError, Line, TypedFormula};
use crate::diffusion::{BetaRange, ScheduleKind, ScheduleSettings};
use crate::lab::{Backend, BackendSettings, Chosen, Experiment, ExperimentChoices, Recipe, Setting};
use crate::native;

/// Parses an enum by its names, which the help then lists.
pub fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + VariantArray + Into<&'static str> + Copy + Send + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|&value| -> &str { value.into() }))
        .try_map(|name| name.parse::<T>())
}

/// Parses a formula for this line.
pub fn formula(line: Line) -> impl Fn(&str) -> Result<TypedFormula, FormulaError> + Clone {
    move |text: &str| TypedFormula::parse(line, text)
}

/// Overwrites a setting if its flag was given.
pub fn set<T>(setting: &mut T, flag: Option<T>) {
    if let Some(value) = flag {
        *setting = value;
    }
}

#[derive(Args)]
pub struct BackendFlags {
    /// Where to compute. gpu always means WGSL, on a software adapter too
    #[arg(long, default_value_t, value_parser = choice::<Backend>())]
    backend: Backend,
    /// Use this set of WGSL tiles instead of the one that times best
    #[arg(long, value_parser = choice::<Tiles>())]
    tiles: Option<Tiles>,
}

impl BackendFlags {
    pub fn settings(&self) -> BackendSettings {
        BackendSettings { backend: self.backend, tiles: self.tiles }
    }
}

const OTHER_SCHEDULES: [&str; 6] = ["schedule", "schedule_file", "beta_start", "beta_end", "sigma_min", "sigma_max"];

#[derive(Args, Clone, Default, PartialEq)]
pub struct ScheduleFlags {
    /// How the noise grows with t. learned starts as linear, and moves while it trains
    #[arg(long, value_parser = choice::<ScheduleKind>())]
    schedule: Option<ScheduleKind>,
    /// T, from 2 to 4000 [default: the recipe's, or 1000 for another schedule]
    #[arg(long, value_parser = timesteps)]
    timesteps: Option<usize>,
    /// β at t = 1, in (0, 1) [default: 0.1/T]
    #[arg(long)]
    beta_start: Option<f64>,
    /// β at t = T, in (0, 1) [default: 20/T, with each β capped at 0.999]
    #[arg(long)]
    beta_end: Option<f64>,
    /// σ at t = 1, for the geometric schedule [default: the recipe's, or 0.002]
    #[arg(long)]
    sigma_min: Option<f64>,
    /// σ at t = T, for the geometric schedule [default: the recipe's, or 80]
    #[arg(long)]
    sigma_max: Option<f64>,
    /// A table with a row for each step and a column beta or alpha_bar, as `schedule` prints
    #[arg(long, value_name = "FILE", value_parser = schedule_file, conflicts_with_all = ["schedule", "timesteps", "beta_start", "beta_end", "sigma_min", "sigma_max"])]
    schedule_file: Option<Curve>,
    /// βₜ as a formula of t and T
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Beta), allow_hyphen_values = true, conflicts_with_all = OTHER_SCHEDULES)]
    pub beta: Option<TypedFormula>,
    /// ᾱₜ as a formula of t and T
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::AlphaBar), allow_hyphen_values = true, conflicts_with_all = OTHER_SCHEDULES, conflicts_with = "beta")]
    pub alpha_bar: Option<TypedFormula>,
}

#[derive(Clone, PartialEq)]
struct Curve(Vec<f64>);

fn schedule_file(path: &str) -> Result<Curve, String> {
    let (curve, note) = read_curve(&native::read(path.as_ref()).map_err(|error| error.to_string())?)?;
    note.iter().for_each(|note| native::tell(format_args!("{path}: {note}")));
    Ok(Curve(curve))
}

fn timesteps(text: &str) -> Result<usize, &'static str> {
    text.parse().map_err(|_| "T must be a whole number from 2 to 4000")
}

impl ScheduleFlags {
    /// An end of β that is left out is that of `base`.
    pub fn settings(&self, base: ScheduleSettings) -> Vec<Setting> {
        if let Some(Curve(curve)) = &self.schedule_file {
            return vec![
                Setting::Schedule(ScheduleKind::Custom),
                Setting::Timesteps(curve.len()),
                Setting::Curve(curve.clone()),
            ];
        }
        let has_beta = self.beta_start.or(self.beta_end).is_some();
        let has_sigma = self.sigma_min.or(self.sigma_max).is_some();
        if let Some(kind) = self.schedule {
            let ranges = [
                ("β", "beta-start and --beta-end", has_beta && !kind.has_beta_range()),
                ("σ", "sigma-min and --sigma-max", has_sigma && kind != ScheduleKind::Geometric),
            ];
            for (symbol, flags, _) in ranges.into_iter().filter(|&(.., is_unused)| is_unused) {
                native::tell(format_args!(
                    "note: the {kind} schedule has no {symbol} range, so --{flags} change nothing"
                ));
            }
        }
        let [start, end] = ScheduleSettings { timesteps: self.timesteps.unwrap_or(base.timesteps), ..base }.beta_ends();
        let range = BetaRange::Given { start: self.beta_start.unwrap_or(start), end: self.beta_end.unwrap_or(end) };
        let settings = [
            self.schedule.map(Setting::Schedule),
            self.beta.map(|formula| Setting::typed(Line::Beta, formula)),
            self.alpha_bar.map(|formula| Setting::typed(Line::AlphaBar, formula)),
            self.timesteps.map(Setting::Timesteps),
            has_beta.then_some(Setting::BetaRange(range)),
            self.sigma_min.map(Setting::LeastSigma),
            self.sigma_max.map(Setting::GreatestSigma),
        ];
        settings.into_iter().flatten().collect()
    }

    /// The DDPM recipe on this schedule. A table keeps its length, even where a model would get a longer chain.
    pub fn for_table(&self) -> crate::error::Result<Experiment> {
        let mut choices = self.choices(Recipe::Ddpm);
        choices.chosen = Chosen::from_iter([Setting::Timesteps(1000)]).and(&choices.chosen);
        choices.resolve("", Shape::POINT)
    }

    /// Those for a new model of this recipe.
    pub fn choices(&self, recipe: Recipe) -> ExperimentChoices {
        ExperimentChoices::new(recipe, self.settings(ScheduleSettings::new(ScheduleKind::Linear, 1000)))
    }
}
