//! Every chain and measurement that a session has asked the lab for.
//!
//! The screen says what each of its slots should hold, as often as it likes. A request that is already here is not
//! sent again, and a job that no slot holds any more is cancelled and forgotten.

use std::collections::HashMap;
use std::sync::Arc;

use super::client::Client;
use super::job_state::JobState;
use super::{ChainFrames, Measurement, Topic};
use crate::lab::MeasurementRequest;
use crate::lab::service::protocol::{Command, Job, JobEvent, JobId, RunId};

/// A place on the screen that shows a job's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Forward,
    Reverse,
    /// The exact denoiser's chain, or the forward chain step by step.
    Beside,
    /// The first samples of a model that came without data, while the stage shows something else.
    OwnSamples,
    /// The followed item again, in full detail, from the keyframe before the cursor.
    Retrace,
    /// The followed item as a training example.
    Example,
    /// One call of a denoiser at the cursor, on a grid of the plane.
    Field,
    ExactField,
    /// The chains of the time–space view.
    Paths {
        noisy: bool,
    },
    /// A few steps from noise that the user has chosen.
    Decoded,
    Measurement(Topic),
}

/// A request with the results that have arrived.
pub enum Entry {
    Chain(Box<ChainFrames>),
    Measurement(Arc<Measurement>),
}

impl From<ChainFrames> for Entry {
    fn from(chain: ChainFrames) -> Self {
        Self::Chain(Box::new(chain))
    }
}

impl From<MeasurementRequest> for Entry {
    fn from(request: MeasurementRequest) -> Self {
        Self::Measurement(Arc::new(Measurement::new(request)))
    }
}

impl Entry {
    fn has_request_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Chain(ours), Self::Chain(theirs)) => {
                ours.request == theirs.request && ours.indices == theirs.indices
            }
            (Self::Measurement(ours), Self::Measurement(theirs)) => ours.request == theirs.request,
            _ => false,
        }
    }

    fn job(&self) -> Job {
        match self {
            Self::Chain(chain) => chain.job(),
            Self::Measurement(measurement) => Job::Measurement(measurement.request.clone()),
        }
    }

    fn state(&self) -> JobState {
        match self {
            Self::Chain(chain) => chain.state,
            Self::Measurement(measurement) => measurement.state,
        }
    }

    fn take(&mut self, event: JobEvent) {
        match self {
            Self::Chain(chain) => chain.take(event),
            Self::Measurement(measurement) => Arc::make_mut(measurement).take(event),
        }
    }

    fn stop(&mut self) {
        match self {
            Self::Chain(chain) => chain.stop(),
            Self::Measurement(measurement) => Arc::make_mut(measurement).state = JobState::Stopped,
        }
    }
}

/// A change to the cache that a panel asks for. Each is the method of the same name.
pub enum JobRequest {
    Want(Slot, Entry),
    Follow(Slot, Entry),
    Restart(Slot, Entry),
    Stop(Slot),
}

#[derive(Clone, Copy)]
struct Held {
    newest: JobId,
    /// What a followed slot shows while the newest is running.
    earlier: Option<JobId>,
}

pub struct JobCache {
    client: Client,
    run: RunId,
    entries: HashMap<JobId, Entry>,
    slots: HashMap<Slot, Held>,
}

impl JobCache {
    pub fn new(client: &Client, run: RunId) -> Self {
        Self { client: client.clone(), run, entries: HashMap::new(), slots: HashMap::new() }
    }

    pub fn chain(&self, slot: Slot) -> Option<&ChainFrames> {
        if let Entry::Chain(chain) = self.shown(slot)? { Some(chain) } else { None }
    }

    pub fn measurement(&self, topic: Topic) -> Option<&Arc<Measurement>> {
        if let Entry::Measurement(measurement) = self.shown(Slot::Measurement(topic))? {
            Some(measurement)
        } else {
            None
        }
    }

    pub fn is_running(&self, slot: Slot) -> bool {
        self.newest(slot).is_some_and(|entry| entry.state() == JobState::Running)
    }

    pub fn is_busy(&self) -> bool {
        self.entries.values().any(|entry| entry.state() == JobState::Running)
    }

    pub(super) fn is_changed_by(&self, request: &JobRequest) -> bool {
        match request {
            JobRequest::Want(slot, wanted) => !self.holds(*slot, wanted),
            JobRequest::Follow(slot, wanted) => !self.is_running(*slot) && !self.holds(*slot, wanted),
            JobRequest::Restart(..) => true,
            JobRequest::Stop(slot) => self.is_running(*slot),
        }
    }

    pub(super) fn carry_out(&mut self, request: JobRequest) {
        match request {
            JobRequest::Want(slot, wanted) => self.want(slot, Some(wanted)),
            JobRequest::Follow(slot, wanted) => self.follow(slot, Some(wanted)),
            JobRequest::Restart(slot, wanted) => self.restart(slot, wanted),
            JobRequest::Stop(slot) => self.stop(slot),
        }
    }

    /// Makes the slot hold this, or nothing, at once.
    pub fn want(&mut self, slot: Slot, wanted: Option<impl Into<Entry>>) {
        match wanted.map(Into::into) {
            Some(wanted) if self.holds(slot, &wanted) => {}
            Some(wanted) => self.hold(slot, wanted, None),
            None => self.release(slot),
        }
    }

    /// For requests that change as the user drags: the job under way ends first, so there is always a result to show.
    pub fn follow(&mut self, slot: Slot, wanted: Option<impl Into<Entry>>) {
        match wanted.map(Into::into) {
            Some(wanted) if self.is_running(slot) || self.holds(slot, &wanted) => {}
            Some(wanted) => self.hold(slot, wanted, self.slots.get(&slot).map(|held| held.newest)),
            None => self.release(slot),
        }
    }

    /// Starts afresh, even if the slot holds the same request.
    pub fn restart(&mut self, slot: Slot, wanted: impl Into<Entry>) {
        self.release(slot);
        self.hold(slot, wanted.into(), None);
    }

    /// Stops computing, and keeps the results so far.
    pub fn stop(&mut self, slot: Slot) {
        let Some(job) = self.slots.get(&slot).map(|held| held.newest).filter(|_| self.is_running(slot)) else { return };
        self.client.link.send(Command::Cancel(job));
        self.entries.get_mut(&job).expect("a slot's jobs are kept").stop();
    }

    /// Goes on with a chain that was stopped.
    pub fn resume(&mut self, slot: Slot) {
        let Some(mut chain) = self.chain(slot).filter(|chain| chain.state == JobState::Stopped).cloned() else {
            return;
        };
        chain.resume();
        self.restart(slot, chain);
    }

    /// Whether it awaits events of this job.
    pub fn awaits(&self, job: JobId) -> bool {
        self.entries.get(&job).is_some_and(|entry| entry.state() == JobState::Running)
    }

    pub fn take(&mut self, job: JobId, event: JobEvent) {
        if self.awaits(job) {
            self.entries.get_mut(&job).expect("it is awaited").take(event);
        }
    }

    fn newest(&self, slot: Slot) -> Option<&Entry> {
        Some(&self.entries[&self.slots.get(&slot)?.newest])
    }

    fn shown(&self, slot: Slot) -> Option<&Entry> {
        let held = self.slots.get(&slot)?;
        Some(&self.entries[&held.earlier.filter(|_| self.is_running(slot)).unwrap_or(held.newest)])
    }

    fn holds(&self, slot: Slot, wanted: &Entry) -> bool {
        self.newest(slot).is_some_and(|entry| entry.has_request_of(wanted))
    }

    fn hold(&mut self, slot: Slot, wanted: Entry, earlier: Option<JobId>) {
        let is_usable = |entry: &Entry| matches!(entry.state(), JobState::Running | JobState::Complete);
        let found = self.entries.iter().find(|(_, entry)| is_usable(entry) && entry.has_request_of(&wanted));
        let newest = match found.filter(|_| is_usable(&wanted)) {
            Some((&job, _)) => job,
            None => self.start(wanted),
        };
        self.slots.insert(slot, Held { newest, earlier });
        self.forget_unheld();
    }

    fn start(&mut self, entry: Entry) -> JobId {
        let job = self.client.fresh_id();
        if entry.state() == JobState::Running {
            self.client.link.send(Command::Job(self.run, job, entry.job()));
        }
        self.entries.insert(job, entry);
        job
    }

    pub(super) fn release(&mut self, slot: Slot) {
        if self.slots.remove(&slot).is_some() {
            self.forget_unheld();
        }
    }

    fn forget_unheld(&mut self) {
        let is_held = |job: JobId| self.slots.values().any(|held| held.newest == job || held.earlier == Some(job));
        for (job, entry) in self.entries.extract_if(|&job, _| !is_held(job)) {
            if entry.state() == JobState::Running {
                self.client.link.send(Command::Cancel(job));
            }
        }
    }
}

impl Drop for JobCache {
    fn drop(&mut self) {
        self.slots.clear();
        self.forget_unheld();
    }
}
