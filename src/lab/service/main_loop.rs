//! The lab's main loop: it turns commands into runs and jobs that take turns on one thread.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::task::{Context, Poll};

use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures::future::{AbortHandle, LocalBoxFuture, Shared, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt as _, StreamExt as _};

use super::context::RunContext;
use super::lab::Lab;
use super::protocol::{Command, Event, Job, JobEvent, JobId, RunCommand, RunEvent, RunId};
use super::run::Run;
use super::{DeviceSelector, bench, device_report};
use crate::error::{Error, Result};
use crate::lab::device::Host;
use crate::lab::model::import::Preview;

/// A run's context, which its jobs wait for while its data loads.
type Opening = Shared<LocalBoxFuture<'static, Result<Rc<RunContext>>>>;

/// It ends with the number of its job, if it is one.
type Work = LocalBoxFuture<'static, Option<JobId>>;

/// Aborts its task when dropped.
struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Task {
    fn new(job: Option<JobId>, work: impl Future<Output = ()> + 'static) -> (Self, Work) {
        let (work, handle) = abortable(work);
        (Self(handle), work.map(move |_| job).boxed_local())
    }
}

struct OpenRun {
    context: Opening,
    commands: UnboundedSender<RunCommand>,
    _task: Task,
}

struct Service {
    lab: Rc<Lab>,
    tasks: FuturesUnordered<Work>,
    /// Work that reserves the device for part of its time. Only the first runs. Until it reserves the device the tasks
    /// run too, since one of them may hold the selector that it waits for.
    timings: VecDeque<Work>,
    runs: HashMap<RunId, OpenRun>,
    jobs: HashMap<JobId, Task>,
}

/// Carries out commands until their sender is dropped.
pub async fn serve(host: Rc<dyn Host>, mut commands: UnboundedReceiver<Command>, emit: impl Fn(Event) + 'static) {
    let Some(Command::Start(settings)) = commands.next().await else { return };
    let emit: Rc<dyn Fn(Event)> = Rc::new(emit);
    let notices = emit.clone();
    match DeviceSelector::open(host, settings, move |notice| notices(Event::Notice(notice))).await {
        Ok(selector) => serve_on(selector, commands, emit).await,
        Err(Error::Lost(cause)) => emit(Event::Lost(cause)),
        Err(error) => emit(Event::Failed(error.to_string())),
    }
}

/// The same, once the devices are open.
pub async fn serve_on(selector: DeviceSelector, mut commands: UnboundedReceiver<Command>, emit: Rc<dyn Fn(Event)>) {
    let lab = Rc::new(Lab::new(selector, emit));
    let mut service = Service {
        lab,
        tasks: FuturesUnordered::new(),
        timings: VecDeque::new(),
        runs: HashMap::new(),
        jobs: HashMap::new(),
    };
    loop {
        futures::select_biased! {
            command = commands.next() => {
                let Some(command) = command else { return };
                service.carry_out(command);
            }
            ended = std::future::poll_fn(|context| service.poll_work(context)).fuse() => {
                drop(ended.and_then(|job| service.jobs.remove(&job)));
            }
        }
    }
}

impl Service {
    /// Moves all the work on, until one piece of it ends.
    fn poll_work(&mut self, context: &mut Context) -> Poll<Option<JobId>> {
        if let Some(ended @ Poll::Ready(_)) = self.timings.front_mut().map(|timing| timing.poll_unpin(context)) {
            self.timings.pop_front();
            return ended;
        }
        if self.lab.selector.is_reserved() || self.tasks.is_empty() {
            return Poll::Pending;
        }
        self.tasks.poll_next_unpin(context).map(Option::flatten)
    }

    fn carry_out(&mut self, command: Command) {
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
            Command::Read(id, request) => {
                let read = async move {
                    let preview = Preview::of(lab.host(), id, *request).await;
                    lab.emit(Event::Read(id, Box::new(preview)));
                };
                self.jobs.insert(id, self.spawn(Some(id), read));
            }
            Command::Cancel(id) => drop(self.jobs.remove(&id)),
            Command::Bench => self.timings.push_back(serve_bench(lab).map(|()| None).boxed_local()),
            Command::CheckDevice(id) => {
                let (task, work) = Task::new(Some(id), async move {
                    let send = |report| lab.emit(Event::DeviceReport(id, report));
                    send(device_report::write(&lab.selector, &send).await);
                });
                self.timings.push_back(work);
                self.jobs.insert(id, task);
            }
        }
    }

    fn spawn(&self, job: Option<JobId>, work: impl Future<Output = ()> + 'static) -> Task {
        let (task, work) = Task::new(job, work);
        self.tasks.push(work);
        task
    }
}

async fn serve_bench(lab: Rc<Lab>) {
    lab.emit(match bench::measure(&lab.selector, 4.0, 1).await {
        Ok(report) => Event::Bench(serde_json::to_string(&report).expect("a report is plain data")),
        Err(Error::Lost(cause)) => Event::Lost(cause),
        Err(error) => Event::Failed(error.to_string()),
    });
}

async fn serve_run(lab: Rc<Lab>, id: RunId, context: Opening, commands: UnboundedReceiver<RunCommand>) {
    let opening = async {
        let context = context.await?;
        Ok::<_, Error>((context.before_reflow(lab.host()).await?, context))
    };
    match opening.await {
        Ok((teacher, context)) => Run::new(&lab, id, &context, commands).serve(teacher).await,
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
