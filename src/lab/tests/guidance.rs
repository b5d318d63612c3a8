//! The guidance interval, autoguidance, and guidance by a loss.

use std::f64::consts::{SQRT_2, TAU};
use std::sync::Arc;

use glam::{DMat2, DVec2, Vec2};

use super::*;
use crate::compute::Shape;
use crate::data::Classes;

use crate::compute::random::{Purpose, Stream};
use crate::compute::testing::{assert_close, both_executors, normals};
use crate::diffusion::{Degradation, Plan, Region, Sampler, SamplerKind, Steering, Target};
use crate::lab::sampling::inspection::combine;
use crate::lab::service::device_check::synthetic_model;
use crate::nn::Architecture;

fn chain(model: &Model, sampler: &Sampler, count: usize) -> ChainRequest {
    let plan = sampler.plan(&model.experiment.build_schedule().unwrap());
    let request = ChainRequest::new(
        Denoiser::Network(model.frozen().into()),
        &model.data,
        sampler,
        plan,
        0..count,
        Classes::Shares,
    );
    ChainRequest { precision: Precision::Details, ..request }
}

fn run(executor: &Executor, model: &Model, request: &ChainRequest) -> Vec<Frame> {
    let context =
        ChainContext { schedule: &model.experiment.build_schedule().unwrap(), data: &model.data, training: None };
    frames(executor, request, context).unwrap()
}

fn scrambled(architecture: Architecture) -> Model {
    let (model, _) = synthetic_model(architecture, 1);
    Model { average: model.weights.clone(), ..model }
}

#[test]
fn guidance_mixes_two_plain_predictions_inside_its_interval_and_none_outside() {
    let (early, data) = point_model("labelled-pinwheel", Recipe::Fast);
    let model = train(&Executor::Cpu, early.clone(), &data.training, 30);
    let sampler =
        Sampler { guidance: 2.5, guidance_interval: Some([0.5, 3.0]), ..Sampler::plain(SamplerKind::Ddpm, 10) };
    for (executor, guide) in
        both_executors().iter().flat_map(|executor| [None, Some(&early)].map(|guide| (executor, guide)))
    {
        let request = chain(&model, &sampler, 5).guided_from(guide.map(|guide| Arc::new(guide.frozen())), &sampler);
        let frames = run(executor, &model, &request);
        let mut calls = 0;
        for (step, [before, after]) in request.plan.transitions.iter().zip(frames.array_windows()) {
            let estimate = |model: &Model, labels: &[u32]| {
                let denoiser = Denoiser::Network(model.frozen().into());
                let plain = ChainRequest::from_states(
                    denoiser,
                    &model.data,
                    before.x.clone(),
                    labels.into(),
                    Plan::one_call(step.from),
                );
                run(&Executor::Cpu, model, &plain).remove(1).estimate
            };
            let weak = guide.map_or_else(|| estimate(&model, &[5; 5]), |guide| estimate(guide, &request.labels));
            let weight = if (0.5..=3.0).contains(&step.from.sigma()) { 2.5 } else { 1.0 };
            calls += 1 + usize::from(weight != 1.0);
            let expected = combine(&[(weight, &estimate(&model, &request.labels)), (1.0 - weight, &weak)]);
            assert_close(&after.estimate, &expected, 1e-3, "x̂₀");
        }
        assert!(calls == request.network_calls() && (12..18).contains(&calls), "{calls}");
    }
}

/// A as a dense matrix, from its definition.
fn matrix(degradation: &Degradation, shape: Shape) -> Vec<Vec<f64>> {
    let blur = |to: usize, from: usize, side: usize| {
        let bell = |offset: i32| (-f64::from(offset).powi(2) / 8.0).exp();
        let period = 2 * side as i32;
        let mirrored = |place: i32| place.rem_euclid(period).min((-1 - place).rem_euclid(period)) as usize;
        let taps = (-20..=20).filter(|offset| mirrored(to as i32 + offset) == from);
        taps.map(bell).sum::<f64>() / (-20..=20).map(bell).sum::<f64>()
    };
    let place = |at: usize| [at / shape.channels / shape.width, at / shape.channels % shape.width];
    let entry = |to: usize, from: usize| {
        let [ours, theirs] = [to, from].map(place);
        match degradation {
            _ if to % shape.channels != from % shape.channels => 0.0,
            Degradation::Blur => blur(ours[0], theirs[0], shape.height) * blur(ours[1], theirs[1], shape.width),
            Degradation::Shrink => f64::from(u8::from(ours.map(|at| at / 4) == theirs.map(|at| at / 4))) / 16.0,
            Degradation::Mask(lost) => f64::from(u8::from(to == from && !lost[to])),
        }
    };
    (0..shape.len()).map(|to| (0..shape.len()).map(|from| entry(to, from)).collect()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn product(matrix: &[Vec<f64>], vector: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| dot(row, vector)).collect()
}

/// (0.05² I + `doubt` · AAᵀ)⁻¹ b, by Gauss–Jordan elimination.
fn solved(a: &[Vec<f64>], doubt: f64, b: &[f64]) -> Vec<f64> {
    let row = |index: usize| {
        let mut row = Vec::from_iter(a.iter().map(|other| doubt * dot(&a[index], other)).chain([b[index]]));
        row[index] += 0.0025;
        row
    };
    let mut rows = Vec::from_iter((0..b.len()).map(row));
    for column in 0..b.len() {
        let pivot = Vec::from_iter(rows[column].iter().map(|value| value / rows[column][column]));
        for row in &mut rows {
            let share = row[column];
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= share * pivot);
        }
        rows[column] = pivot;
    }
    rows.iter().map(|row| row[b.len()]).collect()
}

fn normal_mass(low: f64, high: f64) -> f64 {
    (libm::erf(high / SQRT_2) - libm::erf(low / SQRT_2)) / 2.0
}

/// −log p(target | x̂₀), up to a constant.
fn surprise(target: &Target, shape: Shape, estimate: &[f32], doubt: f64) -> f64 {
    match target {
        Target::Region(region) => {
            let deviation = (0.0025 + doubt).sqrt();
            let mass = |offset: f64| normal_mass((offset - 0.08) / deviation, (offset + 0.08) / deviation);
            let offsets = region.painted().map(|centre| (centre - Vec2::from_slice(estimate)).as_dvec2());
            let painted: f64 = offsets.map(|offset| mass(offset.x) * mass(offset.y)).sum();
            -(if region.avoid { 1.0 - painted } else { painted }).ln()
        }
        Target::Observation { degradation, original } => {
            let a = matrix(degradation, shape);
            let error =
                Vec::from_iter(estimate.iter().zip(original.iter()).map(|(ours, theirs)| f64::from(ours - theirs)));
            let residual = product(&a, &error);
            dot(&residual, &solved(&a, doubt, &residual)) / 2.0
        }
    }
}

#[test]
fn the_pull_is_the_gradient_of_the_loss_by_finite_differences() {
    let shape = Shape { height: 8, width: 4, channels: 3 };
    let images = scrambled(Architecture { mixer: true, ..Architecture::new(shape, 2, 8) });
    let points = scrambled(Architecture::new(Shape::POINT, 2, 16));
    let observed =
        |degradation| (&images, Target::Observation { degradation, original: normals(3, shape.len()).into() });
    let mut disc = Region::default();
    disc.paint(Vec2::new(1.9, -1.9), 0.4, true);
    let mut wide = Region::default();
    wide.paint(Vec2::ZERO, 2.4, true);
    wide.avoid = true;
    let mask = Degradation::Mask((0..shape.len()).map(|at| at % 5 < 2).collect());
    let cases = [
        observed(Degradation::Blur),
        observed(Degradation::Shrink),
        observed(mask),
        (&points, Target::Region(disc)),
        (&points, Target::Region(wide)),
    ];
    for (model, target) in cases {
        let shape = model.data.shape;
        let steering = Steering { target, strength: 0.01 };
        let level = model.experiment.build_schedule().unwrap().level(400);
        let call = |executor: &Executor, x: Vec<f32>, steering: Option<Steering>| {
            let plain = ChainRequest::from_states(
                Denoiser::Network(model.frozen().into()),
                &model.data,
                x,
                vec![1],
                Plan::one_call(level),
            );
            run(executor, model, &ChainRequest { steering, precision: Precision::Details, ..plain }).remove(1)
        };
        let x = normals(5, shape.len());
        let loss = |x: Vec<f32>| {
            0.01 * surprise(&steering.target, shape, &call(&Executor::Cpu, x, None).estimate, level.noise_variance())
        };
        let plain = call(&Executor::Cpu, x.clone(), None);
        for executor in both_executors() {
            let steered = call(&executor, x.clone(), Some(steering.clone()));
            assert_close(&steered.estimate, &combine(&[(1.0, &plain.estimate), (1.0, &steered.pull)]), 1e-4, "x̂₀");
            let gradient = combine(&[(-level.signal() / level.noise_variance(), &steered.pull)]);
            let length = gradient.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
            for seed in 6..10 {
                let direction = normals(seed, shape.len());
                let [ahead, behind] = [2e-3, -2e-3].map(|distance| loss(combine(&[(1.0, &x), (distance, &direction)])));
                let claimed: f64 = gradient.iter().zip(&direction).map(|(a, b)| f64::from(a * b)).sum();
                let measured = (ahead - behind) / 4e-3;
                assert!(
                    length > 1e-4 && (claimed - measured).abs() < 5e-3 * length,
                    "{steering:?}: {claimed}, but measured {measured}"
                );
            }
        }
    }
}

#[test]
fn a_regions_gap_leads_to_the_nearest_place_that_is_allowed() {
    let mut region = Region::default();
    region.paint(Vec2::new(0.5, 0.0), 1.0, true);
    for avoid in [false, true] {
        region.avoid = avoid;
        let points = normals(1, 400);
        let gaps = Steering { target: Target::Region(region), strength: 1.0 }.gaps(Shape::POINT, &points);
        for (point, gap) in points.chunks(2).zip(gaps.chunks(2)) {
            let outside = Vec2::from_slice(point).distance(Vec2::new(0.5, 0.0)) - 1.0;
            let expected = if avoid { -outside } else { outside }.max(0.0);
            assert!((Vec2::from_slice(gap).length() - expected).abs() < 0.75 * Region::SIDE);
        }
    }
}

#[test]
fn a_region_still_pulls_from_where_its_mass_underflows() {
    let mut region = Region::default();
    region.paint(Vec2::ZERO, 0.3, true);
    let steering = Steering { target: Target::Region(region), strength: 1.0 };
    let level = point_model("moons", Recipe::Ddpm).0.experiment.build_schedule().unwrap().level(1);
    for x in [1.5, 2.0, 2.2, 2.5, 50.0] {
        let gradient = steering.gradient(Shape::POINT, &[x, 0.0], level);
        let far_limit = (x - 0.32) / (0.0025 + level.noise_variance() as f32);
        assert_close(&gradient, &[far_limit, 0.0], 0.01, x);
    }
}

/// With v̂ = 0, a network is the exact denoiser of standard normal data.
fn standard_normal(shape: Shape) -> Model {
    let model = scrambled(Architecture::new(shape, 0, 8));
    Model { average: vec![0.0; model.weights.len()].into(), ..model }
}

#[test]
fn on_standard_normal_images_steering_gives_the_posteriors_mean() {
    let shape = Shape { height: 4, width: 12, channels: 3 };
    let model = standard_normal(shape);
    let original = Vec::from_iter(normals(3, shape.len()).into_iter().map(|value| value / 2.0));
    // Every step is linear, so the chain without its noise is the mean of all chains.
    let mut plan = Sampler::plain(SamplerKind::Ddpm, 1000).plan(&model.experiment.build_schedule().unwrap());
    plan.transitions.iter_mut().for_each(|step| step.sigma = 0.0);
    let denoiser = Denoiser::Network(model.frozen().into());
    let plain = ChainRequest::from_states(denoiser, &model.data, vec![0.0; shape.len()], Vec::new(), plan);
    let mask = Degradation::Mask((0..shape.len()).map(|at| at % 5 < 2).collect());
    for degradation in [Degradation::Blur, Degradation::Shrink, mask] {
        // A is symmetric, so this is Aᵀ(0.05² I + AAᵀ)⁻¹ of what is observed.
        let a = matrix(&degradation, shape);
        let observed = product(&a, &Vec::from_iter(original.iter().map(|&value| f64::from(value))));
        let posterior = Vec::from_iter(product(&a, &solved(&a, 1.0, &observed)).into_iter().map(|value| value as f32));
        let target = Target::Observation { degradation: degradation.clone(), original: original.as_slice().into() };
        let request = ChainRequest { steering: Some(Steering { target, strength: 1.0 }), ..plain.clone() };
        let mean = run(&Executor::Cpu, &model, &request).pop().unwrap().x;
        assert_close(&mean, &posterior, 0.01, format_args!("{degradation:?}"));
    }
}

#[test]
fn on_standard_normal_points_steering_to_a_region_gives_the_posteriors_mean() {
    let mut half = Region::default();
    for square in (0..16 * 32).map(|at| Vec2::new((at % 16) as f32, (at / 16 - 16) as f32)) {
        half.paint((square + 0.5) * Region::SIDE, 0.01, true);
    }
    // The region holds the point plus the tolerated noise, whose deviation is this.
    let deviation = 1.0025_f64.sqrt();
    let end = 2.56 / deviation;
    let height = normal_mass(-end, end);
    let mass = normal_mass(0.0, end) * height;
    let moment = (1.0 - (-end * end / 2.0).exp()) / TAU.sqrt() / deviation * height;
    for (avoid, posterior) in [(false, moment / mass), (true, -moment / (1.0 - mass))] {
        half.avoid = avoid;
        let mean = steered_mean(&standard_normal(Shape::POINT), Target::Region(half));
        assert!((mean.x - posterior).abs() < 0.035 && mean.y.abs() < 0.06, "{mean} against {posterior}");
    }
}

fn steered_mean(model: &Model, target: Target) -> DVec2 {
    let request = chain(model, &Sampler::plain(SamplerKind::Ddpm, 200), 2000);
    let request =
        ChainRequest { steering: Some(Steering { target, strength: 1.0 }), precision: Precision::Frames, ..request };
    run(&Executor::Cpu, model, &request)
        .pop()
        .unwrap()
        .x
        .chunks(2)
        .map(|point| Vec2::from_slice(point).as_dvec2())
        .sum::<DVec2>()
        / 2000.0
}

#[test]
fn on_a_gaussian_steering_is_as_far_from_the_posterior_as_the_lesson_says() {
    let target = Target::Observation { degradation: Degradation::Mask(vec![false, true]), original: [1.5, 0.0].into() };
    let (mut model, _) = point_model("moons", Recipe::Ddpm);
    model.average = vec![0.0; model.weights.len()].into();
    let mean = steered_mean(&model, target.clone());
    assert!((mean.x - 1.5 / 1.0025).abs() < 0.01 && mean.y.abs() < 0.06, "{mean}");

    // A Gaussian's exact x̂₀ is linear in xₜ, and so is the pull. So the mean follows the steps' own means.
    let covariance = DMat2::from_cols_array(&[1.0, 0.8, 0.8, 1.0]);
    let schedule = model.experiment.build_schedule().unwrap();
    let plan = Sampler::plain(SamplerKind::Ddpm, schedule.noisiest().time as usize).plan(&schedule);
    let ideal = plan.transitions.iter().fold(DVec2::ZERO, |mean, step| {
        let [signal, noise] = [step.from.signal(), step.from.noise_variance()];
        let slope = signal * covariance * (signal * signal * covariance + noise * DMat2::IDENTITY).inverse();
        let gradient = slope * DVec2::X * ((slope * mean).x - 1.5) / (0.0025 + noise);
        step.from_x * mean + step.from_estimate * (slope * mean - noise / signal * gradient)
    });
    let posterior = 0.8 * 1.5 / 1.0025;
    let lesson = include_str!("../../../lessons/16-straightening.txt");
    for quoted in [
        format!("a mean of {posterior:.2}."),
        format!("gives {:.2}, which is {:.0}% short", ideal.y, 100.0 * (1.0 - ideal.y / posterior)),
    ] {
        assert!(lesson.contains(&quoted), "{quoted}");
    }

    let stream = Stream::new(3, Purpose::Data, 0);
    let points = Vec::from_iter(
        (0..20_000).map(|index| stream.normal_pair(index)).map(|[a, b]| DVec2::new(a, 0.8 * a + 0.6 * b)),
    );
    let data = Dataset::from_points(&points, points.len(), None, Vec::new()).unwrap();
    let trained = train(
        &Executor::Cpu,
        Model { average: model.weights.clone(), data: data.info.clone(), ..model },
        &data.training,
        2500,
    );
    let mean = steered_mean(&trained, target);
    assert!(mean.distance(ideal) < 0.05, "{mean} against {ideal}");
}
