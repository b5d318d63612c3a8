//! Opens the devices on offer, and puts them in order by a brief timing.

use std::rc::Rc;

use futures::future::OptionFuture;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::timings::Timings;
use super::{Device, Host};
use crate::compute::Executor;
use crate::compute::gpu::{Gpu, Tiles};
use crate::error::{Error, Result};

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

/// By its name, which gives its compiler. LLVM 15 is known to be slow, and 23 to be quick.
fn is_old_lavapipe(name: &str) -> bool {
    let version = name.strip_prefix("llvmpipe (LLVM ").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    version.is_some_and(|version| version < 23)
}

/// The tile sets that are worth timing.
pub fn usual_tiles(host: &dyn Host, gpu: &Gpu) -> &'static [Tiles] {
    // These take minutes to compile the large register tiles, and answer nothing meanwhile.
    if gpu.is_software() && (host.platform().contains("Firefox") || is_old_lavapipe(&gpu.name())) {
        &[Tiles::SmallRegister]
    } else {
        Tiles::candidates(gpu.is_software())
    }
}

/// The devices that the settings allow, best first. None has been checked yet.
pub async fn open_ranked(host: &Rc<dyn Host>, settings: BackendSettings) -> Result<Vec<Device>> {
    let cpu = Device::new(host.clone(), Executor::Cpu).await?;
    let gpu = match settings.backend {
        Backend::Cpu => None,
        Backend::Gpu => {
            Some(Gpu::open().await.map_err(|error| Error::Device(format!("backend gpu is not available: {error}")))?)
        }
        Backend::Auto => Gpu::open().await.ok(),
    };
    let cpu = (settings.backend != Backend::Gpu).then_some(cpu);
    match gpu {
        Some(gpu) => rank(host, &gpu, settings.tiles, cpu).await,
        None => Ok(Vec::from_iter(cpu)),
    }
}

async fn rank(host: &Rc<dyn Host>, gpu: &Gpu, first: Option<Tiles>, cpu: Option<Device>) -> Result<Vec<Device>> {
    let usual = usual_tiles(host.as_ref(), gpu);
    let adapter = Device::new(host.clone(), Executor::Gpu(gpu.clone(), usual[0])).await?;
    // A software adapter's timings depend on what else its cores are doing, so they are not kept.
    let kept = OptionFuture::from((!gpu.is_software()).then(|| Timings::recall(host.as_ref(), gpu))).await;
    let known = kept.as_ref().map(|kept| &kept.tile_sets[..]).filter(|known| !known.is_empty());
    let order = first.into_iter().chain(known.unwrap_or(usual).iter().copied().filter(|&tiles| Some(tiles) != first));
    let mut devices: Vec<Device> =
        order.map(|tiles| adapter.with_executor(Executor::Gpu(gpu.clone(), tiles))).collect();
    let contenders = devices.len() + usize::from(gpu.is_software() && cpu.is_some());
    devices.extend(cpu);
    if first.is_some() || known.is_some() {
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
    if let Some(mut timings) = kept.filter(|_| timed[..contenders].iter().all(|(seconds, _)| seconds.is_finite())) {
        timings.tile_sets = timed.iter().filter_map(|(_, device)| device.executor.tiles()).collect();
        timings.remember(host.as_ref());
    }
    Ok(timed.into_iter().map(|(_, device)| device).collect())
}

#[cfg(test)]
mod tests {
    use super::is_old_lavapipe;

    #[test]
    fn an_old_lavapipe_is_known_by_its_name() {
        let names = ["llvmpipe (LLVM 15.0.6, 256 bits)", "llvmpipe (LLVM 23.1.1, 256 bits)", "a software adapter"];
        assert_eq!(names.map(is_old_lavapipe), [true, false, false]);
    }
}
