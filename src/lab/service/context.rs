use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use crate::data::Dataset;
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::lab::model::Model;

/// What a run shares with its jobs.
pub struct RunContext {
    pub data: Dataset,
    /// Only a learned one ever changes.
    pub schedule: RefCell<Rc<Schedule>>,
    /// As it was opened.
    pub model: Model,
    /// Whether snapshots go into the blob store.
    pub snapshots: bool,
    /// For a reflowed model, the one that it began as.
    pub teacher: Option<Arc<Model>>,
}

impl RunContext {
    pub fn schedule(&self) -> Rc<Schedule> {
        self.schedule.borrow().clone()
    }

    pub fn check_data(&self) -> Result<()> {
        self.model.check_data(&self.data)
    }
}
