use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::symbol::Symbol;

/// A line of the two algorithms, which a formula can stand for. Its name is that of its flag.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumString, VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Line {
    Beta,
    AlphaBar,
    Noising,
    Target,
    Weight,
    Update,
}

impl Line {
    pub fn label(self) -> &'static str {
        match self {
            Self::Beta => "Schedule β",
            Self::AlphaBar => "Schedule ᾱ",
            Self::Noising => "Noising",
            Self::Target => "Target",
            Self::Weight => "Weight",
            Self::Update => "Update",
        }
    }

    pub fn about(self) -> &'static str {
        match self {
            Self::Beta => "The variance βₜ that forward step t adds.",
            Self::AlphaBar => "The share ᾱₜ of the data's variance that is left at t.",
            Self::Noising => "The noisy xₜ that training shows the network.",
            Self::Target => "What the network learns to output.",
            Self::Weight => "The weight wₜ on the squared error of ε, whatever the network outputs.",
            Self::Update => "The next x of the reverse chain, from the network's eps or x0 and fresh noise z.",
        }
    }

    /// As in Ho et al. (2020), with σₜ² = βₜ. ᾱₜ is that of Nichol and Dhariwal (2021), since the paper's has no closed form.
    pub fn usual(self) -> &'static str {
        match self {
            Self::Beta => "1e-4 + (0.02 - 1e-4) * (t - 1) / (T - 1)",
            Self::AlphaBar => "(cos((t/T + 0.008) / 1.008 * pi/2) / cos(0.008 / 1.008 * pi/2))^2",
            Self::Noising => "sqrt(abar) * x0 + sqrt(1 - abar) * eps",
            Self::Target => "eps",
            Self::Weight => "1",
            Self::Update => "(x - beta / sqrt(1 - abar) * eps) / sqrt(alpha) + sqrt(beta) * z",
        }
    }

    pub fn is_schedule(self) -> bool {
        matches!(self, Self::Beta | Self::AlphaBar)
    }

    pub(super) fn tensors(self) -> &'static [Symbol] {
        match self {
            Self::Beta | Self::AlphaBar | Self::Weight => &[],
            Self::Noising => &[Symbol::X0, Symbol::Eps],
            Self::Target => &[Symbol::X, Symbol::X0, Symbol::Eps],
            Self::Update => &Symbol::TENSORS,
        }
    }

    pub(super) fn symbols(self) -> impl Iterator<Item = Symbol> {
        let scalars = if self.is_schedule() { &Symbol::SCALARS[..2] } else { &Symbol::SCALARS };
        self.tensors().iter().chain(scalars).copied()
    }

    /// Those that it may use, as a list in words.
    pub fn names(self) -> String {
        let names = Vec::from_iter(self.symbols().map(Symbol::name));
        let (last, others) = names.split_last().expect("every line has t and T");
        format!("{} and {last}", others.join(", "))
    }
}
