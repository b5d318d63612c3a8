use strum::VariantArray as _;

use super::*;
use crate::compute::gpu::Tiles;
use crate::compute::testing::{assert_close, both_executors, gpu};
use crate::compute::{MAX_BINDING_WORDS, Shape};
use crate::diffusion::{BetaRange, TimeDraw, Weighting};
use crate::lab::training::program::TrainingProgram;
use crate::nn::{Architecture, LOG_LEN};

#[test]
fn both_recipes_lower_the_loss() {
    // v has variance 1 at every t, and most of it cannot be predicted. A skip connection starts from a good guess.
    let cases = [(Recipe::Fast, false, 0.97), (Recipe::Ddpm, false, 0.4), (Recipe::Ddpm, true, 0.85)];
    for (executor, (recipe, skip, share)) in
        both_executors().iter().flat_map(|executor| cases.map(|case| (executor, case)))
    {
        let (mut model, data) = point_model("gaussians", recipe);
        model.experiment.objective.skip = skip;
        let losses = train(executor, model, &data.training, 600).losses;
        let mean = |losses: &[f32]| losses.iter().sum::<f32>() / losses.len() as f32;
        assert!(
            mean(&losses[500..]) < share * mean(&losses[..10]),
            "{recipe} on {executor}: {} to {}",
            mean(&losses[..10]),
            mean(&losses[500..])
        );
    }
}

#[test]
fn resuming_from_a_file_equals_an_unbroken_run() {
    // Adam's steps are the quicker, so its run is the one in which the device's loss log wraps around.
    let runs = [(crate::OptimiserKind::Muon, 30), (crate::OptimiserKind::Adam, LOG_LEN as u32 + 10)];
    for (executor, (kind, steps)) in both_executors().iter().flat_map(|executor| runs.map(|run| (executor, run))) {
        let (mut model, data) = point_model("labelled-pinwheel", Recipe::Fast);
        model.experiment.optimiser.batch = 4;
        model.experiment.optimiser.kind = kind;
        let saved = train(executor, model.clone(), &data.training, 7).to_bytes();
        let resumed = train(executor, Model::from_bytes(&saved).unwrap(), &data.training, steps - 7);
        assert!(resumed == train(executor, model, &data.training, steps), "{kind} on {executor}");
        assert_eq!((resumed.step(), resumed.samples_seen), (steps, 4 * u64::from(steps)));
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let (model, items) = service::device_check::synthetic_model(
        Architecture::new(Shape { height: 16, width: 16, channels: 1 }, 2, 16),
        13,
    );
    let [one, five] = [1, 5].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| train(&Executor::Cpu, model.clone(), &items, 3))
    });
    assert!(one == five);
}

#[test]
fn a_diverged_run_stops_and_keeps_its_last_good_weights() {
    for executor in both_executors() {
        let (mut start, data) = point_model("moons", Recipe::Ddpm);
        start.experiment.optimiser.rate = 10.0;
        let (kept, divergence) = try_train(&executor, start.clone(), &data.training, 100);
        assert!(divergence.unwrap().to_string().contains("diverged"));
        assert!(kept.step() < 50);

        let unbroken = train(&executor, start, &data.training, kept.step());
        assert!(
            (&kept.weights, &kept.average, &kept.losses, kept.samples_seen)
                == (&unbroken.weights, &unbroken.average, &unbroken.losses, unbroken.samples_seen)
        );
        let mut calmer = kept;
        calmer.experiment.optimiser.rate = 1e-3;
        train(&executor, calmer, &data.training, 1);
    }
}

#[test]
fn training_noises_its_data_by_the_forward_jump() {
    let (mut model, data) = point_model("moons", Recipe::Ddpm);
    model.experiment.optimiser.batch = 1;
    for executor in both_executors() {
        let mut trainer = Trainer::new(device(&executor), model.clone(), &data.training).unwrap();
        for _ in 0..5 {
            block_on(trainer.step()).unwrap();
            let Example { t, clean, noise, noisy, .. } = block_on(trainer.example()).unwrap();
            // Ho et al.'s linear schedule.
            let alpha_bar: f64 = (0..t).map(|step| 1.0 - (1e-4 + (0.02 - 1e-4) * step as f64 / 999.0)).product();
            let jump = |at: usize| alpha_bar.sqrt() as f32 * clean[at] + (1.0 - alpha_bar).sqrt() as f32 * noise[at];
            assert_close(&noisy, &[0, 1].map(jump), 1e-5, format_args!("t = {t} on {executor}"));
        }
    }
}

/// The first loss of one large batch, at the same weights. Each draw must estimate its own closed sum.
#[test]
fn drawing_t_by_importance_keeps_the_loss_and_rising_draws_weigh_it_by_t() {
    let (mut model, data) = point_model("moons", Recipe::Ddpm);
    model.weights = vec![0.0; model.weights.len()].into();
    model.experiment.optimiser.batch = 30_000;
    let schedule = Schedule::new(&model.experiment.schedule).unwrap();
    // With no network, ε_θ = √(1 − ᾱₜ) xₜ, whose squared error on standardised data is ᾱₜ.
    let mean = |weight: fn(f64) -> f64| (1..=1000).map(|t| weight(t as f64) * schedule.alpha_bar(t)).sum::<f64>() / 1e3;
    let rising = mean(|t| (0.032 * t).ceil() / 16.5);
    for (times, expected) in
        [(TimeDraw::Uniform, mean(|_| 1.0)), (TimeDraw::Importance, mean(|_| 1.0)), (TimeDraw::Rising, rising)]
    {
        model.experiment.optimiser.times = times;
        let loss = f64::from(train(&Executor::Cpu, model.clone(), &data.training, 1).losses[0]);
        assert!((loss / expected - 1.0).abs() < 0.03, "{times}: {loss}, not {expected}");
    }
}

#[test]
fn a_steps_example_is_the_one_that_was_scored() {
    for &recipe in Recipe::VARIANTS {
        let (mut model, data) = point_model("moons", recipe);
        model.experiment.optimiser.batch = 1;
        model.experiment.objective.weighting = Weighting::Bound;
        let slots = model.experiment.time_slots(&Schedule::new(&model.experiment.schedule).unwrap());
        let mut trainer = Trainer::new(device(&Executor::Cpu), model, &data.training).unwrap();
        block_on(trainer.step()).unwrap();
        let example = block_on(trainer.example()).unwrap();
        let loss = f64::from(block_on(trainer.finish()).unwrap().0.losses[0]);
        assert!((example.loss() * slots.correction(example.t) / loss - 1.0).abs() < 1e-5);
        assert!((0..2).all(|at| (example.noise[at] - example.predicted[at] - example.error[at]).abs() < 1e-5));
    }
}

#[test]
fn changing_the_batch_the_rate_or_the_schedule_compiles_nothing() {
    let gpu = gpu();
    let executor = Executor::Gpu(gpu.clone(), Tiles::SmallWorkgroup);
    let (mut model, data) = point_model("labelled-pinwheel", Recipe::Fast);
    let mut compiled = Vec::new();
    for (batch, timesteps, rate, weighting) in [(256, 1000, 1e-3, Weighting::VError), (33, 70, 1e-2, Weighting::MinSnr)]
    {
        let experiment = &mut model.experiment;
        experiment.optimiser.batch = batch;
        experiment.schedule.timesteps = timesteps;
        experiment.optimiser.rate = rate;
        experiment.objective.weighting = weighting;
        sample(&executor, &train(&executor, model.clone(), &data.training, 1), 0..batch, 0).unwrap();
        compiled.push(gpu.pipeline_count());
    }
    assert_eq!(compiled[0], compiled[1]);
}

#[test]
fn a_wide_network_on_the_largest_images_takes_a_batch_that_fits() {
    let batch = |width| {
        let choices = ExperimentChoices::new(Recipe::Fast, [Setting::Width(width)]);
        choices.resolve("photos", Shape::LARGEST_IMAGE).unwrap().optimiser.batch
    };
    assert_eq!([32, 128].map(batch), [32, 24]);
}

#[test]
fn the_largest_batch_fits_the_device_and_one_more_is_refused() {
    let image = Shape::LARGEST_IMAGE;
    for (shape, width) in
        [(Shape::POINT, 8), (Shape::POINT, 128), (Shape::POINT, 512), (image, 8), (image, 32), (image, 128)]
    {
        let architecture = Architecture::new(shape, 256, width);
        let (mut model, items) = service::device_check::synthetic_model(architecture, architecture.max_batch());
        let program = TrainingProgram::new(&model, &items).unwrap().fused().program;
        let lens = || program.buffers.iter().map(crate::compute::BufferContents::len);
        assert!(
            lens().all(|len| len <= MAX_BINDING_WORDS) && lens().sum::<usize>() < 8 * MAX_BINDING_WORDS,
            "{architecture:?}"
        );
        assert!(Tiles::scratch_len(&program) <= MAX_BINDING_WORDS, "{architecture:?}");
        model.experiment.optimiser.batch += 1;
        assert!(
            model
                .experiment
                .validate(shape)
                .unwrap_err()
                .to_string()
                .contains(&format!("from 1 to {}", architecture.max_batch()))
        );
    }
}

#[test]
fn epsilon_output_is_refused_where_alpha_bar_underflows() {
    let beta_range = BetaRange::Given { start: 0.5, end: 0.9 };
    let [epsilon, v] = [Recipe::Ddpm, Recipe::Fast].map(|recipe| {
        let schedule =
            crate::ScheduleSettings { beta_range, ..crate::ScheduleSettings::new(crate::ScheduleKind::Linear, 4000) };
        Chosen::from_iter([Setting::Skip(false)])
            .written_to(Experiment { schedule, ..Experiment::new("moons", recipe) })
            .validate(Shape::POINT)
    });
    assert!(epsilon.unwrap_err().to_string().contains("underflows"));
    assert_eq!(v.unwrap().alpha_bar(4000), 0.0);
}
