//! Reflow (Liu et al., 2022): a copy of a model trains on the pairs of noise and sample that the model itself makes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::compute::Shape;
use crate::compute::random::{Purpose, Stream};
use crate::diffusion::{Coupling, Output, Process as _, Sampler, SamplerKind, Schedule, Spacing, TimeDraw, Weighting};
use crate::error::{Error, Result};
use crate::lab::sampling::inspection::combine;
use crate::lab::{ChainContext, ChainRequest, Denoiser, Device, Experiment, Model, Start, Workload, last_frame};

/// The samples that are kept take at most 64 MiB.
const MOST_VALUES: usize = 16 << 20;

/// The model whose pairs are trained on, as it was when reflow began.
#[derive(Clone, Debug)]
pub struct Teacher {
    pub model: Arc<Model>,
    /// Those of its first noises. They follow from the model, so no file holds them.
    samples: Arc<Mutex<Vec<f32>>>,
}

impl PartialEq for Teacher {
    fn eq(&self, other: &Self) -> bool {
        self.model == other.model
    }
}

/// A batch of a teacher's pairs.
pub struct TaughtPairs {
    pub clean: Vec<f32>,
    pub noise: Vec<f32>,
    /// Empty without classes.
    pub labels: Vec<u32>,
}

impl Experiment {
    /// The settings that a model with these is reflowed by.
    pub(crate) fn reflowed(&self, shape: Shape) -> Result<Self> {
        // The pairs hold the teacher's guidance already.
        let sampler = Sampler::even_euler(4.min(self.schedule.most_steps()), self.sampler.clip);
        let mut experiment = Self { coupling: Coupling::Reflow, sampler, ..self.clone() };
        // One long step needs the velocity to be right at the most noise. On other outputs this weight has no bound.
        if matches!(experiment.objective.raw_output(), Output::V | Output::Edm | Output::Flow) {
            experiment.objective.weighting = Weighting::FlowError;
        }
        experiment.optimiser.times = TimeDraw::Rising;
        experiment.optimiser.rate = experiment.optimiser.rate.min(Workload::of(shape).reflow_rate);
        experiment.validate(shape).map_err(|error| Error::Setting(format!("cannot reflow: {error}")))?;
        Ok(experiment)
    }
}

impl Model {
    /// A copy that is set to train on this model's pairs. Its steps count on from this one's.
    pub(crate) fn reflowed(&self) -> Result<Self> {
        if self.step() == 0 {
            return Err(Error::Setting("reflow needs a trained model, and this one has taken no steps".into()));
        }
        let experiment = self.experiment.reflowed(self.data.shape)?;
        let teacher = Teacher::of(self);
        Ok(Self { experiment, teacher: Some(teacher.clone()), ..Self::clone(&teacher.model) })
    }
}

impl Teacher {
    /// It keeps only the averaged weights.
    pub fn of(model: &Model) -> Self {
        let slim =
            Model { weights: model.average.clone(), optimiser: None, tiles: None, teacher: None, ..model.clone() };
        Self { model: Arc::new(slim), samples: Arc::default() }
    }

    fn samples(&self) -> MutexGuard<'_, Vec<f32>> {
        self.samples.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many pairs the student's step draws from. They come in rounds, so that training starts at once.
    fn pairs_for(&self, step: u32) -> usize {
        let shape = self.model.data.shape;
        let Workload { reflow_round, reflow_interval, reflow_pairs, .. } = *Workload::of(shape);
        let rounds = 1 + (step.saturating_sub(self.model.step()) / reflow_interval) as usize;
        reflow_round * rounds.min(reflow_pairs.min(MOST_VALUES / shape.len()) / reflow_round)
    }

    /// Where a pair's chain starts.
    fn start(&self, pair: usize) -> impl Iterator<Item = f32> + use<> {
        let stream = Stream::new(self.model.experiment.seed, Purpose::Pairs, 2 * pair as u32);
        let pairs = 0..self.model.data.shape.len() as u32 / 2;
        pairs.flat_map(move |index| stream.normal_pair(index)).map(|value| value as f32)
    }

    /// Makes one more round of pairs, if the student's step needs it. Returns whether it did.
    pub async fn make_pairs(&self, device: &Device, step: u32) -> Result<bool> {
        let Model { experiment, data, .. } = &*self.model;
        let first = self.samples().len() / data.shape.len();
        if first >= self.pairs_for(step) {
            return Ok(false);
        }
        let Workload { reflow_round, reflow_steps, .. } = *Workload::of(data.shape);
        let Sampler { guidance, guidance_interval, clip, .. } = experiment.sampler;
        let solver = Sampler::plain(SamplerKind::DpmSolver, reflow_steps);
        let sampler = Sampler { spacing: Spacing::Flow, guidance, guidance_interval, clip, ..solver };
        let schedule = &experiment.build_schedule()?;
        let pairs = first..first + reflow_round;
        let denoiser = Denoiser::Network(Arc::new(self.model.frozen()));
        let request = ChainRequest {
            start: Start::Given { x: pairs.clone().flat_map(|pair| self.start(pair)).collect(), estimate: Vec::new() },
            ..ChainRequest::new(denoiser, data, &sampler, sampler.plan(schedule), pairs, None)
        };
        let made = last_frame(device, &request, ChainContext { process: schedule, data, training: None }).await?;
        let mut samples = self.samples();
        // Another copy of the student may have made them meanwhile.
        if samples.len() == first * data.shape.len() {
            samples.extend(made);
        }
        Ok(true)
    }

    /// The batch of the student's step, once its pairs are made.
    pub fn batch(&self, schedule: &Schedule, seed: u32, step: u32, count: usize) -> TaughtPairs {
        let data = &self.model.data;
        let len = data.shape.len();
        let stream = Stream::new(seed, Purpose::Pairs, 2 * step + 1);
        let picks = Vec::from_iter((0..count as u32).map(|item| stream.bits(item)[0] as usize % self.pairs_for(step)));
        let samples = self.samples();
        let clean = Vec::from_iter(picks.iter().flat_map(|pick| &samples[pick * len..][..len]).copied());
        let starts = Vec::from_iter(picks.iter().flat_map(|&pick| self.start(pick)));
        // A little signal is left at T. This is the ε with which the pair's line passes through the chain's start.
        let last = schedule.noisiest();
        let noise = combine(&[(1.0 / last.noise(), &starts), (-last.signal() / last.noise(), &clean)]);
        let labels = picks.iter().flat_map(|&pick| data.labels_in_turn(pick..pick + 1, None)).collect();
        TaughtPairs { clean, noise, labels }
    }
}
