//! The guidance interval, autoguidance, and guidance by a loss.

use std::sync::Arc;

use glam::{DMat2, DVec2, Vec2};

use super::*;
use crate::compute::Shape;

use crate::compute::random::{Purpose, Stream};
use crate::compute::testing::{assert_close, both_executors, normals};
use crate::diffusion::{Degradation, Plan, Region, Sampler, SamplerKind, Steering, Target};
use crate::lab::sampling::inspection::combine;
use crate::lab::service::device_check::synthetic_model;
use crate::nn::Architecture;

fn chain(model: &Model, sampler: &Sampler, count: usize) -> ChainRequest {
    let plan = sampler.plan(&model.experiment.build_schedule().unwrap());
    let request =
        ChainRequest::new(Denoiser::Network(model.frozen().into()), &model.data, sampler, plan, 0..count, None);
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

#[test]
fn the_pull_is_the_gradient_of_the_loss_by_finite_differences() {
    let shape = Shape { height: 8, width: 12, channels: 3 };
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
            let gaps = steering.gaps(shape, &call(&Executor::Cpu, x, None).estimate);
            0.01 * gaps.iter().map(|&gap| f64::from(gap).powi(2)).sum::<f64>()
                / (2.0 * (0.0025 + level.noise_variance()))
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

/// The mean of samples whose first coordinate is observed to be 1.5.
fn steered_mean(model: &Model, steps: usize) -> DVec2 {
    let target = Target::Observation { degradation: Degradation::Mask(vec![false, true]), original: [1.5, 0.0].into() };
    let request = chain(model, &Sampler::plain(SamplerKind::Ddpm, steps), 2000);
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
    // With v̂ = 0, a network is the exact denoiser of standard normal data.
    let (mut model, _) = point_model("moons", Recipe::Ddpm);
    model.average = vec![0.0; model.weights.len()].into();
    let mean = steered_mean(&model, 200);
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
    let mean = steered_mean(&trained, 200);
    assert!(mean.distance(ideal) < 0.05, "{mean} against {ideal}");
}
