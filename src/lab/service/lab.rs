use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::try_join_all;

use super::DeviceSelector;
use super::context::RunContext;
use super::device_check::Check;
use super::protocol::{Event, Job, JobEvent, KEYFRAME_INTERVAL, MeasurementRequest, ModelSource, Origin, ShownFrame};
use crate::data::{Dataset, built_in_names};
use crate::error::Result;
use crate::lab::device::{Device, Host};
use crate::lab::measure::{MeasureContext, MeasurementKind, MeasurementResult};
use crate::lab::model::abilities::Task;
use crate::lab::model::shipped::{ShippedModel, load_built_in, load_pretrained};
use crate::lab::model::{Frozen, Model, diffusers};
use crate::lab::sampling::{ChainContext, ChainRequest, Denoiser, Frame, Precision, Quantised, run_chain};

/// What every run and job shares: the devices, the data last loaded, and the way back to the screen.
pub struct Lab {
    pub selector: DeviceSelector,
    events: Rc<dyn Fn(Event)>,
    /// With its name or key, so that a reset downloads nothing.
    last_data: RefCell<Option<(String, Dataset)>>,
    /// The device that the screen was last told about.
    announced: RefCell<String>,
}

impl Lab {
    pub fn new(selector: DeviceSelector, events: Rc<dyn Fn(Event)>) -> Self {
        Self { selector, events, last_data: RefCell::default(), announced: RefCell::default() }
    }

    pub fn emit(&self, event: Event) {
        (self.events)(event);
    }

    pub fn host(&self) -> &dyn Host {
        self.selector.host.as_ref()
    }

    pub fn now(&self) -> f64 {
        self.selector.unreserved_time()
    }

    pub async fn device_passing(&self, checks: &[Check]) -> Result<Device> {
        Ok(self.announce(self.selector.device_passing(checks).await?))
    }

    async fn device_to_denoise(&self, denoiser: &Denoiser, context: &RunContext) -> Result<Device> {
        Ok(self.announce(self.selector.device_to_denoise(denoiser, context.data.info.shape).await?))
    }

    /// Tells the screen about the device, if it is new.
    fn announce(&self, device: Device) -> Device {
        let description = device.executor.to_string();
        // Once chains have used f16, a measurement that does not must not take that word off the screen.
        if !self.announced.borrow().starts_with(&description) {
            self.announced.replace(description.clone());
            self.emit(Event::Device {
                backend: device.executor.name().into(),
                description,
                tiles: device.executor.tiles(),
                is_hardware_gpu: device.executor.is_hardware_gpu(),
                lacks_webgpu: self.selector.lacks_webgpu,
            });
        }
        device
    }

    /// A built-in set by its name, or a user's own by its key in the blob store.
    async fn dataset(&self, name: &str, key: Option<&str>) -> Result<Dataset> {
        let host = self.host();
        let wanted = key.unwrap_or(name);
        if let Some((_, data)) = self.last_data.borrow().as_ref().filter(|(loaded, _)| loaded == wanted) {
            return Ok(data.clone());
        }
        let data = match key {
            Some(key) => Dataset::from_bytes(&host.fetch(key).await?)?,
            None => load_built_in(host, name).await?,
        };
        self.last_data.replace(Some((wanted.into(), data.clone())));
        Ok(data)
    }

    /// The model with its data, or without if what is at hand is not what it was trained on. `own` is the key and
    /// the name of any data of the user's.
    async fn with_data(&self, model: Model, own: Option<(&str, &str)>) -> Result<(Model, Dataset)> {
        let (key, new_name) = own.unzip();
        let name = &model.experiment.data;
        let built_in = built_in_names().contains(&name.as_str());
        let whole =
            if built_in || key.is_some() { Some(self.dataset(name, key.filter(|_| !built_in)).await?) } else { None };
        if let Some((whole, name)) = whole.as_ref().zip(new_name.filter(|_| model.experiment.came_without_data())) {
            return model.with_first_data(name, whole);
        }
        let whole = whole.map(|whole| model.without_unused_labels(whole));
        let candidates =
            whole.iter().flat_map(|whole| model.experiment.divide(whole).into_iter().chain([whole.clone()]));
        let data = candidates.into_iter().find(|data| {
            data.info.hash == model.data.hash
                && data.info.shape == model.data.shape
                && data.info.classes == model.data.classes
        });
        let data = data.unwrap_or_else(|| Dataset::absent(model.data.clone()));
        Ok((model, data))
    }

    pub async fn open(self: Rc<Self>, origin: Origin) -> Result<Rc<RunContext>> {
        let host = self.host();
        let key = origin.data.as_deref();
        let own = key.zip(Some(origin.data_name.as_str()));
        let stored = async |key: &str| Model::from_bytes(&host.fetch(key).await?);
        let mut shipped = None;
        let (mut model, data) = match origin.model {
            ModelSource::Untrained(experiment) => {
                let data = experiment.divide(&self.dataset(&experiment.data, key).await?)?;
                (Model::untrained(*experiment, data.info.clone())?, data)
            }
            ModelSource::Pretrained(name) => {
                shipped = ShippedModel::named(&name);
                self.with_data(load_pretrained(host, &name).await?, None).await?
            }
            ModelSource::Stored(model) => self.with_data(stored(&model).await?, own).await?,
            ModelSource::Reflow(model) => self.with_data(stored(&model).await?.reflowed()?, own).await?,
            ModelSource::Diffusers { inputs, source } => {
                let files = try_join_all(inputs.into_iter().map(|input| input.load(host))).await?;
                let model = diffusers::read(&files, source)?;
                drop(files);
                self.with_data(model, own).await?
            }
            ModelSource::Teacher(student) => {
                let student = stored(&student).await?;
                self.with_data(student.before_reflow().unwrap_or(student), own).await?
            }
        };
        if data.training.count() > 0 {
            model.drawing = origin.drawing.or(model.drawing);
        }
        self.selector.prefer(model.tiles).await;
        self.device_passing(&[]).await?;
        Ok(Rc::new(RunContext {
            schedule: Rc::new(model.experiment.build_schedule()?).into(),
            shipped,
            data,
            // A large model's weights never change here.
            snapshots: origin.snapshots && !model.architecture().is_large(),
            model,
        }))
    }

    pub async fn job(&self, context: &RunContext, mut job: Job, report: impl Fn(JobEvent)) -> Result<()> {
        weights_in(&mut job).for_each(|frozen| *frozen = frozen.restored(&context.model.average));
        match job {
            Job::Chain { request, frames } => {
                self.chain(context, &request, &frames, |frame| report(JobEvent::Frame(frame))).await
            }
            Job::Measurement(request) => {
                self.measure(context, &request, |result| report(JobEvent::Result(result))).await
            }
        }
    }

    async fn measure(
        &self,
        context: &RunContext,
        request: &MeasurementRequest,
        report: impl Fn(MeasurementResult),
    ) -> Result<()> {
        let RunContext { data, model, .. } = context;
        let stand_in = request.items.clone().map(|held_out| Dataset { held_out, ..data.clone() });
        let data = stand_in.as_ref().unwrap_or(data);
        if matches!(request.kind, MeasurementKind::Gradient(_) | MeasurementKind::GradientCheck(_))
            && context.abilities().can(Task::TRAINING)
        {
            self.device_passing(&[Check::training(model)]).await?;
        }
        let device = &self.device_to_denoise(&request.denoiser, context).await?;
        let schedule = &*context.schedule();
        let context = MeasureContext {
            device,
            denoiser: &request.denoiser,
            chain: ChainContext { schedule, data: &data.info, training: Some(&data.training) },
            data,
            abilities: context.abilities(),
            model: Some(model),
            variance: request.variance,
            seed: model.experiment.seed,
        };
        report(request.kind.measure(context, &report).await?);
        Ok(())
    }

    /// Delivers the frames with these indices, which rise.
    pub async fn chain(
        &self,
        context: &RunContext,
        request: &ChainRequest,
        frames: &[usize],
        mut deliver: impl FnMut(ShownFrame),
    ) -> Result<()> {
        if request.denoiser == Denoiser::Exact {
            context.abilities().check(Task::EXACT_DENOISER)?;
        }
        if let Some(frozen) = request.denoiser.frozen().filter(|_| request.steering.is_some()) {
            context.abilities().check(Task::LOSS_GUIDANCE)?;
            self.announce(
                self.selector.device_passing_with(&[Check::Steering(frozen.architecture)], Some(frozen)).await?,
            );
        }
        let data = &context.data;
        let schedule = &*context.schedule();
        let mut delivered = 0_usize;
        let quantise = |frame: Frame| {
            let is_keyframe = delivered.is_multiple_of(KEYFRAME_INTERVAL) || delivered + 1 == frames.len();
            delivered += 1;
            deliver(ShownFrame {
                level: frame.level,
                x: Quantised::new(&frame.x, data.info.shape),
                estimate: Quantised::new(&frame.estimate, data.info.shape),
                exact: (is_keyframe || request.precision == Precision::Details).then_some(frame),
            });
        };
        // Steering has checked the device as it is, with no tuning.
        let device = match request.steering {
            Some(_) => self.device_to_denoise(&request.denoiser, context).await?,
            None => self.announce(self.selector.device_to_sample(&request.denoiser, data.info.shape).await?),
        };
        let context = ChainContext { schedule, data: &data.info, training: Some(&data.training) };
        run_chain(&device, request, context, |index| frames.binary_search(&index).is_ok(), quantise).await
    }
}

/// Every copy of a network's weights that a job names.
fn weights_in(job: &mut Job) -> impl Iterator<Item = &mut Arc<Frozen>> {
    let (denoiser, guide) = match job {
        Job::Chain { request, .. } => (&mut request.denoiser, request.guide.as_mut()),
        Job::Measurement(MeasurementRequest { denoiser, kind: MeasurementKind::Quality(quality), .. }) => {
            (denoiser, quality.guide.as_mut())
        }
        Job::Measurement(request) => (&mut request.denoiser, None),
    };
    let own = if let Denoiser::Network(frozen) = denoiser { Some(frozen) } else { None };
    own.into_iter().chain(guide)
}
