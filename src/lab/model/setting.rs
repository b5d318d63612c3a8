//! One setting with its value, which is what a flag or a control chooses.

use strum::EnumDiscriminants;

use super::experiment::Experiment;
use crate::diffusion::formula::{Line, TypedFormula};
use crate::diffusion::{
    BetaRange, Coupling, Output, SamplerKind, ScheduleKind, Spacing, TimeDraw, Variance, Weighting,
};
use crate::nn::{OptimiserKind, Unet2d};

/// Gives each setting's type and its place in an experiment once.
macro_rules! settings {
    ($experiment:ident: $($name:ident($type:ty) = $place:expr,)*) => {
        #[derive(Clone, Debug, PartialEq, EnumDiscriminants)]
        #[strum_discriminants(name(SettingName))]
        #[allow(clippy::large_enum_variant, reason = "there are only ever a few dozen")]
        pub enum Setting {
            $($name($type),)*
        }

        // Only the curve is not `Copy`.
        #[allow(clippy::clone_on_copy)]
        impl Setting {
            /// Everything but the data's name.
            pub fn all_of($experiment: &Experiment) -> Vec<Self> {
                vec![$(Self::$name($place.clone()),)*]
            }

            pub fn write_to(&self, $experiment: &mut Experiment) {
                match self {
                    $(Self::$name(value) => $place = value.clone(),)*
                }
            }
        }
    };
}

// A setting comes after those that it can follow from.
settings! {
    it:
    TrainingItems(Option<usize>) = it.training_items,
    HoldOut(bool) = it.hold_out,
    Seed(u32) = it.seed,
    Unet2d(Option<Unet2d>) = it.unet2d,
    Width(usize) = it.width,
    Mixer(bool) = it.mixer,
    HideTime(bool) = it.hide_time,
    Coupling(Coupling) = it.coupling,
    Output(Output) = it.objective.output,
    Noising(Option<TypedFormula>) = it.objective.noising,
    Skip(bool) = it.objective.skip,
    LearnedVariance(bool) = it.objective.learned_variance,
    BetaRange(BetaRange) = it.schedule.beta_range,
    LeastSigma(f64) = it.schedule.sigma_range[0],
    GreatestSigma(f64) = it.schedule.sigma_range[1],
    Schedule(ScheduleKind) = it.schedule.kind,
    Curve(Vec<f64>) = it.curve,
    Timesteps(usize) = it.schedule.timesteps,
    Weighting(Weighting) = it.objective.weighting,
    LogSigmaMean(f64) = it.optimiser.log_sigma[0],
    LogSigmaDeviation(f64) = it.optimiser.log_sigma[1],
    Times(TimeDraw) = it.optimiser.times,
    Stratified(bool) = it.optimiser.stratified,
    Batch(usize) = it.optimiser.batch,
    Momentum(f64) = it.optimiser.momentum,
    Optimiser(OptimiserKind) = it.optimiser.kind,
    Rate(f64) = it.optimiser.rate,
    WarmUp(u32) = it.optimiser.warm_up,
    DecayAfter(u32) = it.optimiser.decay_after,
    GradientLimit(f64) = it.optimiser.gradient_limit,
    AverageDecay(f64) = it.optimiser.average_decay,
    LabelDropout(f64) = it.optimiser.label_dropout,
    Sampler(SamplerKind) = it.sampler.kind,
    Steps(usize) = it.sampler.steps,
    Spacing(Spacing) = it.sampler.spacing,
    Shift(f64) = it.sampler.shift,
    LangevinSteps(Option<usize>) = it.sampler.langevin_steps,
    Variance(Variance) = it.sampler.variance,
    Eta(f64) = it.sampler.eta,
    Guidance(f64) = it.sampler.guidance,
    GuidanceInterval(Option<[f64; 2]>) = it.sampler.guidance_interval,
    Clip(bool) = it.sampler.clip,
}

impl Setting {
    /// The one that puts this formula in its line.
    pub fn typed(line: Line, formula: TypedFormula) -> Self {
        match line {
            Line::Beta => Self::Schedule(ScheduleKind::Beta(formula)),
            Line::AlphaBar => Self::Schedule(ScheduleKind::AlphaBar(formula)),
            Line::Noising => Self::Noising(Some(formula)),
            Line::Target => Self::Output(Output::Typed(formula)),
            Line::Weight => Self::Weighting(Weighting::Typed(formula)),
            Line::Update => Self::Sampler(SamplerKind::Typed(formula)),
        }
    }
}

/// At most one value for each setting.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chosen(Vec<Setting>);

impl Chosen {
    /// The settings that `after` has and `before` has not.
    pub fn between(before: &Experiment, after: &Experiment) -> Self {
        let old = Setting::all_of(before);
        Setting::all_of(after).into_iter().filter(|setting| !old.contains(setting)).collect()
    }

    pub fn has(&self, name: SettingName) -> bool {
        self.0.iter().any(|setting| SettingName::from(setting) == name)
    }

    pub fn has_any(&self, names: &[SettingName]) -> bool {
        names.iter().any(|&name| self.has(name))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Setting> {
        self.0.iter()
    }

    pub fn without(&self, names: &[SettingName]) -> Self {
        self.iter().filter(|&setting| !names.contains(&setting.into())).cloned().collect()
    }

    /// Those that two runs must share to be compared.
    pub fn of_items_and_noise(&self) -> Self {
        let is_shared =
            |setting: &&Setting| matches!(setting, Setting::Seed(_) | Setting::TrainingItems(_) | Setting::HoldOut(_));
        self.iter().filter(is_shared).cloned().collect()
    }

    /// These, with `later` in place of any that it has too.
    pub fn and(&self, later: &Self) -> Self {
        self.iter().chain(later.iter()).cloned().collect()
    }

    /// `experiment` with these settings, and no other change.
    pub fn written_to(&self, mut experiment: Experiment) -> Experiment {
        self.iter().for_each(|setting| setting.write_to(&mut experiment));
        experiment
    }
}

/// Of two values for one setting, the later wins.
impl FromIterator<Setting> for Chosen {
    fn from_iter<I: IntoIterator<Item = Setting>>(settings: I) -> Self {
        let mut chosen = Vec::<Setting>::new();
        for setting in settings {
            chosen.retain(|earlier| SettingName::from(earlier) != SettingName::from(&setting));
            chosen.push(setting);
        }
        Self(chosen)
    }
}
