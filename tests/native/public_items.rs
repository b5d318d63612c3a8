//! What the manual shows of the library, with its types. If this stops compiling, so has some user's program.

use std::path::PathBuf;

use backstep::{
    Backend, BetaRange, Bound, Error, Experiment, Model, Objective, Optimiser, OptimiserKind, Output, Recipe, Sampler,
    SamplerKind, Samples, Schedule, ScheduleKind, ScheduleSettings, Variance, Weighting,
};

type Outcome<T> = Result<T, Error>;

const _: fn(&Experiment, u32, Backend) -> Outcome<Model> = backstep::train;
const _: fn(&Model, &Sampler, usize, u32, Backend) -> Outcome<Samples> = backstep::sample;
const _: fn(&Model, usize, u32, Backend) -> Outcome<Bound> = backstep::evaluate;
const _: fn(&str, Recipe) -> Experiment = Experiment::new;
const _: fn(PathBuf) -> Outcome<Model> = Model::open;
const _: fn(&Model, PathBuf) -> Outcome<()> = Model::save;
const _: fn(&[u8]) -> Outcome<Model> = Model::from_bytes;
const _: fn(&Model) -> Vec<u8> = Model::to_bytes;
const _: fn(&Model) -> &Experiment = Model::experiment;
const _: fn(&Model) -> u32 = Model::step;
const _: fn(ScheduleKind, usize) -> ScheduleSettings = ScheduleSettings::new;
const _: fn(&ScheduleSettings) -> Outcome<Schedule> = Schedule::new;
const _: fn(&Schedule) -> usize = Schedule::timesteps;
const _: [fn(&Schedule, usize) -> f64; 3] = [Schedule::beta, Schedule::alpha_bar, Schedule::posterior_variance];

const _: fn(Experiment) -> (String, Option<usize>) = |it| (it.data, it.training_items);
const _: fn(Experiment) -> (ScheduleSettings, usize, bool) = |it| (it.schedule, it.width, it.hide_time);
const _: fn(Experiment) -> (Objective, Optimiser, Sampler, u32) =
    |it| (it.objective, it.optimiser, it.sampler, it.seed);
const _: fn(ScheduleSettings) -> (ScheduleKind, usize, BetaRange) = |it| (it.kind, it.timesteps, it.beta_range);
const _: fn(Objective) -> (Output, Weighting, bool) = |it| (it.output, it.weighting, it.learned_variance);
const _: fn(Optimiser) -> (OptimiserKind, [u32; 2], usize, bool) =
    |it| (it.kind, [it.warm_up, it.decay_after], it.batch, it.stratified);
const _: fn(Optimiser) -> [f64; 4] = |it| [it.rate, it.gradient_limit, it.average_decay, it.label_dropout];
const _: fn(Sampler) -> (SamplerKind, usize, Variance) = |it| (it.kind, it.steps, it.variance);
const _: fn(Sampler) -> (f64, f64, bool) = |it| (it.eta, it.guidance, it.clip);
const _: fn(Samples) -> (Vec<usize>, Vec<f64>) = |it| (it.shape, it.values);
const _: fn(Bound) -> ([f64; 4], usize, Variance) =
    |it| ([it.prior, it.steps, it.decoder, it.bound], it.count, it.variance);
const _: fn(Bound) -> Option<[f64; 4]> = |it| it.standard_errors;
