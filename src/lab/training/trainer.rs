use std::collections::VecDeque;

use futures::FutureExt as _;
use futures::future::try_join_all;

use super::coupled_pairs::CoupledPairs;
use super::program::TrainingProgram;
use super::reflow::PairMaker;
use super::shards::SharedBatch;
use super::{Example, schedule_learning};
use crate::compute::{LoadedProgram, Pending, Verdict};
use crate::data::Items;
use crate::diffusion::Coupling;
use crate::error::{Error, Result};
use crate::lab::device::Device;
use crate::lab::device::pacer::{Pacer, arrived};
use crate::lab::device::timer::Timer;
use crate::lab::model::Model;
use crate::nn::{LOG_LEN, OptimiserState};

/// Seconds between questions to the device about the loss.
const REPORT_INTERVAL: f64 = 0.05;

/// A model in training. Steps are queued ahead, and their losses arrive later.
///
/// Only the next step's loss shows whether an update was sound. So weights leave by [`Trainer::snapshot`] alone, which
/// takes that step first.
pub struct Trainer {
    device: Device,
    step: TrainingProgram,
    loaded: Box<dyn LoadedProgram>,
    pacer: Pacer,
    shared: Option<SharedBatch>,
    coupled: Option<CoupledPairs>,
    /// Its counts and losses cover the reported steps. Its weights are stale.
    model: Model,
    /// The last snapshot, while the device is one step past it and the caller has yet to ask for that step.
    checked: Option<Model>,
    first_step: u32,
    /// Steps queued whose losses have not arrived, and those of them not yet asked about.
    unreported: u32,
    unasked: usize,
    report_timer: Timer,
    reports: VecDeque<Pending<Vec<Vec<f32>>>>,
    divergence: Option<Divergence>,
}

#[derive(Clone, Copy)]
enum Divergence {
    /// An update led to an unsound loss, and the device has undone it.
    Undone,
    /// The weights that training began with gave an unsound loss.
    FromTheStart,
}

impl Trainer {
    pub fn new(device: Device, mut model: Model, data: &Items) -> Result<Self> {
        model.optimiser.get_or_insert_with(|| OptimiserState::fresh(model.weights.len()));
        model.tiles = device.executor.tiles();
        let is_reflow = model.experiment.coupling == Coupling::Reflow;
        // One that was saved without its teacher goes on as its own.
        if is_reflow && model.teacher.is_none() {
            model.teacher = Some(model.as_teacher());
        }
        // Reflow reads no data.
        let stand_in = is_reflow.then(|| Items::patterned(model.data.shape, 1, model.data.classes.len()));
        let data = stand_in.as_ref().unwrap_or(data);
        let coupled =
            (!model.experiment.coupling.is_independent()).then(|| CoupledPairs::new(&model, data)).transpose()?;
        let step = TrainingProgram::new(&model, data)?.planned();
        let (loaded, pacer) = device.load(&step.program)?;
        let first_step = model.step();
        let report_timer = Timer::new(REPORT_INTERVAL, device.host.now());
        Ok(Self {
            shared: SharedBatch::new(device.host.as_ref(), &device.executor, &model),
            coupled,
            device,
            step,
            loaded,
            pacer,
            model,
            checked: None,
            first_step,
            unreported: 0,
            unasked: 0,
            report_timer,
            reports: VecDeque::new(),
            divergence: None,
        })
    }

    /// The model as far as the device has reported, but for its weights.
    pub fn progress(&self) -> &Model {
        self.checked.as_ref().unwrap_or(&self.model)
    }

    /// The step that the model reaches once the queue is empty.
    pub fn queued_step(&self) -> u32 {
        self.progress().step() + self.unreported
    }

    pub fn has_diverged(&self) -> bool {
        self.divergence.is_some()
    }

    /// Moves a learned schedule, if that is due before the next step. Returns whether it did.
    pub async fn learn_schedule(&mut self, data: &Items) -> Result<bool> {
        let step = self.queued_step();
        if !self.model.experiment.learns_schedule() || step == 0 || !step.is_multiple_of(schedule_learning::INTERVAL) {
            return Ok(false);
        }
        let mut model = self.snapshot().await?;
        if self.has_diverged() {
            return Ok(false);
        }
        model.experiment.curve = schedule_learning::moved_curve(&self.device, &model, data).await?;
        *self = Self::new(self.device.clone(), model, data)?;
        Ok(true)
    }

    /// Makes one more round of reflow's pairs, if the next step lacks any. Returns whether it did.
    pub async fn make_pairs(&mut self) -> Result<bool> {
        let Some(maker) = PairMaker::of(&self.model) else { return Ok(false) };
        maker.make_round(&self.device, self.model.step() + self.unreported).await
    }

    /// Queues one step.
    pub async fn step(&mut self) -> Result<()> {
        if self.checked.take().is_some() {
            return Ok(());
        }
        while self.make_pairs().await? {}
        let uniforms = self.step.uniforms(&self.model, self.unreported);
        self.loaded.set_uniforms(uniforms);
        let mut first_op = 0;
        if let Some(coupled) = &mut self.coupled {
            coupled.write(&self.model, uniforms, &self.step, self.loaded.as_mut()).await?;
            first_op = self.step.network_ops().start;
        }
        if let Some(shared) = &mut self.shared {
            self.loaded.run(first_op..self.step.network_ops().start);
            shared.take_gradient(self.device.host.as_ref(), &self.model, &self.step, self.loaded.as_mut()).await?;
            first_op = self.step.gradient_ops();
        }
        self.pacer.run_from(self.loaded.as_mut(), first_op).await?;
        self.unreported += 1;
        self.unasked += 1;
        if self.unasked == LOG_LEN || self.report_timer.is_due(self.device.host.now()) {
            self.ask();
        }
        while let Some(report) = arrived(&mut self.reports) {
            self.take_report(&report?);
        }
        Ok(())
    }

    fn ask(&mut self) {
        let views = self.step.views.optimiser;
        self.reports.push_back(self.loaded.read(&[views.verdict, views.log]));
        self.loaded.write(views.verdict.slice(Verdict::ACCEPTED, 1), &[0.0]);
        self.unasked = 0;
        self.report_timer.restart(self.device.host.now());
    }

    fn take_report(&mut self, report: &[Vec<f32>]) {
        let verdict = &report[0];
        let log = &report[1];
        let accepted = verdict[Verdict::ACCEPTED] as u32;
        let first = self.model.losses.len();
        self.model.losses.extend((first..first + accepted as usize).map(|step| log[step % LOG_LEN]));
        self.count(accepted.cast_signed());
        self.unreported -= accepted;
        if verdict[Verdict::HALTED] == 0.0 || self.has_diverged() {
            return;
        }
        if self.model.step() == self.first_step {
            self.divergence = Some(Divergence::FromTheStart);
        } else {
            self.divergence = Some(Divergence::Undone);
            self.model.losses.pop();
            self.count(-1);
        }
    }

    fn count(&mut self, steps: i32) {
        let batch = self.model.experiment.optimiser.batch as i64;
        self.model.samples_seen = self.model.samples_seen.saturating_add_signed(i64::from(steps) * batch);
        self.model.optimiser.iter_mut().for_each(|state| state.updates = state.updates.saturating_add_signed(steps));
    }

    /// Waits for every queued step.
    pub async fn settle(&mut self) -> Result<()> {
        self.ask();
        while let Some(report) = self.reports.pop_front() {
            self.take_report(&report.await?);
        }
        self.pacer.resume();
        Ok(())
    }

    /// The gradient of the step queued last.
    pub fn gradient(&mut self) -> Pending<Vec<f32>> {
        self.loaded.read(&[self.step.views.gradients]).map(|read| Ok(read?.remove(0))).boxed_local()
    }

    /// One example of the batch that the last step trained on.
    pub async fn example(&mut self) -> Result<Example> {
        let views = self.step.views;
        let len = self.model.data.shape.len();
        let experiment = &self.model.experiment;
        // Stratified times rise through the batch, so the choice moves on with each step.
        let item = (self.queued_step() as usize * 11) % experiment.optimiser.batch;
        let clean = views.pairs.clean.slice(item * len, len);
        let noise = views.pairs.noise.slice(item * len, len);
        let noisy = views.pairs.noisy.slice(item * len, len);
        let output = views.output.slice(item * len, len);
        let read = self.loaded.read(&[views.pairs.times.slice(item, 1), clean, noise, noisy, output]).await?;
        let [t, clean, noise, noisy, output] = read.try_into().expect("five views were read");
        Ok(Example::new(experiment, &experiment.build_schedule()?, t[0] as usize, [clean, noise, noisy], &output))
    }

    /// The trained model. If it diverged, these are its last good weights, and the error says so.
    pub async fn finish(mut self) -> Result<(Model, Option<Error>)> {
        let model = self.snapshot().await?;
        let step = model.step();
        let rate = model.experiment.optimiser.rate;
        let message = self.divergence.map(|divergence| match divergence {
            Divergence::Undone => format!(
                "training diverged and was stopped; the last good weights, from step {step}, are kept. \
                 Try a rate below {rate}"
            ),
            Divergence::FromTheStart => format!(
                "training cannot go on from step {step}: these weights have already diverged, or do not suit the \
                 data and the loss weighting. They are unchanged. Start again, or from an earlier checkpoint"
            ),
        });
        Ok((model, message.map(Error::Diverged)))
    }

    /// The whole model after the steps queued so far, less any that diverged. The step that checks it is not wasted:
    /// it counts as the next [`Trainer::step`].
    pub async fn snapshot(&mut self) -> Result<Model> {
        if let Some(model) = &self.checked {
            return Ok(model.clone());
        }
        let model = self.read_model().await?;
        if self.has_diverged() || model.step() == self.first_step {
            return Ok(model);
        }
        self.step().await?;
        self.settle().await?;
        if self.has_diverged() {
            return self.read_model().await;
        }
        Ok(self.checked.insert(model).clone())
    }

    async fn read_model(&mut self) -> Result<Model> {
        let views = self.step.views;
        // One at a time, since together they may be more than a buffer holds.
        let parts = [views.weights, views.optimiser.average, views.optimiser.first, views.optimiser.second];
        let state = try_join_all(parts.map(|view| self.loaded.read(&[view]).map(|read| Ok(read?.remove(0)))));
        self.settle().await?;
        let [weights, average, first, second] =
            <[Vec<f32>; 4]>::try_from(state.await?).expect("four views were read").map(Into::into);
        let optimiser =
            self.model.optimiser.as_ref().map(|state| OptimiserState { first, second, updates: state.updates });
        Ok(Model { weights, average, optimiser, ..self.model.clone() })
    }
}
