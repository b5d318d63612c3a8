//! The settings of a new model.

use clap::Args;

use super::flags::{ScheduleFlags, choice, set};
use crate::compute::Shape;
use crate::diffusion::{Coupling, Output, TimeDraw, Variance, Weighting};
use crate::error::{Error, Result};
use crate::lab::{Experiment, Recipe};
use crate::nn::OptimiserKind;

#[derive(Args, Clone)]
pub struct ExperimentFlags {
    /// The settings to start from; the flags below change them [default: fast]
    #[arg(long, value_parser = choice::<Recipe>(), help_heading = "Experiment")]
    recipe: Option<Recipe>,
    #[command(flatten, next_help_heading = "Experiment")]
    schedule: ScheduleFlags,
    /// What the network predicts
    #[arg(long, value_parser = choice::<Output>())]
    output: Option<Output>,
    /// With output epsilon or score, whether ε_θ = √(1 − ᾱₜ) xₜ + √ᾱₜ · network
    #[arg(long)]
    skip: Option<bool>,
    /// How noise is paired with data. ot is minibatch optimal transport, and changes a stochastic sampler to euler
    #[arg(long, value_parser = choice::<Coupling>())]
    coupling: Option<Coupling>,
    /// The loss weight of each t
    #[arg(long, value_parser = choice::<Weighting>())]
    weighting: Option<Weighting>,
    /// σₜ² of the reverse step. learned gives the network a second output for it
    #[arg(long, value_parser = choice::<Variance>())]
    variance: Option<Variance>,
    /// The guidance that the model samples with unless told otherwise
    #[arg(long)]
    guidance: Option<f64>,
    /// The steps that the model samples in unless told otherwise
    #[arg(long)]
    sampling_steps: Option<usize>,
    /// Channels of the U-Net's upper level, or hidden units for points; a multiple of 8
    #[arg(long)]
    width: Option<usize>,
    /// Whether the U-Net has a block that is dense over the whole image
    #[arg(long)]
    mixer: Option<bool>,
    /// Keep t from the network, to see why it needs it
    #[arg(long)]
    hide_time: bool,
    /// The update rule
    #[arg(long, value_parser = choice::<OptimiserKind>())]
    optimiser: Option<OptimiserKind>,
    /// The peak learning rate
    #[arg(long)]
    rate: Option<f64>,
    /// Steps over which the rate climbs
    #[arg(long)]
    warm_up: Option<u32>,
    /// After this step the rate falls as 1/√step; 0 keeps it constant
    #[arg(long)]
    decay_after: Option<u32>,
    /// The share of Muon's momentum that each step keeps
    #[arg(long)]
    momentum: Option<f64>,
    /// The decay of the weight average
    #[arg(long)]
    average_decay: Option<f64>,
    /// Examples in a step
    #[arg(long)]
    batch: Option<usize>,
    /// How often each t is drawn
    #[arg(long, value_parser = choice::<TimeDraw>())]
    times: Option<TimeDraw>,
    /// The mean of ln σ, with --times log-normal
    #[arg(long)]
    log_sigma_mean: Option<f64>,
    /// The deviation of ln σ, with --times log-normal
    #[arg(long)]
    log_sigma_deviation: Option<f64>,
    /// Spread each batch's times evenly over that distribution
    #[arg(long)]
    stratified: Option<bool>,
    /// The share of labels hidden, for guidance
    #[arg(long)]
    label_dropout: Option<f64>,
    /// Train on only this many items
    #[arg(long)]
    training_items: Option<usize>,
    /// Whether a tenth of a file's items, if it has 200, is kept from training [default: true]
    #[arg(long)]
    hold_out: Option<bool>,
    /// Decides the first weights and every random draw [default: 0]
    #[arg(long)]
    seed: Option<u32>,
}

impl ExperimentFlags {
    fn applied(&self, mut experiment: Experiment) -> Experiment {
        self.schedule.apply_to(&mut experiment);
        set(&mut experiment.objective.output, self.output);
        set(&mut experiment.objective.weighting, self.weighting);
        self.variance.into_iter().for_each(|variance| experiment.set_variance(variance));
        experiment.hide_time |= self.hide_time;
        self.coupling.into_iter().for_each(|coupling| experiment.set_coupling(coupling));
        set(&mut experiment.sampler.guidance, self.guidance);
        set(&mut experiment.sampler.steps, self.sampling_steps);
        set(&mut experiment.objective.skip, self.skip);
        set(&mut experiment.mixer, self.mixer);
        set(&mut experiment.width, self.width);
        set(&mut experiment.training_items, self.training_items.map(Some));
        set(&mut experiment.hold_out, self.hold_out);
        set(&mut experiment.seed, self.seed);
        let optimiser = &mut experiment.optimiser;
        set(&mut optimiser.kind, self.optimiser);
        set(&mut optimiser.rate, self.rate);
        set(&mut optimiser.warm_up, self.warm_up);
        set(&mut optimiser.decay_after, self.decay_after);
        set(&mut optimiser.average_decay, self.average_decay);
        set(&mut optimiser.momentum, self.momentum);
        set(&mut optimiser.times, self.times);
        set(&mut optimiser.log_sigma[0], self.log_sigma_mean);
        set(&mut optimiser.log_sigma[1], self.log_sigma_deviation);
        set(&mut optimiser.batch, self.batch);
        set(&mut optimiser.stratified, self.stratified);
        set(&mut optimiser.label_dropout, self.label_dropout);
        experiment
    }

    pub fn experiment(&self, data: &str, shape: Shape) -> Experiment {
        Self::combined(std::slice::from_ref(self), data, shape)
    }

    /// Later flags win over earlier ones.
    pub fn combined(all: &[Self], data: &str, shape: Shape) -> Experiment {
        let recipe = all.iter().rev().find_map(|flags| flags.recipe).unwrap_or(Recipe::Fast);
        all.iter().fold(Experiment::for_shape(data, shape, recipe), |experiment, flags| flags.applied(experiment))
    }

    /// A reflow's settings, with those changes that keep the teacher's weights.
    pub fn for_reflow(&self, usual: &Experiment) -> Result<Experiment> {
        let asked = self.applied(usual.clone());
        let same_weights = Experiment { seed: usual.seed, ..asked.clone() };
        if self.recipe.is_none() && usual.keeps_weights(&same_weights) {
            return Ok(asked);
        }
        Err(Error::Setting("--reflow keeps the model's recipe, network, schedule, output and data. It takes only flags for the optimiser, the weighting, the sampler and the seed".into()))
    }

    /// Refuses flags that would change a stored model's settings.
    pub fn check_against(&self, saved: &Experiment, shape: Shape) -> Result<()> {
        let conflict = |base: Experiment| {
            let asked = self.applied(Experiment { seed: saved.seed, hold_out: saved.hold_out, ..base });
            saved
                .differences(&if saved.learns_schedule() { saved.continued_as(asked) } else { asked })
                .into_iter()
                .next()
        };
        let conflict = match self.recipe {
            None => conflict(saved.clone()),
            // An older model has the settings that its recipe had then.
            Some(recipe) => conflict(recipe.plain(&saved.data, shape)).and(conflict(Experiment::for_shape(
                &saved.data,
                shape,
                recipe,
            ))),
        };
        let Some([name, held, asked]) = conflict else { return Ok(()) };
        Err(Error::Setting(format!("cannot resume with a conflicting flag: the model has {name} {held}, not {asked}")))
    }
}
