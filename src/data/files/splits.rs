//! Files and rows that are set apart for training, validation and testing.

use super::names::{own_name, words};
use super::{File, Kind};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Split {
    Training,
    Validation,
    Test,
}

impl Split {
    pub const HELD_OUT: [Self; 2] = [Self::Validation, Self::Test];

    fn of_word(word: &str) -> Option<Self> {
        match word {
            "train" | "training" | "trainset" | "tra" | "trn" => Some(Self::Training),
            "val" | "valid" | "validation" | "dev" => Some(Self::Validation),
            "test" | "testing" | "testset" | "tes" | "tst" | "eval" | "holdout" => Some(Self::Test),
            _ => None,
        }
    }

    /// The split that a name such as `x_train.npy` holds, and the name's other words.
    fn with_rest(name: &str) -> Option<(Self, Vec<String>)> {
        let mut rest = words(name);
        let split = words(own_name(name)).iter().chain(&rest).find_map(|word| Self::of_word(word))?;
        rest.retain(|word| Self::of_word(word).is_none());
        Some((split, rest))
    }

    pub fn named_in(name: &str) -> Option<Self> {
        Self::with_rest(name).map(|(split, _)| split)
    }
}

/// The level of the paths at which a set is split.
#[derive(Clone, Copy)]
pub struct SplitLevel(pub usize);

impl SplitLevel {
    /// The first level with two names that differ only in their split, since a lone `train` may be a class of vehicles.
    pub fn of(files: &[&File]) -> Option<Self> {
        let deepest = files.iter().map(|file| file.name.split('/').count()).max()?;
        (0..deepest).map(Self).find(|level| {
            let names: std::collections::BTreeSet<&str> = files.iter().filter_map(|file| level.name(file)).collect();
            let (training, others): (Vec<_>, Vec<_>) =
                names.into_iter().filter_map(Split::with_rest).partition(|(split, _)| *split == Split::Training);
            let rests: std::collections::BTreeSet<_> = training.into_iter().map(|(_, rest)| rest).collect();
            others.iter().any(|(_, rest)| rests.contains(rest))
        })
    }

    /// A picture's own name says nothing.
    fn name(self, file: &File) -> Option<&str> {
        let path = if file.kind() == Kind::Picture { file.folder() } else { &file.name };
        path.split('/').nth(self.0)
    }

    pub fn split_of(self, file: &File) -> Option<Split> {
        Split::named_in(self.name(file)?)
    }
}
