//! What a measurement is, and what it is given.

use super::eval_flag::EvalFlag;
use crate::data::{Dataset, Items};
use crate::diffusion::Variance;
use crate::error::{Error, Result};
use crate::lab::device::timer::Timer;
use crate::lab::device::{Device, Workload};
use crate::lab::model::abilities::{Abilities, Task};
use crate::lab::model::{Frozen, Model};
use crate::lab::sampling::{ChainContext, Denoiser};
use crate::lab::training::scorer::Subject;

/// A measurement, implemented by the type of what it finds. That and its settings cross to a worker, so both derive
/// `Clone`, `Debug`, `PartialEq`, `Serialize` and `Deserialize`.
pub trait Measure: Sized {
    /// All that decides the result, besides the [`MeasureContext`].
    type Settings;

    /// Its name in a refusal, and what it needs of a model.
    const TASK: Task;

    /// How `backstep eval` offers it, if it does.
    const FLAG: Option<EvalFlag<Self::Settings, Self>> = None;

    /// The least seconds between two reports of progress, for a result that is costly to send.
    const PROGRESS_INTERVAL: f64 = 0.0;

    /// A long one shows `progress` all that it has found so far.
    async fn measure(
        settings: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self>;
}

/// A model, on a device that has passed its checks, and the data to measure it against.
#[derive(Clone, Copy)]
pub struct MeasureContext<'a> {
    pub device: &'a Device,
    /// The weights to measure, or the exact denoiser.
    pub denoiser: &'a Denoiser,
    /// The model's schedule and what it knows of its own data, as a chain takes them.
    pub chain: ChainContext<'a>,
    /// In the model's units. It may have no items, unless the task needs data.
    pub data: &'a Dataset,
    pub abilities: Abilities<'a>,
    /// As it was opened, so its weights may be older than the denoiser's. The exact denoiser may have none.
    pub model: Option<&'a Model>,
    /// The σₜ² of the bound and the likelihood.
    pub variance: Variance,
    pub seed: u32,
}

impl<'a> MeasureContext<'a> {
    /// Takes a measurement, or says why this model cannot have it.
    pub async fn measure<M: Measure>(self, settings: &M::Settings, mut progress: impl FnMut(&M)) -> Result<M> {
        self.abilities.with_data(self.data).check(M::TASK)?;
        if M::TASK.needs_items() && self.unseen().labels.is_none() && !self.chain.data.classes.is_empty() {
            self.abilities.check(Task::NO_LABELS)?;
        }
        let mut timer = Timer::new(M::PROGRESS_INTERVAL, f64::NEG_INFINITY);
        let mut now_and_then = |found: &M| {
            if timer.tick(self.device.host.now()) {
                progress(found);
            }
        };
        M::measure(settings, self, &mut now_and_then).await
    }

    pub fn workload(self) -> Workload {
        self.denoiser.workload(self.chain.data.shape)
    }

    /// The held-out items, or the training items if none is held out.
    pub fn unseen(self) -> &'a Items {
        if self.data.held_out.count() > 0 { &self.data.held_out } else { &self.data.training }
    }

    /// So many of those from number `first` on, going round to the start if need be.
    pub fn unseen_from(self, first: usize, count: usize) -> Items {
        let unseen = self.unseen();
        unseen.select((first..first + count.min(unseen.count())).map(|item| item % unseen.count()))
    }

    /// The model and the weights to measure, which the exact denoiser does not have.
    pub fn network(self) -> Result<(&'a Model, &'a Frozen)> {
        let both = self.model.zip(self.denoiser.frozen().map(|frozen| &**frozen));
        both.ok_or_else(|| Error::Setting("this needs a network, and the exact denoiser is none".into()))
    }

    /// The denoiser, as the bound's scorer takes it.
    pub fn subject(self) -> Subject<'a> {
        let Self { device, denoiser, variance, seed, .. } = self;
        let ChainContext { schedule, data, training } = self.chain;
        Subject { device, denoiser, schedule, variance, no_class: data.classes.len() as u32, training, seed }
    }
}
