//! What a host carries to a helper and back, where threads that share no memory share a batch.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Some consecutive shards of one batch.
#[derive(Clone, Serialize, Deserialize)]
pub struct ShardRequest {
    /// Says which program to run. Only training reads it.
    pub setup: String,
    #[serde(with = "super::raw_floats")]
    pub weights: Arc<[f32]>,
    /// For each shard, the values of its batch.
    pub shards: Vec<Vec<Vec<f32>>>,
}

/// Over some shards, the sums of their gradients and of their losses, and all their outputs.
#[derive(Serialize, Deserialize)]
pub struct ShardSums {
    #[serde(with = "super::raw_floats")]
    pub gradients: Vec<f32>,
    pub loss: Vec<f32>,
    #[serde(with = "super::raw_floats")]
    pub outputs: Vec<f32>,
}
