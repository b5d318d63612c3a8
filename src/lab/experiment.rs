use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::compute::Shape;
use crate::data::{DataInfo, ImageSet};
use crate::diffusion::{
    Objective, Output, Sampler, SamplerKind, Schedule, ScheduleKind, ScheduleSettings, Variance, Weighting,
};
use crate::error::{Error, Result};
use crate::nn::{Architecture, Optimiser, OptimiserKind};

/// Past this, a loss weight or a conversion to x̂₀ overflows f32 once it is squared.
const LARGEST_FACTOR: f64 = 1e17;

/// A named set of settings to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Recipe {
    /// The model of the derivation: linear schedule, ε output, simple loss, Adam, guidance 1.
    Ddpm,
    /// Whatever measures best. Its settings may change between releases.
    Fast,
}

/// Every setting of a run. The controls, the flags and the checkpoint all hold one of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Experiment {
    /// A built-in set's name, or the path of a CSV file of points.
    pub data: String,
    /// Trains on only this many items, spread over the classes.
    pub training_items: Option<usize>,
    /// The forward process.
    pub schedule: ScheduleSettings,
    /// Channels at the U-Net's upper level, or units in a hidden layer for points.
    pub width: usize,
    /// What the network predicts, and how its errors count.
    pub objective: Objective,
    /// How batches are drawn and the weights updated.
    pub optimiser: Optimiser,
    /// How chains are sampled.
    pub sampler: Sampler,
    /// Decides the first weights and every random draw of training.
    pub seed: u32,
}

impl Experiment {
    /// A recipe's settings for this data.
    pub fn new(data: &str, recipe: Recipe) -> Self {
        let images = ImageSet::named(data).is_some();
        let ddpm = Self {
            data: data.into(),
            training_items: None,
            schedule: ScheduleSettings::new(ScheduleKind::Linear, 1000),
            width: if images { 32 } else { 128 },
            objective: Objective { output: Output::Epsilon, weighting: Weighting::Simple },
            optimiser: Optimiser {
                kind: OptimiserKind::Adam,
                rate: 3e-3,
                warm_up: 50,
                decay_after: 0,
                gradient_limit: 1.0,
                average_decay: 0.999,
                batch: if images { 32 } else { 256 },
                stratified: false,
                label_dropout: 0.1,
            },
            sampler: Sampler {
                kind: SamplerKind::Ddpm,
                steps: 50,
                variance: Variance::Posterior,
                eta: 0.0,
                guidance: 1.0,
                clip: images,
            },
            seed: 0,
        };
        match recipe {
            Recipe::Ddpm => ddpm,
            Recipe::Fast => Self {
                schedule: ScheduleSettings::new(ScheduleKind::Cosine, 1000),
                objective: Objective { output: Output::V, weighting: Weighting::VError },
                optimiser: Optimiser {
                    // On the point network, Muon's own matrix products cost more than they save.
                    kind: if images { OptimiserKind::Muon } else { OptimiserKind::Adam },
                    rate: if images { 5e-3 } else { 1.2e-2 },
                    decay_after: if images { 100 } else { 200 },
                    stratified: true,
                    label_dropout: if images { 0.05 } else { 0.1 },
                    ..ddpm.optimiser
                },
                sampler: Sampler { guidance: if images { 2.0 } else { 1.0 }, ..ddpm.sampler },
                ..ddpm
            },
        }
    }

    pub(crate) fn is_on_images(&self) -> bool {
        self.built_in_shape().is_image()
    }

    /// The shape of the data, which for a file is always a point.
    pub(crate) fn built_in_shape(&self) -> Shape {
        ImageSet::named(&self.data).map_or(Shape::POINT, |_| ImageSet::SHAPE)
    }

    /// The recipe that this trains by, if any. The seed, the amount of data and the sampler do not count.
    pub(crate) fn recipe(&self) -> Option<Recipe> {
        Recipe::VARIANTS.iter().copied().find(|&recipe| {
            let Self { seed, training_items, sampler, .. } = *self;
            *self == Self { seed, training_items, sampler, ..Self::new(&self.data, recipe) }
        })
    }

    /// Whether weights trained under `self` still mean the same under `other`.
    pub(crate) fn keeps_weights(&self, other: &Self) -> bool {
        let objective = Objective { weighting: other.objective.weighting, ..self.objective };
        *other == Self { objective, optimiser: other.optimiser, sampler: other.sampler, ..self.clone() }
    }

    pub(crate) fn architecture(&self, data: &DataInfo) -> Architecture {
        Architecture { shape: data.shape, classes: data.classes.len(), width: self.width }
    }

    /// Checks every setting for data of this shape, and returns the schedule.
    pub(crate) fn validate(&self, shape: Shape) -> Result<Schedule> {
        let schedule = Schedule::new(&self.schedule)?;
        let architecture = Architecture { shape, classes: 0, width: self.width };
        architecture.validate()?;
        self.optimiser.validate(&architecture)?;
        self.sampler.validate(schedule.timesteps())?;

        let last = schedule.timesteps();
        let [amplification, _] = self.objective.output.to_estimate(&schedule, last);
        if amplification > LARGEST_FACTOR {
            return Err(Error::Setting(format!(
                "output epsilon cannot work on this schedule: ᾱ_T = {:.1e} underflows, so x̂₀ = (xₜ − √(1 − ᾱₜ) ε̂) / √ᾱₜ \
                 is undefined. Use output v, or a lower beta-end",
                schedule.alpha_bar(last)
            )));
        }
        let weight = |t| self.objective.output_weight(&schedule, t, self.sampler.variance);
        if let Some(t) = (1..=last).find(|&t| !(0.0..=LARGEST_FACTOR).contains(&weight(t))) {
            let Objective { output, weighting } = self.objective;
            return Err(Error::Setting(format!(
                "weighting {weighting} with output {output} overflows on this schedule at t = {t}. Choose another weighting or output"
            )));
        }
        Ok(schedule)
    }
}
