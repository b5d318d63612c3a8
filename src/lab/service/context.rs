use std::cell::RefCell;
use std::rc::Rc;

use crate::data::Dataset;
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::lab::device::Host;
use crate::lab::model::Model;
use crate::lab::model::abilities::Abilities;
use crate::lab::model::shipped::{ShippedModel, load_pretrained};

/// What a run shares with its jobs.
pub struct RunContext {
    pub data: Dataset,
    /// Only a learned one ever changes.
    pub schedule: RefCell<Rc<Schedule>>,
    /// As it was opened.
    pub model: Model,
    /// Whether snapshots go into the blob store.
    pub snapshots: bool,
    /// If that is what it was opened from.
    pub shipped: Option<&'static ShippedModel>,
}

impl RunContext {
    pub fn schedule(&self) -> Rc<Schedule> {
        self.schedule.borrow().clone()
    }

    /// The model that a reflow began as. A shipped one leaves that out of its file, since it is shipped too.
    pub async fn before_reflow(&self, host: &dyn Host) -> Result<Option<Model>> {
        match self.shipped.and_then(ShippedModel::teacher) {
            Some(teacher) => load_pretrained(host, teacher.name).await.map(Some),
            None => Ok(self.model.before_reflow()),
        }
    }

    pub fn abilities(&self) -> Abilities<'_> {
        self.model.experiment.abilities().with_data(&self.data)
    }
}
