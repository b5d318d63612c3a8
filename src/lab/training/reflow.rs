//! Reflow (Liu et al., 2022): a copy of a model trains on the pairs of noise and sample that the model itself makes.

use std::sync::Arc;

use crate::compute::Shape;
use crate::compute::random::{Purpose, Stream};
use crate::data::{Classes, DataInfo};
use crate::diffusion::{Coupling, Output, Sampler, SamplerKind, Schedule, Spacing, TimeDraw, Weighting};
use crate::error::{Error, Result};
use crate::lab::device::Device;
use crate::lab::model::teacher::Teacher;
use crate::lab::model::{Experiment, Frozen, Model};
use crate::lab::sampling::inspection::combine;
use crate::lab::sampling::{ChainContext, ChainRequest, Denoiser, Start, last_frame};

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
        let highest_rate = if shape.is_image() { 3e-3 } else { 1.2e-2 };
        experiment.optimiser.rate = experiment.optimiser.rate.min(highest_rate);
        experiment.validate(shape).map_err(|error| Error::Setting(format!("cannot reflow: {error}")))?;
        Ok(experiment)
    }
}

impl Model {
    /// A copy that is set to train on this model's pairs. Its steps count on from this one's.
    pub(crate) fn reflowed(&self) -> Result<Self> {
        if self.step() == 0 && self.source.is_none() {
            return Err(Error::Setting("reflow needs a trained model, and this one has taken no steps".into()));
        }
        let experiment = self.experiment.reflowed(self.data.shape)?;
        let teacher = Some(self.as_teacher());
        Ok(Self { experiment, teacher, weights: self.average.clone(), optimiser: None, tiles: None, ..self.clone() })
    }
}

/// Makes a teacher's pairs, and deals them out.
pub struct PairMaker<'a> {
    teacher: &'a Teacher,
    data: &'a DataInfo,
}

impl<'a> PairMaker<'a> {
    /// None unless the model has a teacher.
    pub fn of(student: &'a Model) -> Option<Self> {
        Some(Self { teacher: student.teacher.as_ref()?, data: &student.data })
    }

    /// Where a pair's chain starts.
    fn start(&self, pair: usize) -> impl Iterator<Item = f32> + use<> {
        let stream = Stream::new(self.teacher.experiment.seed, Purpose::Pairs, 2 * pair as u32);
        let pairs = 0..self.data.shape.len() as u32 / 2;
        pairs.flat_map(move |index| stream.normal_pair(index)).map(|value| value as f32)
    }

    /// Makes one more round of pairs, if the student's step needs it. Returns whether it did.
    pub async fn make_round(&self, device: &Device, step: u32) -> Result<bool> {
        let Self { teacher, data } = *self;
        let first = teacher.made.lock().len() / data.shape.len();
        if first >= teacher.pairs_for(step) {
            return Ok(false);
        }
        let experiment = &teacher.experiment;
        let Sampler { guidance, guidance_interval, clip, .. } = experiment.sampler;
        let solver = Sampler::plain(SamplerKind::DpmSolver, teacher.pairs.steps);
        let sampler = Sampler { spacing: Spacing::Flow, guidance, guidance_interval, clip, ..solver };
        let schedule = &experiment.build_schedule()?;
        let pairs = first..first + teacher.pairs.round;
        let denoiser =
            Denoiser::Network(Arc::new(Frozen::new(experiment, data, teacher.step, teacher.average.clone())));
        let request = ChainRequest {
            start: Start::Given { x: pairs.clone().flat_map(|pair| self.start(pair)).collect(), estimate: Vec::new() },
            ..ChainRequest::new(denoiser, data, &sampler, sampler.plan(schedule), pairs, Classes::Shares)
        };
        let made = last_frame(device, &request, ChainContext { schedule, data, training: None }).await?;
        let mut samples = teacher.made.lock();
        // Another copy of the student may have made them meanwhile.
        if samples.len() == first * data.shape.len() {
            samples.extend(made);
        }
        Ok(true)
    }

    /// The batch of the student's step, once its pairs are made.
    pub fn batch(&self, schedule: &Schedule, seed: u32, step: u32, count: usize) -> TaughtPairs {
        let Self { teacher, data } = *self;
        let len = data.shape.len();
        let stream = Stream::new(seed, Purpose::Pairs, 2 * step + 1);
        let made = teacher.pairs_for(step);
        let picks = Vec::from_iter((0..count as u32).map(|item| stream.bits(item)[0] as usize % made));
        let samples = teacher.made.lock();
        let clean = Vec::from_iter(picks.iter().flat_map(|pick| &samples[pick * len..][..len]).copied());
        let starts = Vec::from_iter(picks.iter().flat_map(|&pick| self.start(pick)));
        // A little signal is left at T. This is the ε with which the pair's line passes through the chain's start.
        let last = schedule.noisiest();
        let noise = combine(&[(1.0 / last.noise(), &starts), (-last.signal() / last.noise(), &clean)]);
        let labels = picks.iter().flat_map(|&pick| data.labels(pick..pick + 1, Classes::Shares)).collect();
        TaughtPairs { clean, noise, labels }
    }
}
