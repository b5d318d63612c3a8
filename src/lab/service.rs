//! The lab's main loop: it turns commands into runs and jobs that take turns on one thread.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures::future::{AbortHandle, LocalBoxFuture, Shared, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt as _, StreamExt as _};

use super::backend::Device;
use super::protocol::{
    Command, Event, Job, JobEvent, JobId, KEYFRAME_INTERVAL, Origin, RunCommand, RunEvent, RunId, ShownFrame,
};
use super::{
    ChainRequest, Denoiser, Host, Model, Neighbours, Precision, Quantised, Workbench, bench, load_built_in,
    load_pretrained, run, run_chain,
};
use crate::data::Dataset;
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::nn::Architecture;

/// What every run and job shares.
pub struct Lab {
    pub workbench: Workbench,
    pub emit: Rc<dyn Fn(Event)>,
    /// The last set loaded, so that a reset downloads nothing.
    loaded: RefCell<Option<(String, Dataset)>>,
    announced: RefCell<String>,
}

/// What stays the same for all of a run's life.
pub struct Setting {
    pub data: Dataset,
    pub schedule: Schedule,
    /// As it was opened.
    pub model: Model,
}

type Opening = Shared<LocalBoxFuture<'static, Result<Rc<Setting>>>>;

/// Aborts its task when dropped.
struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

struct OpenRun {
    setting: Opening,
    inbox: UnboundedSender<RunCommand>,
    _task: Task,
}

/// Carries out commands until their sender is dropped.
pub async fn serve(host: Rc<dyn Host>, mut commands: UnboundedReceiver<Command>, emit: impl Fn(Event) + 'static) {
    let Some(Command::Start(settings)) = commands.next().await else { return };
    let emit: Rc<dyn Fn(Event)> = Rc::new(emit);
    let notices = emit.clone();
    let lab = match Workbench::open(host, settings, move |notice| notices(Event::Notice(notice))).await {
        Ok(workbench) => Rc::new(Lab { workbench, emit, loaded: RefCell::default(), announced: RefCell::default() }),
        Err(error) => return emit(Event::Failed(error.to_string())),
    };

    let mut tasks = FuturesUnordered::<LocalBoxFuture<Option<JobId>>>::new();
    let mut runs = HashMap::<RunId, OpenRun>::new();
    let mut jobs = HashMap::<JobId, Task>::new();
    loop {
        let command = futures::select_biased! {
            command = commands.next() => command,
            ended = tasks.select_next_some() => {
                ended.and_then(|job| jobs.remove(&job));
                continue;
            }
        };
        let spawn = |work: LocalBoxFuture<'static, ()>, job: Option<JobId>| {
            let (work, handle) = abortable(work);
            tasks.push(work.map(move |_| job).boxed_local());
            Task(handle)
        };
        match command {
            None => return,
            Some(Command::Start(_)) => {}
            Some(Command::Open(id, origin)) => {
                let setting = lab.clone().open(origin).boxed_local().shared();
                let (inbox, received) = mpsc::unbounded();
                let _task = spawn(lab.clone().keep_run(id, setting.clone(), received).boxed_local(), None);
                runs.insert(id, OpenRun { setting, inbox, _task });
            }
            Some(Command::Close(id)) => drop(runs.remove(&id)),
            Some(Command::Run(id, command)) => drop(runs.get(&id).map(|run| run.inbox.unbounded_send(command))),
            Some(Command::Job(run, id, job)) => {
                jobs.extend(
                    runs.get(&run).map(|run| {
                        (id, spawn(lab.clone().do_job(id, run.setting.clone(), job).boxed_local(), Some(id)))
                    }),
                );
            }
            Some(Command::Cancel(id)) => drop(jobs.remove(&id)),
            Some(Command::Bench) => (lab.emit)(match bench::measure(&lab.workbench, 4.0, 1).await {
                Ok(report) => Event::Bench(serde_json::to_string(&report).expect("a report is plain data")),
                Err(error) => Event::Failed(error.to_string()),
            }),
        }
    }
}

impl Lab {
    /// The device for this network, or for none, announced to the screen if it is new.
    pub async fn device(&self, architecture: Option<Architecture>) -> Result<Device> {
        let device = match architecture {
            Some(architecture) => self.workbench.device_for(architecture).await?,
            None => self.workbench.device().await?,
        };
        let description = device.executor.to_string();
        if self.announced.replace(description.clone()) != description {
            (self.emit)(Event::Device {
                backend: device.executor.name().into(),
                description,
                lacks_webgpu: self.workbench.lacks_webgpu,
            });
        }
        Ok(device)
    }

    async fn dataset(&self, name: &str) -> Result<Dataset> {
        if let Some((_, data)) = self.loaded.borrow().as_ref().filter(|(loaded, _)| loaded == name) {
            return Ok(data.clone());
        }
        let data = load_built_in(self.workbench.host.as_ref(), name).await?;
        self.loaded.replace(Some((name.into(), data.clone())));
        Ok(data)
    }

    async fn open(self: Rc<Self>, origin: Origin) -> Result<Rc<Setting>> {
        let (model, data) = match origin {
            Origin::Untrained(experiment) => {
                let data = self.dataset(&experiment.data).await?.limited(experiment.training_items)?;
                (Model::untrained(*experiment, data.info.clone())?, data)
            }
            Origin::Pretrained(name) => {
                (load_pretrained(self.workbench.host.as_ref(), &name).await?, self.dataset(&name).await?)
            }
        };
        self.device(None).await?;
        Ok(Rc::new(Setting { schedule: Schedule::new(&model.experiment.schedule)?, data, model }))
    }

    async fn keep_run(self: Rc<Self>, id: RunId, setting: Opening, inbox: UnboundedReceiver<RunCommand>) {
        match setting.await {
            Ok(setting) => run::keep(&self, id, &setting, inbox).await,
            Err(error) => (self.emit)(Event::Run(id, RunEvent::Failed(error.to_string()))),
        }
    }

    async fn do_job(self: Rc<Self>, id: JobId, setting: Opening, job: Job) {
        let emit = |event| (self.emit)(Event::Job(id, event));
        let work = async {
            let setting = setting.await?;
            match job {
                Job::Chain { request, shown } => {
                    self.chain(&setting, &request, &shown, |frame| emit(JobEvent::Frame(frame))).await?
                }
                Job::Neighbours(samples) => emit(JobEvent::Neighbours(
                    Neighbours::find(self.workbench.host.as_ref(), &setting.data, &samples).await,
                )),
            }
            Result::<()>::Ok(())
        };
        emit(JobEvent::Finished(work.await.err().map(|error| error.to_string())));
    }

    pub async fn chain(
        &self,
        setting: &Setting,
        request: &ChainRequest,
        shown: &[usize],
        mut deliver: impl FnMut(ShownFrame),
    ) -> Result<()> {
        let Setting { data, schedule, .. } = setting;
        let architecture =
            if let Denoiser::Network(frozen) = &request.denoiser { Some(frozen.architecture) } else { None };
        let mut index = 0_usize;
        let shape = data.info.shape;
        run_chain(
            &self.device(architecture).await?,
            request,
            (schedule, &data.info, Some(&data.training)),
            |t| shown.contains(&t),
            |frame| {
                let exact = request.precision == Precision::Details
                    || index.is_multiple_of(KEYFRAME_INTERVAL)
                    || index + 1 == shown.len();
                index += 1;
                let [x, estimate] = [&frame.x, &frame.estimate].map(|values| Quantised::new(values, shape));
                deliver(ShownFrame { t: frame.t, x, estimate, exact: exact.then_some(frame) });
            },
        )
        .await
    }
}
