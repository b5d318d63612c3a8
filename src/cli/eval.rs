use clap::Args;
use futures::executor::block_on;
use serde::Serialize;

use super::flags::BackendFlags;
use super::model_flags::ModelFlags;
use super::sampling_flags::SamplingFlags;
use super::{print_json, progress_bar};
use crate::data::{Dataset, Items};
use crate::diffusion::Sampler;
use crate::error::{Error, Result, check_range};
use crate::lab::measure::inversion::Inversion;
use crate::lab::measure::ode_likelihood::{NEEDS_POINTS, OdeLikelihood};
use crate::lab::measure::quality::Quality;
use crate::lab::measure::race::Race;
use crate::lab::measure::straightness::Straightness;
use crate::lab::training::scores::AtTime;
use crate::lab::{ChainContext, DeviceSelector, Workload};
use crate::native::{Bound, DenoiserSource, evaluate_with, open_devices, quality_with, with_held_out};

pub const QUALITY_SAMPLES: usize = 1000;
/// Every sample is compared with every other.
pub const MOST_QUALITY_SAMPLES: usize = 20_000;

#[derive(Args)]
pub struct Arguments {
    /// Measure on this file instead of the held-out data
    #[arg(long, value_name = "FILE")]
    data: Option<String>,
    /// Measure on at most this many items, each at every t [default: 2000 points or 32 images]. With --quality, this many samples [default: 1000]
    #[arg(long)]
    count: Option<usize>,
    /// Also list the term of each t, and the running sum from the prior down to it
    #[arg(long)]
    terms: bool,
    /// Also draw samples, by the flags of `sample`, and compare them with real items
    #[arg(long)]
    quality: bool,
    /// Also measure −log p itself, for points, as nll in bits/dim
    #[arg(long, value_name = "METHOD", value_parser = ["ode"])]
    likelihood: Option<String>,
    /// Also run every sampler at several numbers of network calls, with the spacing and guidance of the flags of `sample`
    #[arg(long)]
    race: bool,
    /// Also take the items to noise and back by the ODE, and give how far they land from where they began
    #[arg(long)]
    invert: bool,
    /// Also measure how far the ODE's paths are from straight, and the errors of 1, 2, 4 and 8 of Euler's steps
    #[arg(long)]
    straightness: bool,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    quality: Option<Quality>,
    #[serde(flatten)]
    ode: OdeReport,
}

#[derive(Default, Serialize)]
struct OdeReport {
    #[serde(skip_serializing_if = "Option::is_none")]
    nll: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nll_error: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    race: Option<Race>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inversion_error: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    straightness: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    few_step_errors: Option<Vec<f64>>,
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
    async fn ode_report(
        &self,
        selector: &DeviceSelector,
        source: &DenoiserSource<'_>,
        data: &Dataset,
        items: &Items,
        sampler: Sampler,
    ) -> Result<OdeReport> {
        let (device, denoiser, training) = source.loaded(selector).await?;
        let context = ChainContext { schedule: &source.schedule()?, data: source.data(), training };
        let mut report = OdeReport::default();
        if self.likelihood.is_some() {
            let bits = OdeLikelihood { device: &device, denoiser: &denoiser, context }.of(items).await?;
            report.nll = Some(bits.value);
            report.nll_error = bits.error();
        }
        if self.race {
            report.race = Some(
                Race::run(
                    &device,
                    &denoiser,
                    context,
                    data,
                    (sampler, source.experiment().coupling, self.sampling.seed),
                    |_| (),
                )
                .await?,
            );
        }
        if self.invert {
            report.inversion_error = Some(Inversion::of(&device, &denoiser, context, items).await?.error());
        }
        if self.straightness {
            let measured = Straightness::of(&device, &denoiser, context, self.sampling.seed).await?;
            report.straightness = Some(measured.value);
            report.few_step_errors = Some(measured.errors());
        }
        Ok(report)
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
        let coupling = source.experiment().coupling;
        let Arguments { quality, race, invert, straightness, terms, .. } = *arguments;
        if terms || !(quality || race || invert || straightness || arguments.likelihood.is_some()) {
            coupling
                .allow("the bound")
                .map_err(|error| Error::Setting(format!("{error}. --quality and --straightness do apply")))?;
        }
        if arguments.sampling.autoguide.is_some() && !quality {
            return Err(Error::Setting("--autoguide needs --quality".into()));
        }
        let samples = arguments.count.unwrap_or(QUALITY_SAMPLES);
        let request = arguments.sampling.request(source, samples)?;
        if arguments.likelihood.is_some() && source.data().shape.is_image() {
            return Err(Error::Setting(format!("--likelihood ode does not apply to images: {NEEDS_POINTS}")));
        }
        if arguments.quality {
            check_range("count, with --quality,", samples, 2, MOST_QUALITY_SAMPLES)?;
            request.validate(source)?;
        } else if arguments.race {
            request.sampler.validate(&source.experiment().schedule)?;
        } else if arguments.sampling.chooses_a_chain() {
            return Err(Error::Setting("the bound has no sampler; add --quality to measure samples".into()));
        }
        let data = arguments.dataset(source)?;
        let items = if data.held_out.count() > 0 { &data.held_out } else { &data.training };
        let usual = Workload::of(items.shape).evaluated_items;
        let items = items.spread(if arguments.quality { samples.min(usual) } else { arguments.count.unwrap_or(usual) });
        block_on(async {
            let selector = open_devices(arguments.backend.settings()).await?;
            let mut bound = None;
            if coupling.is_independent() {
                let bar = progress_bar(items.count() as u64);
                let scores =
                    evaluate_with(&selector, source, &items, variance, seed, |done| bar.set_position(done as u64))
                        .await?;
                let terms = terms.then(|| scores.times.iter().map(TermReport::from).collect());
                bound = Some(BoundReport {
                    bound: Bound::new(&scores, variance),
                    single_draw_variance: scores.single_draw_variance(),
                    terms,
                });
            }
            let quality =
                if arguments.quality { Some(quality_with(&selector, source, &data, &request).await?) } else { None };

            let ode = arguments.ode_report(&selector, source, &data, &items, request.sampler).await?;
            print_json(&Report { bound, quality, ode })
        })
    })
}
