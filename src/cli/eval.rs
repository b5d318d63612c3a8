use clap::Args;
use futures::executor::block_on;
use serde::Serialize;

use super::flags::BackendFlags;
use super::measurement_flags::MeasurementFlags;
use super::model_flags::ModelFlags;
use super::sampling_flags::SamplingFlags;
use super::{print_json, progress_bar};
use crate::data::Dataset;
use crate::error::{Error, Result, check_range};
use crate::lab::Workload;
use crate::lab::measure::MeasureContext;
use crate::lab::measure::eval_flag::{Entries, EvalOptions, Takes};
use crate::lab::model::abilities::Task;
use crate::lab::training::scores::AtTime;
use crate::native::{Bound, DenoiserSource, SampleRequest, bound_terms, measure_with, open_devices, with_held_out};

pub const QUALITY_SAMPLES: usize = 1000;
/// Every sample is compared with every other.
pub const MOST_QUALITY_SAMPLES: usize = 20_000;

#[derive(Args)]
pub struct Arguments {
    /// Measure on this file instead of the held-out data
    #[arg(long, value_name = "FILE")]
    data: Option<String>,
    /// Measure on at most this many items, each at every t [default: 2000 points, 32 images, or 2 for a large network]. With --quality, this many samples [default: 1000]
    #[arg(long)]
    count: Option<usize>,
    /// Also list the term of each t, and the running sum from the prior down to it
    #[arg(long)]
    terms: bool,
    #[command(flatten)]
    measurements: MeasurementFlags,
    #[command(flatten)]
    sampling: SamplingFlags,
    #[command(flatten)]
    backend: BackendFlags,
    #[command(flatten)]
    model: ModelFlags,
}

#[derive(Serialize)]
struct BoundReport {
    #[serde(flatten)]
    bound: Bound,
    single_draw_variance: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    terms: Option<Vec<TermReport>>,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    bound: Option<BoundReport>,
    #[serde(flatten, serialize_with = "in_order")]
    others: Entries,
}

fn in_order<S: serde::Serializer>(entries: &Entries, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
}

#[derive(Serialize)]
struct TermReport {
    t: usize,
    term: f64,
    term_error: Option<f64>,
    running_sum: f64,
    running_sum_error: Option<f64>,
}

impl From<&AtTime> for TermReport {
    fn from(&AtTime { t, term, running_sum, .. }: &AtTime) -> Self {
        let term_error = term.error();
        let running_sum_error = running_sum.error();
        Self { t, term: term.value, term_error, running_sum: running_sum.value, running_sum_error }
    }
}

impl Arguments {
    /// What to measure on, once the flags are known to suit each other and the model.
    fn options(&self, source: &DenoiserSource) -> Result<EvalOptions> {
        let abilities = source.experiment().abilities();
        if self.terms || self.measurements.is_empty() {
            let suggest = |error| Error::Setting(format!("{error}. --quality and --straightness do apply"));
            abilities.check(Task::BOUND).map_err(suggest)?;
        }
        let takes = self.measurements.takes();
        if self.sampling.autoguide.is_some() && takes != Takes::Samples {
            return Err(Error::Setting("--autoguide needs --quality".into()));
        }
        let samples = self.count.unwrap_or(QUALITY_SAMPLES);
        let request = self.sampling.request(source, samples)?;
        self.measurements.check(abilities, source.data().shape)?;
        match takes {
            Takes::Samples => {
                check_range("count, with --quality,", samples, 2, MOST_QUALITY_SAMPLES)?;
                request.validate(source)?;
            }
            Takes::Sampler => request.sampler.validate(&source.experiment().schedule)?,
            Takes::Nothing if self.sampling.chooses_a_chain() => {
                return Err(Error::Setting("the bound has no sampler; add --quality to measure samples".into()));
            }
            Takes::Nothing => {}
        }
        let usual = Workload::of_network(&source.experiment().architecture(source.data())).evaluated_items;
        let items = if takes == Takes::Samples { samples.min(usual) } else { self.count.unwrap_or(usual) };
        if items == 0 {
            return Err(Error::Setting("count must be at least 1".into()));
        }
        let SampleRequest { sampler, classes, guide, .. } = request;
        Ok(EvalOptions { items, samples, sampler, classes, guide })
    }

    async fn bound(&self, context: MeasureContext<'_>, items: usize) -> Result<BoundReport> {
        let bar = progress_bar(items.min(context.unseen().count()) as u64);
        let scores = bound_terms(context, items, |done| bar.set_position(done as u64)).await?;
        Ok(BoundReport {
            bound: Bound::new(&scores, context.variance),
            single_draw_variance: scores.single_draw_variance(),
            terms: self.terms.then(|| scores.times.iter().map(TermReport::from).collect()),
        })
    }

    /// The set to measure against, in the model's units.
    fn dataset(&self, source: &DenoiserSource) -> Result<Dataset> {
        let reading = &self.model.reading;
        match (self.data.as_deref(), source) {
            (Some(name), DenoiserSource::Network(model)) => {
                reading.load_for(model, Some(name))?.expressed_for(&model.data)
            }
            (Some(name), DenoiserSource::Exact(data, _)) => {
                reading.load_as(name, data.info.shape)?.expressed_for(&data.info)
            }
            (None, DenoiserSource::Network(model)) => with_held_out(model),
            (None, DenoiserSource::Exact(data, _)) if data.held_out.count() > 0 => Ok((*data).clone()),
            (None, _) => Err(Error::Data("these files have no test split; give --data FILE".into())),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.model.with(|source| {
        let SamplingFlags { variance, seed, .. } = arguments.sampling;
        let variance = variance.unwrap_or(source.experiment().bound_variance());
        source.check_variance(variance)?;
        let options = arguments.options(source)?;
        let data = arguments.dataset(source)?;
        let report = async |context: MeasureContext<'_>| {
            let has_bound = context.abilities.can(Task::BOUND);
            let bound = if has_bound { Some(arguments.bound(context, options.items).await?) } else { None };
            print_json(&Report { bound, others: arguments.measurements.measure(context, &options).await? })
        };
        block_on(async {
            let selector = open_devices(arguments.backend.settings()).await?;
            measure_with(&selector, source, &data, variance, seed, report).await
        })
    })
}
