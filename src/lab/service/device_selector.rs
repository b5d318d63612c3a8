//! Hands out the best device that has passed the checks for a kind of work.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use futures::lock::Mutex;

use super::device_check::Check;
use crate::compute::Shape;
use crate::compute::gpu::Tiles;
use crate::error::{Error, Result};
use crate::lab::device::{Backend, BackendSettings, Device, Host, open_ranked, tuned};
use crate::lab::model::Frozen;
use crate::lab::sampling::Denoiser;
use crate::nn::Architecture;

/// The devices on offer, best first.
pub struct DeviceSelector {
    pub host: Rc<dyn Host>,
    /// Whether `auto` looked for WebGPU and found none.
    pub lacks_webgpu: bool,
    /// The adapter, with the tiles that it tried first, whether or not it is in use.
    pub adapter: Option<Device>,
    /// Whether a large network's convolutions are timed, each size by itself.
    pub tunes: bool,
    candidates: Mutex<Candidates>,
    reserved: Cell<bool>,
    /// The length of all past reservations.
    reserved_seconds: Cell<f64>,
    notify: Box<dyn Fn(String)>,
}

struct Candidates {
    devices: Vec<Device>,
    /// The checks that the first device has passed.
    checked: Vec<Check>,
    /// The first device as it runs each large network's chains, if any such tuning passed its check.
    tuned: Vec<(Architecture, Option<Device>)>,
    /// Those that were given up, and why.
    rejected: Vec<(Device, Error)>,
}

/// While this lives, the lab's runs and jobs wait, so that nothing takes time from what is measured. They may be holding
/// the selector, so whoever has this must ask the selector for nothing.
pub struct Reservation<'a> {
    selector: &'a DeviceSelector,
    start: f64,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let Self { selector, start } = *self;
        selector.reserved.set(false);
        selector.reserved_seconds.update(|seconds| seconds + selector.host.now() - start);
    }
}

impl DeviceSelector {
    /// `notify` is told whenever a device is given up.
    pub async fn open(
        host: Rc<dyn Host>,
        settings: BackendSettings,
        notify: impl Fn(String) + 'static,
    ) -> Result<Self> {
        let devices = open_ranked(&host, settings).await?;
        let has_adapter = devices.iter().any(|device| device.executor.tiles().is_some());
        let lacks_webgpu = settings.backend == Backend::Auto && !has_adapter;
        let tunes = devices[0].executor.is_hardware_gpu() && settings.tiles.is_none();
        Ok(Self { tunes, ..Self::with_devices(host, devices, lacks_webgpu, notify) })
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
            adapter: devices.iter().find(|device| device.executor.tiles().is_some()).cloned(),
            tunes: false,
            candidates: Mutex::new(Candidates {
                devices,
                checked: Vec::new(),
                tuned: Vec::new(),
                rejected: Vec::new(),
            }),
            reserved: Cell::new(false),
            reserved_seconds: Cell::new(0.0),
            notify: Box::new(notify),
        }
    }

    pub fn reserve(&self) -> Reservation<'_> {
        self.reserved.set(true);
        Reservation { selector: self, start: self.host.now() }
    }

    pub fn is_reserved(&self) -> bool {
        self.reserved.get()
    }

    /// The host's clock, less the reservations. By this one, a run that had to wait does not seem slow.
    pub fn unreserved_time(&self) -> f64 {
        self.host.now() - self.reserved_seconds.get()
    }

    pub async fn rejected(&self) -> Vec<(Device, Error)> {
        self.candidates.lock().await.rejected.clone()
    }

    /// Puts first the tile set that a model last trained with, so that its sums keep their order.
    pub async fn prefer(&self, tiles: Option<Tiles>) {
        let Candidates { devices, checked, .. } = &mut *self.candidates.lock().await;
        if let Some(place @ 1..) = devices.iter().position(|device| tiles.is_some() && device.executor.tiles() == tiles)
            && devices[0].executor.tiles().is_some()
        {
            devices[..=place].rotate_right(1);
            checked.clear();
        }
    }

    /// The best device that runs this denoiser, on items of this shape, as the CPU does.
    pub async fn device_to_denoise(&self, denoiser: &Denoiser, shape: Shape) -> Result<Device> {
        match denoiser {
            Denoiser::Network(frozen) => {
                self.device_passing_with(&[Check::Sampling(frozen.architecture)], Some(frozen)).await
            }
            Denoiser::Exact => self.device_passing(&[Check::Exact(shape)]).await,
            Denoiser::Known(_) => self.device_passing(&[Check::Known(shape)]).await,
        }
    }

    /// The same for a chain, which may trade a little precision for speed on a large network. A measurement may not.
    pub async fn device_to_sample(&self, denoiser: &Denoiser, shape: Shape) -> Result<Device> {
        let large = denoiser.frozen().filter(|frozen| self.tunes && frozen.architecture.is_large());
        if let Some(frozen) = large
            && let Some(device) = self.tuned_for(frozen).await?
        {
            return Ok(device);
        }
        self.device_to_denoise(denoiser, shape).await
    }

    /// The first of the best device's tunings for this network that passes the check, if one does.
    pub async fn tuned_for(&self, frozen: &Arc<Frozen>) -> Result<Option<Device>> {
        let mut candidates = self.candidates.lock().await;
        if let Some((_, device)) = candidates.tuned.iter().find(|(known, _)| *known == frozen.architecture) {
            return Ok(device.clone());
        }
        let check = Check::Sampling(frozen.architecture);
        let mut passed = None;
        for device in tuned(&candidates.best()?, &check.trial(Some(frozen))?.program).await {
            if check.run(&device, Some(frozen)).await.is_ok() {
                passed = Some(device);
                break;
            }
        }
        candidates.tuned.push((frozen.architecture, passed.clone()));
        Ok(passed)
    }

    /// The best device that takes this model's training step, with its optimiser, as the CPU does.
    #[cfg(not(target_arch = "wasm32"))]
    pub async fn device_to_train(&self, model: &crate::lab::model::Model) -> Result<Device> {
        self.device_passing(&[Check::training(model)]).await
    }

    /// The best device that passes these checks. Hardware can expose races that the software adapters of our tests cannot.
    pub async fn device_passing(&self, checks: &[Check]) -> Result<Device> {
        self.device_passing_with(checks, None).await
    }

    /// The same. A large network is checked with these weights, since there may be no room for made-up ones.
    pub async fn device_passing_with(&self, checks: &[Check], weights: Option<&Arc<Frozen>>) -> Result<Device> {
        let weights = weights.filter(|frozen| frozen.architecture.is_large());
        let mut candidates = self.candidates.lock().await;
        loop {
            let device = candidates.best()?;
            let due = checks.iter().find(|check| !candidates.checked.contains(check));
            let Some(&check) = due.filter(|_| device.executor.tiles().is_some()) else { return Ok(device) };
            let Err(cause) = check.run(&device, weights).await else {
                candidates.checked.push(check);
                continue;
            };
            if matches!(cause, Error::Lost(_)) {
                // Every tile set went with the device. One that had worked is worth a new lab.
                let cpu = candidates.devices.iter().find(|device| device.executor.tiles().is_none());
                let Some(cpu) = cpu.filter(|_| candidates.checked.is_empty()) else { return Err(cause) };
                candidates.devices = vec![cpu.clone()];
            } else {
                candidates.devices.remove(0);
            }
            candidates.checked.clear();
            candidates.tuned.clear();
            let instead = candidates
                .best()
                .map_or_else(|_| "Nothing is left to try".into(), |next| format!("Trying {}", next.executor));
            (self.notify)(format!("{} failed its check: {cause}. {instead}.", device.executor));
            candidates.rejected.push((device, cause));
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
