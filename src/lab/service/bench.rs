//! The speed of whole steps and of each kernel, for the default networks.

use std::sync::Arc;

use serde::Serialize;

use super::DeviceSelector;
use super::device_check::{Check, synthetic_model};
use crate::compute::gpu::{Counts, Tiles};
use crate::compute::{Kernel, Shape};
use crate::data::{Classes, ImageSet, Items};
use crate::diffusion::{Plan, Sampler};
use crate::error::Result;
use crate::lab::device::Device;
use crate::lab::model::{Experiment, Model, Recipe};
use crate::lab::sampling::{ChainContext, ChainRequest, Denoiser, run_chain};
use crate::lab::training::Trainer;
use crate::lab::training::program::TrainingProgram;
use crate::nn::Architecture;

const WINDOWS: usize = 3;
/// A window ends with a wait for the device, which must be a small part of it.
const LATENCIES_IN_WINDOW: f64 = 20.0;

#[derive(Serialize)]
pub struct Report {
    backend: &'static str,
    executor: String,
    /// Samples a second.
    image_train: f64,
    point_train: f64,
    /// Finished images a second, at `image_sample_steps` steps without guidance.
    image_sample: f64,
    image_sample_steps: usize,
    image_batch: usize,
    point_batch: usize,
    /// The FLOP/s of a whole image step, and of its fastest convolution alone.
    image_step_gflops: f64,
    best_convolution_gflops: f64,
    /// Of a training step, on a hardware GPU if there is none in use.
    image_step: Counts,
    point_step: Counts,
    kernels: Vec<KernelTime>,
}

/// All of one step's ops that share a kernel and shape.
#[derive(Serialize)]
struct KernelTime {
    network: &'static str,
    kernel: &'static str,
    shape: String,
    calls: usize,
    milliseconds: f64,
    gflops: f64,
}

/// The Fast recipe on made-up data.
pub struct Benchmark {
    pub model: Model,
    items: Items,
}

/// `scale` multiplies the batches. Each rate is the median of three windows of `seconds`.
pub async fn measure(selector: &DeviceSelector, seconds: f64, scale: usize) -> Result<Report> {
    let image = Benchmark::images(scale)?;
    let point = Benchmark::points(scale)?;
    let checks =
        [Check::training(&image.model), Check::Sampling(image.model.architecture()), Check::training(&point.model)];
    let device = &selector.device_passing(&checks).await?;
    let _reservation = selector.reserve();
    let image_train = image.training_rate(device, seconds).await?;
    let point_train = point.training_rate(device, seconds).await?;
    let mut kernels = image.kernel_times(device, "image", seconds / 100.0).await?;
    let best_convolution_gflops =
        kernels.iter().filter(|time| time.kernel.starts_with("conv")).fold(0.0, |best, time| time.gflops.max(best));
    kernels.extend(point.kernel_times(device, "point", seconds / 100.0).await?);
    let image_flop = TrainingProgram::new(&image.model, &image.items)?.program.flop();
    let image_sample_steps = image.model.experiment.sampler.steps;
    Ok(Report {
        backend: device.executor.name(),
        executor: device.executor.to_string(),
        image_train,
        point_train,
        image_sample: image.sampling_rate(device, image_sample_steps).await?,
        image_sample_steps,
        image_batch: image.batch(),
        point_batch: point.batch(),
        image_step_gflops: image_flop * image_train / image.batch() as f64 / 1e9,
        best_convolution_gflops,
        image_step: image.counts(device.executor.tiles())?,
        point_step: point.counts(device.executor.tiles())?,
        kernels,
    })
}

impl Benchmark {
    pub fn images(scale: usize) -> Result<Self> {
        Self::new("mnist", ImageSet::SHAPE, 10, scale)
    }

    pub fn points(scale: usize) -> Result<Self> {
        Self::new("spiral", Shape::POINT, 0, scale)
    }

    fn new(data: &str, shape: Shape, classes: usize, scale: usize) -> Result<Self> {
        let mut experiment = Experiment::new(data, Recipe::Fast);
        experiment.optimiser.batch = experiment.optimiser.batch.saturating_mul(scale);
        experiment.sampler.guidance = 1.0;
        experiment.validate(shape)?;
        let architecture =
            Architecture { mixer: experiment.mixer, ..Architecture::new(shape, classes, experiment.width) };
        let (model, items) = synthetic_model(architecture, experiment.optimiser.batch);
        Ok(Self { model: Model { experiment, ..model }, items })
    }

    pub fn batch(&self) -> usize {
        self.model.experiment.optimiser.batch
    }

    fn counts(&self, tiles: Option<Tiles>) -> Result<Counts> {
        let step = TrainingProgram::new(&self.model, &self.items)?.planned();
        Ok(Counts::of(&step.program, tiles.unwrap_or(Tiles::SmallWorkgroup)))
    }

    pub async fn training_rate(&self, device: &Device, seconds: f64) -> Result<f64> {
        let host = &device.host;
        let seconds = seconds.max(LATENCIES_IN_WINDOW * device.latency);
        let mut trainer = Trainer::new(device.clone(), self.model.clone(), &self.items)?;
        trainer.step().await?;
        trainer.settle().await?;
        let mut rates = Vec::new();
        for _ in 0..WINDOWS {
            let start = host.now();
            let seen = trainer.progress().samples_seen;
            while host.now() - start < seconds {
                trainer.step().await?;
            }
            trainer.settle().await?;
            rates.push((trainer.progress().samples_seen - seen) as f64 / (host.now() - start));
        }
        rates.sort_by(f64::total_cmp);
        trainer.finish().await?.1.map_or(Ok(rates[WINDOWS / 2]), Err)
    }

    /// Finished samples a second, with chains of this many steps.
    pub async fn sampling_rate(&self, device: &Device, steps: usize) -> Result<f64> {
        let Model { experiment, data, .. } = &self.model;
        let schedule = experiment.validate(data.shape)?;
        let denoiser = Denoiser::Network(Arc::new(self.model.frozen()));
        let plan = Sampler { steps, ..experiment.sampler }.plan(&schedule);
        let request = ChainRequest::new(denoiser, data, &experiment.sampler, plan, 0..self.batch(), Classes::Shares);
        let context = ChainContext { schedule: &schedule, data, training: None };
        let warm_up = ChainRequest { plan: Plan::one_call(schedule.noisiest()), ..request.clone() };
        run_chain(device, &warm_up, context, |_| true, drop).await?;
        // Several chains end to end, where one would be over before the device's answer came.
        let repeat = async |chains| {
            let transitions = request.plan.transitions.repeat(chains);
            let last = transitions.len();
            let request = ChainRequest { plan: Plan { transitions }, ..request.clone() };
            run_chain(device, &request, context, |frame| frame == last, drop).await
        };
        Ok(self.batch() as f64 / device.time_repeats(0.1, repeat).await?)
    }

    async fn kernel_times(&self, device: &Device, network: &'static str, seconds: f64) -> Result<Vec<KernelTime>> {
        let step = TrainingProgram::new(&self.model, &self.items)?.fused();
        let program = &step.program;
        let mut loaded = device.executor.load(program)?;
        device.host.compiled().await;
        loaded.set_uniforms(step.uniforms(&self.model, 0));
        loaded.run(0..program.ops.len());
        let mut totals: Vec<(Kernel, usize, f64)> = Vec::new();
        for (index, op) in program.ops.iter().enumerate() {
            let taken = device.time(loaded.as_mut(), index..index + 1, seconds).await?;
            match totals.iter_mut().find(|(kernel, ..)| *kernel == op.kernel) {
                Some((_, calls, total)) => {
                    *calls += 1;
                    *total += taken;
                }
                None => totals.push((op.kernel, 1, taken)),
            }
        }
        totals.sort_by(|a, b| b.2.total_cmp(&a.2));
        let entry = |(kernel, calls, total): (Kernel, usize, f64)| KernelTime {
            network,
            kernel: kernel.name(),
            shape: describe(kernel),
            calls,
            milliseconds: 1e3 * total,
            gflops: calls as f64 * kernel.flop(program.items) / total / 1e9,
        };
        Ok(totals.into_iter().map(entry).collect())
    }
}

fn describe(kernel: Kernel) -> String {
    match kernel {
        Kernel::Conv(c) | Kernel::ConvInputGradient(c) | Kernel::ConvWeightGradient(c) | Kernel::ConvBackward(c) => {
            format!("{0}x{0} filter, {1} to {2} channels, {3}x{4}", c.size, c.inputs, c.outputs, c.height, c.width)
        }
        Kernel::GroupNorm(s)
        | Kernel::GroupNormBackward(s)
        | Kernel::Modulate(s)
        | Kernel::ModulateBackward(s)
        | Kernel::Fold(s)
        | Kernel::Unfold(s) => {
            format!("{} channels, {}x{}", s.channels, s.height, s.width)
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::Network;

    #[test]
    fn the_default_networks_have_the_sizes_that_the_manual_gives() {
        let image = Benchmark::images(1).unwrap();
        let point = Benchmark::points(1).unwrap();
        // As PyTorch counts the twin's, with a point network's 30 fixed frequencies.
        let counts = [&image, &point].map(|it| Network::new(&it.model.architecture()).parameters.count());
        assert_eq!(counts, [291_444, 41_632]);

        for (name, benchmark) in [("MNIST", &image), ("Points", &point)] {
            let Counts { dispatches, pipelines } = benchmark.counts(None).unwrap();
            let claim = format!("| {name} | {dispatches} | {pipelines} |");
            assert!(include_str!("../../../docs/performance.md").contains(&claim), "{claim}");
        }
    }
}
