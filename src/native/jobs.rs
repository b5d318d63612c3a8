//! Training and sampling as blocking calls.

use std::ops::ControlFlow;
use std::sync::Arc;

use futures::executor::block_on;

use super::{load_data, open_devices};
use crate::data::files::Reading;
use crate::data::{Classes, DataInfo, Dataset, Items};
use crate::diffusion::{Coordinates, Sampler, Schedule, Variance};
use crate::error::{Error, Result, check_range};
use crate::lab::model::export::Samples;
use crate::lab::{
    Backend, BackendSettings, ChainContext, ChainRequest, Denoiser, DeviceSelector, Experiment, Frame, Frozen, Model,
    Trainer, run_chain,
};

/// The most values that one call returns: 2 GiB of f64.
const MAX_VALUES: usize = 256 << 20;

/// Trains a new model for `steps` steps.
pub fn train(experiment: &Experiment, steps: u32, backend: Backend) -> Result<Model> {
    let data = load_data(experiment, &Reading::default())?;
    let model = Model::untrained(experiment.clone(), data.info.clone())?;
    let (model, divergence) = block_on(async {
        let selector = open_devices(BackendSettings { backend, tiles: None }).await?;
        train_with(&selector, model, &data, steps, async |_| Ok(ControlFlow::Continue(()))).await
    })?;
    divergence.map_or(Ok(model), Err)
}

/// Trains `steps` more steps, or until `watch` breaks. Returns what [`Trainer::finish`] does.
pub async fn train_with(
    selector: &DeviceSelector,
    model: Model,
    data: &Dataset,
    steps: u32,
    mut watch: impl AsyncFnMut(&mut Trainer) -> Result<ControlFlow<()>>,
) -> Result<(Model, Option<Error>)> {
    check_range("steps", steps, 0, 50_000_000_u32.saturating_sub(model.step()))?;
    let mut trainer = Trainer::new(selector.device_to_train(&model).await?, model, &data.training)?;
    for _ in 0..steps {
        trainer.learn_schedule(&data.training).await?;
        trainer.step().await?;
        if watch(&mut trainer).await?.is_break() || trainer.has_diverged() {
            break;
        }
    }
    trainer.finish().await
}

/// Draws `count` samples with the model's averaged weights. Their classes are [`Model::sample_classes`].
pub fn sample(model: &Model, sampler: &Sampler, count: usize, seed: u32, backend: Backend) -> Result<Samples> {
    let source = DenoiserSource::Network(model);
    let request = SampleRequest { sampler: *sampler, count, classes: Classes::Shares, guide: None, seed, trace: false };
    request.validate(&source)?;
    let (frames, _) = block_on(async {
        sample_with(&open_devices(BackendSettings { backend, tiles: None }).await?, &source, &request, |_, _| ()).await
    })?;
    Ok(frames.into_only_frame())
}

/// What to sample from.
pub enum DenoiserSource<'a> {
    Network(&'a Model),
    /// With the experiment whose schedule it follows.
    Exact(&'a Dataset, &'a Experiment),
}

impl DenoiserSource<'_> {
    pub fn data(&self) -> &DataInfo {
        match self {
            Self::Network(model) => &model.data,
            Self::Exact(data, _) => &data.info,
        }
    }

    pub fn experiment(&self) -> &Experiment {
        match self {
            Self::Network(model) => &model.experiment,
            Self::Exact(_, experiment) => experiment,
        }
    }

    pub fn schedule(&self) -> Result<Schedule> {
        self.experiment().build_schedule()
    }

    /// Those that it was trained in.
    pub fn coordinates(&self) -> Coordinates {
        if let Self::Network(model) = self {
            model.experiment.objective.output.coordinates()
        } else {
            Coordinates::Preserving
        }
    }

    pub fn check_variance(&self, variance: Variance) -> Result<()> {
        self.experiment().objective.check_variance(variance)
    }

    /// With any training items that it needs.
    pub fn denoiser(&self) -> (Denoiser, Option<&Items>) {
        match self {
            Self::Network(model) => (Denoiser::Network(Arc::new(model.frozen())), None),
            Self::Exact(data, _) => (Denoiser::Exact, Some(&data.training)),
        }
    }
}

pub struct SampleRequest {
    pub sampler: Sampler,
    pub count: usize,
    pub classes: Classes,
    /// See [`ChainRequest::guide`].
    pub guide: Option<Arc<Frozen>>,
    pub seed: u32,
    /// Whether to keep every frame, not just the last.
    pub trace: bool,
}

impl SampleRequest {
    fn frames(&self, schedule: &Schedule) -> usize {
        if self.trace { self.sampler.plan(schedule).state_levels().len() } else { 1 }
    }

    pub fn validate(&self, source: &DenoiserSource) -> Result<()> {
        self.sampler.validate(&source.experiment().schedule)?;
        self.sampler.check_formula(&source.schedule()?)?;
        source.experiment().abilities().check_sampler(&self.sampler)?;
        source.check_variance(self.sampler.variance)?;
        check_range("count", self.count, 1, MAX_VALUES / self.frames(&source.schedule()?) / source.data().shape.len())
    }
}

/// Returns frames × samples, for a request that has been validated. `progress` is told how many of how many frames
/// have been queued. If the traced chain of a typed update diverges, these are its frames until then, beside the error.
pub async fn sample_with(
    selector: &DeviceSelector,
    source: &DenoiserSource<'_>,
    request: &SampleRequest,
    progress: impl Fn(usize, usize),
) -> Result<(Samples, Option<Error>)> {
    let SampleRequest { sampler, count, classes, seed, trace, .. } = *request;
    let data = source.data();
    let schedule = source.schedule()?;
    let (denoiser, training) = source.denoiser();
    let device = selector.device_to_sample(&denoiser, data.shape).await?;
    let context = ChainContext { schedule: &schedule, data, training };
    let plan = sampler.plan(&schedule);
    let visits = plan.visits();
    let batch = denoiser.workload(data.shape).sampling_batch;
    let mut samples = Samples::blank(data, request.frames(&schedule), count)?;
    let mut sound = usize::MAX;
    for first in (0..count).step_by(batch) {
        let items = first..count.min(first + batch);
        let chain = ChainRequest {
            seed,
            ..ChainRequest::new(denoiser.clone(), data, &sampler, plan.clone(), items, classes)
                .guided_from(request.guide.clone(), &sampler)
        };
        let wanted = |index: usize| {
            progress(first / batch * visits.len() + index + 1, count.div_ceil(batch) * visits.len());
            // A trace holds the chain's states, so it leaves out a sampler's first guesses.
            if trace { !visits[index].predicted } else { index + 1 == visits.len() }
        };
        let mut filled = 0;
        let fill = |frame: Frame| {
            samples.fill(data, filled, first, frame.level, &frame.x);
            filled += 1;
        };
        match run_chain(&device, &chain, context, wanted, fill).await {
            Err(Error::Diverged(_)) if sampler.kind.formula().is_some() && trace => sound = sound.min(filled),
            Err(Error::Diverged(_)) if sampler.kind.formula().is_some() => {
                return Err(Error::Diverged("the typed chain diverged. --trace keeps its frames until it does".into()));
            }
            outcome => outcome?,
        }
    }
    let divergence = visits.get(sound).map(|visit| {
        samples.keep_frames(sound);
        Error::Diverged(format!("the typed chain diverged by t = {}, so its frames end there", visit.level))
    });
    Ok((samples, divergence))
}
