//! A whole model, from its files and to them.

use serde_json::{Value, json};

use super::keys::Keys;
use super::layout::{INDEX, Layout, NETWORK, SCHEDULER, WEIGHTS_STEM};
use super::scheduler_config::Scheduler;
use super::source::Source;
use super::{network_config, scheduler_config, weights};
use crate::data::DataInfo;
use crate::data::files::File;
use crate::diffusion::{Objective, Output, SamplerKind, TimeDraw};
use crate::error::{Error, Result};
use crate::lab::model::{Experiment, Model, Recipe};
use crate::nn::{Architecture, Network, Optimiser, OptimiserKind};

/// Each with the sampler that it turns any scheduler into.
const PIPELINES: [(&str, Option<SamplerKind>); 2] = [("DDPMPipeline", None), ("DDIMPipeline", Some(SamplerKind::Ddim))];
const FINE_TUNING_BATCH: usize = 8;

/// All that is known of a model before its weights are read.
#[derive(Clone, Debug)]
pub struct Description {
    pub experiment: Experiment,
    pub data: DataInfo,
    pub parameters: u64,
    /// Of one call on one image.
    pub flop: f64,
}

fn named<'a>(files: &'a [File], name: &str) -> Result<&'a File> {
    files.iter().find(|file| file.name == name).ok_or_else(|| Error::File(format!("{name} is missing")))
}

/// Refuses a pipeline with any other part, such as a decoder of latents. Returns the class of its scheduler.
fn read_index(file: &File) -> Result<Option<SamplerKind>> {
    let mut keys = Keys::of(file)?;
    let imposed = keys.choose("_class_name", &PIPELINES)?;
    let network: Option<[String; 2]> = keys.take("unet", None)?;
    network.iter().try_for_each(|[_, class]| keys.meaning("unet", class, &[(network_config::CLASS, ())]))?;
    let scheduler: Option<[String; 2]> = keys.take("scheduler", None)?;
    let kind = scheduler.map(|[_, class]| keys.meaning("scheduler", &class, &scheduler_config::CLASSES)).transpose()?;
    keys.finish(&[])?;
    Ok(imposed.or(kind))
}

/// The files do not say how it was trained, so these settings are ours for fine-tuning it.
fn experiment_of(architecture: Architecture, Scheduler { schedule, curve, output, sampler }: Scheduler) -> Experiment {
    let usual = Experiment::for_shape("", architecture.shape, Recipe::Ddpm);
    let optimiser = Optimiser {
        kind: OptimiserKind::Adam,
        rate: 2e-5,
        decay_after: 0,
        batch: FINE_TUNING_BATCH.min(architecture.max_batch()),
        times: TimeDraw::Uniform,
        label_dropout: if architecture.classes == 0 { usual.optimiser.label_dropout } else { 0.0 },
        ..usual.optimiser
    };
    Experiment {
        schedule,
        curve,
        width: architecture.width,
        mixer: false,
        unet2d: architecture.unet2d,
        objective: Objective { skip: false, weighting: output.own_weighting(), ..Objective::plain(output) },
        optimiser,
        sampler,
        ..usual
    }
}

/// From the layout's configurations alone. It refuses whatever [`read`] would, but for a fault in the weights.
pub fn describe(layout: &Layout, files: &[File]) -> Result<Description> {
    let scheduler_class = layout.index.as_ref().map(|name| read_index(named(files, name)?)).transpose()?;
    let architecture = network_config::read(named(files, &layout.network)?)?;
    let scheduler = scheduler_config::read(named(files, &layout.scheduler)?, scheduler_class.flatten())?;
    let Architecture { shape, classes, unet2d, .. } = architecture;
    let experiment = experiment_of(architecture, scheduler);
    experiment.validate(shape)?;
    let size = unet2d.expect("the configuration gives one").size(shape, classes);
    let data = DataInfo::new(shape, 0, (0..classes).map(|class| class.to_string()).collect(), None, 0);
    Ok(Description { experiment, data, parameters: size.parameters, flop: size.flop as f64 })
}

pub fn read(files: &[File], source: Source) -> Result<Model> {
    let layout = Layout::find(&Vec::from_iter(files.iter().map(|file| file.name.as_str())))?;
    let Description { experiment, data, .. } = describe(&layout, files)?;
    let parameters = Network::new(&experiment.architecture(&data)).parameters;
    let weights = weights::read(named(files, &layout.weights)?, &parameters)?;
    Ok(Model { source: Some(source), ..Model::with_weights(experiment, data, weights) })
}

/// The files of a `DDPMPipeline` with the model's averaged weights.
pub fn write(model: &Model) -> Result<Vec<File>> {
    let experiment = &model.experiment;
    let Some(unet) = &experiment.unet2d else {
        return Err(Error::Setting(
            "diffusers has no class for Backstep's own networks. Export this model for PyTorch, or train one with \
             --network unet2d"
                .into(),
        ));
    };
    let (output, sign) = match experiment.objective.raw_output() {
        Output::Score => (Output::Epsilon, -1.0),
        Output::Edm => (Output::V, -1.0),
        output => (output, 1.0),
    };
    let architecture = model.architecture();
    let scheduler =
        scheduler_config::write(experiment.schedule, &experiment.build_schedule()?, output, &experiment.sampler);
    let index = json!({
        "_class_name": PIPELINES[0].0,
        "unet": ["diffusers", network_config::CLASS],
        "scheduler": ["diffusers", scheduler["_class_name"]],
    });
    let text = |value: Value| format!("{value:#}\n").into_bytes();
    let files = [
        (INDEX.into(), text(index)),
        (format!("unet/{NETWORK}"), text(network_config::write(unet, architecture))),
        (
            format!("unet/{WEIGHTS_STEM}safetensors"),
            weights::write(&Network::new(&architecture).parameters, &model.average, sign),
        ),
        (format!("scheduler/{SCHEDULER}"), text(scheduler)),
        ("README.md".into(), readme(model, unet.learns_no_class).into_bytes()),
    ];
    Ok(files.map(|(name, bytes)| File { name, bytes }).into())
}

fn readme(model: &Model, learns_no_class: bool) -> String {
    let steps = model.experiment.sampler.steps;
    let classes = model.data.classes.len();
    // As JSON in an indented block, a user's names stay text.
    let origin = model.source.as_ref().map_or_else(String::new, |source| {
        format!("\nIt began as this model, whose licence still applies:\n\n    {}\n", json!(source))
    });
    let no_class = if learns_no_class { format!(" Label {classes} means no class.") } else { String::new() };
    let call = match classes {
        0 => format!("    image = pipeline(num_inference_steps={steps}).images[0]\n"),
        _ => format!(
            "    output = pipeline.unet(x, timestep, class_labels=labels).sample\n\n\
             The pipeline itself passes no labels, so step `pipeline.scheduler` in a loop of your own.{no_class} \
             Labels count from 0 through these classes:\n\n    {}\n",
            json!(model.data.classes)
        ),
    };
    format!(
        "# A diffusion model of {}\n\nExported from Backstep after {} steps of training there.\n\n    \
         from diffusers import DDPMPipeline\n    pipeline = DDPMPipeline.from_pretrained(\"path/to/this/folder\")\n{call}{origin}",
        model.data.shape,
        model.step()
    )
}
