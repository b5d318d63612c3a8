//! Which class each sample is asked to be.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::DataInfo;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Classes {
    /// Each class as often as the data has it. Where those shares are equal or unknown, that is each in turn.
    #[default]
    Shares,
    /// Sample i has class i mod the class count.
    InTurn,
    /// The network is told no class.
    None,
    Only(u32),
}

/// The [`Classes`] that name no class, and so suit any data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Dealing {
    #[default]
    Shares,
    InTurn,
    None,
}

impl From<Dealing> for Classes {
    fn from(dealing: Dealing) -> Self {
        match dealing {
            Dealing::Shares => Self::Shares,
            Dealing::InTurn => Self::InTurn,
            Dealing::None => Self::None,
        }
    }
}

impl DataInfo {
    /// The label of each of these samples, where the class count stands for no class. Empty without classes.
    pub fn labels(&self, samples: Range<usize>, classes: Classes) -> Vec<u32> {
        let count = self.classes.len();
        match classes {
            _ if count == 0 => Vec::new(),
            Classes::Shares if self.has_unequal_classes() => apportioned(&self.class_counts, samples),
            Classes::Shares | Classes::InTurn => samples.map(|sample| (sample % count) as u32).collect(),
            Classes::None => vec![count as u32; samples.len()],
            Classes::Only(class) => vec![class; samples.len()],
        }
    }

    pub fn has_unequal_classes(&self) -> bool {
        self.class_counts.len() == self.classes.len() && self.class_counts.array_windows().any(|[a, b]| a != b)
    }
}

/// By Sainte-Laguë's method: a class of n items has its turns at the times ½/n, 1½/n and so on, and the earlier class
/// wins a tie. So every beginning of the sequence has the data's shares, as nearly as whole numbers can.
fn apportioned(counts: &[u32], samples: Range<usize>) -> Vec<u32> {
    let counts = Vec::from_iter(counts.iter().map(|&count| u128::from(count)));
    let total: u128 = counts.iter().sum();
    // Each class's turns before the time `early`/`total`, by when fewer than `samples.start` have been taken.
    let early = samples.start.saturating_sub(counts.len()) as u128;
    let mut turns = Vec::from_iter(counts.iter().map(|count| (2 * early * count + total - 1) / (2 * total)));
    let taken = turns.iter().sum::<u128>() as usize;
    let next = |_| {
        let is_sooner = |a: usize, b: usize| ((2 * turns[a] + 1) * counts[b]).cmp(&((2 * turns[b] + 1) * counts[a]));
        let class = (0..counts.len()).min_by(|&a, &b| is_sooner(a, b)).expect("there are classes");
        turns[class] += 1;
        class as u32
    };
    let mut labels = Vec::from_iter((taken..samples.end).map(next));
    labels.split_off(samples.start - taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_beginning_has_the_datas_shares_however_it_is_cut() {
        for counts in [&[98, 2][..], &[5, 0, 7, 1], &[3, 3, 3], &[1, 1_000_000]] {
            let whole = apportioned(counts, 0..300);
            for cut in 1..300 {
                assert_eq!(apportioned(counts, cut..300), whole[cut..], "{counts:?} from {cut}");
                for (class, &count) in (0..).zip(counts) {
                    let dealt = whole[..cut].iter().filter(|&&label| label == class).count() as f64;
                    let share = f64::from(count) / f64::from(counts.iter().sum::<u32>());
                    assert!((dealt - share * cut as f64).abs() < 1.0, "{counts:?}, class {class} of {cut}");
                }
            }
        }
        assert_eq!(apportioned(&[3, 3, 3], 4..9), [1, 2, 0, 1, 2]);
    }
}
