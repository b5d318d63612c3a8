//! `scheduler_config.json`: the schedule, what the network predicts, and how a step is taken.

use serde_json::{Value, json};

use super::keys::Keys;
use crate::data::files::File;
use crate::diffusion::{BetaRange, Output, Sampler, SamplerKind, Schedule, ScheduleKind, ScheduleSettings, Variance};
use crate::error::Result;

pub const CLASSES: [(&str, SamplerKind); 2] =
    [("DDPMScheduler", SamplerKind::Ddpm), ("DDIMScheduler", SamplerKind::Ddim)];
const SCHEDULES: [(&str, ScheduleKind); 4] = [
    ("linear", ScheduleKind::Linear),
    ("scaled_linear", ScheduleKind::Quadratic),
    ("squaredcos_cap_v2", ScheduleKind::Cosine),
    ("sigmoid", ScheduleKind::Sigmoid),
];
const PREDICTIONS: [(&str, Output); 3] =
    [("epsilon", Output::Epsilon), ("sample", Output::X0), ("v_prediction", Output::V)];
const VARIANCES: [(&str, Variance); 3] =
    [("fixed_small", Variance::Posterior), ("fixed_large", Variance::Beta), ("fixed_small_log", Variance::Posterior)];
const USUAL_STEPS: usize = 50;

pub struct Scheduler {
    pub schedule: ScheduleSettings,
    /// See [`crate::Experiment::curve`].
    pub curve: Vec<f64>,
    pub output: Output,
    pub sampler: Sampler,
}

/// The log SNR after each of these steps.
fn curve_of(betas: Vec<f64>) -> Vec<f64> {
    Schedule::of_betas(betas).levels()[1..].iter().map(|level| level.log_snr()).collect()
}

/// `named` is the class that the pipeline's index gives it, which wins over the file's own.
pub fn read(file: &File, named: Option<SamplerKind>) -> Result<Scheduler> {
    let mut keys = Keys::of(file)?;
    let kind = named.map_or_else(|| keys.choose("_class_name", &CLASSES), Ok)?;
    keys.require("thresholding", false)?;
    keys.require("rescale_betas_zero_snr", false)?;
    keys.require("predict_epsilon", true)?;
    let clip = keys.take("clip_sample", true)?;
    if clip {
        keys.require("clip_sample_range", 1)?;
    }
    let variance = if kind == SamplerKind::Ddpm {
        keys.choose("variance_type", &VARIANCES)?
    } else {
        keys.require("set_alpha_to_one", true)?;
        Variance::Posterior
    };
    let timesteps = keys.take("num_train_timesteps", 1000)?;
    let beta_range = BetaRange::Given { start: keys.take("beta_start", 1e-4)?, end: keys.take("beta_end", 0.02)? };
    let (schedule, curve) = match keys.take::<Option<Vec<f64>>>("trained_betas", None)? {
        Some(betas) if betas.len() != timesteps || !betas.iter().all(|&beta| beta > 0.0 && beta < 1.0) => {
            return Err(keys.refusal("trained_betas", betas, &format!("{timesteps} values between 0 and 1")));
        }
        Some(betas) => (ScheduleSettings::new(ScheduleKind::Custom, timesteps), curve_of(betas)),
        None => {
            let usual = ScheduleSettings::new(keys.choose("beta_schedule", &SCHEDULES)?, timesteps);
            (if usual.kind.has_beta_range() { ScheduleSettings { beta_range, ..usual } } else { usual }, Vec::new())
        }
    };
    let output = keys.choose("prediction_type", &PREDICTIONS)?;
    // The first two pick the steps of a shorter chain, which is the user's choice here. This class reads none of the rest.
    keys.finish(&[
        "timestep_spacing",
        "steps_offset",
        "beta_schedule",
        "clip_sample_range",
        "dynamic_thresholding_ratio",
        "sample_max_value",
        "set_alpha_to_one",
        "skip_prk_steps",
        "tensor_format",
        "variance_type",
    ])?;
    Ok(Scheduler {
        schedule,
        curve,
        output,
        sampler: Sampler { variance, clip, ..Sampler::plain(kind, USUAL_STEPS.min(timesteps)) },
    })
}

fn name_of<T: PartialEq>(choices: &[(&'static str, T)], meaning: T) -> Option<&'static str> {
    choices.iter().find(|(_, known)| *known == meaning).map(|&(name, _)| name)
}

/// `table` is the schedule that `settings` give.
pub fn write(settings: ScheduleSettings, table: &Schedule, output: Output, sampler: &Sampler) -> Value {
    let kind = if sampler.is_deterministic() { SamplerKind::Ddim } else { SamplerKind::Ddpm };
    let mut config = json!({
        "_class_name": name_of(&CLASSES, kind),
        "num_train_timesteps": settings.timesteps,
        "prediction_type": name_of(&PREDICTIONS, output),
        "clip_sample": sampler.clip,
        // Trailing steps are our even ones. But with σ² = β, diffusers would leave the last one's noise in the image.
        "timestep_spacing": if (kind, sampler.variance) == (SamplerKind::Ddpm, Variance::Beta) { "leading" } else { "trailing" },
    });
    if kind == SamplerKind::Ddpm {
        config["variance_type"] = json!(name_of(&VARIANCES, sampler.variance));
    }
    let [start, end] = settings.beta_ends();
    // Diffusers caps no β of a family with a range, and its DDIM has no sigmoid.
    let is_same_there = |_: &&str| {
        let uncapped = Schedule::new(&ScheduleSettings { beta_range: BetaRange::Given { start, end }, ..settings });
        uncapped.as_ref() == Ok(table) && (kind, settings.kind) != (SamplerKind::Ddim, ScheduleKind::Sigmoid)
    };
    match name_of(&SCHEDULES, settings.kind).filter(is_same_there) {
        Some(name) => {
            config["beta_schedule"] = json!(name);
            config["beta_start"] = json!(start);
            config["beta_end"] = json!(end);
        }
        None => config["trained_betas"] = (1..=settings.timesteps).map(|t| table.beta(t)).collect(),
    }
    config
}
