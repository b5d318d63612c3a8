//! The measurements that the screen can ask for. Each names its own weights, so none can mix two models.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::evaluation::{Batching, Scores, score};
use super::gradient_check::{LayerCheck, check, gradient};
use super::likelihood::{Decoding, density, log_weights};
use super::scorer::Subject;
use super::service::{Lab, Setting};
use super::{Denoiser, Experiment, Frozen, Model, Profile};
use crate::compute::{Contents, Knobs, Program};
use crate::diffusion::{DensityGrid, Variance};
use crate::error::Result;

/// Seconds between reports of a measurement that is being refined.
const REPORT_INTERVAL: f64 = 0.25;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    pub denoiser: Denoiser,
    pub variance: Variance,
    pub question: Question,
}

/// Items are numbered within the held-out data, or the training data if none is held out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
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

/// Log weights and checks add to those before them. Any other finding replaces the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Finding {
    Profile(Profile),
    Scores(Scores),
    Decoding(Decoding),
    LogWeights(Vec<f64>),
    Density(usize, DensityGrid),
    Values(Vec<f32>),
    Check(LayerCheck),
}

impl Study {
    pub(super) async fn carry_out(&self, lab: &Lab, setting: &Setting, report: impl Fn(Finding)) -> Result<()> {
        let (Setting { data, schedule, model, .. }, device) =
            (setting, &lab.device(self.denoiser.architecture()).await?);
        let Self { denoiser, variance, question } = self;
        let (no_class, seed) = (data.info.classes.len() as u32, model.experiment.seed);
        let subject =
            Subject { device, denoiser, schedule, variance: *variance, no_class, training: Some(&data.training), seed };
        let unseen = if data.held_out.count() > 0 { &data.held_out } else { &data.training };
        if !matches!(question, Question::Density | Question::Activations { .. }) {
            setting.check_data()?;
        }
        let one = |item: usize| unseen.select(std::iter::once(item % unseen.count()));
        let frozen = || denoiser.frozen().expect("this question is about a network");
        let with_batch = |experiment: &Experiment, [images, points]: [usize; 2]| {
            let mut experiment = experiment.clone();
            experiment.optimiser.batch = if data.info.shape.is_image() { images } else { points };
            Model { experiment, weights: frozen().weights.clone(), ..model.clone() }
        };
        let mut last_report = f64::NEG_INFINITY;
        let mut refine = |finding: &dyn Fn() -> Finding| {
            if device.host.now() - last_report >= REPORT_INTERVAL {
                last_report = device.host.now();
                report(finding());
            }
        };
        match question {
            Question::Profile => {
                let refine = |profile: &Profile| refine(&|| Finding::Profile(profile.clone()));
                report(Finding::Profile(Profile::measure(subject, data, refine).await?));
            }
            Question::Scores { count, times } => {
                let refine = |scores: &Scores| refine(&|| Finding::Scores(scores.clone()));
                let items = unseen.spread(*count);
                report(Finding::Scores(score(subject, &data.info, &items, times, Batching::ItemByItem, refine).await?));
            }
            Question::Decoding { item } => report(Finding::Decoding(Decoding::of(subject, &one(*item)).await?)),
            Question::Likelihood { item, chains } => {
                log_weights(subject, &data.info, &one(*item), *chains, |weights| report(Finding::LogWeights(weights)))
                    .await?
            }
            Question::Density => density(subject, |t, grid| report(Finding::Density(t, grid.clone()))).await?,
            Question::Activations { layer, x, t, label } => {
                report(Finding::Values(activations(subject, frozen(), *layer, (x, *t, *label)).await?))
            }
            Question::Gradient(experiment) => report(Finding::Values(
                gradient(device, &with_batch(experiment, [8, 256]), &data.training.spread(256)).await?,
            )),
            Question::GradientCheck(experiment) => {
                check(device, &with_batch(experiment, [1, 8]), &data.training.spread(256), |layer| {
                    report(Finding::Check(layer))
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
    let [x, labels] =
        [Contents::Reals(x.into()), Contents::Words([label].into())].map(|contents| program.buffer(contents));
    let (_, results) = frozen.record(&mut program, subject.schedule.timesteps(), x, None, &[Some(labels)]);
    program.ops.truncate(layer + 1);
    let (mut machine, mut pacer) = subject.device.load(&program.fused(&[results[layer].view]))?;
    machine.set_knobs(Knobs { t: t as u32, ..Knobs::default() });
    pacer.run(machine.as_mut()).await?;
    Ok(machine.read(&[results[layer].view]).await?.remove(0))
}
