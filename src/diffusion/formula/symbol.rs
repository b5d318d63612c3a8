//! The names in a formula, and the ways in which people spell them.

use unicode_normalization::UnicodeNormalization as _;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symbol {
    X,
    X0,
    Eps,
    Z,
    Time,
    Timesteps,
    Alpha,
    Beta,
    AlphaBar,
    PreviousAlphaBar,
    Pi,
}

impl Symbol {
    pub const TENSORS: [Self; 4] = [Self::X, Self::X0, Self::Eps, Self::Z];
    pub const SCALARS: [Self; 6] =
        [Self::Time, Self::Timesteps, Self::Alpha, Self::Beta, Self::AlphaBar, Self::PreviousAlphaBar];

    pub fn name(self) -> &'static str {
        match self {
            Self::X => "x",
            Self::X0 => "x0",
            Self::Eps => "eps",
            Self::Z => "z",
            Self::Time => "t",
            Self::Timesteps => "T",
            Self::Alpha => "alpha",
            Self::Beta => "beta",
            Self::AlphaBar => "abar",
            Self::PreviousAlphaBar => "abar_prev",
            Self::Pi => "pi",
        }
    }

    pub fn is_tensor(self) -> bool {
        Self::TENSORS.contains(&self)
    }

    pub fn spelled(spelling: &str) -> Option<Self> {
        let plain = plain(without_library(spelling));
        let previous = ["t-1", "tm1", "tprev", "prev"].into_iter().find_map(|ending| plain.strip_suffix(ending));
        match previous {
            Some(stem) => (Self::plainly(stem)? == Self::AlphaBar).then_some(Self::PreviousAlphaBar),
            None => {
                Self::plainly(&plain).or_else(|| Self::plainly(plain.strip_suffix('t')?).filter(Self::varies_with_t))
            }
        }
    }

    fn varies_with_t(&self) -> bool {
        !matches!(self, Self::X0 | Self::Time | Self::Timesteps | Self::Pi)
    }

    fn plainly(name: &str) -> Option<Self> {
        Some(match name {
            "x" => Self::X,
            "x0" | "x0hat" | "xhat0" | "x0pred" | "predx0" | "xstart" => Self::X0,
            "eps" | "epsilon" | "epshat" | "epsilonhat" | "epstheta" | "epsilontheta" | "epspred" => Self::Eps,
            "z" => Self::Z,
            "t" => Self::Time,
            "T" => Self::Timesteps,
            "alpha" | "alphas" => Self::Alpha,
            "beta" | "betas" => Self::Beta,
            "abar" | "alphabar" | "alphabars" | "alphasbar" | "alphacumprod" | "alphascumprod" => Self::AlphaBar,
            "pi" => Self::Pi,
            _ => return None,
        })
    }
}

/// With Greek letters and accents spelled out, and subscripts run on: ᾱₜ₋₁ and alpha_bar[t-1] become alphabart-1.
fn plain(spelling: &str) -> String {
    let mut plain = String::new();
    for letter in spelling.nfkd() {
        match letter {
            'α' => plain += "alpha",
            'β' => plain += "beta",
            'ε' => plain += "eps",
            'θ' => plain += "theta",
            'π' => plain += "pi",
            '\u{304}' | '\u{305}' => plain += "bar",
            '\u{302}' => plain += "hat",
            '−' => plain.push('-'),
            '_' | '{' | '}' | '[' | ']' | '(' | ')' | ' ' => {}
            _ => plain.push(letter),
        }
    }
    plain
}

fn without_library(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, name)| name)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Min,
    Max,
    Clip,
}

impl Function {
    pub const NAMES: &str = "sqrt, exp, log, sin, cos, min, max and clip";

    pub fn spelled(spelling: &str) -> Option<Self> {
        Some(match without_library(spelling) {
            "sqrt" => Self::Sqrt,
            "exp" => Self::Exp,
            "log" | "ln" => Self::Log,
            "sin" => Self::Sin,
            "cos" => Self::Cos,
            "min" | "minimum" => Self::Min,
            "max" | "maximum" => Self::Max,
            "clip" | "clamp" => Self::Clip,
            _ => return None,
        })
    }

    pub fn arity(self) -> usize {
        match self {
            Self::Sqrt | Self::Exp | Self::Log | Self::Sin | Self::Cos => 1,
            Self::Min | Self::Max => 2,
            Self::Clip => 3,
        }
    }
}
