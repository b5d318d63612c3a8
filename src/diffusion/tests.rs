use std::collections::HashSet;

use glam::{DVec2, dvec2};
use strum::VariantArray as _;

use super::ScheduleKind::{Cosine, Linear};
use super::diffusers::{gaussian_estimate, karras_chain, reference, sampler, schedule};
use super::*;

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, relative: f64) {
    assert!((actual - expected).abs() <= relative * expected.abs(), "{actual} is not {expected}");
}

fn every_sampler(steps: usize) -> impl Iterator<Item = Sampler> {
    let spaced = move |kind| Spacing::VARIANTS.iter().map(move |&spacing| Sampler { spacing, ..sampler(kind, steps) });
    SamplerKind::VARIANTS.iter().copied().flat_map(spaced)
}

fn families() -> impl Iterator<Item = ScheduleKind> {
    ScheduleKind::VARIANTS.iter().copied().filter(|kind| !kind.has_curve())
}

/// σ = √((1 − ᾱ)/ᾱ).
fn sigma(level: Level) -> f64 {
    level.noise() / level.signal()
}

#[test]
fn schedules_match_diffusers() {
    let rows = reference().schedules;
    assert_eq!(rows.len(), 4);
    for rows in rows {
        let schedule = schedule(rows.schedule, 1000);
        for (i, &t) in rows.t.iter().enumerate() {
            assert_near(schedule.beta(t), rows.beta[i], 2e-3);
            assert_near(schedule.alpha_bar(t), rows.alpha_bar[i], 2e-3);
            // Diffusers floors β̃₁ = 0 at 1e-20.
            assert_near(schedule.posterior_variance(t).max(1e-20), rows.posterior_variance[i], 2e-3);
        }
    }
}

#[test]
fn schedules_have_their_known_values() {
    assert_near(schedule(Linear, 50).alpha_bar(50), 7.745e-6, 1e-4);
    let unscaled = ScheduleSettings {
        beta_range: BetaRange::Given { start: 1e-4, end: 0.02 },
        ..ScheduleSettings::new(Linear, 50)
    };
    assert_near(Schedule::new(&unscaled).unwrap().alpha_bar(50), 0.602_952, 1e-6);
    assert_eq!([10, 20].map(|last| schedule(Linear, last).beta(last)), [0.999; 2]);

    let linear = schedule(Linear, 1000);
    let cosine = schedule(Cosine, 1000);
    assert_near(cosine.beta(1), 4.12842e-5, 1e-5);
    assert_near(cosine.alpha_bar(500), 0.493_844, 1e-5);
    assert_near(cosine.alpha_bar(1000), 2.429e-9, 1e-3);
    assert_eq!(linear.posterior_variance(1).to_bits(), 0.0_f64.to_bits());
    assert_near(linear.posterior_variance(2), 5.45319e-5, 1e-5);
    assert_near(linear.stride(500, 400).beta, 0.597_291, 1e-5);
    assert_near(linear.stride(500, 400).posterior_variance, 0.521_733, 1e-5);
}

#[test]
fn every_length_gives_finite_tables_and_steps() {
    for kind in families() {
        for last in (2..=60).chain([999, 4000]) {
            let schedule = schedule(kind, last);
            for t in 1..=last {
                assert!(
                    schedule.beta(t) > 0.0
                        && schedule.beta(t) < 1.0
                        && schedule.alpha_bar(t) < schedule.alpha_bar(t - 1)
                );
                let weights =
                    Weighting::VARIANTS.iter().map(|weighting| weighting.weight(&schedule, t, Variance::Posterior));
                assert!(
                    weights.into_iter().all(|weight| weight.is_finite() && weight > 0.0),
                    "{kind}, T = {last}, t = {t}"
                );
            }
            for step in every_sampler(last).flat_map(|sampler| sampler.plan(&schedule).transitions) {
                assert!(
                    [step.from_x, step.from_estimate, step.from_previous, step.sigma]
                        .iter()
                        .all(|factor| factor.is_finite())
                );
            }
        }
    }
}

#[test]
fn impossible_schedules_name_the_setting_and_its_range() {
    let refusal = |timesteps, start, end| {
        Schedule::new(&ScheduleSettings {
            beta_range: BetaRange::Given { start, end },
            ..ScheduleSettings::new(Linear, timesteps)
        })
        .unwrap_err()
        .to_string()
    };
    assert_eq!(refusal(0, 0.1, 0.2), "timesteps (T) must be from 2 to 4000, not 0");
    assert_eq!(refusal(10, 0.0, 0.2), "beta-start must be above 0 and below 1, not 0");
    assert_eq!(refusal(10, 0.1, f64::NAN), "beta-end must be above 0 and below 1, not NaN");
}

#[test]
fn loss_weights_have_their_known_values() {
    let linear = schedule(Linear, 1000);
    let cosine = schedule(Cosine, 1000);
    for (weighting, schedule, t, expected) in [
        (Weighting::MeanError, &linear, 1, 1.0001e-4),
        (Weighting::MeanError, &linear, 1000, 4.0818e-4),
        (Weighting::Bound, &linear, 1, 0.50005),
        (Weighting::Bound, &linear, 1000, 0.010_204),
        (Weighting::Bound, &cosine, 1000, 499.5),
        (Weighting::VError, &cosine, 500, 1.0 / 0.493_844),
        (Weighting::MinSnr, &linear, 1, 5.0 / 9999.0),
        (Weighting::MinSnr, &linear, 500, 1.0),
    ] {
        assert_near(weighting.weight(schedule, t, Variance::Beta), expected, 1e-4);
    }
}

#[test]
fn outputs_convert_back_to_the_data_and_the_noise() {
    let schedule = schedule(Cosine, 1000);
    let clean = 0.3;
    let noise = -1.2;
    let dot = |[a, b]: [f64; 2], x: f64, y: f64| a * x + b * y;
    for (&output, time) in
        Output::VARIANTS.iter().flat_map(|output| [1.0, 1.5, 400.0, 400.7, 1000.0].map(|time| (output, time)))
    {
        let level = schedule.at_time(time);
        let x = dot([level.signal(), level.noise()], clean, noise);
        let goal = dot(output.target(&schedule, level), clean, noise);
        assert_near(dot(output.to_estimate(&schedule, level), x, goal), clean, 1e-9);
        assert_near(dot(output.to_noise(&schedule, level), x, goal), noise, 1e-9);
    }
}

#[test]
fn the_posterior_mean_subtracts_the_noise() {
    let schedule = schedule(Linear, 1000);
    let x = schedule.level(500).signal() * 0.3 - schedule.level(500).noise() * 1.2;
    let stride = schedule.stride(500, 499);
    assert_near(stride.posterior_from_x0 * 0.3 + stride.posterior_from_xt * x, -1.060_569, 1e-6);
}

#[test]
fn any_number_of_steps_runs_from_the_end_to_zero() {
    assert_eq!(strided_times(1000, 3), [1000, 667, 333, 0]);
    for steps in 1..=1000 {
        let times = strided_times(1000, steps);
        assert_eq!((times.len(), times[0], times[steps]), (steps + 1, 1000, 0));
        assert!(times.is_sorted_by(|a, b| a > b));
    }
    let chain = sampler(SamplerKind::Ddpm, 37).plan(&schedule(Linear, 1000)).transitions;
    assert!(chain.len() == 37 && chain.windows(2).all(|pair| pair[0].to == pair[1].from));
}

#[test]
fn a_level_between_two_steps_is_placed_by_log_sigma() {
    let linear = schedule(Linear, 1000);
    for (t, expected) in [(1, 0.010_000_5), (500, 3.424_137), (1000, 157.4073)] {
        assert_near(sigma(linear.level(t)), expected, 1e-6);
    }
    let [low, high] = [7, 8].map(|t| sigma(linear.level(t)));
    assert_near(sigma(linear.at_time(7.25)), low.powf(0.75) * high.powf(0.25), 1e-12);
    for time in [1.0, 1.001, 7.25, 500.0, 999.9, 1000.0] {
        let level = linear.at_log_snr(linear.at_time(time).log_snr());
        assert_near(level.time, time, 1e-10);
        assert_near(level.signal().hypot(level.noise()), 1.0, 1e-12);
    }
}

#[test]
fn karras_levels_match_diffusers() {
    let levels = Spacing::Karras.levels(&schedule(Linear, 1000), 6, 1.0);
    let expected = karras_chain().sigma;
    assert_eq!(levels.len(), expected.len());
    levels.into_iter().zip(expected).for_each(|(level, expected)| assert_near(sigma(level), expected, 1e-4));
}

#[test]
fn every_plan_falls_from_the_end_to_the_data_and_never_draws_a_noise_twice() {
    for (kind, last) in families().flat_map(|kind| [2, 9, 1000].map(|last| (kind, last))) {
        let schedule = schedule(kind, last);
        for sampler in [1, 2, last.div_ceil(3), last, ScheduleSettings::new(kind, last).most_steps()]
            .into_iter()
            .flat_map(every_sampler)
        {
            let plan = sampler.plan(&schedule);
            let mut times = Vec::from_iter(plan.state_levels().iter().map(|level| level.time));
            if sampler.kind.has_langevin_moves() {
                times.dedup();
            }
            assert_eq!((times.len(), times[0], times[sampler.steps]), (sampler.steps + 1, last as f64, 0.0));
            assert!(times.is_sorted_by(|a, b| a > b), "{kind}, {sampler:?}");
            assert!(plan.transitions.windows(2).all(|pair| pair[0].end() == pair[1].start()));
            let draws: HashSet<usize> = plan.transitions.iter().map(|step| step.draw).collect();
            assert_eq!(draws.len(), plan.transitions.len(), "{kind}, {sampler:?}");
        }
    }
}

/// The cosine schedule's first even stride divides σ by 600, and Heun's correction grows with that ratio.
#[test]
fn only_long_steps_of_the_fragile_samplers_overshoot() {
    let cosine = schedule(Cosine, 1000);
    let is_robust = |sampler: &Sampler| sampler.kind != SamplerKind::Sde && !sampler.kind.has_langevin_moves();
    let usual = || every_sampler(50).filter(is_robust);
    let failing = Vec::from_iter(usual().filter(|sampler| !sampler.works_on(&cosine)));
    assert_eq!(
        failing,
        [Spacing::Even, Spacing::Quadratic, Spacing::Flow]
            .map(|spacing| Sampler { spacing, ..sampler(SamplerKind::Heun, 50) })
    );
    assert!(usual().all(|sampler| sampler.works_on(&schedule(Linear, 1000))));
    for kind in [SamplerKind::Sde, SamplerKind::PredictorCorrector] {
        assert!(!sampler(kind, 50).works_on(&cosine), "{kind}");
        assert!(Sampler { spacing: Spacing::Karras, ..sampler(kind, 100) }.works_on(&cosine), "{kind}");
    }
}

/// The analytic denoiser is linear, so a chain's variance follows without sampling.
#[test]
fn the_chain_keeps_the_datas_spread_only_with_its_noise() {
    let schedule = schedule(Linear, 1000);
    let deviation = |with_noise: f64| {
        let step = |variance: f64, step: &Transition| {
            let slope = gaussian_estimate(step.from, 1.0) - gaussian_estimate(step.from, 0.0);
            (step.from_x + step.from_estimate * slope).powi(2) * variance + with_noise * step.sigma.powi(2)
        };
        sampler(SamplerKind::Ddpm, 1000).plan(&schedule).transitions.iter().fold(1.0, step).sqrt()
    };
    assert_near(deviation(1.0), 0.496, 2e-3);
    assert_near(deviation(0.0), 0.0016, 2e-2);
}

/// q(xₛ | xₜ) = q(xₜ | xₛ) q(xₛ) / q(xₜ), each written out as a sum of Gaussians.
#[test]
fn the_true_reverse_step_obeys_bayes_rule() {
    let schedule = schedule(Linear, 1000);
    let t = 400;
    let s = 100;
    let x = dvec2(0.2, -0.1);
    let data = [dvec2(-1.0, 0.3), dvec2(1.2, 0.5), dvec2(0.1, -1.0)];
    let gaussian = |x: DVec2, mean: DVec2, variance: f64| {
        (-x.distance_squared(mean) / (2.0 * variance)).exp() / (std::f64::consts::TAU * variance)
    };
    let marginal = |x, t| {
        data.iter().map(|&x0| gaussian(x, schedule.alpha_bar(t).sqrt() * x0, 1.0 - schedule.alpha_bar(t))).sum::<f64>()
            / 3.0
    };
    let alpha = schedule.alpha_bar(t) / schedule.alpha_bar(s);

    let low = dvec2(-2.0, -1.5);
    let high = dvec2(2.0, 1.5);
    let cells = [40, 30];
    let reverse =
        Mixture::reverse_step(&data, x, schedule.level(t), schedule.level(s)).on_grid([low, high], cells).values;
    let density = Mixture::marginal(&data, schedule.level(s)).on_grid([low, high], cells).values;
    for cell in 0..cells[0] * cells[1] {
        let y = low + 0.1 * (dvec2((cell % 40) as f64, (cell / 40) as f64) + 0.5);
        let bayes = gaussian(x, alpha.sqrt() * y, 1.0 - alpha) * marginal(y, s) / marginal(x, t);
        assert!(
            (f64::from(reverse[cell]) - bayes).abs() < 1e-5 && (f64::from(density[cell]) - marginal(y, s)).abs() < 1e-5,
            "at {y}"
        );
    }
}

#[test]
fn quadratic_spacing_takes_whole_steps_and_never_stands_still() {
    let times = |timesteps, steps| {
        Vec::from_iter(
            Spacing::Quadratic.levels(&schedule(Linear, timesteps), steps, 1.0).iter().map(|level| level.time),
        )
    };
    assert_eq!(times(1000, 5), [1000.0, 640.0, 360.0, 160.0, 40.0, 0.0]);
    for steps in 1..=100 {
        assert!(times(100, steps).is_sorted_by(|a, b| a > b), "{steps} steps");
    }
}
