//! Every chain and search that a session can have under way.

use super::chain_frames::Slot;
use super::client::Client;
use crate::lab::Neighbours;
use crate::lab::runtime::protocol::{Command, JobEvent, JobId};

#[derive(Default)]
pub struct ChainJobs {
    pub forward: Slot,
    pub reverse: Slot,
    /// The exact denoiser's chain, or the forward chain step by step.
    pub beside: Slot,
    /// The followed item again, in full detail, from the keyframe before the cursor.
    pub trace: Slot,
    pub example: Slot,
    pub field: Slot,
    pub exact_field: Slot,
    pub search: Option<Search>,
}

pub struct Search {
    pub job: JobId,
    pub samples: Vec<f32>,
    pub found: Option<Neighbours>,
}

impl ChainJobs {
    fn slots(&mut self) -> [&mut Slot; 7] {
        [
            &mut self.forward,
            &mut self.reverse,
            &mut self.beside,
            &mut self.trace,
            &mut self.example,
            &mut self.field,
            &mut self.exact_field,
        ]
    }

    fn all(&self) -> [&Slot; 7] {
        [&self.forward, &self.reverse, &self.beside, &self.trace, &self.example, &self.field, &self.exact_field]
    }

    pub fn owns(&self, job: JobId) -> bool {
        self.all().iter().any(|slot| slot.is_for(job)) || self.search.as_ref().is_some_and(|search| search.job == job)
    }

    pub fn is_busy(&self) -> bool {
        self.all().iter().any(|slot| slot.is_busy())
            || self.search.as_ref().is_some_and(|search| search.found.is_none())
    }

    pub fn neighbours(&self) -> Option<&Neighbours> {
        self.search.as_ref()?.found.as_ref()
    }

    pub fn take(&mut self, job: JobId, event: JobEvent) {
        match (event, self.search.as_mut().filter(|search| search.job == job)) {
            (JobEvent::Neighbours(found), Some(search)) => search.found = Some(found),
            (event, _) => self.slots().into_iter().find(|slot| slot.is_for(job)).map_or((), |slot| slot.take(event)),
        }
    }

    pub fn clear(&mut self, client: &Client) {
        self.slots().into_iter().for_each(|slot| slot.cancel(client));
        self.search.iter().for_each(|search| client.link.send(Command::Cancel(search.job)));
        *self = Self::default();
    }
}
