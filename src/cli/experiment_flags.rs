//! The settings of a new model.

use clap::{Args, ValueEnum};

use super::flags::{ScheduleFlags, choice, formula};
use crate::compute::Shape;
use crate::diffusion::formula::{Line, TypedFormula};
use crate::diffusion::{Coupling, Output, ScheduleSettings, TimeDraw, Variance, Weighting};
use crate::error::{Error, Result};
use crate::lab::{Chosen, Experiment, ExperimentChoices, Recipe, Setting};
use crate::nn::{OptimiserKind, Unet2d};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum NetworkName {
    Backstep,
    Unet2d,
}

#[derive(Args, Clone)]
pub struct ExperimentFlags {
    /// The settings to start from. The flags below change them, and those left out follow to suit [default: fast]
    #[arg(long, value_parser = choice::<Recipe>(), help_heading = "Experiment")]
    recipe: Option<Recipe>,
    #[command(flatten, next_help_heading = "Experiment")]
    schedule: ScheduleFlags,
    /// What the network predicts
    #[arg(long, value_parser = choice::<Output>())]
    output: Option<Output>,
    /// What the network predicts, as a formula of x, x0 and eps
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Target), allow_hyphen_values = true, conflicts_with = "output")]
    target: Option<TypedFormula>,
    /// The xₜ that the network trains on, as a formula of x0 and eps
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Noising), allow_hyphen_values = true)]
    noising: Option<TypedFormula>,
    /// With output epsilon, score, x0 or mean, whether that is formed from ε_θ = √(1 − ᾱₜ) xₜ + √ᾱₜ · network [default: true, but for x0 only on the geometric schedule]
    #[arg(long)]
    skip: Option<bool>,
    /// How noise is paired with data. ot is minibatch optimal transport, and changes a stochastic sampler to euler
    #[arg(long, value_parser = choice::<Coupling>())]
    coupling: Option<Coupling>,
    /// The loss weight of each t
    #[arg(long, value_parser = choice::<Weighting>())]
    weighting: Option<Weighting>,
    /// The same as a formula. It weighs the squared error of ε, whatever the network predicts
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Weight), allow_hyphen_values = true, conflicts_with = "weighting")]
    weight: Option<TypedFormula>,
    /// σₜ² of the reverse step. learned gives the network a second output for it
    #[arg(long, value_parser = choice::<Variance>())]
    variance: Option<Variance>,
    /// The guidance that the model samples with unless told otherwise
    #[arg(long)]
    guidance: Option<f64>,
    /// The steps that the model samples in unless told otherwise
    #[arg(long)]
    sampling_steps: Option<usize>,
    /// unet2d is a small UNet2DModel of diffusers, with attention [default: backstep]
    #[arg(long)]
    network: Option<NetworkName>,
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
    fn settings(&self, schedule: ScheduleSettings) -> Chosen {
        let unet2d = Unet2d::small(self.width.unwrap_or(Unet2d::SMALL_WIDTH));
        let settings = [
            self.network.map(|name| Setting::Unet2d((name == NetworkName::Unet2d).then_some(unet2d))),
            self.output.map(Setting::Output),
            self.target.map(|formula| Setting::typed(Line::Target, formula)),
            self.noising.map(|formula| Setting::typed(Line::Noising, formula)),
            self.weight.map(|formula| Setting::typed(Line::Weight, formula)),
            self.skip.map(Setting::Skip),
            self.coupling.map(Setting::Coupling),
            self.weighting.map(Setting::Weighting),
            self.variance.map(Setting::Variance),
            self.variance.map(|variance| Setting::LearnedVariance(variance == Variance::Learned)),
            self.guidance.map(Setting::Guidance),
            self.sampling_steps.map(Setting::Steps),
            self.width.map(Setting::Width),
            self.mixer.map(Setting::Mixer),
            self.hide_time.then_some(Setting::HideTime(true)),
            self.optimiser.map(Setting::Optimiser),
            self.rate.map(Setting::Rate),
            self.warm_up.map(Setting::WarmUp),
            self.decay_after.map(Setting::DecayAfter),
            self.momentum.map(Setting::Momentum),
            self.average_decay.map(Setting::AverageDecay),
            self.batch.map(Setting::Batch),
            self.times.map(Setting::Times),
            self.log_sigma_mean.map(Setting::LogSigmaMean),
            self.log_sigma_deviation.map(Setting::LogSigmaDeviation),
            self.stratified.map(Setting::Stratified),
            self.label_dropout.map(Setting::LabelDropout),
            self.training_items.map(Some).map(Setting::TrainingItems),
            self.hold_out.map(Setting::HoldOut),
            self.seed.map(Setting::Seed),
        ];
        settings.into_iter().flatten().chain(self.schedule.settings(schedule)).collect()
    }

    pub fn experiment(&self, data: &str, shape: Shape) -> Result<Experiment> {
        Self::choices(std::slice::from_ref(self)).resolve(data, shape)
    }

    /// Later flags win over earlier ones.
    pub fn choices(all: &[Self]) -> ExperimentChoices {
        let recipe = all.iter().rev().find_map(|flags| flags.recipe).unwrap_or(Recipe::Fast);
        let add = |chosen: Chosen, flags: &Self| {
            chosen.and(&flags.settings(chosen.written_to(Experiment::new("", Recipe::Ddpm)).schedule))
        };
        ExperimentChoices { recipe, chosen: all.iter().fold(Chosen::default(), add) }
    }

    /// A reflow's settings, with those changes that keep the teacher's weights.
    pub fn for_reflow(&self, usual: &Experiment) -> Result<Experiment> {
        self.keeping_weights(usual, "--reflow keeps the model's recipe, network, schedule, output and data")
    }

    /// The same for a model that came without data, and so without settings for training.
    pub fn for_fine_tuning(&self, usual: &Experiment) -> Result<Experiment> {
        let training_items = self.training_items;
        let usual = Experiment { training_items, hold_out: self.hold_out.unwrap_or(usual.hold_out), ..usual.clone() };
        self.keeping_weights(&usual, "fine-tuning keeps the model's network, schedule and output")
    }

    fn keeping_weights(&self, usual: &Experiment, what_is_kept: &str) -> Result<Experiment> {
        let asked = self.settings(usual.schedule).written_to(usual.clone());
        let same_weights = Experiment { seed: usual.seed, ..asked.clone() };
        if self.recipe.is_none() && usual.keeps_weights(&same_weights) {
            return Ok(asked);
        }
        Err(Error::Setting(format!(
            "{what_is_kept}. It takes only flags for the optimiser, the weighting, the sampler and the seed"
        )))
    }

    /// Refuses flags that would change a stored model's settings.
    pub fn check_against(&self, saved: &Experiment, shape: Shape) -> Result<()> {
        let chosen = self.settings(saved.schedule);
        let asked = match self.recipe {
            None => chosen.written_to(saved.clone()),
            Some(recipe) => {
                let kept = Chosen::from_iter([Setting::Seed(saved.seed), Setting::HoldOut(saved.hold_out)]);
                ExperimentChoices { recipe, chosen: kept.and(&chosen) }.resolve(&saved.data, shape)?
            }
        };
        let asked = if saved.learns_schedule() { saved.continued_as(asked) } else { asked };
        let Some([name, held, asked]) = saved.differences(&asked).into_iter().next() else { return Ok(()) };
        Err(Error::Setting(format!(
            "cannot resume with a conflicting flag: the model has {name} {held}, not {asked}. --resume alone keeps every setting"
        )))
    }
}
