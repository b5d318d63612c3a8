use futures::future::LocalBoxFuture;

use super::{ShardRequest, ShardSums};
use crate::error::Result;

/// What the lab needs from the place where it runs.
pub trait Host {
    /// Seconds since any fixed moment.
    fn now(&self) -> f64;
    /// Lets waiting messages and other jobs through.
    fn yield_now(&self) -> LocalBoxFuture<'static, ()>;
    /// Resolves once the pipelines made so far are compiled. Only a browser compiles them in the background.
    fn compiled(&self) -> LocalBoxFuture<'static, ()> {
        Box::pin(async {})
    }
    /// The system or the browser, for a report.
    fn platform(&self) -> String {
        format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)
    }
    /// How many other threads can take shards of a batch. None where the CPU executor has threads of its own.
    fn helpers(&self) -> Option<usize> {
        None
    }
    /// Sets one of those to work at once. It gives nothing if it has failed.
    fn ask_helper(&self, _helper: usize, _request: &ShardRequest) -> LocalBoxFuture<'static, Option<ShardSums>> {
        Box::pin(async { None })
    }
    /// What [`Host::remember_timings`] was last given, on this visit or an earlier one.
    fn recall_timings(&self) -> LocalBoxFuture<'static, Option<String>> {
        Box::pin(async { None })
    }
    /// If they cannot be kept, the next visit only times again.
    fn remember_timings(&self, _timings: &str) {}
    /// A file from `assets/`.
    fn asset(&self, path: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>>;

    /// Puts bytes in the blob store, which belongs to the screen's side and so outlives the lab.
    fn store(&self, key: &str, bytes: Vec<u8>);

    fn fetch(&self, key: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>>;
}
