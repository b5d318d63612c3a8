use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::experiment::Experiment;
use crate::compute::Shape;
use crate::data::built_in_names;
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

/// The settings that depend on whether the data is points or images.
struct Tuning {
    width: usize,
    batch: usize,
    clip: bool,
    /// No less than the distance between any two items, outliers aside.
    diameter: f64,
    /// The mean and deviation of ln σ for EDM and for flows. An image's outline is decided at far more noise than a point's place.
    log_sigma: [f64; 2],
    /// For the recipes that are written in σ.
    guidance: f64,
    fast_optimiser: OptimiserKind,
    fast_rate: f64,
    fast_decay_after: u32,
    fast_label_dropout: f64,
    fast_guidance: f64,
}

const POINTS: Tuning = Tuning {
    width: 128,
    batch: 256,
    clip: false,
    diameter: 10.0,
    log_sigma: [-1.2, 1.2],
    guidance: 1.0,
    // On this small network, Muon's own matrix products cost more than they save.
    fast_optimiser: OptimiserKind::Adam,
    fast_rate: 1.2e-2,
    fast_decay_after: 200,
    fast_label_dropout: 0.1,
    fast_guidance: 1.0,
};

const IMAGES: Tuning = Tuning {
    width: 32,
    batch: 32,
    clip: true,
    diameter: 56.0,
    log_sigma: [0.2, 0.9],
    guidance: 1.3,
    fast_optimiser: OptimiserKind::Muon,
    fast_rate: 5e-3,
    fast_decay_after: 100,
    fast_label_dropout: 0.05,
    fast_guidance: 2.0,
};

impl Recipe {
    pub(super) fn experiment(self, data: &str, shape: Shape) -> Experiment {
        let mut experiment = self.plain(data, shape);
        experiment.hold_out = !built_in_names().contains(&data);
        if self == Self::Ddpm {
            experiment.objective.skip = true;
            experiment.optimiser = Optimiser { times: TimeDraw::Importance, ..Self::Fast.plain(data, shape).optimiser };
            experiment.optimiser.label_dropout = 0.1;
        }
        if shape.is_image() {
            experiment.mixer = true;
            let times = if self == Self::Fast { TimeDraw::Rising } else { experiment.optimiser.times };
            experiment.optimiser = Optimiser { rate: 1e-2, warm_up: 10, momentum: 0.8, times, ..experiment.optimiser };
        } else if self == Self::Ddpm {
            experiment.sampler.spacing = Spacing::Quadratic;
        }
        experiment
    }

    /// Without the mixer, the skip connection and the tuning that goes with them. For DDPM, these are the settings of
    /// 2020. Stored models were trained by these under the recipe's name, so they must not change.
    pub(crate) fn plain(self, data: &str, shape: Shape) -> Experiment {
        let tuning = if shape.is_image() { &IMAGES } else { &POINTS };
        match self {
            Self::Ddpm => ddpm(data, tuning),
            Self::Fast => fast(data, tuning),
            Self::Score => score(data, tuning),
            Self::Edm => edm(data, tuning),
            Self::Flow => flow(data, tuning),
        }
    }
}

fn ddpm(data: &str, tuning: &Tuning) -> Experiment {
    Experiment {
        data: data.into(),
        training_items: None,
        hold_out: false,
        schedule: ScheduleSettings::new(ScheduleKind::Linear, 1000),
        curve: Vec::new(),
        width: tuning.width,
        mixer: false,
        hide_time: false,
        coupling: Coupling::Independent,
        objective: Objective {
            output: Output::Epsilon,
            skip: false,
            weighting: Weighting::Simple,
            learned_variance: false,
        },
        optimiser: Optimiser {
            kind: OptimiserKind::Adam,
            rate: 3e-3,
            warm_up: 50,
            decay_after: 0,
            momentum: Optimiser::first_momentum(),
            gradient_limit: 1.0,
            average_decay: 0.999,
            batch: tuning.batch,
            times: TimeDraw::Uniform,
            log_sigma: Optimiser::edm_log_sigma(),
            stratified: false,
            label_dropout: 0.1,
        },
        sampler: Sampler { clip: tuning.clip, ..Sampler::plain(SamplerKind::Ddpm, 50) },
        seed: 0,
    }
}

fn fast(data: &str, tuning: &Tuning) -> Experiment {
    let ddpm = ddpm(data, tuning);
    Experiment {
        schedule: ScheduleSettings::new(ScheduleKind::Cosine, 1000),
        objective: Objective { output: Output::V, weighting: Weighting::VError, ..ddpm.objective },
        optimiser: Optimiser {
            kind: tuning.fast_optimiser,
            rate: tuning.fast_rate,
            decay_after: tuning.fast_decay_after,
            stratified: true,
            label_dropout: tuning.fast_label_dropout,
            ..ddpm.optimiser
        },
        sampler: Sampler { guidance: tuning.fast_guidance, ..ddpm.sampler },
        ..ddpm
    }
}

fn score(data: &str, tuning: &Tuning) -> Experiment {
    let fast = fast(data, tuning);
    Experiment {
        schedule: ScheduleSettings {
            sigma_range: [0.01, tuning.diameter],
            ..ScheduleSettings::new(ScheduleKind::Geometric, 10)
        },
        objective: Objective { output: Output::Score, skip: true, weighting: Weighting::Simple, ..fast.objective },
        sampler: Sampler {
            guidance: tuning.guidance,
            clip: tuning.clip,
            langevin_steps: Some(50),
            ..Sampler::plain(SamplerKind::Langevin, 10)
        },
        ..fast
    }
}

fn edm(data: &str, tuning: &Tuning) -> Experiment {
    let fast = fast(data, tuning);
    Experiment {
        schedule: ScheduleSettings::new(ScheduleKind::Geometric, 300),
        objective: Objective { output: Output::Edm, ..fast.objective },
        optimiser: Optimiser { times: TimeDraw::LogNormal, log_sigma: tuning.log_sigma, ..fast.optimiser },
        sampler: Sampler {
            spacing: Spacing::Karras,
            guidance: tuning.guidance,
            ..Sampler::plain(SamplerKind::Heun, 18)
        },
        ..fast
    }
}

fn flow(data: &str, tuning: &Tuning) -> Experiment {
    let fast = fast(data, tuning);
    Experiment {
        schedule: ScheduleSettings::new(ScheduleKind::Flow, 1000),
        objective: Objective { output: Output::Flow, weighting: Weighting::FlowError, ..fast.objective },
        optimiser: Optimiser { times: TimeDraw::LogNormal, log_sigma: tuning.log_sigma, ..fast.optimiser },
        sampler: Sampler {
            spacing: Spacing::Flow,
            guidance: tuning.guidance,
            clip: tuning.clip,
            ..Sampler::plain(SamplerKind::Euler, 50)
        },
        ..fast
    }
}
