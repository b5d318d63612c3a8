//! The lab's main loop: it turns commands into runs and jobs that take turns on one thread.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures::future::{AbortHandle, LocalBoxFuture, Shared, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt as _, StreamExt as _};

use super::devices::Device;
use super::protocol::{
    Command, Event, Job, JobEvent, JobId, KEYFRAME_INTERVAL, ModelSource, Origin, RunCommand, RunEvent, RunId,
    ShownFrame,
};
use super::run;
use crate::data::{Dataset, built_in_names};
use crate::diffusion::Schedule;
use crate::error::{Error, Result};
use crate::lab::measure::bench;
use crate::lab::model::import::Preview;
use crate::lab::{
    ChainRequest, Denoiser, DeviceSelector, Experiment, Host, Model, Neighbours, Precision, Quantised, load_built_in,
    load_pretrained, run_chain,
};
use crate::nn::Architecture;

/// What every run and job shares.
pub struct Lab {
    pub selector: DeviceSelector,
    pub emit: Rc<dyn Fn(Event)>,
    /// The last set loaded, so that a reset downloads nothing.
    loaded: RefCell<Option<(String, Dataset)>>,
    announced: RefCell<String>,
}

/// What stays the same for all of a run's life.
pub struct RunContext {
    pub data: Dataset,
    pub schedule: Schedule,
    /// As it was opened.
    pub model: Model,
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
    inbox: UnboundedSender<RunCommand>,
    _task: Task,
}

/// Carries out commands until their sender is dropped.
pub async fn serve(host: Rc<dyn Host>, mut commands: UnboundedReceiver<Command>, emit: impl Fn(Event) + 'static) {
    let Some(Command::Start(settings)) = commands.next().await else { return };
    let emit: Rc<dyn Fn(Event)> = Rc::new(emit);
    let notices = emit.clone();
    let lab = match DeviceSelector::open(host, settings, move |notice| notices(Event::Notice(notice))).await {
        Ok(selector) => Rc::new(Lab { selector, emit, loaded: RefCell::default(), announced: RefCell::default() }),
        Err(Error::Lost(cause)) => return emit(Event::Lost(cause)),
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
                let context = lab.clone().open(origin).boxed_local().shared();
                let (inbox, received) = mpsc::unbounded();
                let _task = spawn(lab.clone().keep_run(id, context.clone(), received).boxed_local(), None);
                runs.insert(id, OpenRun { context, inbox, _task });
            }
            Some(Command::Close(id)) => drop(runs.remove(&id)),
            Some(Command::Run(id, command)) => drop(runs.get(&id).map(|run| run.inbox.unbounded_send(command))),
            Some(Command::Job(run, id, job)) => {
                jobs.extend(
                    runs.get(&run).map(|run| {
                        (id, spawn(lab.clone().do_job(id, run.context.clone(), job).boxed_local(), Some(id)))
                    }),
                );
            }
            Some(Command::Read(id, inputs, reading)) => {
                let lab = lab.clone();
                let read = async move {
                    (lab.emit)(Event::Read(
                        id,
                        Box::new(Preview::of(lab.selector.host.as_ref(), id, inputs, &reading).await),
                    ))
                };
                jobs.insert(id, spawn(read.boxed_local(), Some(id)));
            }
            Some(Command::Cancel(id)) => drop(jobs.remove(&id)),
            Some(Command::Bench) => (lab.emit)(match bench::measure(&lab.selector, 4.0, 1).await {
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
            Some(architecture) => self.selector.device_for(architecture).await?,
            None => self.selector.device().await?,
        };
        let description = device.executor.to_string();
        if self.announced.replace(description.clone()) != description {
            (self.emit)(Event::Device {
                backend: device.executor.name().into(),
                description,
                tiles: device.executor.tiles(),
                lacks_webgpu: self.selector.lacks_webgpu,
            });
        }
        Ok(device)
    }

    /// A built-in set by its name, or a user's own by its key in the blob store.
    async fn dataset(&self, name: &str, key: Option<&str>) -> Result<Dataset> {
        let host = self.selector.host.as_ref();
        let wanted = key.unwrap_or(name);
        if let Some((_, data)) = self.loaded.borrow().as_ref().filter(|(loaded, _)| loaded == wanted) {
            return Ok(data.clone());
        }
        let data = match key {
            Some(key) => Dataset::from_bytes(&host.fetch(key).await?)?,
            None => load_built_in(host, name).await?,
        };
        self.loaded.replace(Some((wanted.into(), data.clone())));
        Ok(data)
    }

    /// The model with its data, or without if what is at hand is not what it was trained on.
    async fn with_data(&self, model: Model, key: Option<&str>) -> Result<(Model, Dataset)> {
        let Experiment { data: name, training_items, .. } = &model.experiment;
        let built_in = built_in_names().contains(&name.as_str());
        let whole =
            if built_in || key.is_some() { Some(self.dataset(name, key.filter(|_| !built_in)).await?) } else { None };
        let candidates =
            whole.iter().flat_map(|whole| whole.limited(*training_items).into_iter().chain([whole.clone()]));
        let data = candidates.into_iter().find(|data| {
            data.info.hash == model.data.hash
                && data.info.shape == model.data.shape
                && data.info.classes == model.data.classes
        });
        let data = data.unwrap_or_else(|| Dataset::absent(model.data.clone()));
        Ok((model, data))
    }

    async fn open(self: Rc<Self>, origin: Origin) -> Result<Rc<RunContext>> {
        let host = self.selector.host.as_ref();
        let key = origin.data.as_deref();
        let (model, data) = match origin.model {
            ModelSource::Untrained(experiment) => {
                let data = self.dataset(&experiment.data, key).await?.limited(experiment.training_items)?;
                (Model::untrained(*experiment, data.info.clone())?, data)
            }
            ModelSource::Pretrained(name) => self.with_data(load_pretrained(host, &name).await?, None).await?,
            ModelSource::Stored(model) => self.with_data(Model::from_bytes(&host.fetch(&model).await?)?, key).await?,
        };
        self.selector.prefer(model.tiles).await;
        self.device(None).await?;
        Ok(Rc::new(RunContext {
            schedule: Schedule::new(&model.experiment.schedule)?,
            data,
            model,
            snapshots: origin.snapshots,
        }))
    }

    async fn keep_run(self: Rc<Self>, id: RunId, context: Opening, inbox: UnboundedReceiver<RunCommand>) {
        match context.await {
            Ok(context) => run::keep(&self, id, &context, inbox).await,
            Err(error) => (self.emit)(Event::Run(id, RunEvent::Failed(error.to_string()))),
        }
    }

    async fn do_job(self: Rc<Self>, id: JobId, context: Opening, job: Job) {
        let emit = |event| (self.emit)(Event::Job(id, event));
        let work = async {
            let context = context.await?;
            match job {
                Job::Chain { request, shown } => {
                    self.chain(&context, &request, &shown, |frame| emit(JobEvent::Frame(frame))).await?
                }
                Job::MeasurementRequest(request) => {
                    request.carry_out(&self, &context, |result| emit(JobEvent::MeasurementResult(result))).await?
                }
                Job::Neighbours(samples) => emit(JobEvent::Neighbours(
                    Neighbours::find(self.selector.host.as_ref(), &context.data, &samples).await,
                )),
            }
            Result::<()>::Ok(())
        };
        match work.await {
            Err(Error::Lost(cause)) => (self.emit)(Event::Lost(cause)),
            outcome => emit(JobEvent::Finished(outcome.err().map(|error| error.to_string()))),
        }
    }

    pub async fn chain(
        &self,
        context: &RunContext,
        request: &ChainRequest,
        shown: &[usize],
        mut deliver: impl FnMut(ShownFrame),
    ) -> Result<()> {
        let RunContext { data, schedule, .. } = context;

        if request.denoiser == Denoiser::Exact {
            context.check_data()?;
        }
        let mut index = 0_usize;
        let shape = data.info.shape;
        run_chain(
            &self.device(request.denoiser.architecture()).await?,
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
