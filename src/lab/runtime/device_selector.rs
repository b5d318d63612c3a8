//! Choosing where to compute: by a brief timing, and only after a check against the CPU.

use std::rc::Rc;

use futures::lock::Mutex;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::device_check::check;
use crate::compute::Executor;
use crate::compute::gpu::{Gpu, Tiles};
use crate::error::{Error, Result};
use crate::lab::{Device, Host};
use crate::nn::Architecture;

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
    let adapter = Device::new(host.clone(), Executor::Gpu(gpu.clone(), usual[0])).await?;
    let order = first.into_iter().chain(usual.iter().copied().filter(|&tiles| Some(tiles) != first));
    let mut devices: Vec<Device> =
        order.map(|tiles| adapter.with_executor(Executor::Gpu(gpu.clone(), tiles))).collect();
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
