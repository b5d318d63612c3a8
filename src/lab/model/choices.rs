//! From a recipe, the data and the user's own choices to every setting. What the user left open follows from the rest.

use strum::VariantArray as _;

use super::experiment::Experiment;
use super::recipe::Recipe;
use super::sampler_choice::STRIDES;
use super::setting::{Chosen, Setting, SettingName as Name};
use crate::compute::Shape;
use crate::diffusion::formula::usual_schedule;
use crate::diffusion::{Coupling, Output, Sampler, ScheduleKind, TimeDraw, Variance, Weighting};
#[cfg(not(target_arch = "wasm32"))]
use crate::diffusion::{SamplerKind, Spacing};
use crate::error::Result;
use crate::nn::{Architecture, Unet2d};

/// The lengths of chain that are tried, for a schedule that is not the recipe's.
const TIMESTEPS: [usize; 3] = [1000, 2000, 4000];
/// A sampler that keeps less of the widest data's deviation than this draws too few of the unusual items.
#[cfg(not(target_arch = "wasm32"))]
const LEAST_KEPT_DEVIATION: f64 = 0.85;

/// What a user has asked of a new model.
#[derive(Clone, Debug, PartialEq)]
pub struct ExperimentChoices {
    pub recipe: Recipe,
    pub chosen: Chosen,
}

impl ExperimentChoices {
    pub fn new(recipe: Recipe, settings: impl IntoIterator<Item = Setting>) -> Self {
        Self { recipe, chosen: settings.into_iter().collect() }
    }

    /// A valid experiment in which each chosen setting is as chosen, or why there is none.
    pub fn resolve(&self, data: &str, shape: Shape) -> Result<Experiment> {
        let usual = self.recipe.experiment(data, shape);
        let mut experiment = self.chosen.written_to(usual.clone());
        self.fit_network(&mut experiment, &usual)?;
        self.fit_training(&mut experiment, &usual, shape)?;

        experiment.sampler =
            Sampler { steps: usual.sampler.steps.min(experiment.schedule.most_steps()), ..usual.sampler };
        if experiment.objective.learned_variance {
            experiment.sampler.variance = Variance::Learned;
        }
        // Guidance leads away from a prediction that only hidden labels train.
        if experiment.optimiser.label_dropout == 0.0 {
            experiment.sampler.guidance = 1.0;
        }
        experiment.sampler = experiment.working_sampler(&self.chosen)?;
        experiment.validate(shape)?;
        Ok(experiment)
    }

    /// The same for the exact denoiser, which needs no guidance.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn resolve_exact(&self, data: &str, shape: Shape) -> Result<Experiment> {
        self.with([Setting::Guidance(1.0)]).resolve(data, shape)
    }

    /// With these settings in place of any earlier choice of them.
    pub fn with(&self, settings: impl IntoIterator<Item = Setting>) -> Self {
        Self::new(self.recipe, self.chosen.iter().cloned().chain(settings))
    }

    /// Another recipe, on the same items and with the same seed.
    pub fn by_recipe(&self, recipe: Recipe) -> Self {
        Self { recipe, chosen: self.chosen.of_items_and_noise() }
    }

    fn is_open(&self, name: Name) -> bool {
        !self.chosen.has(name)
    }

    /// The settings that the weights depend on. None follows from one that may change during training.
    fn fit_network(&self, experiment: &mut Experiment, usual: &Experiment) -> Result<()> {
        if let Some(unet) = experiment.unet2d {
            if self.is_open(Name::Width) {
                experiment.width = unet.width();
            } else if experiment.width != unet.width() {
                experiment.unet2d = Some(Unet2d::small(experiment.width));
            }
            experiment.mixer &= !self.is_open(Name::Mixer);
        }
        // A variance is learned for the bound's sake, and x₀ is too coarse at low noise for a good one.
        if self.is_open(Name::Output) && usual.objective.output == Output::X0 && experiment.objective.learned_variance {
            experiment.objective.output = Output::V;
        }
        if self.is_open(Name::Skip) {
            experiment.objective.skip = experiment.named_output().is_some_and(Output::needs_skip);
        }
        if experiment.schedule.kind != ScheduleKind::Custom {
            experiment.curve.clear();
        }
        if self.is_open(Name::Schedule) {
            if self.chosen.has_any(&[Name::LeastSigma, Name::GreatestSigma]) {
                experiment.schedule.kind = ScheduleKind::Geometric;
            } else if self.chosen.has(Name::BetaRange) || experiment.objective.amplifies(&experiment.build_schedule()?)
            {
                experiment.schedule.kind = ScheduleKind::Linear;
            }
        }
        // Most levels of a geometric schedule have so little noise that x₀ is nearly xₜ too.
        if self.is_open(Name::Skip) && experiment.schedule.kind == ScheduleKind::Geometric {
            experiment.objective.skip = experiment.named_output().is_some_and(Output::can_skip);
        }
        let has_own_schedule = experiment.schedule.kind != usual.schedule.kind || self.chosen.has(Name::BetaRange);
        if experiment.schedule.kind.formula().is_some() && self.is_open(Name::Timesteps) {
            experiment.schedule.timesteps = TIMESTEPS[0];
        } else if has_own_schedule && self.is_open(Name::Timesteps) {
            // With small β, only a longer chain ends in noise.
            let ends_in_noise = |&timesteps: &usize| {
                let mut longer = experiment.clone();
                longer.schedule.timesteps = timesteps;
                longer.build_schedule().is_ok_and(|schedule| schedule.warning().is_none())
            };
            experiment.schedule.timesteps = TIMESTEPS.into_iter().find(ends_in_noise).unwrap_or(TIMESTEPS[0]);
        }
        Ok(())
    }

    fn fit_training(&self, experiment: &mut Experiment, usual: &Experiment, shape: Shape) -> Result<()> {
        let schedule = experiment.build_schedule()?;
        if self.is_open(Name::Batch) {
            // A wide network on large images has no room for the recipe's.
            let architecture =
                Architecture { unet2d: experiment.unet2d, ..Architecture::new(shape, 0, experiment.width) };
            if architecture.validate().is_ok() {
                experiment.optimiser.batch = experiment.optimiser.batch.min(architecture.max_batch());
            }
        }
        let Experiment { objective, optimiser, sampler, .. } = experiment;
        if self.is_open(Name::Weighting) && usual.objective.output == Output::X0 && objective.raw_output() != Output::X0
        {
            // The recipe's min-SNR is for x₀ alone.
            objective.weighting = Weighting::VError;
        }
        if self.is_open(Name::Weighting) && objective.is_lopsided(&schedule, sampler.variance) {
            objective.weighting = objective.raw_output().named(&schedule).own_weighting();
        }
        if self.is_open(Name::Times) {
            if self.chosen.has_any(&[Name::LogSigmaMean, Name::LogSigmaDeviation]) {
                optimiser.times = TimeDraw::LogNormal;
            } else if objective.is_lopsided(&schedule, sampler.variance) {
                optimiser.times = TimeDraw::Importance;
            } else if objective.learned_variance && optimiser.times == TimeDraw::Rising {
                // A variance matters at low t, which rising draws seldom visit.
                optimiser.times = TimeDraw::Uniform;
            }
        }
        if self.is_open(Name::Rate) {
            // A smaller batch gives noisier updates.
            let fullness = optimiser.batch.clamp(1, usual.optimiser.batch) as f64 / usual.optimiser.batch as f64;
            optimiser.rate *= fullness.sqrt();
        }
        Ok(())
    }

    /// These choices after some more, and their experiment. Earlier choices of the sampler and the coupling give way
    /// where they must.
    pub fn then(&self, later: &Chosen, data: &str, shape: Shape) -> Result<(Self, Experiment)> {
        let without = |earlier: &[Name]| {
            let choices = Self { recipe: self.recipe, chosen: self.chosen.without(earlier).and(later) };
            choices.resolve(data, shape).map(|experiment| (choices, experiment))
        };
        let outcome = without(&[]).or_else(|_| without(&[Name::Steps, Name::Spacing, Name::LangevinSteps]));
        if later.has_any(&STRIDES) {
            return outcome;
        }
        outcome.or_else(|_| without(&[Name::Sampler, Name::Eta])).or_else(|_| without(&[Name::Coupling]))
    }

    /// Few choices that give a stored model's settings. For a reflow they give those of a model that it could have begun as.
    pub fn behind(experiment: &Experiment, shape: Shape) -> Self {
        let data = &experiment.data;
        let mut wanted = experiment.clone();
        if wanted.schedule.kind != ScheduleKind::Custom {
            wanted.curve.clear();
        }
        let distance = |recipe: &Recipe| Chosen::between(&recipe.experiment(data, shape), &wanted).iter().count();
        let has_output = |recipe: &Recipe| recipe.experiment(data, shape).objective.output == wanted.objective.output;
        let nearest = Recipe::VARIANTS.iter().copied().min_by_key(|recipe| (!has_output(recipe), distance(recipe)));
        let recipe = nearest.expect("there are recipes");
        let usual = recipe.experiment(data, shape);
        let differing = Self { recipe, chosen: Chosen::between(&usual, &wanted) };
        if wanted.coupling == Coupling::Reflow {
            let training = [Name::Coupling, Name::Weighting, Name::Times, Name::Rate];
            let guidance = [Name::Guidance, Name::GuidanceInterval];
            return Self { recipe, chosen: differing.chosen.without(&training).without(&guidance).without(&STRIDES) };
        }
        let gives_it = |choices: &Self| choices.resolve(data, shape).is_ok_and(|resolved| resolved == wanted);
        let mut choices = if gives_it(&differing) { differing } else { Self::new(recipe, Setting::all_of(&wanted)) };
        for name in Vec::from_iter(choices.chosen.iter().rev().map(Name::from)) {
            let fewer = Self { recipe, chosen: choices.chosen.without(&[name]) };
            if gives_it(&fewer) {
                choices = fewer;
            }
        }
        choices
    }
}

impl Experiment {
    /// What its network predicts, if that has a name however it is written. A skip connection is made for such an
    /// output of the usual xₜ.
    fn named_output(&self) -> Option<Output> {
        let objective = self.objective;
        if objective.noising.or(objective.output.formula()).is_none() {
            return Some(objective.output);
        }
        // The schedule may yet change, and a formula that has a name has it on any.
        let schedule = usual_schedule();
        let output = objective.output.named(&schedule);
        (output.formula().is_none() && objective.noises_as_usual(&schedule)).then_some(output)
    }

    /// The sampler of the exact denoiser. Which of two far items a sample becomes is decided at noise as large as their
    /// distance, and even steps can pass all of that at once. A network learns too little there for it to matter.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn exact_sampler_with(&self, chosen: &Chosen, shape: Shape) -> Result<Sampler> {
        let widest = (shape.len() as f64).sqrt();
        let sampler = self.sampler_with(chosen)?;
        let is_fair = sampler.kept_deviation(&self.build_schedule()?, widest) >= LEAST_KEPT_DEVIATION;
        if is_fair || chosen.has_any(&[Name::Steps, Name::Spacing]) {
            return Ok(sampler);
        }
        let mut finer = self.clone();
        finer.sampler.spacing = Spacing::Karras;
        if chosen.has_any(&[Name::Sampler, Name::Variance]) {
            finer.sampler.steps = (2 * sampler.steps).min(self.schedule.most_steps());
        } else {
            finer.sampler.kind = SamplerKind::DpmSolver;
        }
        finer.working_sampler(chosen)
    }
}
