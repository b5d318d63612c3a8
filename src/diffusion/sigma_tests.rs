//! What is written in σ or in τ, against closed forms. "The Gaussian" is data from N(0.5, 0.5²).

use futures::executor::block_on;
use glam::DVec2;

use super::diffusers::{gaussian_estimate, geometric, sampler, schedule};
use super::tests::assert_near;
use super::*;

#[test]
fn the_three_coordinates_are_one_state() {
    let linear = schedule(ScheduleKind::Linear, 1000);
    for (t, sigma, tau) in [(1, 0.010_000_5, 0.009_901_5), (500, 3.424_137, 0.773_967), (1000, 157.4073, 0.993_687)] {
        let level = linear.level(t);
        let x = 0.3 * level.signal() - 1.2 * level.noise();
        assert_near(Coordinates::Exploding.clock(level), sigma, 1e-5);
        assert_near(Coordinates::Straight.clock(level), tau, 1e-5);
        assert_near(Coordinates::Exploding.scale(level) * x, 0.3 - 1.2 * sigma, 1e-5);
        assert_near(Coordinates::Straight.scale(level) * x, 0.3 * (1.0 - tau) - 1.2 * tau, 1e-5);
    }
}

#[test]
fn the_geometric_and_the_flow_schedules_are_even_in_their_own_terms() {
    let ten = Schedule::new(&ScheduleSettings {
        sigma_range: [0.01, 10.0],
        ..ScheduleSettings::new(ScheduleKind::Geometric, 10)
    });
    let ten = ten.unwrap();
    [(1, 0.01), (4, 0.1), (7, 1.0), (10, 10.0)]
        .into_iter()
        .for_each(|(t, sigma)| assert_near(ten.level(t).sigma(), sigma, 1e-12));
    let flow = schedule(ScheduleKind::Flow, 999);
    [1, 250, 999].into_iter().for_each(|t| assert_near(flow.level(t).tau(), t as f64 / 1000.0, 1e-12));
}

#[test]
fn edms_factors_have_their_known_values_and_are_those_of_its_output() {
    let known = Preconditioning::new(2.0, 0.5);
    for (ours, theirs) in
        [(known.skip, 0.058_823_5), (known.output, 0.485_071), (known.input, 0.485_071), (known.noise, 0.173_287)]
    {
        assert_near(ours, theirs, 2e-6);
    }
    let schedule = schedule(ScheduleKind::Geometric, 1000);
    for t in [1, 600, 1000] {
        let level = schedule.level(t);
        let factors = Preconditioning::new(level.sigma(), Preconditioning::DEVIATION);
        let [from_x, from_output] = Output::Edm.to_estimate(&schedule, level);
        assert_near(from_x * level.signal(), factors.skip, 1e-9);
        assert_near(from_output, factors.output, 1e-9);
        assert_near(factors.input, level.signal(), 1e-9);
        assert_near(Weighting::VError.weight(&schedule, t, Variance::Beta), level.sigma().powi(2) + 1.0, 1e-9);
    }
}

#[test]
fn the_flows_weight_makes_the_noises_error_the_velocitys() {
    let schedule = schedule(ScheduleKind::Flow, 1000);
    for t in [1, 600, 1000] {
        let [_, from_output] = Output::Flow.to_noise(&schedule, schedule.level(t));
        assert_near(Weighting::FlowError.weight(&schedule, t, Variance::Beta) * from_output.powi(2), 1.0, 1e-9);
    }
}

#[test]
fn a_log_normal_draw_has_its_mean_and_deviation_on_any_schedule() {
    for kind in [ScheduleKind::Geometric, ScheduleKind::Flow] {
        let schedule = schedule(kind, 1000);
        let slots = TimeSlots::new(TimeDraw::LogNormal, [-1.2, 1.2], &schedule, |_| 1.0);
        let mut drawn = Vec::from_iter(slots.times().map(|t| schedule.level(t as usize).sigma().ln()));
        drawn.sort_by(f64::total_cmp);
        for (share, expected) in [(0.158_66, -2.4), (0.5, -1.2), (0.841_34, 0.0)] {
            let quantile = drawn[(share * drawn.len() as f64) as usize];
            assert!((quantile - expected).abs() < 0.06, "{kind}: {quantile}, not {expected}");
        }
    }
}

#[test]
fn a_curve_that_does_not_fall_is_refused_at_its_step() {
    let along = |curve: &[f64]| Schedule::along(curve, &ScheduleSettings::new(ScheduleKind::Custom, 31));
    assert_near(along(&[9.0, 1.0, 0.0, -8.0]).unwrap().level(6).log_snr(), 5.0, 1e-12);
    for (curve, cause) in [
        ([9.0, 1.0, 2.0, -8.0], "not grow at step 12"),
        ([9.0, 1.0, 0.0, 0.0], "at step 22"),
        ([f64::NAN; 4], "at step 1"),
    ] {
        assert!(along(&curve).unwrap_err().to_string().ends_with(cause), "{curve:?}");
    }
}

/// The mean and the variance of the Gaussian's chain, which is linear, after these transitions.
fn moments(transitions: &[Transition], start: [f64; 2]) -> [f64; 2] {
    transitions.iter().fold(start, |[mean, variance], step| {
        let slope = gaussian_estimate(step.from, 1.0) - gaussian_estimate(step.from, 0.0);
        [
            step.from_x * mean + step.from_estimate * gaussian_estimate(step.from, mean),
            (step.from_x + step.from_estimate * slope).powi(2) * variance + step.sigma.powi(2),
        ]
    })
}

#[test]
fn the_noisy_samplers_end_on_the_gaussian() {
    let schedule = schedule(ScheduleKind::Geometric, 1000);
    for (kind, calls) in [
        (SamplerKind::Sde, 500),
        (SamplerKind::PredictorCorrector, 500 + 499 * 20),
        (SamplerKind::Langevin, 500 * 20 + 1),
    ] {
        let plan = Sampler { langevin_steps: Some(20), ..sampler(kind, 500) }.plan(&schedule);
        let [mean, variance] = moments(&plan.transitions, [0.0, 1.0]);
        assert_eq!(plan.transitions.len(), calls);
        assert!((mean - 0.5).abs() < 2e-3 && (variance / 0.25 - 1.0).abs() < 0.025, "{kind}: {mean}, {variance}");
    }
}

#[test]
fn langevin_at_one_level_settles_a_little_too_wide() {
    let schedule = geometric([0.01, 2.0], 2);
    let level = schedule.noisiest();
    let plan = Sampler { langevin_steps: Some(400), ..sampler(SamplerKind::Langevin, 1) }.plan(&schedule);
    let [_, variance] = moments(&plan.transitions[..400], [3.0, 0.0]);
    let noised = 0.25 + 4.0;
    let step_size = 1e-5 * (2.0_f64 / 0.01).powi(2);
    assert_near(variance / level.signal().powi(2), noised / (1.0 - step_size / (2.0 * noised)), 1e-9);
}

#[test]
fn the_gaussians_ode_has_its_closed_form() {
    let schedule = schedule(ScheduleKind::Geometric, 1000);
    let plan = Sampler { spacing: Spacing::Karras, ..sampler(SamplerKind::Heun, 400) }.plan(&schedule);
    let advance = |(x, previous): (f64, f64), step: &Transition| {
        let estimate = gaussian_estimate(step.from, x);
        (step.from_x * x + step.from_estimate * estimate + step.from_previous * previous, estimate)
    };
    assert_near(
        plan.transitions.iter().fold((-120.0 * schedule.noisiest().signal(), 0.0), advance).0,
        -0.253_110,
        1e-3,
    );
}

#[test]
fn the_ode_gives_the_gaussians_density() {
    let levels = ode::rising_levels(&schedule(ScheduleKind::Geometric, 1000), 40);
    let denoise = async |index: usize, x: Vec<DVec2>| {
        Ok(x.iter().map(|x| x.map(|x| gaussian_estimate(levels[index], x))).collect())
    };
    let logs = block_on(ode::log_densities(&levels, &[DVec2::ONE, DVec2::splat(0.5)], denoise)).unwrap();
    // The prior is not centred on the data, which costs up to 0.007 here.
    assert!((logs[0] / 2.0 + 0.7258).abs() < 0.01 && (logs[1] / 2.0 + 0.2258).abs() < 1e-3, "{logs:?}");
}
