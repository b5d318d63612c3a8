//! Where the lab runs: its host, the devices on offer, and how much work they are given at a time.

mod host;
mod paced;
pub mod pacer;
mod ranking;
pub mod raw_floats;
mod shard_messages;
pub mod timer;
mod timings;
mod tuning;
mod workload;

pub use host::Host;
pub use paced::Device;
pub use ranking::{Backend, BackendSettings, open_ranked, usual_tiles};
pub use shard_messages::{ShardRequest, ShardSums};
pub use tuning::tuned;
pub use workload::Workload;
