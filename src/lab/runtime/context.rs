use crate::data::Dataset;
use crate::diffusion::Schedule;
use crate::error::{Error, Result};
use crate::lab::Model;

/// What stays the same for all of a run's life.
pub struct RunContext {
    pub data: Dataset,
    pub schedule: Schedule,
    /// As it was opened.
    pub model: Model,
    /// Whether snapshots go into the blob store.
    pub snapshots: bool,
}

impl RunContext {
    pub fn check_data(&self) -> Result<()> {
        if self.data.training.count() > 0 {
            return Ok(());
        }
        Err(Error::Data(format!(
            "this needs the data that the model was trained on: open {}",
            self.model.experiment.data
        )))
    }
}
