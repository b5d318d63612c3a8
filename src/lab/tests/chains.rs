use glam::dvec2;

use super::*;
use crate::compute::testing::{assert_close, both_executors, normals};
use crate::compute::{Shape, Uniforms};
use crate::diffusion::diffusers::{gaussian_estimate, reference, sampler, schedule};
use crate::diffusion::{BetaRange, Output, Sampler, SamplerKind, ScheduleKind, ScheduleSettings, Transition, Variance};
use crate::lab::sampling::chain::ChainProgram;

/// Runs the step kernel alone through `sampler`'s chain, with a given z and `respond` in the network's place.
fn steps_with(
    executor: &Executor,
    (schedule, sampler, transitions): (&Schedule, &Sampler, Vec<Transition>),
    output: Output,
    [start, z]: [&[f32]; 2],
    respond: impl Fn(usize, f64) -> f64,
) -> Vec<Vec<f32>> {
    let data = point_model("moons", Recipe::Fast).1.info;
    let known = Denoiser::Known(start.into());
    let request = ChainRequest {
        clip: sampler.clip,
        ..ChainRequest::new(known, &data, sampler, transitions, 0..start.len() / 2, None)
    };
    let recording = ChainProgram::new(&request, schedule, &data, None);
    let mut loaded = executor.load(&recording.program).unwrap();
    loaded.write(recording.x, start);
    loaded.write(recording.z, z);
    let mut x = start.to_vec();
    let step = |step: &Transition| {
        let [estimate_from_x, estimate_from_output] =
            output.to_estimate(schedule, step.from).map(|factor| factor as f32);
        loaded.write(recording.output, &x.iter().map(|&x| respond(step.from, x.into()) as f32).collect::<Vec<_>>());
        loaded.set_uniforms(Uniforms {
            estimate_from_x,
            estimate_from_output,
            ..request.uniforms(schedule, &data, step)
        });
        loaded.run(1..2);
        x = block_on(loaded.read(&[recording.x])).unwrap().remove(0);
        x.clone()
    };
    request.transitions.iter().map(step).collect()
}

#[test]
fn every_sampler_matches_diffusers() {
    let reference = reference();
    let schedule = schedule(ScheduleKind::Linear, 1000);
    assert_eq!(reference.chains.len(), 5);
    for executor in both_executors() {
        for (chain, output) in reference.chains.iter().flat_map(|chain| [(chain, Output::Epsilon), (chain, Output::V)])
        {
            let sampler = chain.settings();
            let transitions = chain.settings().chain(&schedule);
            assert!(transitions.iter().map(|step| step.from).eq(chain.t.iter().copied()));
            let frames = steps_with(
                &executor,
                (&schedule, &sampler, transitions),
                output,
                [&reference.start, &reference.z],
                |t, x| {
                    let clean = gaussian_estimate(&schedule, t, x);
                    let [from_clean, from_noise] = output.goal(&schedule, t);
                    from_clean * clean + from_noise * (x - schedule.signal(t) * clean) / schedule.spread(t)
                },
            );
            let worst = frames
                .concat()
                .iter()
                .zip(chain.x_after_step.concat())
                .fold(0.0, |worst: f32, (ours, theirs)| worst.max((ours - theirs).abs()));
            assert!(worst < 1e-4, "{} with output {output} on {executor} is off by {worst}", chain.sampler);
        }
    }
}

#[test]
fn single_steps_have_their_known_values() {
    let linear = schedule(ScheduleKind::Linear, 1000);
    // ᾱ₁ = 0.64 and ᾱ₂ = 0.25.
    let beta_range = BetaRange::Given { start: 0.36, end: 1.0 - 0.25 / 0.64 };
    let short =
        Schedule::new(&ScheduleSettings { beta_range, ..ScheduleSettings::new(ScheduleKind::Linear, 2) }).unwrap();
    for executor in both_executors() {
        for variance in [Variance::Beta, Variance::Posterior] {
            let ddpm = Sampler { variance, ..sampler(SamplerKind::Ddpm, 1000) };
            let last = steps_with(
                &executor,
                (&linear, &ddpm, ddpm.through(&linear, &[1, 0])),
                Output::Epsilon,
                [&[0.5; 2], &[3.0, -2.0]],
                |_, _| 1.0,
            );
            assert_close(&last[0], &[0.490_024_5; 2], 1e-6, "the last step adds no noise");
        }
        let ddim = Sampler { clip: true, ..sampler(SamplerKind::Ddim, 2) };
        let clipped = steps_with(
            &executor,
            (&short, &ddim, ddim.through(&short, &[2, 1])),
            Output::Epsilon,
            [&[1.0; 2], &[0.0; 2]],
            |_, _| -0.5,
        );
        assert_close(&clipped[0], &[1.146_41; 2], 1e-6, "ε follows the clipped x̂₀");
    }
}

#[test]
fn an_untrained_epsilon_network_on_the_cosine_schedule_is_reported_or_bounded() {
    let (mut model, _) = point_model("moons", Recipe::Fast);
    model.experiment.objective.output = Output::Epsilon;
    let architecture = crate::nn::Architecture::new(Shape { height: 4, width: 4, channels: 1 }, 0, 8);
    let (mut images, _) = runtime::devices::trial(architecture, 1);
    images.experiment.objective.output = Output::Epsilon;
    images.experiment.sampler.clip = true;
    for executor in both_executors() {
        assert!(sample(&executor, &model, 0..100, 0).unwrap_err().to_string().contains("the chain diverged"));
        assert!(sample(&executor, &images, 0..4, 0).unwrap().iter().all(|value| value.abs() <= 1.0));
    }
}

#[test]
fn a_sample_does_not_depend_on_the_batch_that_holds_it() {
    let (model, data) = point_model("labelled-pinwheel", Recipe::Fast);
    let model = train(&Executor::Cpu, model, &data.training, 30);
    let whole = sample(&Executor::Cpu, &model, 0..9, 4).unwrap();
    for executor in both_executors() {
        assert_close(&sample(&executor, &model, 6..8, 4).unwrap(), &whole[12..16], 1e-3, &executor);
    }
}

fn exact_request(data: &Dataset, schedule: &Schedule, times: &[usize], count: usize) -> ChainRequest {
    let sampler = Sampler { clip: true, ..sampler(SamplerKind::Ddpm, 1) };
    ChainRequest::new(Denoiser::Exact, &data.info, &sampler, sampler.through(schedule, times), 0..count, None)
}

fn image_data(side: usize, count: usize) -> Dataset {
    let items = Items::patterned(Shape { height: side, width: side, channels: 1 }, count, 3);
    Dataset::new(&items, count, ["a", "b", "c"].map(Into::into).into(), None)
}

#[test]
fn the_exact_denoiser_matches_a_brute_force_sum() {
    let schedule = schedule(ScheduleKind::Linear, 1000);
    for executor in both_executors() {
        for (data, t) in [point_model("labelled-pinwheel", Recipe::Fast).1, image_data(28, 67)]
            .iter()
            .flat_map(|data| [1, 300, 800, 1000].map(|t| (data, t)))
        {
            let len = data.info.shape.len();
            let no_class = data.info.classes.len() as u32;
            let items = &data.training;
            // Pure noise is far from every item, where a naive softmax at t = 1 gives 0/0.
            let x = normals(t as u32, 3 * len);
            let labels = vec![no_class, 0, 2];
            let start = Start::Given { x: x.clone(), estimate: Vec::new() };
            let request =
                ChainRequest { start, labels: labels.clone(), ..exact_request(data, &schedule, &[t, t - 1], 3) };
            let estimates =
                frames(&executor, &request, (&schedule, &data.info, Some(items))).unwrap().pop().unwrap().estimate;

            for ((x, label), estimate) in x.chunks(len).zip(labels).zip(estimates.chunks(len)) {
                let eligible =
                    (0..items.count()).filter(|&i| label == no_class || items.labels.as_ref().unwrap()[i] == label);
                let alpha_bar = schedule.alpha_bar(t);
                let energy = |item: &[f32]| {
                    x.iter()
                        .zip(item)
                        .map(|(&x, &x0)| (f64::from(x) - alpha_bar.sqrt() * f64::from(x0)).powi(2))
                        .sum::<f64>()
                        / (2.0 * (1.0 - alpha_bar))
                };
                let terms: Vec<(f64, Vec<f32>)> = eligible.map(|i| (energy(&items.item(i)), items.item(i))).collect();
                let least = terms.iter().fold(f64::INFINITY, |least, (energy, _)| least.min(*energy));
                let sum = |value: &dyn Fn(&[f32]) -> f32| {
                    terms.iter().map(|(energy, item)| (least - energy).exp() * f64::from(value(item))).sum::<f64>()
                };
                for (at, &actual) in estimate.iter().enumerate() {
                    let expected = sum(&|item| item[at]) / sum(&|_| 1.0);
                    assert!(
                        (f64::from(actual) - expected).abs() < 2e-4,
                        "t = {t}, {len} values, on {executor}: {actual}, not {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn points_are_never_clipped() {
    // The held-out point is standardised by the first two, which leaves it at (3, −2).
    let mut data =
        Dataset::from_points(&[dvec2(-1.0, -1.0), dvec2(1.0, 1.0), dvec2(3.0, -2.0)], 2, None, Vec::new()).unwrap();
    data = Dataset::new(&data.held_out, 1, Vec::new(), data.info.scaling);
    let schedule = schedule(ScheduleKind::Linear, 1000);
    for executor in both_executors() {
        let request = exact_request(&data, &schedule, &[1000, 500, 1, 0], 2);
        assert_eq!(
            frames(&executor, &request, (&schedule, &data.info, Some(&data.training))).unwrap()[3].x,
            [3.0, -2.0, 3.0, -2.0]
        );
    }
}

#[test]
fn stepwise_and_jumped_noising_agree_with_the_closed_form() {
    const COUNT: usize = 50_000;
    let schedule = schedule(ScheduleKind::Cosine, 100);
    let data = point_model("moons", Recipe::Fast).1.info;
    let ways: [fn(&Schedule, usize) -> Transition; 2] = [Transition::forward_step, Transition::forward_jump];
    for (executor, way) in both_executors().iter().flat_map(|executor| ways.map(|way| (executor, way))) {
        let clean = vec![2.0; 2 * COUNT];
        let transitions = (1..=100).map(|t| way(&schedule, t)).collect();
        let request = ChainRequest::new(
            Denoiser::Known(clean.as_slice().into()),
            &data,
            &sampler(SamplerKind::Ddpm, 1),
            transitions,
            0..COUNT,
            None,
        );
        let request = ChainRequest { start: Start::Given { x: clean, estimate: Vec::new() }, ..request };
        for Frame { t, x, .. } in
            frames(executor, &request, (&schedule, &data, None)).unwrap().into_iter().skip(1).step_by(9)
        {
            let mean = x.iter().map(|&x| f64::from(x)).sum::<f64>() / x.len() as f64;
            let variance = x.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / x.len() as f64;
            let expected = 1.0 - schedule.alpha_bar(t);
            let error = 4.0 / (x.len() as f64).sqrt();
            assert!((mean - 2.0 * schedule.alpha_bar(t).sqrt()).abs() < error * expected.sqrt(), "mean at t = {t}");
            assert!((variance / expected - 1.0).abs() < error * 2_f64.sqrt(), "variance at t = {t}");
        }
    }
}

#[test]
fn inpainting_leaves_the_kept_pixels_as_they_were() {
    let schedule = schedule(ScheduleKind::Cosine, 1000);
    let data = image_data(4, 9);
    let (known, mask): (Vec<f32>, Vec<f32>) = (0..16).map(|at| (at as f32 / 17.0, f32::from(at % 3 == 0))).unzip();
    let inpainting = Some(Inpainting { known: known.as_slice().into(), mask: mask.as_slice().into() });
    let request = ChainRequest { inpainting, ..exact_request(&data, &schedule, &[1000, 600, 200, 0], 5) };
    for executor in both_executors() {
        let end = frames(&executor, &request, (&schedule, &data.info, Some(&data.training))).unwrap().pop().unwrap().x;
        assert!(
            end.iter().enumerate().all(|(at, &value)| (value == known[at % 16]) == (mask[at % 16] == 1.0)),
            "{executor}"
        );
    }
}

#[test]
fn the_exact_denoiser_copies_its_training_set() {
    let schedule = schedule(ScheduleKind::Cosine, 1000);
    let data = point_model("spiral", Recipe::Fast).1.limited(Some(64)).unwrap();
    let request = exact_request(&data, &schedule, &crate::diffusion::strided_times(1000, 1000), 21);
    let samples =
        frames(&Executor::Cpu, &request, (&schedule, &data.info, Some(&data.training))).unwrap().pop().unwrap().x;
    let found = block_on(Neighbours::find(NativeHost::shared().as_ref(), &data, &samples));
    for (sample, matches) in samples.chunks(2).zip(&found.samples) {
        let distance = |index| {
            glam::Vec2::from_slice(sample).distance(glam::Vec2::from_slice(&data.training.item(index))) / 2_f32.sqrt()
        };
        let mut all: Vec<f32> = (0..64).map(distance).collect();
        all.sort_by(f32::total_cmp);
        assert_close(
            &matches.iter().map(|found| found.distance).collect::<Vec<_>>(),
            &all[..3],
            1e-5,
            "the nearest three",
        );
        assert!(all[0] < 0.01);
    }
    assert!(found.held_out.iter().sum::<f32>() / found.held_out.len() as f32 > 0.05);
}
