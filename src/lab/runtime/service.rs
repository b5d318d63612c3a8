//! The lab's main loop: it turns commands into runs and jobs that take turns on one thread.

use std::collections::HashMap;
use std::rc::Rc;

use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures::future::{AbortHandle, LocalBoxFuture, Shared, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt as _, StreamExt as _};

use super::context::RunContext;
use super::lab::Lab;
use super::protocol::{Command, Event, Job, JobEvent, JobId, RunCommand, RunEvent, RunId};
use super::run::Run;
use crate::error::{Error, Result};
use crate::lab::measure::bench;
use crate::lab::model::import::Preview;
use crate::lab::{DeviceSelector, Host};

/// A run's context, which its jobs wait for while its data loads.
type Opening = Shared<LocalBoxFuture<'static, Result<Rc<RunContext>>>>;

/// Aborts its task when dropped.
struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

struct OpenRun {
    context: Opening,
    commands: UnboundedSender<RunCommand>,
    _task: Task,
}

struct Service {
    lab: Rc<Lab>,
    /// Each ends with the number of its job, if it is one.
    tasks: FuturesUnordered<LocalBoxFuture<'static, Option<JobId>>>,
    runs: HashMap<RunId, OpenRun>,
    jobs: HashMap<JobId, Task>,
}

/// Carries out commands until their sender is dropped.
pub async fn serve(host: Rc<dyn Host>, mut commands: UnboundedReceiver<Command>, emit: impl Fn(Event) + 'static) {
    let Some(Command::Start(settings)) = commands.next().await else { return };
    let emit: Rc<dyn Fn(Event)> = Rc::new(emit);
    let notices = emit.clone();
    let lab = match DeviceSelector::open(host, settings, move |notice| notices(Event::Notice(notice))).await {
        Ok(selector) => Rc::new(Lab::new(selector, emit)),
        Err(Error::Lost(cause)) => return emit(Event::Lost(cause)),
        Err(error) => return emit(Event::Failed(error.to_string())),
    };
    let mut service = Service { lab, tasks: FuturesUnordered::new(), runs: HashMap::new(), jobs: HashMap::new() };
    loop {
        futures::select_biased! {
            command = commands.next() => {
                let Some(command) = command else { return };
                service.carry_out(command).await;
            }
            ended = service.tasks.select_next_some() => drop(ended.and_then(|job| service.jobs.remove(&job))),
        }
    }
}

impl Service {
    async fn carry_out(&mut self, command: Command) {
        let lab = self.lab.clone();
        match command {
            Command::Start(_) => {}
            Command::Open(id, origin) => {
                let context = lab.clone().open(origin).boxed_local().shared();
                let (commands, received) = mpsc::unbounded();
                let _task = self.spawn(None, serve_run(lab, id, context.clone(), received));
                self.runs.insert(id, OpenRun { context, commands, _task });
            }
            Command::Close(id) => drop(self.runs.remove(&id)),
            Command::Run(id, command) => drop(self.runs.get(&id).map(|run| run.commands.unbounded_send(command))),
            Command::Job(run, id, job) => {
                let Some(run) = self.runs.get(&run) else { return };
                self.jobs.insert(id, self.spawn(Some(id), serve_job(lab, id, run.context.clone(), job)));
            }
            Command::Read(id, inputs, reading) => {
                let read = async move {
                    let preview = Preview::of(lab.host(), id, inputs, &reading).await;
                    lab.emit(Event::Read(id, Box::new(preview)));
                };
                self.jobs.insert(id, self.spawn(Some(id), read));
            }
            Command::Cancel(id) => drop(self.jobs.remove(&id)),
            // Everything else waits, so that nothing takes time from what is measured.
            Command::Bench => lab.emit(match bench::measure(&lab.selector, 4.0, 1).await {
                Ok(report) => Event::Bench(serde_json::to_string(&report).expect("a report is plain data")),
                Err(error) => Event::Failed(error.to_string()),
            }),
        }
    }

    fn spawn(&self, job: Option<JobId>, work: impl Future<Output = ()> + 'static) -> Task {
        let (work, handle) = abortable(work);
        self.tasks.push(work.map(move |_| job).boxed_local());
        Task(handle)
    }
}

async fn serve_run(lab: Rc<Lab>, id: RunId, context: Opening, commands: UnboundedReceiver<RunCommand>) {
    match context.await {
        Ok(context) => Run::new(&lab, id, &context, commands).serve().await,
        Err(error) => lab.emit(Event::Run(id, RunEvent::Failed(error.to_string()))),
    }
}

async fn serve_job(lab: Rc<Lab>, id: JobId, context: Opening, job: Job) {
    let report = |event| lab.emit(Event::Job(id, event));
    match async { lab.job(&*context.await?, job, report).await }.await {
        Err(Error::Lost(cause)) => lab.emit(Event::Lost(cause)),
        outcome => report(JobEvent::Finished(outcome.err().map(|error| error.to_string()))),
    }
}
