use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::experiment::Experiment;
use crate::compute::Shape;
use crate::data::{ImageSet, built_in_names};
use crate::diffusion::{
    Coupling, Objective, Output, Sampler, SamplerKind, ScheduleKind, ScheduleSettings, Spacing, TimeDraw, Weighting,
};
use crate::nn::{Optimiser, OptimiserKind};

/// A named set of settings to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Recipe {
    /// The model of the derivation: linear schedule, ε output, simple loss and ancestral sampling. The rest is tuned.
    Ddpm,
    /// Whatever measures best. Its settings may change between releases.
    Fast,
    /// Denoising score matching (Song and Ermon, 2019): ten geometric levels, and annealed Langevin sampling.
    Score,
    /// EDM (Karras et al., 2022): a preconditioned network, log-normal noise levels and Heun's method.
    Edm,
    /// Flow matching (Lipman et al., 2022; Liu et al., 2022): the velocity on a straight line, and Euler's method.
    Flow,
}

/// The σ at which an image's class is decided. Guidance above them shifts its colours, and below them overdoes its contrast.
pub(super) const FAST_GUIDANCE_INTERVAL: [f64; 2] = [1.5, 6.0];

/// The settings that depend on whether the data is points or images.
struct Tuning {
    width: usize,
    mixer: bool,
    optimiser: Optimiser,
    clip: bool,
    ddpm_spacing: Spacing,
    fast_output: Output,
    fast_times: TimeDraw,
    fast_guidance: f64,
    fast_guidance_interval: Option<[f64; 2]>,
    /// For the recipes that are written in σ.
    guidance: f64,
    /// No less than the distance between any two items, outliers aside.
    diameter: f64,
    /// The mean and deviation of ln σ for EDM and for flows. An image's outline is decided at far more noise than a point's place.
    log_sigma: [f64; 2],
}

impl Tuning {
    fn of(shape: Shape) -> Self {
        if shape.is_image() { Self::images(shape) } else { Self::points() }
    }

    fn points() -> Self {
        Self {
            width: 128,
            mixer: false,
            optimiser: Optimiser {
                // On this small network, Muon's own matrix products cost more than they save.
                kind: OptimiserKind::Adam,
                rate: 1.2e-2,
                warm_up: 50,
                decay_after: 200,
                momentum: Optimiser::first_momentum(),
                gradient_limit: 1.0,
                average_decay: 0.999,
                batch: 256,
                times: TimeDraw::Uniform,
                log_sigma: Optimiser::edm_log_sigma(),
                stratified: true,
                label_dropout: 0.1,
            },
            clip: false,
            ddpm_spacing: Spacing::Quadratic,
            fast_output: Output::V,
            fast_times: TimeDraw::Uniform,
            fast_guidance: 1.0,
            fast_guidance_interval: None,
            guidance: 1.0,
            diameter: 10.0,
            log_sigma: Optimiser::edm_log_sigma(),
        }
    }

    fn images(shape: Shape) -> Self {
        Self {
            width: 32,
            mixer: true,
            optimiser: Optimiser {
                kind: OptimiserKind::Muon,
                rate: 1e-2,
                warm_up: 10,
                decay_after: 100,
                momentum: 0.8,
                batch: 32,
                label_dropout: 0.05,
                ..Self::points().optimiser
            },
            clip: true,
            ddpm_spacing: Spacing::Even,
            // To give v, the U-Net must carry all of xₜ's noise to its output, and what it misses stays in the samples
            // as grain. Colour has three times as much to carry through the same channels.
            fast_output: if shape.channels > 1 { Output::X0 } else { Output::V },
            fast_times: TimeDraw::Rising,
            fast_guidance: 1.5,
            fast_guidance_interval: Some(FAST_GUIDANCE_INTERVAL),
            guidance: 1.3,
            diameter: 2.0 * (shape.len() as f64).sqrt(),
            log_sigma: [0.2, 0.9],
        }
    }
}

impl Experiment {
    /// A recipe's settings for a built-in set, or for a file of points. For a file of images, start from
    /// `mnist`'s, or for colour `noto-emoji`'s, and change `data`.
    pub fn new(data: &str, recipe: Recipe) -> Self {
        Self::for_shape(data, Self::built_in_shape(data), recipe)
    }

    pub(crate) fn built_in_shape(data: &str) -> Shape {
        ImageSet::named(data).map_or(Shape::POINT, |set| set.shape)
    }

    pub(crate) fn for_shape(data: &str, shape: Shape, recipe: Recipe) -> Self {
        recipe.experiment(data, shape)
    }

    /// The recipe that this trains by, if any. The seed, the amount of data and the sampler do not count.
    pub(crate) fn recipe(&self, shape: Shape) -> Option<Recipe> {
        Recipe::VARIANTS.iter().copied().find(|&recipe| {
            let Self { seed, training_items, hold_out, sampler, .. } = *self;
            *self == Self { seed, training_items, hold_out, sampler, ..Self::for_shape(&self.data, shape, recipe) }
        })
    }
}

impl Recipe {
    /// Its settings for this data, before any choice of the user's.
    pub(super) fn experiment(self, data: &str, shape: Shape) -> Experiment {
        let tuning = Tuning::of(shape);
        let Method { schedule, output, weighting, optimiser, sampler } = self.method(&tuning);
        Experiment {
            data: data.into(),
            training_items: None,
            hold_out: !built_in_names().contains(&data),
            schedule,
            curve: Vec::new(),
            width: tuning.width,
            mixer: tuning.mixer,
            unet2d: None,
            hide_time: false,
            coupling: Coupling::Independent,
            objective: Objective { skip: output.needs_skip(), weighting, ..Objective::plain(output) },
            optimiser,
            sampler,
            seed: 0,
        }
    }

    fn method(self, tuning: &Tuning) -> Method {
        let Tuning { optimiser, clip, guidance, log_sigma, .. } = *tuning;
        let log_normal = Optimiser { times: TimeDraw::LogNormal, log_sigma, ..optimiser };
        match self {
            Self::Ddpm => Method {
                schedule: ScheduleSettings::new(ScheduleKind::Linear, 1000),
                output: Output::Epsilon,
                weighting: Weighting::Simple,
                optimiser: Optimiser { times: TimeDraw::Importance, label_dropout: 0.1, ..optimiser },
                sampler: Sampler { spacing: tuning.ddpm_spacing, clip, ..Sampler::plain(SamplerKind::Ddpm, 50) },
            },
            Self::Fast => Method {
                schedule: ScheduleSettings::new(ScheduleKind::Cosine, 1000),
                output: tuning.fast_output,
                weighting: tuning.fast_output.own_weighting(),
                optimiser: Optimiser { times: tuning.fast_times, ..optimiser },
                sampler: Sampler {
                    guidance: tuning.fast_guidance,
                    guidance_interval: tuning.fast_guidance_interval,
                    clip,
                    ..Sampler::plain(SamplerKind::Ddpm, 50)
                },
            },
            Self::Score => Method {
                schedule: ScheduleSettings {
                    sigma_range: [0.01, tuning.diameter],
                    ..ScheduleSettings::new(ScheduleKind::Geometric, 10)
                },
                output: Output::Score,
                weighting: Weighting::Simple,
                optimiser,
                sampler: Sampler {
                    guidance,
                    clip,
                    langevin_steps: Some(50),
                    ..Sampler::plain(SamplerKind::Langevin, 10)
                },
            },
            Self::Edm => Method {
                schedule: ScheduleSettings::new(ScheduleKind::Geometric, 300),
                output: Output::Edm,
                weighting: Weighting::VError,
                optimiser: log_normal,
                sampler: Sampler { spacing: Spacing::Karras, guidance, ..Sampler::plain(SamplerKind::Heun, 18) },
            },
            Self::Flow => Method {
                schedule: ScheduleSettings::new(ScheduleKind::Flow, 1000),
                output: Output::Flow,
                weighting: Weighting::FlowError,
                optimiser: log_normal,
                sampler: Sampler { guidance, ..Sampler::even_euler(50, clip) },
            },
        }
    }
}

/// What sets one recipe apart from the others.
struct Method {
    schedule: ScheduleSettings,
    output: Output,
    weighting: Weighting,
    optimiser: Optimiser,
    sampler: Sampler,
}
