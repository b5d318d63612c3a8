use serde::{Deserialize, Serialize};

use super::abilities::{Abilities, Task};
use super::time_input::TimeInput;
use crate::compute::Shape;
use crate::data::{DataInfo, Dataset};
use crate::diffusion::{
    Coupling, Objective, Output, Sampler, Schedule, ScheduleKind, ScheduleSettings, TimeSlots, Variance,
};
use crate::error::{Error, Result};
use crate::nn::{Architecture, Optimiser, Unet2d};

/// Past this, a loss weight or a conversion to x̂₀ overflows f32 once it is squared.
const LARGEST_FACTOR: f64 = 1e17;

/// Every setting of a run. The controls, the flags and the checkpoint all hold one of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Experiment {
    /// A built-in set's name, or the path of a data file or folder. Empty for a model that came without data.
    pub data: String,
    /// Trains on only this many items, spread over the classes.
    pub training_items: Option<usize>,
    /// Keeps a tenth of a large set from training, to measure against, unless it has a test split or `training_items`
    /// is given.
    #[serde(default)]
    pub hold_out: bool,
    /// The forward process.
    pub schedule: ScheduleSettings,
    /// For a custom or a learned schedule: its log SNR at evenly spaced times from 1 to T. A learned one is empty until
    /// training first moves it.
    #[serde(default)]
    pub curve: Vec<f64>,
    /// Channels at the U-Net's upper level, or units in a hidden layer for points.
    pub width: usize,
    /// Gives a U-Net a block that is dense over the whole image. Points have no use for it.
    #[serde(default)]
    pub mixer: bool,
    /// With this, the network is diffusers' `UNet2DModel`.
    #[serde(default)]
    pub(crate) unet2d: Option<Unet2d>,
    /// Keeps t from the network, to show why it needs it.
    #[serde(default)]
    pub hide_time: bool,
    /// How training pairs noise with data.
    #[serde(default)]
    pub coupling: Coupling,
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
    /// Each setting that differs: its name, its value here and its value there.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn differences(&self, other: &Self) -> Vec<[String; 3]> {
        use serde_json::Value;

        fn walk(path: &str, ours: &Value, theirs: &Value, found: &mut Vec<[String; 3]>) {
            let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
            // A curve can have thousands of values.
            let text = |value: &Value| {
                value
                    .as_array()
                    .filter(|values| values.len() > 2)
                    .map_or_else(|| text(value), |values| format!("of {} values", values.len()))
            };
            match ours.as_object().filter(|_| theirs.is_object()) {
                Some(fields) => {
                    fields.iter().for_each(|(key, value)| walk(&format!("{path} {key}"), value, &theirs[key], found))
                }
                None if ours != theirs => found.push([path.trim().replace('_', " "), text(ours), text(theirs)]),
                None => {}
            }
        }
        let [ours, theirs] =
            [self, other].map(|experiment| serde_json::to_value(experiment).expect("an experiment is plain data"));
        let mut found = Vec::new();
        walk("", &ours, &theirs, &mut found);
        found
    }

    /// Whether weights trained under `self` still mean the same under `other`.
    pub(crate) fn keeps_weights(&self, other: &Self) -> bool {
        let objective = Objective { weighting: other.objective.weighting, ..self.objective };
        let curve = if self.learns_schedule() { &other.curve } else { &self.curve }.clone();
        *other == Self { objective, curve, optimiser: other.optimiser, sampler: other.sampler, ..self.clone() }
    }

    /// Settings that keep the weights, with any schedule that those have learned since.
    pub(crate) fn continued_as(&self, other: Self) -> Self {
        Self { curve: self.curve.clone(), ..other }
    }

    /// What these settings allow a model to do.
    pub(crate) fn abilities(&self) -> Abilities<'_> {
        Abilities::new(self.coupling, &self.data)
            .with_label_dropout(self.optimiser.label_dropout)
            .with_unet2d(self.unet2d.as_ref())
    }

    pub(crate) fn came_without_data(&self) -> bool {
        self.abilities().came_without_data()
    }

    pub(crate) fn learns_schedule(&self) -> bool {
        self.schedule.kind == ScheduleKind::Learned
    }

    /// The table of its schedule as it is now, or why there can be none.
    pub fn build_schedule(&self) -> Result<Schedule> {
        if self.learns_schedule() && self.curve.is_empty() {
            Schedule::along(&Schedule::first_learned_curve(), &self.schedule)
        } else if self.schedule.kind.has_curve() {
            Schedule::along(&self.curve, &self.schedule)
        } else {
            Schedule::new(&self.schedule)
        }
    }

    pub(crate) fn time_input(&self) -> TimeInput {
        match self.hide_time {
            true => TimeInput::Hidden,
            false if self.learns_schedule() => TimeInput::LogSnr,
            false => TimeInput::Step,
        }
    }

    /// The items of `whole` that this trains on, and those that it holds out.
    pub(crate) fn divide(&self, whole: &Dataset) -> Result<Dataset> {
        match self.training_items {
            None if self.hold_out => Ok(whole.holding_out_a_tenth()),
            limit => whole.limited(limit),
        }
    }

    pub(crate) fn architecture(&self, data: &DataInfo) -> Architecture {
        let plain = Architecture::new(data.shape, data.classes.len(), self.width);
        Architecture {
            learned_variance: self.objective.learned_variance,
            mixer: self.mixer,
            unet2d: self.unet2d,
            ..plain
        }
    }

    pub(crate) fn time_slots(&self, schedule: &Schedule) -> TimeSlots {
        let weight = |t| self.objective.output_weight(schedule, t, self.sampler.variance).abs();
        TimeSlots::new(self.optimiser.times, self.optimiser.log_sigma, schedule, weight)
    }

    /// Chooses σₜ² for a new model, which learns it if need be.
    pub(crate) fn set_variance(&mut self, variance: Variance) {
        self.sampler.variance = variance;
        self.objective.learned_variance = variance == Variance::Learned;
    }

    /// The σₜ² that the bound is measured with, unless another is asked for.
    pub(crate) fn bound_variance(&self) -> Variance {
        if self.objective.learned_variance { Variance::Learned } else { Variance::Beta }
    }

    /// What is allowed here, but likely to disappoint.
    pub(crate) fn warnings(&self, schedule: &Schedule) -> impl Iterator<Item = String> + use<> {
        schedule.warning().into_iter().chain(self.objective.warning(schedule, self.sampler.variance))
    }

    /// Diffusers can run every model with its network, so such a model has nothing that diffusers lacks.
    fn check_unet2d(&self, unet: &Unet2d) -> Result<()> {
        let output = self.objective.raw_output();
        let lacking = [
            (self.mixer, "a mixer"),
            (self.hide_time, "a hidden time"),
            (self.learns_schedule(), "a learned schedule"),
            (self.objective.learned_variance, "a learned variance"),
            (output.formula().or(self.objective.noising).is_some(), "a typed target or noising"),
            (output == Output::Flow, "output flow"),
            (output == Output::Mean, "output mean without the skip connection"),
            (self.width != unet.width(), "another width than its first level's"),
            (
                self.optimiser.label_dropout > 0.0 && !unet.learns_no_class,
                "label dropout without an embedding for no class",
            ),
        ];
        match lacking.into_iter().find(|&(is_asked, _)| is_asked) {
            Some((_, what)) => Err(Error::Setting(format!("the unet2d network cannot have {what}"))),
            None => Ok(()),
        }
    }

    /// Checks every setting for data of this shape, and returns the schedule.
    pub(crate) fn validate(&self, shape: Shape) -> Result<Schedule> {
        let schedule = self.build_schedule()?;
        let architecture = Architecture { unet2d: self.unet2d, ..Architecture::new(shape, 0, self.width) };
        architecture.validate()?;
        self.unet2d.iter().try_for_each(|unet| self.check_unet2d(unet))?;
        if self.mixer && !Architecture::takes_mixer(shape) {
            return Err(Error::Setting("the mixer is for images only".into()));
        }
        self.optimiser.validate(&architecture)?;
        self.sampler.validate(&self.schedule)?;
        self.sampler.check_formula(&schedule)?;
        self.objective.check_formulas(&schedule)?;
        self.abilities().check_sampler(&self.sampler)?;
        if self.learns_schedule() {
            self.abilities().check(Task::LEARNED_SCHEDULE)?;
        }
        if self.objective.learned_variance {
            self.abilities().check(Task::LEARNED_VARIANCE)?;
        }

        let last = schedule.timesteps();
        self.objective.check_variance(self.sampler.variance)?;
        let Objective { output, weighting, .. } = self.objective;
        if self.objective.raw_output().to_estimate(&schedule, schedule.noisiest())[1].abs() > LARGEST_FACTOR {
            return Err(Error::Setting(format!(
                "output {output} cannot work on this schedule: ᾱ_T = {:.1e} underflows, and x̂₀ needs a division by √ᾱₜ. \
                 Use output v, or a lower beta-end",
                schedule.alpha_bar(last)
            )));
        }
        let weight = |t| self.objective.output_weight(&schedule, t, self.sampler.variance);
        if let Some(t) = (1..=last).find(|&t| !(0.0..=LARGEST_FACTOR).contains(&weight(t).abs())) {
            return Err(Error::Setting(format!(
                "weighting {weighting} with output {output} overflows on this schedule at t = {t}. Choose another weighting or output"
            )));
        }
        Ok(schedule)
    }
}
