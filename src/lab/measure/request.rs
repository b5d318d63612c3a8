//! The measurements that the screen can ask for. Each names its own weights, so none can mix two models.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::evaluation::{Batching, Scores, score};
use super::gradient_check::{LayerCheck, check, gradient};
use super::likelihood::{Decoding, density, log_weights};
use super::scorer::Subject;
use crate::compute::{BufferContents, Program, Uniforms};
use crate::diffusion::{DensityGrid, Variance};
use crate::error::Result;
use crate::lab::runtime::service::{Lab, RunContext};
use crate::lab::{Denoiser, Experiment, Frozen, Model, Profile};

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
    /// The result of one layer of the network's anatomy.
    Activations {
        layer: usize,
        x: Vec<f32>,
        t: usize,
        label: u32,
    },
    /// On a batch of this experiment's.
    Gradient(Box<Experiment>),
    GradientCheck(Box<Experiment>),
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
    Check(LayerCheck),
}

impl MeasurementRequest {
    pub async fn carry_out(&self, lab: &Lab, context: &RunContext, report: impl Fn(MeasurementResult)) -> Result<()> {
        let RunContext { data, schedule, model, .. } = context;
        let device = &lab.device(self.denoiser.architecture()).await?;
        let Self { denoiser, variance, kind } = self;
        let no_class = data.info.classes.len() as u32;
        let seed = model.experiment.seed;
        let subject =
            Subject { device, denoiser, schedule, variance: *variance, no_class, training: Some(&data.training), seed };
        let unseen = if data.held_out.count() > 0 { &data.held_out } else { &data.training };
        if !matches!(kind, MeasurementKind::Density | MeasurementKind::Activations { .. }) {
            context.check_data()?;
        }
        let one = |item: usize| unseen.select(std::iter::once(item % unseen.count()));
        let frozen = || denoiser.frozen().expect("this kind is about a network");
        let with_batch = |experiment: &Experiment, [images, points]: [usize; 2]| {
            let mut experiment = experiment.clone();
            experiment.optimiser.batch = if data.info.shape.is_image() { images } else { points };
            Model { experiment, weights: frozen().weights.clone(), ..model.clone() }
        };
        let mut last_report = f64::NEG_INFINITY;
        let mut refine = |result: &dyn Fn() -> MeasurementResult| {
            if device.host.now() - last_report >= REPORT_INTERVAL {
                last_report = device.host.now();
                report(result());
            }
        };
        match kind {
            MeasurementKind::Profile => {
                let refine = |profile: &Profile| refine(&|| MeasurementResult::Profile(profile.clone()));
                report(MeasurementResult::Profile(Profile::measure(subject, data, refine).await?));
            }
            MeasurementKind::Scores { count, times } => {
                let refine = |scores: &Scores| refine(&|| MeasurementResult::Scores(scores.clone()));
                let items = unseen.spread(*count);
                report(MeasurementResult::Scores(
                    score(subject, &data.info, &items, times, Batching::ItemByItem, refine).await?,
                ));
            }
            MeasurementKind::Decoding { item } => {
                report(MeasurementResult::Decoding(Decoding::of(subject, &one(*item)).await?))
            }
            MeasurementKind::Likelihood { item, chains } => {
                log_weights(subject, &data.info, &one(*item), *chains, |weights| {
                    report(MeasurementResult::LogWeights(weights))
                })
                .await?
            }
            MeasurementKind::Density => {
                density(subject, |t, grid| report(MeasurementResult::Density(t, grid.clone()))).await?
            }
            MeasurementKind::Activations { layer, x, t, label } => {
                report(MeasurementResult::Values(activations(subject, frozen(), *layer, (x, *t, *label)).await?))
            }
            MeasurementKind::Gradient(experiment) => report(MeasurementResult::Values(
                gradient(device, &with_batch(experiment, [8, 256]), &data.training.spread(256)).await?,
            )),
            MeasurementKind::GradientCheck(experiment) => {
                check(device, &with_batch(experiment, [1, 8]), &data.training.spread(256), |layer| {
                    report(MeasurementResult::Check(layer))
                })
                .await?
            }
        }
        Ok(())
    }
}

async fn activations(
    subject: Subject<'_>,
    frozen: &Arc<Frozen>,
    layer: usize,
    (x, t, label): (&[f32], usize, u32),
) -> Result<Vec<f32>> {
    let mut program = Program::new(1);
    let [x, labels] = [BufferContents::Reals(x.into()), BufferContents::Words([label].into())]
        .map(|contents| program.buffer(contents));
    let (_, results) = frozen.record(&mut program, subject.schedule.timesteps(), x, None, &[Some(labels)]);
    program.ops.truncate(layer + 1);
    let (mut loaded, mut pacer) = subject.device.load(&program.fused(&[results[layer].view]))?;
    loaded.set_uniforms(Uniforms { t: t as u32, ..Uniforms::default() });
    pacer.run(loaded.as_mut()).await?;
    Ok(loaded.read(&[results[layer].view]).await?.remove(0))
}
