//! Choosing where to compute: by a brief timing, and only after a check against the CPU.

use std::rc::Rc;

use futures::lock::Mutex;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::pacer::Pacer;
use crate::compute::gpu::{Gpu, Tiles};
use crate::compute::{ConvShape, Executor, Kernel, LoadedProgram, Op, Program, Uniforms};
use crate::data::{DataInfo, Items};
use crate::error::{Error, Result};
use crate::lab::training::program::TrainingProgram;
use crate::lab::{Experiment, Host, Model, Recipe};
use crate::nn::{Architecture, Network, OptimiserState};

/// Sound executors differ by about 1e-6, or 1e-3 where sin and cos are as rough as WGSL allows.
const CHECK_TOLERANCE: f32 = 5e-3;
const CHECK_BATCH: usize = 3;

/// Where to compute.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Backend {
    /// A hardware GPU if there is one, and otherwise whichever is faster.
    #[default]
    Auto,
    /// WGSL, on a software adapter too.
    Gpu,
    /// The CPU executor.
    Cpu,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BackendSettings {
    pub backend: Backend,
    /// Tried first, in place of the timing.
    pub tiles: Option<Tiles>,
}

/// An executor, with what it takes to pace it.
#[derive(Clone)]
pub struct Device {
    pub host: Rc<dyn Host>,
    pub executor: Executor,
    /// Seconds that it takes to answer when idle.
    latency: f64,
}

impl Device {
    pub async fn new(host: Rc<dyn Host>, executor: Executor) -> Result<Self> {
        let mut program = Program::new(1);
        program.zeros(1);
        let mut loaded = executor.load(&program)?;
        let mut latency = f64::INFINITY;
        // The first answer pays for set-up, or catches a polling browser mid-period.
        loaded.read(&[]).await?;
        for _ in 0..2 {
            let start = host.now();
            loaded.read(&[]).await?;
            latency = latency.min(host.now() - start);
        }
        Ok(Self { host, executor, latency })
    }

    pub fn load(&self, program: &Program) -> Result<(Box<dyn LoadedProgram>, Pacer)> {
        Ok((self.executor.load(program)?, Pacer::new(self.host.clone(), self.latency, program)))
    }

    /// Seconds for one run of `ops`, timed over at least `least` seconds.
    pub async fn time(&self, loaded: &mut dyn LoadedProgram, ops: std::ops::Range<usize>, least: f64) -> Result<f64> {
        // The first run may compile.
        loaded.run(ops.clone());
        loaded.read(&[]).await?;
        let mut runs = 1;
        loop {
            let start = self.host.now();
            (0..runs).for_each(|_| loaded.run(ops.clone()));
            loaded.read(&[]).await?;
            let seconds = self.host.now() - start;
            if seconds >= least + 2.5 * self.latency {
                return Ok(seconds / f64::from(runs));
            }
            runs *= 2;
        }
    }

    /// Seconds for the U-Net's most common convolution and its weight gradient.
    async fn time_convolution(&self, items: usize) -> Result<f64> {
        let conv = ConvShape { height: 14, width: 14, size: 3, inputs: 32, outputs: 32 };
        let mut program = Program::new(items);
        let [x, y] = [(); 2].map(|()| program.batch(conv.pixels() * conv.inputs));
        let [weight, bias] = [conv.weight_len(), conv.outputs].map(|len| program.zeros(len));
        // The same operands as in the network, which then finds these pipelines compiled.
        program
            .push(Op::new(Kernel::Conv(conv)).reads("x", x).reads("weight", weight).reads("bias", bias).writes("y", y));
        program.push(
            Op::new(Kernel::ConvWeightGradient(conv))
                .reads("x", x)
                .reads("dy", y)
                .writes("d_weight", weight)
                .writes("d_bias", bias),
        );
        self.time(self.executor.load(&program)?.as_mut(), 0..2, 0.02).await
    }
}

/// The devices on offer, best first.
pub struct DeviceSelector {
    pub host: Rc<dyn Host>,
    /// Whether `auto` looked for WebGPU and found none.
    pub lacks_webgpu: bool,
    candidates: Mutex<Candidates>,
    notify: Box<dyn Fn(String)>,
}

struct Candidates {
    devices: Vec<Device>,
    /// The networks that the first device has been checked on.
    checked: Vec<Architecture>,
}

impl DeviceSelector {
    /// `notify` is told whenever a device is given up.
    pub async fn open(
        host: Rc<dyn Host>,
        settings: BackendSettings,
        notify: impl Fn(String) + 'static,
    ) -> Result<Self> {
        let cpu = Device::new(host.clone(), Executor::Cpu).await?;
        let gpu = match settings.backend {
            Backend::Cpu => None,
            Backend::Gpu => Some(
                Gpu::open().await.map_err(|error| Error::Device(format!("backend gpu is not available: {error}")))?,
            ),
            Backend::Auto => Gpu::open().await.ok(),
        };
        let lacks_webgpu = settings.backend == Backend::Auto && gpu.is_none();
        let cpu = (settings.backend != Backend::Gpu).then_some(cpu);
        let devices = match gpu {
            Some(gpu) => rank(&host, &gpu, settings.tiles, cpu).await?,
            None => Vec::from_iter(cpu),
        };
        Ok(Self::with_devices(host, devices, lacks_webgpu, notify))
    }

    pub fn with_devices(
        host: Rc<dyn Host>,
        devices: Vec<Device>,
        lacks_webgpu: bool,
        notify: impl Fn(String) + 'static,
    ) -> Self {
        Self {
            host,
            lacks_webgpu,
            candidates: Mutex::new(Candidates { devices, checked: Vec::new() }),
            notify: Box::new(notify),
        }
    }

    /// Puts first the tile set that a model last trained with, so that its sums keep their order.
    pub async fn prefer(&self, tiles: Option<Tiles>) {
        let Candidates { devices, checked } = &mut *self.candidates.lock().await;
        if let Some(place @ 1..) = devices.iter().position(|device| tiles.is_some() && device.executor.tiles() == tiles)
            && devices[0].executor.tiles().is_some()
        {
            devices[..=place].rotate_right(1);
            checked.clear();
        }
    }

    /// The best device, for work without a network.
    pub async fn device(&self) -> Result<Device> {
        self.candidates.lock().await.best()
    }

    /// The best device that computes this network as the CPU does. Hardware can expose races
    /// that the software adapters of our tests cannot.
    pub async fn device_for(&self, architecture: Architecture) -> Result<Device> {
        let mut candidates = self.candidates.lock().await;
        loop {
            let device = candidates.best()?;
            if matches!(device.executor, Executor::Cpu) || candidates.checked.contains(&architecture) {
                return Ok(device);
            }
            match check(&device.executor, architecture).await {
                Ok(()) => candidates.checked.push(architecture),
                Err(lost @ Error::Lost(_)) if !candidates.checked.is_empty() => return Err(lost),
                Err(cause) => {
                    candidates.devices.remove(0);
                    candidates.checked.clear();
                    let instead = candidates
                        .best()
                        .map_or_else(|_| "Nothing is left to try".into(), |next| format!("Trying {}", next.executor));
                    (self.notify)(format!("{} failed its check: {cause}. {instead}.", device.executor));
                }
            }
        }
    }
}

impl Candidates {
    fn best(&self) -> Result<Device> {
        self.devices
            .first()
            .cloned()
            .ok_or_else(|| Error::Device("no tile set computes correctly on this adapter; use backend cpu".into()))
    }
}

async fn rank(host: &Rc<dyn Host>, gpu: &Gpu, first: Option<Tiles>, cpu: Option<Device>) -> Result<Vec<Device>> {
    let usual = Tiles::candidates(gpu.is_software());
    let probe = Device::new(host.clone(), Executor::Gpu(gpu.clone(), usual[0])).await?;
    let order = first.into_iter().chain(usual.iter().copied().filter(|&tiles| Some(tiles) != first));
    let mut devices: Vec<Device> =
        order.map(|tiles| Device { executor: Executor::Gpu(gpu.clone(), tiles), ..probe.clone() }).collect();
    let contenders = devices.len() + usize::from(gpu.is_software() && cpu.is_some());
    devices.extend(cpu);
    if first.is_some() {
        return Ok(devices);
    }
    // A software adapter shares its cores with the screen, where one frame can outlast a whole timing.
    let (items, rounds) = if gpu.is_software() { (8, 3) } else { (32, 1) };
    let mut timed: Vec<_> = devices.into_iter().map(|device| (f64::INFINITY, device)).collect();
    for _ in 0..rounds {
        for (best, device) in &mut timed[..contenders] {
            // A set that fails here goes last, and the check reports it if it is ever reached.
            *best = device.time_convolution(items).await.map_or(*best, |seconds| seconds.min(*best));
        }
    }
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(timed.into_iter().map(|(_, device)| device).collect())
}

/// A model with no layer at zero, and a few items of its shape to train on.
pub fn trial(architecture: Architecture, batch: usize) -> (Model, Items) {
    let items = Items::patterned(architecture.shape, 16, architecture.classes);
    let mut experiment = Experiment { width: architecture.width, ..Experiment::new("", Recipe::Fast) };
    experiment.optimiser.batch = batch;
    experiment.objective.learned_variance = architecture.learned_variance;
    let classes = (0..architecture.classes).map(|class| class.to_string()).collect();
    let data = DataInfo { shape: architecture.shape, count: items.count(), classes, scaling: None, hash: 0 };
    let mut model = Model::untrained(experiment, data).expect("the recipe suits any valid architecture");
    model.weights = Network::new(&architecture).parameters.scrambled(1).into();
    (model, items)
}

/// Takes one small training step on `executor` and on the CPU, and compares every gradient and update.
async fn check(executor: &Executor, architecture: Architecture) -> Result<()> {
    let (mut model, items) = trial(architecture, CHECK_BATCH);
    let parameters = Network::new(&architecture).parameters;
    model.experiment.optimiser.kind = Experiment::for_shape("", architecture.shape, Recipe::Fast).optimiser.kind;
    // From no moments, either optimiser would blow up the rounding in a gradient that is nearly zero.
    let first = parameters.scrambled(2).into();
    let second = vec![1.0; model.weights.len()].into();
    model.optimiser = Some(OptimiserState { first, second, updates: 0 });
    let recording = TrainingProgram::new(&model, &items)?.fused();
    let mut answers = Vec::new();
    for executor in [executor, &Executor::Cpu] {
        let mut loaded = executor.load(&recording.program)?;
        loaded.set_uniforms(Uniforms { rate: 1.0, ..recording.uniforms(&model, 0) });
        loaded.run(0..recording.program.ops.len());
        let mut answer = loaded.read(&[recording.views.gradients, recording.views.weights]).await?;
        answer[1].iter_mut().zip(&*model.weights).for_each(|(after, before)| *after -= before);
        answers.push(answer);
    }
    for (index, what) in ["gradient", "update"].into_iter().enumerate() {
        for (id, parameter) in parameters.iter() {
            let range = parameters.view(id, recording.views.gradients).range();
            let theirs = &answers[0][index][range.clone()];
            let ours = &answers[1][index][range];
            let allowed = CHECK_TOLERANCE * ours.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
            if !theirs.iter().zip(ours).all(|(a, b)| (a - b).abs() <= allowed) {
                return Err(Error::Device(format!("its {what} of {} differs from the CPU's", parameter.name)));
            }
        }
    }
    Ok(())
}
