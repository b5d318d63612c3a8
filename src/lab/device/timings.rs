//! What has been timed on a hardware adapter. It is kept for the next visit, which then starts sooner and sums in the
//! same order.

use serde::{Deserialize, Serialize};

use super::Host;
use crate::compute::ConvShape;
use crate::compute::gpu::{Design, Gpu, Tiles};

#[derive(Default, Serialize, Deserialize)]
pub struct Timings {
    /// With its driver, its browser and our version, since any of them can change the order.
    adapter: String,
    /// The fastest first.
    pub tile_sets: Vec<Tiles>,
    pub designs: Vec<(ConvShape, Vec<Design>)>,
}

impl Timings {
    pub async fn recall(host: &dyn Host, gpu: &Gpu) -> Self {
        let info = gpu.info();
        let version = env!("CARGO_PKG_VERSION");
        let adapter = format!("{} {} {}, {}, {version}", info.name, info.backend, info.driver_info, host.platform());
        let kept = host.recall_timings().await.and_then(|text| serde_json::from_str::<Self>(&text).ok());
        kept.filter(|kept| kept.adapter == adapter).unwrap_or(Self { adapter, ..Self::default() })
    }

    pub fn remember(&self, host: &dyn Host) {
        host.remember_timings(&serde_json::to_string(self).expect("it is plain data"));
    }
}
