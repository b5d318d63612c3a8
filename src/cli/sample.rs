use std::borrow::Cow;
use std::path::{Path, PathBuf};

use clap::Args;
use futures::executor::block_on;
use serde_json::json;

use super::flags::BackendFlags;
use super::model_flags::ModelFlags;
use super::output::spare_data_of;
use super::progress_bar;
use super::sampling_flags::SamplingFlags;
use crate::data::Classes;
use crate::diffusion::Coordinates;
use crate::error::{Error, Result};
use crate::lab::model::export::Format;
use crate::lab::{ChainRequest, Denoiser};
use crate::native::{CommandFiles, DenoiserSource, open_devices, sample_with, tell};

#[derive(Args)]
pub struct Arguments {
    /// How many samples to draw
    #[arg(long)]
    count: usize,
    /// Where to write them: .npy, .csv or .png, or the whole chain as .gif or .strip.png
    #[arg(long)]
    out: PathBuf,
    /// Also write every frame, from x_T on, to this .npy file, in the coordinates that the model was trained in
    #[arg(long)]
    trace: Option<PathBuf>,
    /// Also write the σ of each of those frames, the sampler, its network calls and each sample's class to this JSON file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    sampling: SamplingFlags,
    #[command(flatten)]
    backend: BackendFlags,
    #[command(flatten)]
    model: ModelFlags,
}

pub fn run(arguments: &Arguments, files: &CommandFiles) -> Result<()> {
    arguments.model.with(|source| write_samples(arguments, source, files))
}

fn write_samples(arguments: &Arguments, source: &DenoiserSource, files: &CommandFiles) -> Result<()> {
    let format = format_of(&arguments.out)?;
    let mut request = arguments.sampling.request(source, arguments.count)?;
    request.trace = arguments.trace.is_some() || format.shows_chain();
    request.validate(source)?;
    let schedule = source.schedule()?;
    if let Some(warning) = source.experiment().sampler_warning(&request.sampler, &schedule) {
        tell(format_args!("warning: {warning}"));
    }
    let out = files.output(&arguments.out)?;
    let trace = arguments.trace.as_deref().map(|path| files.output(path)).transpose()?;
    if trace.as_ref().is_some_and(|trace| format_of(trace.path()) != Ok(Format::Npy)) {
        return Err(Error::Setting("--trace needs a .npy file of its own".into()));
    }
    let report = arguments.report.as_deref().map(|path| files.output(path)).transpose()?;
    if let DenoiserSource::Network(model) = source {
        trace.iter().chain(&report).chain([&out]).try_for_each(|output| spare_data_of(model, output))?;
    }

    let (frames, divergence) = block_on(async {
        let selector = open_devices(arguments.backend.settings()).await?;
        let bar = progress_bar(0);
        let progress = |done, all| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        };
        sample_with(&selector, source, &request, progress).await
    })?;
    let data = source.data();
    let chain = ChainRequest::new(
        Denoiser::Exact,
        data,
        &request.sampler,
        request.sampler.plan(&schedule),
        0..1,
        request.classes,
    )
    .guided_from(request.guide.clone(), &request.sampler);
    let mut levels = chain.plan.state_levels();
    levels.truncate(if divergence.is_some() { frames.shape[0] } else { levels.len() });
    if let Some(trace) = trace {
        let mut traced = Cow::Borrowed(&frames);
        if source.coordinates() != Coordinates::Preserving {
            traced
                .to_mut()
                .scale_frames(data, &Vec::from_iter(levels.iter().map(|&level| source.coordinates().scale(level))));
        }
        trace.write_with(|file| traced.write_npy(file))?;
    }
    let labels =
        if request.classes == Classes::None { Vec::new() } else { data.labels(0..request.count, request.classes) };
    if let Some(report) = report {
        let sigma = Vec::from_iter(levels.iter().map(|level| level.sigma()));
        let classes = Vec::from_iter(labels.iter().map(|&label| &data.classes[label as usize]));
        let contents = json!({ "sigma": sigma, "network_calls": chain.network_calls(), "sampler": request.sampler, "classes": classes });
        report.write(format!("{contents:#}\n").as_bytes())?;
    }
    // A chain that has diverged has frames, but no samples.
    if divergence.is_none() || (format.shows_chain() && levels.len() > 1) {
        out.write_with(|file| format.write(&frames, data, &labels, file))?;
    }
    divergence.map_or(Ok(()), Err)
}

fn format_of(path: &Path) -> Result<Format> {
    let name = path.to_string_lossy();
    // The longest ending wins, so that .strip.png is not taken for .png.
    let format = name.match_indices('.').find_map(|(dot, _)| name[dot + 1..].parse().ok());
    format.ok_or_else(|| Error::Setting(format!("{name} must end in .npy, .csv, .png, .gif or .strip.png")))
}
