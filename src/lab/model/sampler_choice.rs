//! The sampler's settings that the user left open, chosen to suit the others. The PyTorch twin follows the same rules.

use super::experiment::Experiment;
use super::recipe::FAST_GUIDANCE_INTERVAL;
use super::setting::{Chosen, SettingName as Name};
use crate::diffusion::{Sampler, SamplerKind, Schedule, Spacing};
use crate::error::{Error, Result};

/// The settings that the sampler is searched over.
pub(super) const STRIDES: [Name; 3] = [Name::Sampler, Name::Steps, Name::Spacing];
/// In the order in which they are tried, after the model's own.
const SPACINGS: [Spacing; 4] = [Spacing::Karras, Spacing::Quadratic, Spacing::Even, Spacing::Flow];
const STEP_COUNTS: [usize; 9] = [25, 50, 100, 150, 200, 300, 400, 600, 1000];
const USUAL_STEPS: usize = 50;

/// The samplers that differ from one only in their steps and their spacing.
struct Search<'a> {
    sampler: Sampler,
    schedule: &'a Schedule,
    most_steps: usize,
    spacings: Vec<Spacing>,
    /// Otherwise their number follows that of the levels.
    keeps_moves: bool,
}

impl<'a> Search<'a> {
    fn new(sampler: Sampler, schedule: &'a Schedule, most_steps: usize, keeps_spacing: bool) -> Self {
        let others = SPACINGS.into_iter().filter(|&spacing| !keeps_spacing && spacing != sampler.spacing);
        let spacings = std::iter::once(sampler.spacing).chain(others).collect();
        Self { sampler, schedule, most_steps, spacings, keeps_moves: false }
    }

    /// The first spacing that overshoots by no more than `limit`.
    fn at(&self, steps: usize, limit: f64) -> Option<Sampler> {
        let langevin_steps = self.sampler.langevin_steps.filter(|_| self.keeps_moves || steps == self.sampler.steps);
        let all = self.spacings.iter().map(|&spacing| Sampler { steps, spacing, langevin_steps, ..self.sampler });
        all.filter(Sampler::has_few_enough_moves).find(|sampler| sampler.overshoot(self.schedule) <= limit)
    }

    /// With enough steps to be good, or else to work.
    fn with_any_steps(&self) -> Option<Sampler> {
        let more = STEP_COUNTS.into_iter().filter(|&steps| self.sampler.steps < steps && steps < self.most_steps);
        let mut counts = std::iter::once(self.sampler.steps).chain(more).chain([self.most_steps]);
        let good = counts.find_map(|steps| self.at(steps, Sampler::SMALL_OVERSHOOT));
        good.or_else(|| self.at(self.most_steps, Sampler::WORKING_OVERSHOOT))
    }

    /// The fewest steps that work, where the sampler's own do not.
    fn fewest(&self) -> Option<Sampler> {
        let enough = self.with_any_steps()?.steps;
        let counts = Vec::from_iter(self.sampler.steps..=enough);
        let too_few = counts.partition_point(|&steps| self.at(steps, Sampler::WORKING_OVERSHOOT).is_none());
        self.at(*counts.get(too_few)?, Sampler::WORKING_OVERSHOOT)
    }

    /// What to do instead, in a sentence.
    fn advice(&self) -> String {
        match self.fewest() {
            Some(Sampler { steps, spacing, .. }) => format!("It needs at least {steps} steps, with spacing {spacing}"),
            None => format!("Not even {} steps are enough, so choose a sampler such as ddpm or euler", self.most_steps),
        }
    }
}

impl Experiment {
    /// Its sampler with the chosen settings, and with steps and a spacing that work where those are left open.
    /// A stored model's sampler stays as it is until one of the three is chosen.
    pub(crate) fn sampler_with(&self, chosen: &Chosen) -> Result<Sampler> {
        if chosen.has_any(&STRIDES) { self.working_sampler(chosen) } else { Ok(self.asked_sampler(chosen)) }
    }

    /// The same for a sampler that may not suit this schedule or coupling.
    pub(super) fn working_sampler(&self, chosen: &Chosen) -> Result<Sampler> {
        let schedule = self.build_schedule()?;
        let asked = self.asked_sampler(chosen);
        asked.validate(&self.schedule)?;
        if asked.kind.formula().is_some() {
            return asked.check_formula(&schedule).map(|()| asked);
        }
        let is_allowed = self.abilities().check_sampler(&asked);
        let stand_in = |kind| Sampler { kind, eta: 0.0, langevin_steps: None, ..asked };
        if is_allowed.is_err() && !chosen.has_any(&[Name::Sampler, Name::Eta]) {
            return Ok(Sampler { steps: self.steps_for(SamplerKind::Euler, chosen), ..stand_in(SamplerKind::Euler) });
        }
        is_allowed?;

        let is_own = (asked.kind, asked.spacing) == (self.sampler.kind, self.sampler.spacing);
        let is_all_chosen = STRIDES.iter().all(|&name| chosen.has(name));
        if is_all_chosen || (is_own && asked.works_on(&schedule)) {
            return Ok(asked);
        }
        let search = Search {
            keeps_moves: chosen.has(Name::LangevinSteps),
            ..Search::new(asked, &schedule, self.schedule.most_steps(), chosen.has(Name::Spacing))
        };
        let (found, fault) = match chosen.has(Name::Steps) {
            true => (search.at(asked.steps, Sampler::WORKING_OVERSHOOT), format!("in {} steps", asked.steps)),
            false if chosen.has(Name::Spacing) => (search.with_any_steps(), format!("with spacing {}", asked.spacing)),
            false => (search.with_any_steps(), "in any steps".into()),
        };
        match found {
            Some(sampler) => Ok(sampler),
            None if chosen.has_any(&[Name::Sampler, Name::LangevinSteps]) => {
                let any_spacing = Search { spacings: SPACINGS.into(), ..search };
                Err(Error::Setting(format!(
                    "sampler {} cannot work {fault} on this schedule: its steps would be so long that they overshoot. {}",
                    asked.kind,
                    any_spacing.advice()
                )))
            }
            // No step is too long for these two.
            None => {
                let kind = if asked.is_deterministic() { SamplerKind::Euler } else { SamplerKind::Ddpm };
                Ok(Sampler { steps: self.steps_for(kind, chosen), ..stand_in(kind) })
            }
        }
    }

    /// The chosen number, or else its sampler's. Another sampler takes no fewer calls of the network, up to the usual steps.
    fn steps_for(&self, kind: SamplerKind, chosen: &Chosen) -> usize {
        let own = self.sampler;
        if chosen.has(Name::Steps) {
            return chosen.written_to(self.clone()).sampler.steps;
        }
        let calls = if kind == own.kind { own.steps } else { own.calls().min(USUAL_STEPS) };
        own.steps.max(calls).min(self.schedule.most_steps())
    }

    /// With what follows from the choices whatever the schedule is.
    fn asked_sampler(&self, chosen: &Chosen) -> Sampler {
        let own = self.sampler;
        let mut sampler = chosen.written_to(self.clone()).sampler;
        sampler.steps = self.steps_for(sampler.kind, chosen);
        if !chosen.has(Name::LangevinSteps) && (sampler.kind, sampler.steps) != (own.kind, own.steps) {
            sampler.langevin_steps = None;
        }
        // The recipe's interval was tuned for the recipe's weight.
        let has_recipes_interval =
            !chosen.has(Name::GuidanceInterval) && own.guidance_interval == Some(FAST_GUIDANCE_INTERVAL);
        if has_recipes_interval && chosen.has(Name::Guidance) {
            sampler.guidance_interval = None;
        }
        sampler
    }

    /// Says so if this sampler's steps are too long for it, which they are only if the user has named them all.
    pub(crate) fn sampler_warning(&self, sampler: &Sampler, schedule: &Schedule) -> Option<String> {
        let overshoot = sampler.overshoot(schedule);
        (overshoot > Sampler::WORKING_OVERSHOOT && sampler.kind.formula().is_none()).then(|| {
            format!(
                "these steps are too long for this sampler: even with a perfect denoiser, Gaussian data would become \
                 {overshoot:.1} times too wide. {}",
                Search::new(*sampler, schedule, self.schedule.most_steps(), false).advice()
            )
        })
    }
}
