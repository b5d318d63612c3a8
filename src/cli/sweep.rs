//! Trains a model for every combination of some flags and seeds, and measures each.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, FromArgMatches as _};
use futures::executor::block_on;

use super::data_flags::DataFlags;
use super::eval::{MOST_QUALITY_SAMPLES, QUALITY_SAMPLES};
use super::experiment_flags::ExperimentFlags;
use super::flags::BackendFlags;
use super::print;
use crate::data::{Classes, Dataset};
use crate::diffusion::Mean;
use crate::error::{Error, Result, check_range};
use crate::lab::measure::MeasureContext;
use crate::lab::model::abilities::Task;
use crate::lab::model::export::{csv, spreadsheet_text};
use crate::lab::{DeviceSelector, Experiment, Model, Workload, recent_loss};
use crate::native::{
    CommandFiles, DenoiserSource, SampleRequest, bound_terms, measure_with, open_devices, quality_with, tell,
    train_with,
};

const MOST_RUNS: usize = 10_000;
const MEASURES: [&str; 8] = ["loss", "seconds", "distance", "floor", "precision", "recall", "agreement", "bound"];

#[derive(Args)]
pub struct Arguments {
    /// A built-in set, or a file or folder
    #[arg(long)]
    data: String,
    /// How many steps to train each run
    #[arg(long)]
    steps: u32,
    /// A flag below and its values, such as schedule=linear,cosine. Give it again to try every combination
    #[arg(long, value_name = "FLAG=A,B")]
    vary: Vec<String>,
    /// How many seeds to train each combination with, counting up from --seed
    #[arg(long, default_value_t = 3)]
    seeds: u32,
    /// How many samples to judge each run by. Its bound is on as many held-out items, but at most 2000 points or 32 images
    #[arg(long, default_value_t = QUALITY_SAMPLES)]
    count: usize,
    /// Where to write a CSV with a row for each run
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    backend: BackendFlags,
    #[command(flatten)]
    experiment: ExperimentFlags,
    #[command(flatten, next_help_heading = "Data files")]
    reading: DataFlags,
}

/// A value for each flag that varies.
#[derive(Clone)]
struct Combination {
    values: Vec<String>,
    /// The command's own, and then one set for each value.
    flags: Vec<ExperimentFlags>,
}

impl Combination {
    fn with(&self, flag: &str, value: &str) -> Result<Self> {
        let mut next = self.clone();
        next.values.push(value.into());
        let parser = ExperimentFlags::augment_args(clap::Command::new("sweep").no_binary_name(true));
        let matches = parser.try_get_matches_from([format!("--{flag}={value}")]);
        next.flags.push(matches.and_then(|matches| ExperimentFlags::from_arg_matches(&matches)).map_err(|error| {
            let cause = error.to_string();
            Error::Setting(format!(
                "cannot vary {flag}: {}",
                cause.lines().next().unwrap_or("").trim_start_matches("error: ")
            ))
        })?);
        Ok(next)
    }
}

impl Arguments {
    /// The flags that vary, and every combination of their values.
    fn combinations(&self) -> Result<(Vec<String>, Vec<Combination>)> {
        let mut names: Vec<String> = Vec::new();
        let mut all = vec![Combination { values: Vec::new(), flags: vec![self.experiment.clone()] }];
        for varied in &self.vary {
            let malformed =
                || Error::Setting(format!("--vary needs a flag and its values, such as rate=0.01,0.02, not {varied}"));
            let (flag, values) = varied.split_once('=').ok_or_else(malformed)?;
            if names.iter().any(|name| name == flag) {
                return Err(Error::Setting(format!("{flag} is varied twice; give all its values to one --vary")));
            }
            let values: Vec<&str> = values.split(',').collect();
            check_range("the number of runs", all.len() * values.len() * self.seeds as usize, 1, MOST_RUNS)?;
            let each = all.iter().flat_map(|earlier| values.iter().map(|value| earlier.with(flag, value)));
            all = each.collect::<Result<_>>()?;
            names.push(flag.into());
        }
        Ok((names, all))
    }

    /// The [`MEASURES`] of one run.
    async fn measure(
        &self,
        selector: &DeviceSelector,
        experiment: Experiment,
        data: &Dataset,
    ) -> Result<[Option<f64>; MEASURES.len()]> {
        let request = SampleRequest {
            sampler: experiment.sampler,
            count: self.count,
            classes: Classes::Shares,
            guide: None,
            seed: experiment.seed,
            trace: false,
        };
        let model = Model::untrained(experiment, data.info.clone())?;
        selector.device_to_train(&model).await?;
        let start = Instant::now();
        let (model, divergence) =
            train_with(selector, model, data, self.steps, async |_| Ok(ControlFlow::Continue(()))).await?;
        let seconds = start.elapsed().as_secs_f64();
        divergence.map_or(Ok(()), Err)?;
        let quality = quality_with(selector, &DenoiserSource::Network(&model), data, &request).await?;
        let [seconds, distance, floor, precision, recall] =
            [seconds, quality.distance, quality.floor, quality.precision, quality.recall].map(Some);
        let bound = self.bound(selector, &model, data).await?;
        Ok([recent_loss(&model.losses), seconds, distance, floor, precision, recall, quality.agreement, bound])
    }

    /// In bits/dim, as `eval` gives it. A run has none if nothing is held out, if its noise is paired with its data, or
    /// if its errors overflow.
    async fn bound(&self, selector: &DeviceSelector, model: &Model, data: &Dataset) -> Result<Option<f64>> {
        let experiment = &model.experiment;
        if data.held_out.count() == 0 || !experiment.abilities().can(Task::BOUND) {
            return Ok(None);
        }
        let count = self.count.min(Workload::of(data.info.shape).evaluated_items);
        let score = async |context: MeasureContext<'_>| bound_terms(context, count, |_| ()).await;
        let source = DenoiserSource::Network(model);
        match measure_with(selector, &source, data, experiment.bound_variance(), experiment.seed, score).await {
            Err(Error::Diverged(_)) => Ok(None),
            scores => Ok(Some(scores?.bound.value)),
        }
    }
}

pub fn run(arguments: &Arguments, files: &CommandFiles) -> Result<()> {
    check_range("seeds", arguments.seeds as usize, 1, MOST_RUNS)?;
    check_range("count", arguments.count, 2, MOST_QUALITY_SAMPLES)?;
    let out = files.output(&arguments.out)?;
    let (names, combinations) = arguments.combinations()?;
    let whole = arguments.reading.load(&arguments.data)?;
    let resolve = |it: &Combination| ExperimentFlags::choices(&it.flags).resolve(&arguments.data, whole.info.shape);
    let experiments = combinations.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let mut divisions = BTreeMap::new();
    for experiment in &experiments {
        if let Entry::Vacant(entry) = divisions.entry(division(experiment)) {
            entry.insert(experiment.divide(&whole)?);
        }
    }

    let selector = block_on(open_devices(arguments.backend.settings()))?;
    let heading = |more: Vec<&str>| Vec::from_iter(names.iter().cloned().chain(more.into_iter().map(Into::into)));
    let mut rows = vec![heading([&["seed"], &MEASURES[..], &["failure"]].concat())];
    let mut summary = vec![heading([&["runs"], &MEASURES[..], &["diverged"]].concat())];
    let mut has_result = false;
    for (Combination { values, .. }, experiment) in combinations.iter().zip(experiments) {
        let data = &divisions[&division(&experiment)];
        let mut finished = Vec::new();
        for seed in (0..arguments.seeds).map(|offset| experiment.seed.wrapping_add(offset)) {
            tell(format_args!("Run {} of {}", rows.len(), combinations.len() * arguments.seeds as usize));
            let (measures, failure) =
                match block_on(arguments.measure(&selector, Experiment { seed, ..experiment.clone() }, data)) {
                    Ok(measures) => (*finished.push_mut(measures), String::new()),
                    Err(Error::Diverged(_)) => {
                        tell(format_args!("Run {} diverged", rows.len()));
                        (Default::default(), "diverged".into())
                    }
                    Err(error) => return Err(error),
                };
            let cells = measures.map(|value| value.map_or_else(String::new, |value| value.to_string()));
            let texts = values.iter().map(|value| spreadsheet_text(value));
            rows.push(texts.chain([seed.to_string()]).chain(cells).chain([failure]).collect());
            // After every run, so that an interruption loses only one.
            if !out.is_stream() {
                out.write(&csv(rows.iter().cloned()))?;
            }
        }
        let spreads =
            (0..MEASURES.len()).map(|measure| spread(finished.iter().filter_map(|run| run[measure]).collect()));
        let diverged = (arguments.seeds as usize - finished.len()).to_string();
        summary.push(
            values.iter().cloned().chain([finished.len().to_string()]).chain(spreads).chain([diverged]).collect(),
        );
        has_result |= !finished.is_empty();
    }
    out.write(&csv(rows.into_iter()))?;
    if !has_result {
        return Err(Error::Diverged(format!(
            "every run diverged, in training or in sampling, so there is nothing to compare; {} lists them. \
             Try a lower --rate, or more --steps",
            out.path().display()
        )));
    }
    print(&aligned(&summary))
}

/// The settings that decide how the data is divided. Runs that agree on them share one division.
fn division(experiment: &Experiment) -> (Option<usize>, bool) {
    (experiment.training_items, experiment.hold_out)
}

/// The mean, and the standard deviation between runs.
fn spread(mean: Mean) -> String {
    match mean.error() {
        _ if mean.count == 0 => "-".into(),
        None => format!("{:.4}", mean.value),
        Some(error) => format!("{:.4} ± {:.4}", mean.value, error * (mean.count as f64).sqrt()),
    }
}

fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column)));
        format!("{}\n", Vec::from_iter(cells).join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
