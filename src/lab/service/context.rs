use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use crate::data::Dataset;
use crate::diffusion::Schedule;
use crate::lab::model::Model;
use crate::lab::model::abilities::Abilities;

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

    pub fn abilities(&self) -> Abilities<'_> {
        self.model.experiment.abilities().with_data(&self.data)
    }
}
