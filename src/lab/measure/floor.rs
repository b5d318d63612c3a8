//! The least training loss that any network could reach: that of the exact denoiser of the training set.
//!
//! Its error at xₜ is, on average, the variance of x₀ given xₜ. Averaging that variance, and not the error itself,
//! takes far fewer draws.

use rand::RngExt as _;
use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::compute::cpu::squared_distance;
use crate::compute::random::{Purpose, Stream};
use crate::data::Items;
use crate::diffusion::{Mean, Schedule};
use crate::error::Result;
use crate::lab::device::Host;
use crate::lab::model::Experiment;
use crate::lab::model::abilities::Task;

/// The draws are as many as keep the pairs of values compared to this, within these limits.
const COMPARISONS: usize = 20_000_000;
const DRAWS: [usize; 2] = [48, 2000];
/// The data is read this many items at a time.
const BLOCK: usize = 128;
/// An item whose weight is this many nats below the best is left out.
const NEGLIGIBLE: f64 = 25.0;

/// One noisy item, as y = x₀ + σε, and the running sums of its posterior.
struct Draw {
    y: Vec<f32>,
    /// The class that the network would be told, unless it is hidden.
    label: Option<u32>,
    sigma: f64,
    /// On the variance of x₀.
    loss_weight: f64,
    least_energy: f64,
    total: f64,
    sums: Vec<f64>,
    squares: f64,
}

impl Draw {
    fn take(&mut self, item: &[f32]) {
        let energy = f64::from(squared_distance(&self.y, item)) / (2.0 * self.sigma.powi(2));
        if energy > self.least_energy + NEGLIGIBLE {
            return;
        }
        if energy < self.least_energy {
            let shrink = (energy - self.least_energy).exp();
            self.sums.iter_mut().chain([&mut self.total, &mut self.squares]).for_each(|sum| *sum *= shrink);
            self.least_energy = energy;
        }
        let weight = (self.least_energy - energy).exp();
        self.total += weight;
        for (sum, value) in self.sums.iter_mut().zip(item.iter().copied().map(f64::from)) {
            *sum += weight * value;
            self.squares += weight * value * value;
        }
    }

    fn loss(&self) -> f64 {
        let mean_squared: f64 = self.sums.iter().map(|sum| (sum / self.total).powi(2)).sum();
        self.loss_weight * (self.squares / self.total - mean_squared).max(0.0) / self.y.len() as f64
    }
}

/// Times, weights and hidden labels are as in training.
pub async fn loss_floor(host: &dyn Host, experiment: &Experiment, schedule: &Schedule, data: &Items) -> f64 {
    let len = data.shape.len();
    let count = (COMPARISONS / (data.count() * len)).clamp(DRAWS[0], DRAWS[1]);
    let slots = experiment.time_slots(schedule);
    let times = Vec::from_iter(slots.times());
    let mut random = Stream::new(experiment.seed, Purpose::Forward, 0).in_order();
    let draw = |index: usize| {
        let t = times[((index as f64 + 0.5) / count as f64 * times.len() as f64) as usize] as usize;
        let sigma = (-schedule.level(t).log_snr() / 2.0).exp().min(1e6);
        let pick = random.random_range(0..data.count());
        let is_told = random.random::<f64>() >= experiment.optimiser.label_dropout;
        let weight = experiment.objective.weighting.weight(schedule, t, experiment.sampler.variance);
        Draw {
            y: data.item(pick).iter().map(|value| value + (sigma * random.normal_pair()[0]) as f32).collect(),
            label: data.labels.as_ref().filter(|_| is_told).map(|labels| labels[pick]),
            sigma,
            loss_weight: weight * slots.correction(t) * schedule.level(t).log_snr().exp(),
            least_energy: f64::INFINITY,
            total: 0.0,
            sums: vec![0.0; len],
            squares: 0.0,
        }
    };
    let mut draws = Vec::from_iter((0..count).map(draw));
    for start in (0..data.count()).step_by(BLOCK) {
        let values = data.values(start..data.count().min(start + BLOCK));
        for draw in &mut draws {
            for (index, item) in (start..).zip(values.chunks_exact(len)) {
                if draw.label.zip(data.labels.as_ref()).is_none_or(|(label, labels)| labels[index] == label) {
                    draw.take(item);
                }
            }
        }
        host.yield_now().await;
    }
    draws.iter().map(Draw::loss).collect::<Mean>().value
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LossFloor(pub f64);

impl Measure for LossFloor {
    /// Whose training loss it is.
    type Settings = Box<Experiment>;

    const TASK: Task = Task::EXACT_DENOISER;

    async fn measure(
        experiment: &Self::Settings,
        context: MeasureContext<'_>,
        _: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        Ok(Self(
            loss_floor(context.device.host.as_ref(), experiment, context.chain.schedule, &context.data.training).await,
        ))
    }
}
