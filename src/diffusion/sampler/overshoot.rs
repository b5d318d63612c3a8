//! Whether a sampler's steps are too long for it. For Gaussian data the exact denoiser is linear, so the width of every
//! state follows from the plan alone.

use super::{Plan, Sampler, SamplerKind};
use crate::diffusion::{Schedule, Variance};

/// Of the test's data: fine detail, a whole point set, and an image's outline.
const DEVIATIONS: [f64; 3] = [0.1, 1.0, 4.0];
/// Annealed Langevin enters each level too wide by design, and its moves mend that, so it counts by this power.
const LANGEVIN_POWER: f64 = 0.32;

/// How many times wider than they should be a chain's states are, on data from N(0, `deviation`²).
struct Widths {
    /// The most that the denoiser is shown.
    widest_input: f64,
    end: f64,
}

impl Widths {
    fn of(plan: &Plan, deviation: f64) -> Self {
        // The variances of x and of the last x̂₀, and their covariance.
        let mut state = 1.0;
        let mut previous = 0.0;
        let mut shared = 0.0;
        let mut widest_input = 0.0_f64;
        let start = plan.transitions[0].from;
        // A chain starts from N(0, 1) whatever its sampler does.
        let head_start = (start.signal() * deviation).hypot(start.noise()).recip().max(1.0);
        for step in &plan.transitions {
            let right = (step.from.signal() * deviation).powi(2) + step.from.noise_variance();
            widest_input = widest_input.max((state / right).sqrt() / head_start);
            let gain = step.from.signal() * deviation * deviation / right;
            let own = step.from_x + step.from_estimate * gain;
            let earlier = step.from_previous;
            let next = own * own * state + 2.0 * own * earlier * shared + earlier * earlier * previous;
            shared = gain * (own * state + earlier * shared);
            previous = gain * gain * state;
            state = next + step.sigma * step.sigma;
        }
        Self { widest_input, end: state.sqrt() / deviation / head_start }
    }
}

impl Sampler {
    /// Past this overshoot, images are speckled and points scatter.
    pub(crate) const WORKING_OVERSHOOT: f64 = 1.4;
    /// Up to this one, samples are about as good as with any number of steps.
    pub(crate) const SMALL_OVERSHOOT: f64 = 1.12;

    /// The most by which any state is too wide, with a perfect denoiser. That denoiser would shrink such a state again,
    /// but a network has never seen one.
    pub(crate) fn overshoot(&self, schedule: &Schedule) -> f64 {
        // The wider of DDPM's two variances is meant to be wider.
        let plan = Self { variance: Variance::Posterior, ..*self }.plan(schedule);
        let power = if self.kind == SamplerKind::Langevin { LANGEVIN_POWER } else { 1.0 };
        let widths = DEVIATIONS.map(|deviation| Widths::of(&plan, deviation));
        let all = widths.iter().flat_map(|widths| [widths.widest_input.powf(power), widths.end]);
        all.map(|width| if width.is_nan() { f64::INFINITY } else { width }).fold(1.0, f64::max)
    }

    pub(crate) fn works_on(&self, schedule: &Schedule) -> bool {
        self.overshoot(schedule) <= Self::WORKING_OVERSHOOT
    }

    /// The share of this deviation that Gaussian data keeps.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn kept_deviation(&self, schedule: &Schedule, deviation: f64) -> f64 {
        Widths::of(&self.plan(schedule), deviation).end
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compute::random::{Purpose, Stream};
    use crate::diffusion::{ScheduleKind, ScheduleSettings, Spacing};

    #[test]
    fn the_widths_are_those_of_simulated_chains() {
        let schedule = Schedule::new(&ScheduleSettings::new(ScheduleKind::Linear, 1000)).unwrap();
        for kind in [SamplerKind::Heun, SamplerKind::DpmSolver, SamplerKind::PredictorCorrector] {
            let plan = Sampler { spacing: Spacing::Karras, ..Sampler::plain(kind, 6) }.plan(&schedule);
            let end = |chain: u32| {
                let noise = |draw: usize| Stream::new(0, Purpose::Reverse, chain).normal_pair(draw as u32)[0];
                let mut x = noise(0);
                let mut previous = 0.0;
                for (draw, step) in (1..).zip(&plan.transitions) {
                    let signal = step.from.signal();
                    let estimate = 0.25 * signal * x / (0.25 * signal * signal + step.from.noise_variance());
                    x = step.from_x * x + step.from_estimate * estimate + step.from_previous * previous;
                    x += step.sigma * noise(draw);
                    previous = estimate;
                }
                x
            };
            let simulated = ((0..8000).map(|chain| end(chain).powi(2)).sum::<f64>() / 8000.0).sqrt() / 0.5;
            let computed = Widths::of(&plan, 0.5).end;
            assert!((simulated / computed - 1.0).abs() < 0.03, "{kind}: {simulated} against {computed}");
        }
    }
}
