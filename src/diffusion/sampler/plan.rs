//! A chain as plain data. The kernel, the inspector and the typeset formula all read the same plan.

use serde::{Deserialize, Serialize};

use crate::diffusion::{Level, Schedule};

/// What a transition is to the sampler's step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// All of it.
    Whole,
    /// A first guess at where it lands.
    Predictor,
    /// The correction of that guess, at the same level.
    Corrector,
    /// One of several moves up the score of one level.
    Langevin,
}

/// One call of the denoiser, at level `from`, and the update after it, which `shaders/chain_step.wgsl` runs:
///
/// x′ = from_x · x + from_estimate · x̂₀ + from_previous · (the x̂₀ of the call before) + σz.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    pub from: Level,
    pub to: Level,
    pub role: Role,
    pub from_x: f64,
    pub from_estimate: f64,
    pub from_previous: f64,
    pub sigma: f64,
    /// Where the variance is learned, a value's σ² is `sigma`² times e to the power of f times this.
    pub log_variance_gap: f64,
    /// Which draw of noise z is. Transitions with the same number share their z.
    pub draw: usize,
}

impl Transition {
    /// One that leaves x as it is, for a rule to fill in.
    pub(super) fn identity(from: Level, to: Level) -> Self {
        Self {
            from,
            to,
            role: Role::Whole,
            from_x: 1.0,
            from_estimate: 0.0,
            from_previous: 0.0,
            sigma: 0.0,
            log_variance_gap: 0.0,
            draw: 0,
        }
    }

    /// y′ = y + `pull` · σ² · score + √`spread` · σz, with the σ of `from`.
    pub(super) fn along_score(from: Level, to: Level, pull: f64, spread: f64) -> Self {
        let ratio = from.signal_ratio_to(to);
        Self {
            from_x: ratio * (1.0 - pull),
            from_estimate: to.signal() * pull,
            sigma: ratio * from.noise() * spread.sqrt(),
            ..Self::identity(from, to)
        }
    }

    pub fn start(&self) -> Visit {
        Visit { level: self.from, predicted: self.role == Role::Corrector }
    }

    pub fn end(&self) -> Visit {
        Visit { level: self.to, predicted: self.role == Role::Predictor }
    }
}

/// Where a frame of a chain is. A chain can visit one level several times, so only its index identifies a frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub level: Level,
    /// Whether the state is a first guess, which the next transition corrects.
    pub predicted: bool,
}

impl Visit {
    /// The state's symbol in TeX, with this subscript.
    pub fn symbol(self, subscript: impl std::fmt::Display) -> String {
        format!("{}_{{{subscript}}}", if self.predicted { r"\tilde x" } else { "x" })
    }

    /// The state's symbol with its time as the subscript.
    pub fn numbered_symbol(self) -> String {
        self.symbol(self.level)
    }
}

/// The transitions of a chain, of which there is at least one. Frame 0 is the start, and frame i follows the i-th.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub transitions: Vec<Transition>,
}

impl FromIterator<Transition> for Plan {
    fn from_iter<I: IntoIterator<Item = Transition>>(transitions: I) -> Self {
        Self { transitions: transitions.into_iter().collect() }
    }
}

impl Plan {
    /// Asks the denoiser once, and moves nothing.
    pub fn one_call(level: Level) -> Self {
        Self::calls(&[level])
    }

    /// The same at each of these levels.
    pub fn calls(levels: &[Level]) -> Self {
        levels.iter().map(|&level| Transition::identity(level, level)).collect()
    }

    /// Every forward step q(xₜ | xₜ₋₁), so that frame t is xₜ.
    pub fn forward_steps(schedule: &Schedule) -> Self {
        let step = |t| Transition {
            from_x: (1.0 - schedule.beta(t)).sqrt(),
            sigma: schedule.beta(t).sqrt(),
            draw: t,
            ..Transition::identity(schedule.level(t - 1), schedule.level(t))
        };
        (1..=schedule.timesteps()).map(step).collect()
    }

    /// The forward jump q(xₜ | x₀) to each level, with x₀ in the place of the estimate and one ε for all.
    pub fn forward_jumps(levels: impl Iterator<Item = Level>) -> Self {
        let jump = |level: Level| Transition {
            from_x: 0.0,
            from_estimate: level.signal(),
            sigma: level.noise(),
            ..Transition::identity(Level::DATA, level)
        };
        levels.map(jump).collect()
    }

    /// The levels of the frames that are no first guesses.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn state_levels(&self) -> Vec<Level> {
        self.visits().iter().filter(|visit| !visit.predicted).map(|visit| visit.level).collect()
    }

    /// Where each frame is.
    pub fn visits(&self) -> Vec<Visit> {
        std::iter::once(self.transitions[0].start()).chain(self.transitions.iter().map(Transition::end)).collect()
    }
}
