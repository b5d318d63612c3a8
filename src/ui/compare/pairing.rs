//! What is compared, and what its two runs are called.

use super::differences::differences;
use super::preset::PRESETS;
use crate::diffusion::Variance;
use crate::lab::Experiment;
use crate::ui::session::Training;

#[derive(Clone, Debug, PartialEq)]
pub struct Pairing {
    pub experiments: [Experiment; 2],
    /// Whether each also runs with the next two seeds.
    pub three_seeds: bool,
}

impl Pairing {
    pub fn once(experiments: [Experiment; 2]) -> Self {
        Self { experiments, three_seeds: false }
    }

    /// The σₜ² of each side's bound: as on the Objective tab, unless the two samplers' own are what is compared.
    pub fn bound_variances(&self) -> [Variance; 2] {
        let own = self.experiments.each_ref().map(|experiment| experiment.sampler.variance);
        let is_compared = own[0] != own[1] && !own.contains(&Variance::Learned);
        if is_compared { own } else { self.experiments.each_ref().map(Experiment::bound_variance) }
    }

    /// A preset's names, or else the first two settings that differ. `main` is on their data.
    pub(super) fn names(&self, main: &Training) -> [String; 2] {
        let is_this = |(preset, ..): &&(Option<super::Preset>, &str, &str)| {
            preset.is_some_and(|preset| preset.experiments(main) == self.experiments)
        };
        if let Some((first, second)) =
            PRESETS.iter().find(is_this).and_then(|(_, label, _)| label.split_once(" against "))
        {
            return [first.into(), second.into()];
        }
        let [left, right] = differences(&self.experiments);
        [(left, "left"), (right, "right")].map(|(phrases, otherwise)| match &phrases[..] {
            [] => otherwise.into(),
            [first, second, _, ..] => format!("{first}, {second}…"),
            few => few.join(", "),
        })
    }
}
