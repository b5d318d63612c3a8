//! Annealed Langevin dynamics (Song and Ermon, 2019): y′ = y + a · score + √(2a) z, several times at each level.

use super::rule::{Formula, Rule, StepLevels, Symbols};
use super::{Role, Sampler, Transition, ddim};
use crate::diffusion::Level;

/// a/σ². The paper has a = 10⁻⁵ at σ = 0.01.
const STEP_SIZE: f64 = 0.1;

pub static RULE: Rule = Rule {
    label: "Langevin",
    about: "Annealed Langevin dynamics: many small noisy moves up the score at each level, before the next.",
    transitions,
    formula,
};

/// A move at `from` with a = `size` · σ². It leaves y as the state at `to`.
pub fn transition(from: Level, to: Level, size: f64) -> Transition {
    Transition { role: Role::Langevin, ..Transition::along_score(from, to, size, 2.0 * size) }
}

fn transitions(sampler: &Sampler, StepLevels { from, to, .. }: StepLevels) -> Vec<Transition> {
    let mut moves = vec![transition(from, from, STEP_SIZE); sampler.moves_per_level()];
    if to.is_data() {
        moves.push(ddim::transition(from, to, 0.0));
    } else {
        moves.pop();
        moves.push(transition(from, to, STEP_SIZE));
    }
    moves
}

pub fn move_formula(Symbols { y, estimate, z, .. }: &Symbols, size: f64) -> Formula {
    Formula::Exploding {
        next: format!(
            r"{y} + a\,\tfrac{{{estimate} - {y}}}{{\sigma_t^2}} + \sqrt{{2a}}\,{z},\;\; a = {size:.3}\,\sigma_t^2"
        ),
        about: "One Langevin move. The fraction is the score, which pulls toward likely places, and the noise keeps the samples apart.",
    }
}

fn formula(_: &Sampler, step: &Transition, symbols: &Symbols) -> Formula {
    if step.to.is_data() { Formula::landing(symbols) } else { move_formula(symbols, STEP_SIZE) }
}

impl Transition {
    /// An annealed Langevin move with a known slip: it is made at the least noisy level, wherever the chain should be.
    /// The first only carries y there.
    pub fn without_annealing(self, least_noisy: Level, is_first: bool) -> Self {
        let moved = if is_first {
            transition(self.from, least_noisy, 0.0)
        } else {
            transition(least_noisy, least_noisy, STEP_SIZE)
        };
        if self.to.is_data() { self } else { Self { draw: self.draw, ..moved } }
    }
}
