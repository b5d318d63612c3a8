//! What sets each of two runs apart, in the words of the controls.

use crate::diffusion::{
    BetaRange, Coupling, Output, SamplerKind, ScheduleKind, Spacing, TimeDraw, Variance, Weighting,
};
use crate::lab::{Chosen, Experiment, Setting};
use crate::nn::OptimiserKind;
use crate::ui::figure::numbers::count;
use crate::ui::settings::model::{OUTPUTS, WEIGHTINGS};
use crate::ui::settings::sampler::SPACINGS;
use crate::ui::widgets::label_of;

/// For each run, a phrase for each setting that it uses and the other has not.
pub fn differences([left, right]: &[Experiment; 2]) -> [Vec<String>; 2] {
    [(left, right), (right, left)].map(|(own, other)| {
        Chosen::between(other, own).iter().filter(|setting| is_used(setting, own)).map(phrase).collect()
    })
}

fn is_used(setting: &Setting, Experiment { schedule, objective, optimiser, sampler, .. }: &Experiment) -> bool {
    match setting {
        Setting::Skip(_) => objective.output.can_skip(),
        Setting::BetaRange(_) => schedule.kind.has_beta_range(),
        Setting::LeastSigma(_) | Setting::GreatestSigma(_) => schedule.kind == ScheduleKind::Geometric,
        Setting::Curve(curve) => !curve.is_empty(),
        Setting::LogSigmaMean(_) | Setting::LogSigmaDeviation(_) => optimiser.times == TimeDraw::LogNormal,
        Setting::Shift(_) => sampler.spacing == Spacing::Flow,
        Setting::LangevinSteps(_) => sampler.kind.has_langevin_moves(),
        Setting::Eta(_) => sampler.kind == SamplerKind::Ddim,
        _ => true,
    }
}

fn phrase(setting: &Setting) -> String {
    let with = |has: bool, thing: &str| format!("{} {thing}", if has { "a" } else { "no" });
    match *setting {
        Setting::TrainingItems(Some(items)) => format!("{} training items", count(items as u64)),
        Setting::TrainingItems(None) => "all the training items".into(),
        Setting::HoldOut(holds) => with(holds, "held-out set"),
        Setting::Seed(seed) => format!("seed {seed}"),
        Setting::Unet2d(unet) => if unet.is_some() { "diffusers' network" } else { "our own network" }.into(),
        Setting::Width(width) => format!("a network {width} wide"),
        Setting::Mixer(has) => with(has, "mixer"),
        Setting::HideTime(hides) => format!("a network that is {}told t", if hides { "not " } else { "" }),
        Setting::Coupling(Coupling::Independent) => "independent pairs".into(),
        Setting::Coupling(Coupling::OptimalTransport) => "pairs by optimal transport".into(),
        Setting::Coupling(Coupling::Reflow) => "pairs by reflow".into(),
        Setting::Noising(Some(formula)) => format!("xₜ = {formula}"),
        Setting::Noising(None) => "the usual noising".into(),
        Setting::Output(Output::Typed(formula)) => format!("the target {formula}"),
        Setting::Output(output) => format!("{} as output", label_of(&OUTPUTS, &output)),
        Setting::Skip(has) => with(has, "skip connection"),
        Setting::LearnedVariance(learns) => with(learns, "learned variance"),
        Setting::BetaRange(BetaRange::Scaled) => "the usual range of β".into(),
        Setting::BetaRange(BetaRange::Given { start, end }) => format!("β from {start} to {end}"),
        Setting::LeastSigma(sigma) => format!("σ from {sigma}"),
        Setting::GreatestSigma(sigma) => format!("σ up to {sigma}"),
        Setting::Schedule(ScheduleKind::Beta(formula)) => format!("βₜ = {formula}"),
        Setting::Schedule(ScheduleKind::AlphaBar(formula)) => format!("ᾱₜ = {formula}"),
        Setting::Schedule(kind) => format!("a {kind} schedule"),
        Setting::Curve(_) => "its own curve".into(),
        Setting::Timesteps(last) => format!("T = {last}"),
        Setting::Weighting(Weighting::Typed(formula)) => format!("wₜ = {formula}"),
        Setting::Weighting(weighting) => format!("the {} weighting", label_of(&WEIGHTINGS, &weighting)),
        Setting::LogSigmaMean(mean) => format!("ln σ around {mean}"),
        Setting::LogSigmaDeviation(deviation) => format!("ln σ spread by {deviation}"),
        Setting::Times(draw) => format!("{draw} draws of t"),
        Setting::Stratified(is) => format!("t {} in a batch", if is { "spread evenly" } else { "at random" }),
        Setting::Batch(batch) => format!("batches of {batch}"),
        Setting::Momentum(momentum) => format!("momentum {momentum}"),
        Setting::Optimiser(OptimiserKind::Adam) => "the Adam optimiser".into(),
        Setting::Optimiser(OptimiserKind::Muon) => "the Muon optimiser".into(),
        Setting::Rate(rate) => format!("learning rate {rate}"),
        Setting::WarmUp(steps) => format!("{steps} steps of warm-up"),
        Setting::DecayAfter(0) => "a constant rate".into(),
        Setting::DecayAfter(step) => format!("a rate that falls after step {}", count(step)),
        Setting::GradientLimit(limit) => format!("gradients clipped at {limit}"),
        Setting::AverageDecay(decay) => format!("weights averaged with decay {decay}"),
        Setting::LabelDropout(share) => format!("labels hidden with chance {share}"),
        Setting::Sampler(SamplerKind::Typed(formula)) => format!("the sampling step {formula}"),
        Setting::Sampler(kind) => format!("the {} sampler", kind.rule().label),
        Setting::Steps(steps) => format!("{} sampling steps", count(steps as u64)),
        Setting::Spacing(spacing @ (Spacing::Even | Spacing::Flow)) => {
            format!("steps {}", label_of(&SPACINGS, &spacing))
        }
        Setting::Spacing(spacing) => format!("{} spacing", label_of(&SPACINGS, &spacing)),
        Setting::Shift(shift) => format!("a shift of {shift}"),
        Setting::LangevinSteps(Some(moves)) => format!("{moves} Langevin moves a level"),
        Setting::LangevinSteps(None) => "the usual Langevin moves".into(),
        Setting::Variance(Variance::Beta) => "σₜ² = βₜ".into(),
        Setting::Variance(Variance::Posterior) => "σₜ² = β̃ₜ".into(),
        Setting::Variance(Variance::Learned) => "the learned σₜ²".into(),
        Setting::Eta(eta) => format!("η = {eta}"),
        Setting::Guidance(guidance) => format!("guidance {guidance}"),
        Setting::GuidanceInterval(Some([least, greatest])) => format!("guidance for σ from {least} to {greatest}"),
        Setting::GuidanceInterval(None) => "guidance at every σ".into(),
        Setting::Clip(clips) => format!("x̂₀ {}clipped", if clips { "" } else { "not " }),
    }
}
