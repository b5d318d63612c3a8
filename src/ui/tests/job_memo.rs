//! The results of jobs, shared by several labs. A job's results follow from its request and its run's origin, so a test
//! that opens one view many times need compute it only once.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use crate::lab::service::protocol::{Command, Event, Job, JobEvent, JobId, ModelSource, RunId};
use crate::lab::{ChainRequest, MeasurementRequest};

#[derive(PartialEq)]
enum Request {
    Chain(Box<ChainRequest>, Vec<usize>),
    Measurement(MeasurementRequest),
}

struct Recording {
    origin: String,
    request: Request,
    events: Vec<JobEvent>,
}

/// Those of the jobs that have run to their end.
#[derive(Clone, Default)]
pub struct JobMemo(Rc<RefCell<Vec<Recording>>>);

/// It stands between one screen and its lab.
pub struct Recorder {
    memo: JobMemo,
    /// Of the runs that need nothing from this lab's blob store.
    origins: HashMap<RunId, String>,
    running: HashMap<JobId, Recording>,
    pub replayed: VecDeque<Event>,
}

fn copy(event: &JobEvent) -> JobEvent {
    match event {
        JobEvent::Frame(frame) => JobEvent::Frame(frame.clone()),
        JobEvent::Result(result) => JobEvent::Result(result.clone()),
        JobEvent::Finished(failure) => JobEvent::Finished(failure.clone()),
    }
}

impl Recorder {
    pub fn new(memo: JobMemo) -> Self {
        Self { memo, origins: HashMap::new(), running: HashMap::new(), replayed: VecDeque::new() }
    }

    /// Returns whether it has answered the command, which the lab then need not hear.
    pub fn answers(&mut self, command: &Command) -> bool {
        match command {
            Command::Open(run, origin) if origin.data.is_none() => {
                if let ModelSource::Untrained(_) | ModelSource::Pretrained(_) = origin.model {
                    self.origins.insert(*run, format!("{:?}", origin.model));
                }
            }
            Command::Job(run, id, job) if let Some(origin) = self.origins.get(run).cloned() => {
                let request = match job {
                    Job::Chain { request, frames } => Request::Chain(request.clone(), frames.clone()),
                    Job::Measurement(request) => Request::Measurement(request.clone()),
                };
                let known = self.memo.0.borrow();
                if let Some(known) = known.iter().find(|known| known.origin == origin && known.request == request) {
                    self.replayed.extend(known.events.iter().map(|event| Event::Job(*id, copy(event))));
                    return true;
                }
                self.running.insert(*id, Recording { origin, request, events: Vec::new() });
            }
            _ => {}
        }
        false
    }

    pub fn record(&mut self, event: &Event) {
        let Event::Job(id, event) = event else { return };
        let Some(recording) = self.running.get_mut(id) else { return };
        // Each result replaces the one before.
        recording.events.pop_if(|last| matches!((&*last, event), (JobEvent::Result(_), JobEvent::Result(_))));
        recording.events.push(copy(event));
        if matches!(event, JobEvent::Finished(_)) {
            self.memo.0.borrow_mut().extend(self.running.remove(id));
        }
    }
}
