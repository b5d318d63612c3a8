//! Measurements outside the lab's loop, and the variational bound as a blocking call.

use futures::executor::block_on;
use serde::Serialize;

use super::{DenoiserSource, SampleRequest, load_data, open_devices};
use crate::data::Dataset;
use crate::data::files::Reading;
use crate::diffusion::{Mean, Variance};
use crate::error::{Error, Result};
use crate::lab::measure::MeasureContext;
use crate::lab::measure::bound::{BoundSettings, Scores};
use crate::lab::measure::quality::{Quality, QualityRequest};
use crate::lab::model::abilities::Task;
use crate::lab::{Backend, BackendSettings, ChainContext, DeviceSelector, Model};

/// An upper bound on −log p_θ(x₀) and its three parts, in bits/dim. With labels it bounds
/// −log p_θ(x₀ | class), and for points the density in the data's own units.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bound {
    /// L_T.
    pub prior: f64,
    /// The sum of Lₜ₋₁ over t = 2…T.
    pub steps: f64,
    /// L₀.
    pub decoder: f64,
    /// Their sum.
    pub bound: f64,
    /// The standard errors of those four, in that order, if there was more than one item.
    #[serde(serialize_with = "by_name")]
    pub standard_errors: Option<[f64; 4]>,
    /// The number of items.
    pub count: usize,
    /// The σₜ² that it holds for.
    pub variance: Variance,
}

impl Bound {
    pub(crate) fn new(scores: &Scores, variance: Variance) -> Self {
        let means = [scores.prior, scores.steps, scores.decoder, scores.bound];
        let [prior, steps, decoder, bound] = means.map(|mean| mean.value);
        let errors: Option<Vec<f64>> = means.iter().map(Mean::error).collect();
        let standard_errors = errors.and_then(|errors| errors.try_into().ok());
        Self { prior, steps, decoder, bound, standard_errors, count: scores.bound.count, variance }
    }
}

fn by_name<S: serde::Serializer>(errors: &Option<[f64; 4]>, serializer: S) -> Result<S::Ok, S::Error> {
    let names = ["prior", "steps", "decoder", "bound"].into_iter().enumerate();
    serializer.collect_map(names.map(|(index, name)| (name, errors.map(|errors| errors[index]))))
}

/// Measures the bound on up to `count` held-out items of the model's data set, with its
/// averaged weights, the true labels, and σₜ² = βₜ unless it has learned its variance.
pub fn evaluate(model: &Model, count: usize, seed: u32, backend: Backend) -> Result<Bound> {
    model.experiment.abilities().check(Task::BOUND)?;
    let data = with_held_out(model)?;
    let variance = model.experiment.bound_variance();
    block_on(async {
        let selector = open_devices(BackendSettings { backend, tiles: None }).await?;
        let score = async |context: MeasureContext<'_>| bound_terms(context, count, |_| ()).await;
        let scores = measure_with(&selector, &DenoiserSource::Network(model), &data, variance, seed, score).await?;
        Ok(Bound::new(&scores, variance))
    })
}

/// The model's data, which must have some items held out.
pub fn with_held_out(model: &Model) -> Result<Dataset> {
    if model.experiment.came_without_data() {
        return Err(Error::Data(
            "this model came without data; give --data FILE, with your images or with samples of its own".into(),
        ));
    }
    let name = &model.experiment.data;
    let data = load_data(&model.experiment, &Reading::of(&model.data));
    if crate::data::built_in_names().contains(&name.as_str()) {
        return data;
    }
    let cause = match data {
        Ok(data) if data.info == model.data && data.held_out.count() > 0 => return Ok(data),
        Ok(data) if data.info == model.data => format!("the model was trained on all of {name}"),
        _ => format!("{name} is not at hand as it was for training"),
    };
    Err(Error::Data(format!("{cause}, so nothing is held out; give --data FILE")))
}

/// Hands `work` all that a measurement of this model against `data` needs.
pub async fn measure_with<T>(
    selector: &DeviceSelector,
    source: &DenoiserSource<'_>,
    data: &Dataset,
    variance: Variance,
    seed: u32,
    work: impl AsyncFnOnce(MeasureContext<'_>) -> Result<T>,
) -> Result<T> {
    let (denoiser, training) = source.denoiser();
    let device = selector.device_to_denoise(&denoiser, source.data().shape).await?;
    let schedule = &source.schedule()?;
    let context = MeasureContext {
        device: &device,
        denoiser: &denoiser,
        chain: ChainContext { schedule, data: source.data(), training },
        data,
        abilities: source.experiment().abilities(),
        model: if let DenoiserSource::Network(model) = source { Some(model) } else { None },
        variance,
        seed,
    };
    work(context).await
}

/// Every term, on up to `count` items. `tick` is told how many are done.
pub async fn bound_terms(context: MeasureContext<'_>, count: usize, tick: impl Fn(usize)) -> Result<Scores> {
    if count == 0 {
        return Err(Error::Setting("count must be at least 1".into()));
    }
    let times = (1..=context.chain.schedule.timesteps()).rev().collect();
    context.measure(&BoundSettings { count, times }, |scores: &Scores| tick(scores.bound.count)).await
}

/// Draws samples, for a request that has been validated, and compares them with `data`.
pub async fn quality_with(
    selector: &DeviceSelector,
    source: &DenoiserSource<'_>,
    data: &Dataset,
    request: &SampleRequest,
) -> Result<Quality> {
    let SampleRequest { sampler, count, classes, seed, .. } = *request;
    let settings = QualityRequest { guide: request.guide.clone(), sampler, count, classes };
    let judge = async |context: MeasureContext<'_>| context.measure::<Quality>(&settings, |_| ()).await;
    measure_with(selector, source, data, sampler.variance, seed, judge).await
}
