use glam::dvec2;

use super::*;
use crate::compute::Shape;
use crate::compute::testing::{assert_close, both_executors, normals};
use crate::data::Classes;
use crate::diffusion::diffusers::{
    euler_chains, gaussian_estimate, geometric, karras_chain, reference, sampler, schedule,
};
use crate::diffusion::{
    BetaRange, Coordinates, Level, Output, Plan, Sampler, SamplerKind, ScheduleKind, ScheduleSettings, Spacing,
    Transition, Variance,
};
use crate::lab::sampling::chain::ChainProgram;

/// Runs the update's kernel alone through a plan, with a given z and with `respond` in the network's place.
struct UpdateKernel<'a> {
    executor: &'a Executor,
    schedule: &'a Schedule,
    sampler: &'a Sampler,
    output: Output,
}

impl UpdateKernel<'_> {
    /// The state after each transition.
    fn run(&self, plan: Plan, start: &[f32], z: &[f32], respond: impl Fn(Level, f64) -> f64) -> Vec<Vec<f32>> {
        let data = point_model("moons", Recipe::Fast).1.info;
        let request = ChainRequest::new(
            Denoiser::Known(start.into()),
            &data,
            self.sampler,
            plan,
            0..start.len() / 2,
            Classes::Shares,
        );
        let request = ChainRequest { clip: self.sampler.clip, ..request };
        let chain = ChainProgram::new(&request, ChainContext { schedule: self.schedule, data: &data, training: None });
        let mut loaded = self.executor.load(&chain.program).unwrap();
        loaded.write(chain.x, start);
        loaded.write(chain.z, z);
        let mut x = start.to_vec();
        let update = |(index, step): (usize, &Transition)| {
            let [from_x, from_output] = self.output.to_estimate(self.schedule, step.from);
            let mut uniforms = chain.uniforms(index);
            uniforms.step.estimate_from_x = from_x as f32;
            uniforms.step.estimate_from_output = from_output as f32;
            loaded.write(chain.output, &Vec::from_iter(x.iter().map(|&x| respond(step.from, x.into()) as f32)));
            loaded.set_uniforms(uniforms);
            loaded.run(1..2);
            x = block_on(loaded.read(&[chain.x])).unwrap().remove(0);
            x.clone()
        };
        request.plan.transitions.iter().enumerate().map(update).collect()
    }

    /// With the exact denoiser of N(0.5, 0.5²).
    fn run_on_gaussian(&self, plan: Plan, start: &[f32], z: &[f32]) -> Vec<Vec<f32>> {
        self.run(plan, start, z, |level, x| {
            let clean = gaussian_estimate(level, x);
            let [from_clean, from_noise] = self.output.target(self.schedule, level);
            from_clean * clean + from_noise * (x - level.signal() * clean) / level.noise()
        })
    }
}

fn through(sampler: &Sampler, schedule: &Schedule, times: &[usize]) -> Plan {
    sampler.plan_through(schedule, None, &Vec::from_iter(times.iter().map(|&t| schedule.level(t))))
}

fn exact_context<'a>(schedule: &'a Schedule, data: &'a Dataset) -> ChainContext<'a> {
    ChainContext { schedule, data: &data.info, training: Some(&data.training) }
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
            let plan = sampler.plan(&schedule);
            assert!(plan.transitions.iter().map(|step| step.from.time).eq(chain.t.iter().map(|&t| t as f64)));
            let kernel = UpdateKernel { executor: &executor, schedule: &schedule, sampler: &sampler, output };
            let frames = kernel.run_on_gaussian(plan, &reference.start, &reference.z);
            let theirs = chain.x_after_step.concat();
            assert_eq!(frames.concat().len(), theirs.len());
            for (ours, theirs) in frames.concat().into_iter().zip(theirs) {
                assert!(
                    (ours - theirs).abs() < 1e-4,
                    "{} with {output} on {executor}: {ours}, not {theirs}",
                    chain.sampler
                );
            }
        }
    }
}

#[test]
fn heun_matches_diffusers() {
    let reference = karras_chain();
    let schedule = schedule(ScheduleKind::Linear, 1000);
    let sampler = Sampler { spacing: Spacing::Karras, ..sampler(SamplerKind::Heun, 6) };
    let plan = sampler.plan(&schedule);
    assert_eq!(plan.transitions.len(), 2 * 6 - 1);
    let start = Vec::from_iter(reference.unit.iter().map(|unit| (unit * schedule.level(1000).noise()) as f32));
    for executor in both_executors() {
        for output in [Output::Epsilon, Output::V, Output::X0] {
            let kernel = UpdateKernel { executor: &executor, schedule: &schedule, sampler: &sampler, output };
            let frames = kernel.run_on_gaussian(plan.clone(), &start, &[9.0; 4]);
            let states = frames.iter().zip(&plan.transitions).filter(|(_, step)| !step.end().predicted);
            let ours = Vec::from_iter(states.flat_map(|(x, step)| x.iter().map(|&x| f64::from(x) / step.to.signal())));
            let theirs = reference.after_step.concat();
            assert_eq!(ours.len(), theirs.len());
            for (ours, theirs) in ours.into_iter().zip(theirs) {
                assert!(
                    (ours - theirs).abs() < 1e-4 * theirs.abs().max(1.0),
                    "{output} on {executor}: {ours}, not {theirs}"
                );
            }
        }
    }
}

#[test]
fn euler_in_y_and_on_a_flow_matches_diffusers() {
    for (executor, reference) in
        both_executors().iter().flat_map(|executor| euler_chains().into_iter().map(move |chain| (executor, chain)))
    {
        // A flow starts at τ = 1, where σ is infinite.
        let (range, spacing, coordinates) = match reference.shift {
            Some(_) => ([1e-3, 1e7], Spacing::Flow, Coordinates::Straight),
            None => ([0.002, 80.0], Spacing::Karras, Coordinates::Exploding),
        };
        let schedule = geometric(range, 100);
        let sampler = Sampler { spacing, shift: reference.shift.unwrap_or(1.0), ..sampler(SamplerKind::Euler, 6) };
        let plan = sampler.plan(&schedule);
        assert_eq!(plan, Sampler { kind: SamplerKind::Ddim, ..sampler }.plan(&schedule));
        let levels = Vec::from_iter(plan.state_levels().iter().map(|&level| coordinates.clock(level)));
        let start = Vec::from_iter(karras_chain().unit.iter().map(|unit| (unit * schedule.level(100).noise()) as f32));
        for output in [Output::Edm, Output::Flow] {
            let frames = UpdateKernel { executor, schedule: &schedule, sampler: &sampler, output }.run_on_gaussian(
                plan.clone(),
                &start,
                &[9.0; 4],
            );
            let states = frames
                .iter()
                .zip(&plan.transitions)
                .flat_map(|(x, step)| x.iter().map(|&x| f64::from(x) * coordinates.scale(step.to)));
            let ours = Vec::from_iter(states.chain(levels.clone()));
            let theirs = [reference.after_step.concat(), reference.levels.clone()].concat();
            assert_eq!(ours.len(), theirs.len());
            for (ours, theirs) in ours.into_iter().zip(theirs) {
                assert!(
                    (ours - theirs).abs() < 1e-4 * theirs.abs().max(1.0),
                    "{spacing}, {output} on {executor}: {ours}, not {theirs}"
                );
            }
        }
    }
}

/// For N(m, s²) the ODE keeps (y − m)/√(s² + σ²) constant.
#[test]
fn doubling_the_steps_halves_eulers_error_and_quarters_heuns() {
    let schedule = schedule(ScheduleKind::Linear, 1000);
    let first = schedule.level(1000);
    let exact = 0.5 + 0.5 * (-1.5 / first.signal() - 0.5) / 0.5_f64.hypot(first.noise() / first.signal());
    let error = |kind, steps| {
        let sampler = Sampler { spacing: Spacing::Karras, ..sampler(kind, steps) };
        let kernel =
            UpdateKernel { executor: &Executor::Cpu, schedule: &schedule, sampler: &sampler, output: Output::X0 };
        f64::from(kernel.run_on_gaussian(sampler.plan(&schedule), &[-1.5; 2], &[0.0; 2]).last().unwrap()[0]) - exact
    };
    for (kind, expected) in [(SamplerKind::Ddim, 2.0), (SamplerKind::Heun, 4.0)] {
        let ratio = error(kind, 20) / error(kind, 40);
        assert!((ratio / expected - 1.0).abs() < 0.2, "{kind}: {ratio}");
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
            let kernel =
                UpdateKernel { executor: &executor, schedule: &linear, sampler: &ddpm, output: Output::Epsilon };
            let last = kernel.run(through(&ddpm, &linear, &[1, 0]), &[0.5; 2], &[3.0, -2.0], |_, _| 1.0);
            assert_close(&last[0], &[0.490_024_5; 2], 1e-6, "the last step adds no noise");
        }
        let ddim = Sampler { clip: true, ..sampler(SamplerKind::Ddim, 2) };
        let kernel = UpdateKernel { executor: &executor, schedule: &short, sampler: &ddim, output: Output::Epsilon };
        let clipped = kernel.run(through(&ddim, &short, &[2, 1]), &[1.0; 2], &[0.0; 2], |_, _| -0.5);
        assert_close(&clipped[0], &[1.146_41; 2], 1e-6, "ε follows the clipped x̂₀");
    }
}

#[test]
fn an_untrained_epsilon_network_on_the_cosine_schedule_is_reported_or_bounded() {
    let (mut model, _) = point_model("moons", Recipe::Fast);
    model.experiment.objective.output = Output::Epsilon;
    let architecture = crate::nn::Architecture::new(Shape { height: 4, width: 4, channels: 1 }, 0, 8);
    let (mut images, _) = service::device_check::synthetic_model(architecture, 1);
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

#[test]
fn guidance_goes_past_the_class_away_from_no_class() {
    let (model, data) = point_model("labelled-pinwheel", Recipe::Fast);
    let model = train(&Executor::Cpu, model, &data.training, 30);
    let schedule = Schedule::new(&model.experiment.schedule).unwrap();
    let context = ChainContext { schedule: &schedule, data: &data.info, training: None };
    for executor in both_executors() {
        let estimate = |class: usize, guidance: f64| {
            let denoiser = Denoiser::Network(model.frozen().into());
            let sampler = Sampler { guidance, ..sampler(SamplerKind::Ddim, 1) };
            let plan = Plan::one_call(schedule.level(500));
            let request = ChainRequest::new(denoiser, &data.info, &sampler, plan, 0..4, Classes::Only(class as u32));
            frames(&executor, &request, context).unwrap().pop().unwrap().estimate
        };
        let with_class = estimate(2, 1.0);
        let without = estimate(data.info.classes.len(), 1.0);
        assert!(with_class.iter().zip(&without).any(|(with, without)| (with - without).abs() > 1e-3));
        // x̂₀ is linear in ε̂, so it is guided by the same formula.
        let guided = with_class.iter().zip(&without).map(|(with, without)| without + 3.0 * (with - without));
        assert_close(&estimate(2, 3.0), &Vec::from_iter(guided), 1e-5, &executor);
    }
}

fn exact_request(data: &Dataset, schedule: &Schedule, times: &[usize], count: usize) -> ChainRequest {
    let sampler = Sampler { clip: true, ..sampler(SamplerKind::Ddpm, 1) };
    ChainRequest::new(
        Denoiser::Exact,
        &data.info,
        &sampler,
        through(&sampler, schedule, times),
        0..count,
        Classes::Shares,
    )
}

fn image_data(side: usize, count: usize) -> Dataset {
    let items = Items::patterned(Shape { height: side, width: side, channels: 1 }, count, 3);
    Dataset::new(&items, count, ["a", "b", "c"].map(Into::into).into(), None)
}

/// Large enough for several ops of the exact denoiser, of which some meet no item of a given class.
fn sorted_by_class(shape: Shape, count: usize) -> Dataset {
    let mut items = Items::patterned(shape, count, 0);
    items.labels = Some((0..count).map(|index| (3 * index / count) as u32).collect());
    Dataset::whole(items, ["a", "b", "c"].map(Into::into).into(), None)
}

/// At the 1 GFLOP/s of a software adapter, this bound is a second. Windows resets a GPU after two.
#[test]
fn no_op_of_the_exact_denoiser_grows_with_the_data() {
    let schedule = schedule(ScheduleKind::Linear, 1000);
    let mnist = Shape { height: 28, width: 28, channels: 1 };
    for (data, batch) in [(sorted_by_class(Shape::POINT, 200_000), 4096), (sorted_by_class(mnist, 12_000), 64)] {
        let request = exact_request(&data, &schedule, &[1000, 0], batch);
        let program = ChainProgram::new(&request, exact_context(&schedule, &data)).program;
        let longest = program.ops.iter().map(|op| op.kernel.flop(batch)).fold(0.0, f64::max);
        assert!(longest < 1.1e9 && program.flop() > 2e9, "{longest} of {} FLOP", program.flop());
    }
}

#[test]
fn the_exact_denoiser_matches_a_brute_force_sum() {
    let schedule = schedule(ScheduleKind::Linear, 1000);
    let tiny = Shape { height: 4, width: 4, channels: 1 };
    let pinwheel = point_model("labelled-pinwheel", Recipe::Fast).1;
    let sets = [pinwheel, image_data(28, 67), sorted_by_class(Shape::POINT, 70_001), sorted_by_class(tiny, 13_001)];
    for executor in both_executors() {
        for (data, t) in sets.iter().flat_map(|data| [1, 300, 800, 1000].map(|t| (data, t))) {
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
                frames(&executor, &request, exact_context(&schedule, data)).unwrap().pop().unwrap().estimate;

            assert_eq!(estimates.len(), x.len());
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
        assert_eq!(frames(&executor, &request, exact_context(&schedule, &data)).unwrap()[3].x, [3.0, -2.0, 3.0, -2.0]);
    }
}

#[test]
fn stepwise_and_jumped_noising_agree_with_the_closed_form() {
    const COUNT: usize = 50_000;
    let schedule = schedule(ScheduleKind::Cosine, 100);
    let data = point_model("moons", Recipe::Fast).1.info;
    let plans = [Plan::forward_steps(&schedule), Plan::forward_jumps((1..=100).map(|t| schedule.level(t)))];
    for (executor, plan) in both_executors().iter().flat_map(|executor| plans.clone().map(|plan| (executor, plan))) {
        let clean = vec![2.0; 2 * COUNT];

        let request = ChainRequest::new(
            Denoiser::Known(clean.as_slice().into()),
            &data,
            &sampler(SamplerKind::Ddpm, 1),
            plan,
            0..COUNT,
            Classes::Shares,
        );
        let request = ChainRequest { start: Start::Given { x: clean, estimate: Vec::new() }, ..request };
        let context = ChainContext { schedule: &schedule, data: &data, training: None };
        let frames = frames(executor, &request, context).unwrap();
        assert_eq!(frames.len(), 101);
        for (t, Frame { x, .. }) in frames.into_iter().enumerate().skip(1).step_by(9) {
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
        let end = frames(&executor, &request, exact_context(&schedule, &data)).unwrap().pop().unwrap().x;
        assert_eq!(end.len(), 5 * 16);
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
    let samples = frames(&Executor::Cpu, &request, exact_context(&schedule, &data)).unwrap().pop().unwrap().x;
    let found = block_on(Neighbours::find(NativeHost::shared().as_ref(), &data, &samples));
    assert_eq!(found.samples.len(), 21);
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
