use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray as _};

use super::Weighting;
use crate::diffusion::formula::{Scalars, TypedFormula, are_alike};
use crate::diffusion::variants::named_variants;
use crate::diffusion::{Coordinates, Level, Schedule, Stride};

/// What the network predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Output {
    /// The noise ε.
    Epsilon,
    /// v = √ᾱₜ ε − √(1 − ᾱₜ) x₀.
    V,
    /// The clean data x₀.
    X0,
    /// The posterior's mean μ̃ₜ.
    Mean,
    /// σ times the score of y = x₀ + σε, which is −ε (Song and Ermon, 2019).
    Score,
    /// The F of Karras et al. (2022), for data of unit scale: x̂₀ = c_skip y + c_out F. It is −v.
    Edm,
    /// A flow's velocity u = ε − x₀ (Lipman et al., 2022; Liu et al., 2022).
    Flow,
    /// This formula of xₜ, x₀ and ε.
    Typed(TypedFormula),
}

named_variants!(Output: Epsilon, V, X0, Mean, Score, Edm, Flow; typed: Typed);

/// EDM's factors around its network: x̂₀ = `skip` · y + `output` · F(`input` · y, `noise`).
pub struct Preconditioning {
    pub skip: f64,
    pub output: f64,
    pub input: f64,
    pub noise: f64,
}

impl Preconditioning {
    /// The data's deviation that [`Output::Edm`] assumes. Points are standardised, and pixels span −1 to 1.
    pub const DEVIATION: f64 = 1.0;

    pub fn new(sigma: f64, deviation: f64) -> Self {
        let input = sigma.hypot(deviation).recip();
        Self { skip: (deviation * input).powi(2), output: sigma * deviation * input, input, noise: sigma.ln() / 4.0 }
    }
}

impl Output {
    /// The named output that a typed one equals at every t, or else itself.
    pub(crate) fn named(self, schedule: &Schedule) -> Self {
        let is_equal = |other: &Self| {
            (1..=schedule.timesteps()).all(|t| {
                let [ours, theirs] = [self, *other].map(|output| output.target(schedule, schedule.level(t)));
                are_alike(ours[0], theirs[0]) && are_alike(ours[1], theirs[1])
            })
        };
        self.formula().and_then(|_| Self::VARIANTS.iter().copied().find(is_equal)).unwrap_or(self)
    }

    /// Whether it is nearly a copy of xₜ at high noise, which a skip connection spares the network.
    pub(crate) fn needs_skip(self) -> bool {
        matches!(self, Self::Epsilon | Self::Score | Self::Mean)
    }

    pub(crate) fn can_skip(self) -> bool {
        self.needs_skip() || matches!(self, Self::X0 | Self::Typed(_))
    }

    /// The weighting under which its own error counts about alike at every t.
    pub(crate) fn own_weighting(self) -> Weighting {
        match self {
            Self::Epsilon | Self::Score | Self::Typed(_) => Weighting::Simple,
            Self::V | Self::Edm => Weighting::VError,
            Self::X0 => Weighting::MinSnr,
            Self::Mean => Weighting::MeanError,
            Self::Flow => Weighting::FlowError,
        }
    }

    /// Those in which its papers write the state.
    pub(crate) fn coordinates(self) -> Coordinates {
        match self {
            Self::Epsilon | Self::V | Self::X0 | Self::Mean | Self::Typed(_) => Coordinates::Preserving,
            Self::Score | Self::Edm => Coordinates::Exploding,
            Self::Flow => Coordinates::Straight,
        }
    }

    /// The factors on x₀ and on ε that give the right output.
    pub(crate) fn target(self, schedule: &Schedule, level: Level) -> [f64; 2] {
        match self {
            Self::Epsilon => [0.0, 1.0],
            Self::V => [-level.noise(), level.signal()],
            Self::X0 => [1.0, 0.0],
            Self::Score => [0.0, -1.0],
            Self::Edm => [level.noise(), -level.signal()],
            Self::Flow => [-1.0, 1.0],
            Self::Typed(formula) => {
                let typed = formula.at(&Scalars::at(schedule, level));
                [typed.x0 + typed.x * level.signal(), typed.eps + typed.x * level.noise()]
            }
            Self::Mean => {
                let back = schedule.one_step_back(level);
                [back.signal(), Stride::between(level, back).posterior_from_xt * level.noise()]
            }
        }
    }

    /// The factors that give x̂₀, and those that give ε̂, by solving the target and the forward jump together.
    fn solved(self, schedule: &Schedule, level: Level) -> [[f64; 2]; 2] {
        let [from_clean, from_noise] = self.target(schedule, level);
        let determinant = level.signal() * from_noise - level.noise() * from_clean;
        [[from_noise, -level.noise()], [-from_clean, level.signal()]]
            .map(|pair| pair.map(|factor| factor / determinant))
    }

    /// The factors on xₜ and on the output that give x̂₀.
    pub(crate) fn to_estimate(self, schedule: &Schedule, level: Level) -> [f64; 2] {
        match self {
            Self::Epsilon => [1.0 / level.signal(), -level.noise() / level.signal()],
            Self::V => [level.signal(), -level.noise()],
            Self::X0 => [0.0, 1.0],
            Self::Score => [1.0 / level.signal(), level.noise() / level.signal()],
            Self::Edm => [level.signal(), level.noise()],
            Self::Flow => [Coordinates::Straight.scale(level), -level.tau()],
            Self::Typed(_) => self.solved(schedule, level)[0],
            Self::Mean => {
                let step = Stride::between(level, schedule.one_step_back(level));
                [-step.posterior_from_xt, 1.0].map(|factor| factor / step.posterior_from_x0)
            }
        }
    }

    /// The factors on xₜ and on the output that give ε̂.
    pub(crate) fn to_noise(self, schedule: &Schedule, level: Level) -> [f64; 2] {
        match self {
            Self::Epsilon => [0.0, 1.0],
            Self::V => [level.noise(), level.signal()],
            Self::Score => [0.0, -1.0],
            Self::Edm => [level.noise(), -level.signal()],
            Self::Flow => [1.0, level.signal()].map(|factor| factor * Coordinates::Straight.scale(level)),
            Self::X0 => [1.0, -level.signal()].map(|factor| factor / level.noise()),
            Self::Typed(_) => self.solved(schedule, level)[1],
            Self::Mean => {
                let beta = Stride::between(level, schedule.one_step_back(level)).beta;
                [1.0, -(1.0 - beta).sqrt()].map(|factor| factor * level.noise() / beta)
            }
        }
    }

    /// The factors on xₜ and on the output that give μ_θ.
    pub(crate) fn to_mean(self, schedule: &Schedule, level: Level) -> [f64; 2] {
        let step = Stride::between(level, schedule.one_step_back(level));
        let [from_x, from_output] = self.to_estimate(schedule, level);
        [step.posterior_from_xt + step.posterior_from_x0 * from_x, step.posterior_from_x0 * from_output]
    }
}
