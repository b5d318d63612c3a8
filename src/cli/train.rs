use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use futures::executor::block_on;
use serde::Serialize;

use super::data_flags::DataFlags;
use super::experiment_flags::ExperimentFlags;
use super::flags::{BackendFlags, set};
use super::output::spare_data_of;
use super::saver::Saver;
use super::{interrupt, print_json, progress_bar};
use crate::data::Dataset;

use crate::diffusion::Coupling;
use crate::error::{Error, Result};
use crate::lab::model::export::csv;
use crate::lab::{Backend, Model, Trainer, recent_loss};
use crate::native::{CommandFiles, OutputFile, is_checkpoint, open_devices, tell, train_with};

#[derive(Args)]
pub struct Arguments {
    /// A built-in set (spiral, moons, gaussians, rings, checkerboard, pinwheel, labelled-pinwheel, two-modes, mnist, fashion, noto-emoji) or a file or folder of points or images
    #[arg(long, required_unless_present_any = ["resume", "reflow"])]
    data: Option<String>,
    /// How many more steps to train
    #[arg(long)]
    steps: u32,
    /// Where to save the model, as safetensors
    #[arg(long)]
    out: PathBuf,
    /// Also save it this often while it trains; 0 saves only at the end
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    save_every: u32,
    /// Also write a CSV with a row for each step, with its loss
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Go on from this checkpoint, pretrained:NAME or model of diffusers, with its settings
    #[arg(long, value_name = "MODEL")]
    resume: Option<PathBuf>,
    /// Train a copy of this checkpoint or pretrained:NAME on its own pairs of noise and sample, to straighten its paths
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["resume", "data"])]
    reflow: Option<PathBuf>,
    /// Allow --resume on data other than the model's own
    #[arg(long, requires = "resume")]
    new_data: bool,
    /// Save only the averaged weights, at a quarter of the size
    #[arg(long)]
    slim: bool,
    #[command(flatten)]
    backend: BackendFlags,

    #[command(flatten)]
    experiment: ExperimentFlags,
    #[command(flatten, next_help_heading = "Data files")]
    reading: DataFlags,
}

impl Arguments {
    fn untrained(&self, name: &str) -> Result<(Model, Dataset)> {
        let whole = self.reading.load(name)?;
        let experiment = self.experiment.experiment(name, whole.info.shape)?;
        let data = experiment.divide(&whole)?;
        if data.held_out.count() > whole.held_out.count() {
            tell(format_args!(
                "{name}: {} items are held out, to measure against. --hold-out false trains on all.",
                data.held_out.count()
            ));
        }
        Ok((Model::untrained(experiment, data.info.clone())?, data))
    }

    fn reflowed(&self, path: &Path) -> Result<(Model, Dataset)> {
        let mut model = Model::open(path)?.reflowed()?;
        model.experiment = self.experiment.for_reflow(&model.experiment)?;
        model.experiment.validate(model.data.shape)?;
        let data = Dataset::absent(model.data.clone());
        Ok((model, data))
    }

    fn fine_tuned(&self, mut model: Model) -> Result<(Model, Dataset)> {
        let Some(name) = self.data.as_deref().filter(|_| self.new_data) else {
            return Err(Error::Data("this model came without data; add --data DATA --new-data to fine-tune it".into()));
        };
        model.experiment = self.experiment.for_fine_tuning(&model.experiment)?;
        model.experiment.validate(model.data.shape)?;
        let whole = self.reading.load_for(&model, Some(name))?;
        model.with_first_data(name, &whole)
    }

    fn resumed(&self, mut model: Model) -> Result<(Model, Dataset)> {
        if model.experiment.came_without_data() && model.experiment.coupling != Coupling::Reflow {
            return self.fine_tuned(model);
        }
        self.experiment.check_against(&model.experiment, model.data.shape)?;
        if model.experiment.coupling == Coupling::Reflow {
            if self.new_data {
                return Err(Error::Setting(
                    "a reflowed model trains on its teacher's samples, so it takes no --new-data".into(),
                ));
            }
            let data = Dataset::absent(model.data.clone());
            return Ok((model, data));
        }
        let data = model.experiment.divide(&self.reading.load_for(&model, self.data.as_deref())?)?;
        set(&mut model.experiment.data, self.data.clone());
        if data.info.shape != model.data.shape || data.info.classes != model.data.classes {
            return Err(Error::Data(format!(
                "cannot resume on {}: its shape or classes differ from the model's",
                model.experiment.data
            )));
        }
        if (data.info.hash, data.info.scaling) != (model.data.hash, model.data.scaling) && !self.new_data {
            return Err(Error::Data(format!(
                "{} is not the data that this model was trained on; add --new-data to go on with it",
                model.experiment.data
            )));
        }
        model.set_data(data.info.clone());
        Ok((model, data))
    }

    /// `--out` may replace the checkpoint that is resumed, and one that is kept in the data's folder.
    fn outputs(&self, model: &Model, files: &CommandFiles) -> Result<(OutputFile, Option<OutputFile>)> {
        let folder = Path::new(&model.experiment.data);
        let is_kept_with_data = self.reflow.is_none() && folder.is_dir() && is_checkpoint(&self.out);
        let is_replaced =
            |input: &Path| self.resume.as_deref() == Some(input) || (is_kept_with_data && input.starts_with(folder));
        let out = files.output_replacing(&self.out, is_replaced)?;
        let log = self.log.as_deref().map(|path| files.output(path)).transpose()?;
        log.iter().chain([&out]).try_for_each(|output| spare_data_of(model, output))?;
        Ok((out, log))
    }
}

pub fn run(arguments: &Arguments, files: &CommandFiles) -> Result<()> {
    let (model, data) = match (&arguments.resume, &arguments.reflow) {
        (Some(path), _) => arguments.resumed(Model::open(path)?)?,
        (_, Some(path)) => arguments.reflowed(path)?,
        _ => arguments.untrained(arguments.data.as_deref().expect("clap requires --data without --resume"))?,
    };
    let (out, log) = arguments.outputs(&model, files)?;
    // The model's own bytes may be going to standard output.
    let prints_summary = !out.is_stream();
    let schedule = model.experiment.build_schedule()?;
    let sampler_warning = model.experiment.sampler_warning(&model.experiment.sampler, &schedule);
    for warning in model.experiment.warnings(&schedule).chain(sampler_warning) {
        tell(format_args!("warning: {warning}"));
    }

    interrupt::catch()?;
    let path = arguments.out.display();
    let mut saver = Saver::new(out, arguments.slim, Duration::from_secs(arguments.save_every.into()));
    let (model, divergence, summary) = block_on(train(arguments, model, &data, &mut saver)).inspect_err(|_| {
        saver.saved_step.into_iter().for_each(|step| tell(format_args!("{path} holds the model of step {step}")));
    })?;
    let step = model.step();
    let interruption = interrupt::has_arrived().then(|| {
        Error::Setting(format!("interrupted at step {step}; {path} holds the model, and --resume goes on from it"))
    });
    let log = log.map(|file| (file, log_table(&model)));
    saver.finish(model).inspect_err(|_| divergence.iter().for_each(|cause| tell(format_args!("error: {cause}"))))?;
    log.map(|(file, table)| file.write(&table)).transpose()?;
    match divergence.or(interruption) {
        Some(error) => Err(error),
        None if prints_summary => print_json(&summary),
        None => Ok(()),
    }
}

/// The model's whole history, also from before a resumption.
fn log_table(model: &Model) -> Vec<u8> {
    let rows = (1_u32..).zip(&model.losses).map(|(step, loss)| [step.to_string(), loss.to_string()]);
    csv(std::iter::once(["step", "loss"].map(String::from)).chain(rows))
}

#[derive(Serialize)]
struct Summary {
    step: u32,
    samples_seen: u64,
    loss: Option<f64>,
    /// Of this command's training alone.
    seconds: f64,
    samples_per_second: f64,
    executor: String,
}

/// Returns what [`Trainer::finish`] does, and a summary.
async fn train(
    arguments: &Arguments,
    model: Model,
    data: &Dataset,
    saver: &mut Saver,
) -> Result<(Model, Option<Error>, Summary)> {
    let mut settings = arguments.backend.settings();
    if settings.backend == Backend::Gpu {
        settings.tiles = settings.tiles.or(model.tiles);
    }
    let selector = open_devices(settings).await?;
    selector.prefer(settings.tiles.or(model.tiles)).await;
    let executor = selector.device_to_train(&model).await?.executor;
    tell(format_args!("Training on {} with {executor}", model.experiment.data));

    let first_step = model.step();
    let seen = model.samples_seen;
    let bar = progress_bar(arguments.steps.into());
    let start = Instant::now();
    let watch = async |trainer: &mut Trainer| {
        if saver.is_due() {
            let model = trainer.snapshot().await?;
            bar.suspend(|| saver.save_progress(model));
        }
        let model = trainer.progress();
        bar.set_position((model.step().saturating_sub(first_step)).into());
        bar.set_message(recent_loss(&model.losses).map_or_else(String::new, |loss| format!("loss {loss:.4}")));
        Ok(if interrupt::has_arrived() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    let (model, divergence) = train_with(&selector, model, data, arguments.steps, watch).await?;
    drop(bar);
    let seconds = start.elapsed().as_secs_f64();
    let loss = recent_loss(&model.losses).map_or_else(String::new, |loss| format!(", loss {loss:.4}"));
    let rate = (model.samples_seen - seen) as f64 / seconds;
    tell(format_args!("Step {}{loss}, after {seconds:.1} s at {rate:.0} samples/s", model.step()));
    let summary = Summary {
        step: model.step(),
        samples_seen: model.samples_seen,
        loss: recent_loss(&model.losses),
        seconds,
        samples_per_second: rate,
        executor: executor.to_string(),
    };
    Ok((model, divergence, summary))
}
