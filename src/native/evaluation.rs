//! The variational bound as a blocking call.

use futures::executor::block_on;
use serde::Serialize;

use super::{DenoiserSource, SampleRequest, load_data, open_devices};
use crate::data::{Dataset, Items};
use crate::diffusion::{Mean, Variance};
use crate::error::{Error, Result};
use crate::lab::measure::quality::{Quality, QualityRequest};
use crate::lab::training::scores::{Batching, Scores, score};
use crate::lab::{Backend, BackendSettings, ChainContext, DeviceSelector, Model, Subject};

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
    model.experiment.coupling.allow("the bound")?;
    let items = with_held_out(model)?.held_out.spread(count);
    let variance = model.experiment.bound_variance();
    block_on(async {
        let selector = open_devices(BackendSettings { backend, tiles: None }).await?;
        let scores = evaluate_with(&selector, &DenoiserSource::Network(model), &items, variance, seed, |_| ()).await?;
        Ok(Bound::new(&scores, variance))
    })
}

/// The model's data, which must have some items held out.
pub fn with_held_out(model: &Model) -> Result<Dataset> {
    let name = &model.experiment.data;
    let data = load_data(&model.experiment, &model.data.reading);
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

/// `tick` is told how many items are done.
pub async fn evaluate_with(
    selector: &DeviceSelector,
    source: &DenoiserSource<'_>,
    items: &Items,
    variance: Variance,
    seed: u32,
    tick: impl Fn(usize),
) -> Result<Scores> {
    if items.count() == 0 {
        return Err(Error::Setting("count must be at least 1".into()));
    }
    let schedule = &source.schedule()?;
    let (device, denoiser, training) = source.loaded(selector).await?;
    let no_class = source.data().classes.len() as u32;
    let subject = Subject { device: &device, denoiser: &denoiser, schedule, variance, no_class, training, seed };
    let times: Vec<usize> = (1..=schedule.timesteps()).rev().collect();
    score(subject, source.data(), items, &times, Batching::ItemByItem, |scores| tick(scores.bound.count)).await
}

/// Draws samples, for a request that has been validated, and compares them with `data`.
pub async fn quality_with(
    selector: &DeviceSelector,
    source: &DenoiserSource<'_>,
    data: &Dataset,
    request: &SampleRequest,
) -> Result<Quality> {
    let SampleRequest { sampler, count, class, seed, .. } = *request;
    let (device, denoiser, training) = source.loaded(selector).await?;
    let context = ChainContext { schedule: &source.schedule()?, data: source.data(), training };
    QualityRequest { guide: request.guide.clone(), sampler, count, class, seed }
        .measure(&device, &denoiser, context, data)
        .await
}
