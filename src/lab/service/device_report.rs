//! A report on a device, for its owner to send: what it is, whether it computes correctly, and how fast.

use serde::{Deserialize, Serialize};

use super::DeviceSelector;
use super::bench::Benchmark;
use super::device_check::{CHECK_TOLERANCE, Check, smallest_unet2d};
use super::kernel_errors::KernelErrors;
use crate::compute::gpu::Gpu;
use crate::compute::{Executor, Shape};
use crate::error::Result;
use crate::lab::device::{Device, usual_tiles};
use crate::nn::{Architecture, OptimiserKind};

/// The length of each of a training rate's three windows.
const WINDOW_SECONDS: f64 = 0.5;
/// Few, since a slow device takes a second for each.
const SAMPLING_STEPS: usize = 5;
const TIMING_STAGES: usize = 4;

/// The report so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeviceReport {
    /// All of it, to be copied.
    pub text: String,
    pub accuracies: Vec<Accuracy>,
    /// Training steps a second, for the default network of each shape.
    pub speeds: Vec<(Shape, f64)>,
    /// Why it ended early, if it did.
    pub stopped: Option<String>,
    /// What is being done, until the report is complete.
    pub stage: Option<String>,
    /// The share of the stages that are done.
    pub share: f32,
}

/// How one executor's kernels compare with the reference.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Accuracy {
    pub executor: String,
    /// False for one that has failed a check, and been given up.
    pub is_in_use: bool,
    pub kernels: usize,
    pub wrong: Vec<String>,
    /// The kinds of work that it could not run at all.
    pub failed: Vec<String>,
}

impl DeviceReport {
    /// Ends it early.
    pub fn stop(&mut self, cause: &str) {
        let stage = self.stage.take().unwrap_or_else(|| "starting".into());
        self.text += &format!("\nStopped while {stage}: {cause}\n");
        self.stopped = Some(format!("the check stopped while {stage}: {cause}"));
    }
}

struct Writer<F> {
    report: DeviceReport,
    stages: usize,
    stages_begun: usize,
    progress: F,
}

/// It leaves the choice of device as it is. A fault goes into the report. `progress` sees it before each stage.
pub async fn write(selector: &DeviceSelector, progress: impl Fn(DeviceReport)) -> DeviceReport {
    let mut writer = Writer { report: DeviceReport::default(), stages: 1, stages_begun: 0, progress };
    match writer.write(selector).await {
        Ok(()) => writer.report.stage = None,
        Err(error) => writer.report.stop(&error.to_string()),
    }
    writer.report
}

/// Between them they hold every kernel, with the default networks' shapes.
fn checks(point: &Benchmark, image: &Benchmark) -> [(&'static str, Check); 9] {
    let points = point.model.architecture();
    let images = image.model.architecture();
    let learned = Architecture { learned_variance: true, ..points };
    let attending = smallest_unet2d();
    [
        ("training on points", Check::Training(learned, point.model.experiment.optimiser.kind)),
        ("sampling points", Check::Sampling(points)),
        ("steering points", Check::Steering(points)),
        ("the exact denoiser on points", Check::Exact(points.shape)),
        ("the exact denoiser on images", Check::Exact(images.shape)),
        ("training on images", Check::training(&image.model)),
        ("sampling images", Check::Sampling(images)),
        ("steering images", Check::Steering(images)),
        ("training with attention", Check::Training(attending, OptimiserKind::Adam)),
    ]
}

impl<F: Fn(DeviceReport)> Writer<F> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.report.text.extend([line.as_ref(), "\n"]);
    }

    fn begin(&mut self, stage: String) {
        self.report.stage = Some(stage);
        self.report.share = self.stages_begun as f32 / self.stages as f32;
        self.stages_begun += 1;
        (self.progress)(self.report.clone());
    }

    async fn write(&mut self, selector: &DeviceSelector) -> Result<()> {
        self.line(format!("Backstep {}", env!("CARGO_PKG_VERSION")));
        self.line(format!("Platform: {}", selector.host.platform()));
        match &selector.adapter {
            Some(Device { executor: Executor::Gpu(gpu, _), latency, .. }) => self.adapter(gpu, *latency),
            _ if selector.lacks_webgpu => self.line("Adapter: WebGPU gave none"),
            _ => self.line("Adapter: none was asked for, since the backend is cpu"),
        }
        let rejected = selector.rejected().await;
        for (device, cause) in &rejected {
            self.line(format!("Given up: {}, because {cause}", device.executor));
        }
        let in_use = selector.device_passing(&[]).await;
        self.line(format!("In use: {}", in_use.as_ref().map_or("nothing".into(), |it| it.executor.to_string())));

        let point = Benchmark::points(1)?;
        let image = Benchmark::images(1)?;
        let checks = checks(&point, &image);
        // The kernels of a device that was given up show where its fault lies.
        let given_up = rejected.first().map(|(device, _)| (device, false));
        let tested = Vec::from_iter(in_use.iter().map(|device| (device, true)).chain(given_up));
        self.stages = tested.len() * checks.len() + TIMING_STAGES;
        for (device, is_in_use) in tested {
            self.kernels(device, is_in_use, &checks).await;
        }
        let device = in_use?;
        let _reservation = selector.reserve();
        self.speeds(&device, &point, &image).await?;
        self.convolutions(selector).await;
        Ok(())
    }

    fn adapter(&mut self, gpu: &Gpu, latency: f64) {
        let info = gpu.info();
        let parts = [gpu.name(), info.backend.to_string(), info.driver.clone(), info.driver_info.clone()];
        self.line(format!("Adapter: {}", Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")));
        let limits = gpu.offered_limits();
        self.line(format!(
            "Limits: {} invocations and {} bytes a workgroup, {} storage buffers, {} MiB a binding, {} MiB a buffer",
            limits.max_compute_invocations_per_workgroup,
            limits.max_compute_workgroup_storage_size,
            limits.max_storage_buffers_per_shader_stage,
            limits.max_storage_buffer_binding_size >> 20,
            limits.max_buffer_size >> 20,
        ));
        self.line(format!("Idle, it answers in {:.1} ms", 1e3 * latency));
    }

    async fn kernels(&mut self, device: &Device, is_in_use: bool, checks: &[(&str, Check)]) {
        let mut errors = KernelErrors::default();
        let mut faults = Vec::new();
        for &(name, check) in checks {
            self.begin(format!("checking {name}"));
            if let Err(cause) = errors.measure(device, check).await {
                faults.push((name, cause));
            }
        }
        let executor = device.executor.to_string();
        let kernels = errors.0.len();
        let wrong = Vec::from_iter(errors.wrong().map(String::from));
        self.line(format!("\n{executor}: {} of {kernels} kernels agree with the CPU in f64", kernels - wrong.len()));
        faults.iter().for_each(|(name, cause)| self.line(format!("  {name} FAILED: {cause}")));
        self.line(format!("Largest error, as a share of the largest value ({CHECK_TOLERANCE:.0e} is allowed):"));
        for (kernel, error) in errors.0 {
            let mark = if wrong.iter().any(|name| name == kernel) { "  WRONG" } else { "" };
            self.line(format!("  {kernel:<22}{error:.1e}{mark}"));
        }
        let failed = faults.into_iter().map(|(name, _)| name.into()).collect();
        self.report.accuracies.push(Accuracy { executor, is_in_use, kernels, wrong, failed });
    }

    async fn speeds(&mut self, device: &Device, point: &Benchmark, image: &Benchmark) -> Result<()> {
        self.line(format!("\nSpeed of {}:", device.executor));
        for (name, benchmark) in [("points", point), ("images", image)] {
            self.begin(format!("timing training on {name}"));
            let rate = benchmark.training_rate(device, WINDOW_SECONDS).await?;
            self.line(format!("  training on {name}: {rate:.1} samples/s, in batches of {}", benchmark.batch()));
            self.report.speeds.push((benchmark.model.data.shape, rate / benchmark.batch() as f64));
        }
        self.begin("timing sampling".into());
        let rate = image.sampling_rate(device, SAMPLING_STEPS).await?;
        self.line(format!("  sampling: {rate:.1} images/s, at {SAMPLING_STEPS} steps"));
        Ok(())
    }

    /// The timing that orders the tile sets.
    async fn convolutions(&mut self, selector: &DeviceSelector) {
        let Some(adapter @ Device { executor: Executor::Gpu(gpu, _), .. }) = &selector.adapter else { return };
        self.begin("timing the tile sets".into());
        self.line("\nA 3x3 convolution and its weight gradient, on 32 images of 14x14x32:");
        for &tiles in usual_tiles(selector.host.as_ref(), gpu) {
            match adapter.with_executor(Executor::Gpu(gpu.clone(), tiles)).time_convolution(32).await {
                Ok(seconds) => self.line(format!("  {tiles}: {:.3} ms", 1e3 * seconds)),
                Err(error) => self.line(format!("  {tiles} FAILED: {error}")),
            }
        }
    }
}
