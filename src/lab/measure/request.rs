//! The measurements that the screen can ask for. Each names its own weights, so none can mix two models.

use serde::{Deserialize, Serialize};

use super::floor::loss_floor;
use super::gradient_check::{LayerCheck, check, gradient};
use super::inversion::Inversion;
use super::likelihood::{Decoding, density, log_weights};
use super::nearest::Neighbours;
use super::ode_likelihood::OdeLikelihood;
use super::passes::{PassRequest, Passes};
use super::profile::Profile;
use super::quality::{Quality, QualityRequest};
use super::race::Race;
use super::straightness::Straightness;
use crate::data::{Dataset, Items};
use crate::diffusion::{DensityGrid, Mean, Sampler, Schedule, Variance};
use crate::error::Result;
use crate::lab::device::timer::Timer;
use crate::lab::device::{Device, Workload};
use crate::lab::model::{Experiment, Frozen, Model};
use crate::lab::sampling::{ChainContext, Denoiser};
use crate::lab::training::scorer::Subject;
use crate::lab::training::scores::{Batching, Scores, score};

/// The training items that a gradient's batch is drawn from.
const GRADIENT_ITEMS: usize = 256;
/// Seconds between reports of a measurement that is being refined.
const REPORT_INTERVAL: f64 = 0.25;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeasurementRequest {
    pub denoiser: Denoiser,
    pub variance: Variance,
    pub kind: MeasurementKind,
}

/// Items are numbered within the held-out data, or the training data if none is held out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MeasurementKind {
    Profile,
    Scores {
        count: usize,
        times: Vec<usize>,
    },
    Decoding {
        item: usize,
    },
    Likelihood {
        item: usize,
        chains: usize,
    },
    Density,
    Passes(PassRequest),
    /// Under the training loss of this experiment.
    Floor(Box<Experiment>),
    /// On a batch of this experiment's.
    Gradient(Box<Experiment>),
    GradientCheck(Box<Experiment>),
    /// The training items nearest to these samples, which the denoiser has made.
    Neighbours(Vec<f32>),
    Quality(QualityRequest),
    /// With this sampler's spacing, guidance and clipping.
    Race(Sampler),
    OdeLikelihood {
        count: usize,
    },
    OdeDensity,
    /// Of the items from this one on.
    Inversion {
        first: usize,
    },
    Straightness,
}

/// Log weights and checks add to those before them. Any other result replaces the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MeasurementResult {
    Profile(Profile),
    Scores(Scores),
    Decoding(Decoding),
    LogWeights(Vec<f64>),
    Density(usize, DensityGrid),
    Values(Vec<f32>),
    Passes(Passes),
    Check(LayerCheck),
    Neighbours(Neighbours),
    Quality(Quality),
    Race(Race),
    Mean(Mean),
    Inversion(Inversion),
    Straightness(Straightness),
}

impl MeasurementKind {
    /// Its name, if it holds only where noise and data are independent.
    fn needs_independence(&self) -> Option<&'static str> {
        match self {
            Self::Scores { .. } | Self::Decoding { .. } => Some("the bound"),
            Self::Likelihood { .. } | Self::Density => Some("the likelihood of the stochastic chain"),
            Self::Profile => Some("the loss at each t"),
            Self::Floor(_) => Some("the exact denoiser"),
            _ => None,
        }
    }
}

impl MeasurementRequest {
    pub async fn measure(
        &self,
        device: &Device,
        model: &Model,
        data: &Dataset,
        schedule: &Schedule,
        report: impl Fn(MeasurementResult),
    ) -> Result<()> {
        let coupling = model.experiment.coupling;
        self.kind.needs_independence().map_or(Ok(()), |name| coupling.allow(name))?;
        if !matches!(
            self.kind,
            MeasurementKind::Density
                | MeasurementKind::Straightness
                | MeasurementKind::OdeDensity
                | MeasurementKind::Passes(_)
        ) {
            model.check_data(data)?;
        }
        let subject = Subject {
            device,
            denoiser: &self.denoiser,
            schedule,
            variance: self.variance,
            no_class: data.info.classes.len() as u32,
            training: Some(&data.training),
            seed: model.experiment.seed,
        };
        let workload = Workload::of(data.info.shape);
        let unseen = if data.held_out.count() > 0 { &data.held_out } else { &data.training };
        let one = |item: usize| -> Items { unseen.select(std::iter::once(item % unseen.count())) };
        let mut timer = Timer::new(REPORT_INTERVAL, f64::NEG_INFINITY);
        let mut refine = |result: &dyn Fn() -> MeasurementResult| {
            if timer.tick(device.host.now()) {
                report(result());
            }
        };
        let chain = ChainContext { schedule, data: &data.info, training: Some(&data.training) };
        let ode = OdeLikelihood { device, denoiser: &self.denoiser, context: chain };
        match &self.kind {
            MeasurementKind::Profile => {
                let refine = |profile: &Profile| refine(&|| MeasurementResult::Profile(profile.clone()));
                report(MeasurementResult::Profile(Profile::measure(subject, data, refine).await?));
            }
            MeasurementKind::Scores { count, times } => {
                let refine = |scores: &Scores| refine(&|| MeasurementResult::Scores(scores.clone()));
                let scores =
                    score(subject, &data.info, &unseen.spread(*count), times, Batching::ItemByItem, refine).await?;
                report(MeasurementResult::Scores(scores));
            }
            MeasurementKind::Decoding { item } => {
                report(MeasurementResult::Decoding(Decoding::of(subject, &one(*item)).await?))
            }
            MeasurementKind::Likelihood { item, chains } => {
                let report = |weights| report(MeasurementResult::LogWeights(weights));
                log_weights(subject, &data.info, &one(*item), *chains, report).await?;
            }
            MeasurementKind::Density => {
                density(subject, |t, grid| report(MeasurementResult::Density(t, grid.clone()))).await?
            }
            MeasurementKind::Passes(request) => {
                report(MeasurementResult::Passes(request.measure(self.network()).await?))
            }
            MeasurementKind::Floor(experiment) => {
                let floor = loss_floor(device.host.as_ref(), experiment, schedule, &data.training).await;
                report(MeasurementResult::Values(vec![floor as f32]));
            }
            MeasurementKind::Gradient(experiment) => {
                let model = self.model(model, experiment, workload.gradient_batch);
                report(MeasurementResult::Values(
                    gradient(device, &model, &data.training.spread(GRADIENT_ITEMS)).await?,
                ));
            }
            MeasurementKind::GradientCheck(experiment) => {
                let model = self.model(model, experiment, workload.gradient_check_batch);
                let report = |layer| report(MeasurementResult::Check(layer));
                check(device, &model, &data.training.spread(GRADIENT_ITEMS), report).await?;
            }
            MeasurementKind::Quality(request) => {
                report(MeasurementResult::Quality(request.measure(device, &self.denoiser, chain, data).await?));
            }
            MeasurementKind::Race(sampler) => {
                let report = |race: &Race| report(MeasurementResult::Race(race.clone()));
                Race::run(device, &self.denoiser, chain, data, (*sampler, coupling, subject.seed), report).await?;
            }
            MeasurementKind::OdeLikelihood { count } => {
                report(MeasurementResult::Mean(ode.of(&unseen.spread(*count)).await?))
            }
            MeasurementKind::OdeDensity => ode.map(|grid| report(MeasurementResult::Density(0, grid.clone()))).await?,
            MeasurementKind::Inversion { first } => {
                let items = unseen.select(
                    (*first..first + workload.inverted_items.min(unseen.count())).map(|item| item % unseen.count()),
                );
                report(MeasurementResult::Inversion(Inversion::of(device, &self.denoiser, chain, &items).await?));
            }
            MeasurementKind::Straightness => {
                report(MeasurementResult::Straightness(
                    Straightness::of(device, &self.denoiser, chain, subject.seed).await?,
                ));
            }
            MeasurementKind::Neighbours(samples) => {
                report(MeasurementResult::Neighbours(Neighbours::find(device.host.as_ref(), data, samples).await));
            }
        }
        Ok(())
    }

    fn network(&self) -> &Frozen {
        self.denoiser.frozen().expect("only a network has layers and gradients")
    }

    /// The run's model with this request's weights, set to train by `experiment` on batches of this size.
    fn model(&self, opened: &Model, experiment: &Experiment, batch: usize) -> Model {
        let mut experiment = experiment.clone();
        experiment.optimiser.batch = batch;
        Model { experiment, weights: self.network().weights().clone(), ..opened.clone() }
    }
}
