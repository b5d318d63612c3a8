use std::f64::consts::{E, LN_2, TAU};

use glam::{DVec2, dvec2};
use strum::VariantArray as _;

use super::*;
use crate::compute::Shape;
use crate::compute::testing::{both_executors, normals};
use crate::diffusion::bound::{gaussian_kl, likelihood_estimate, log_bin_mass};
use crate::diffusion::{Mean, Output, Variance};
use crate::lab::measure::density::density;
use crate::lab::measure::likelihood::log_weights;
use crate::lab::training::scorer::{ScoredRow, Scorer, Subject};
use crate::lab::training::scores::{Batching, Scores, score};
use crate::nn::Architecture;

fn on<T>(executor: &Executor, model: &Model, variance: Variance, work: impl FnOnce(Subject) -> T) -> T {
    let device = &device(executor);
    let denoiser = &Denoiser::Network(model.frozen().into());
    let schedule = &Schedule::new(&model.experiment.schedule).unwrap();
    let no_class = model.data.classes.len() as u32;
    work(Subject { device, denoiser, schedule, variance, no_class, training: None, seed: 3 })
}

fn bound(model: &Model, variance: Variance, items: &Items) -> Scores {
    let times: Vec<usize> = (1..=model.experiment.schedule.timesteps).rev().collect();
    on(&Executor::Cpu, model, variance, |subject| {
        block_on(score(subject, &model.data, items, &times, Batching::ItemByItem, |_| ())).unwrap()
    })
}

/// The device's terms, against the textbook's KL and bin mass of the model's own Gaussians in f64.
#[test]
fn each_term_is_the_kl_or_the_bin_mass_of_the_models_step() {
    let shape = Shape { height: 4, width: 8, channels: 1 };
    let (mut model, _) = service::device_check::synthetic_model(
        Architecture { learned_variance: true, ..Architecture::new(shape, 0, 8) },
        1,
    );
    model.average = model.weights.clone();
    // Both open bins, and levels between.
    let items =
        Items::images(shape, &(0..32).map(|at| [0, 255, 8 * at][usize::from(at % 3)]).collect::<Vec<u8>>(), None);
    for executor in both_executors() {
        for (&output, &variance) in
            Output::VARIANTS.iter().flat_map(|output| Variance::VARIANTS.iter().map(move |variance| (output, variance)))
        {
            model.experiment.objective.output = output;
            on(&executor, &model, variance, |subject| {
                let rows = [1, 2, 30, 700].map(|t| ScoredRow { item: 0, t });
                let schedule = subject.schedule;
                let mut scorer = Scorer::new(subject, &items, rows.len()).unwrap();
                let terms = block_on(block_on(scorer.score(&rows)).unwrap()).unwrap().remove(0);
                let noisy = block_on(scorer.noisy());
                let step = block_on(scorer.step_from(&rows, &noisy)).unwrap();
                for (index, ScoredRow { t, .. }) in rows.into_iter().enumerate() {
                    let stride = schedule.stride(t, t - 1);
                    let clean = items.item(0);
                    let term = |at: usize| {
                        let clean = f64::from(clean[at % 32]);
                        let mean = step.means[at];
                        let variance = step.variances[at];
                        let posterior = stride.posterior_from_x0 * clean + stride.posterior_from_xt * noisy[at];
                        if t == 1 {
                            -log_bin_mass(clean, mean, variance.sqrt())
                        } else {
                            gaussian_kl([posterior, stride.posterior_variance], [mean, variance])
                        }
                    };
                    let ours = f64::from(terms[4 * index + 1]);
                    let theirs = (32 * index..32 * (index + 1)).map(term).collect::<Mean>().value;
                    assert!(
                        (ours / theirs - 1.0).abs() < 2e-4,
                        "{output}, {variance}, t = {t}, {executor}: {ours}, not {theirs}"
                    );
                }
            });
        }
    }
}

#[test]
fn one_chains_log_weight_averages_to_the_bound() {
    let (mut points, data) = point_model("labelled-pinwheel", Recipe::Fast);
    points.experiment.schedule.timesteps = 40;
    points.experiment.sampler.steps = 40;
    let (mut images, pixels) = service::device_check::synthetic_model(
        Architecture { learned_variance: true, ..Architecture::new(Shape { height: 4, width: 4, channels: 1 }, 2, 8) },
        8,
    );
    images.experiment.schedule.timesteps = 12;
    images.experiment.sampler.steps = 12;
    for (model, items, variance) in [(points, data.training, Variance::Beta), (images, pixels, Variance::Learned)] {
        let model = train(&Executor::Cpu, model, &items, 200);
        let mut weights = Vec::new();
        let expected = bound(&model, variance, &items.select(std::iter::repeat_n(1, 3000))).bound;
        on(&Executor::Cpu, &model, variance, |subject| {
            block_on(log_weights(subject, &model.data, &items.select(1..2), 3000, |more| weights.extend(more))).unwrap()
        });
        let bits = |nats: f64| nats / LN_2 / items.shape.len() as f64;
        let mean: Mean = weights.iter().map(|weight| bits(-weight)).collect();
        let error = mean.error().unwrap().hypot(expected.error().unwrap());
        assert!((mean.value - expected.value).abs() < 4.0 * error && error < 0.05, "{mean:?} against {expected:?}");
        assert!(bits(likelihood_estimate(&weights)) < expected.value - 4.0 * error, "many chains tighten it");
    }
}

#[test]
fn the_bound_on_a_gaussian_lies_just_above_its_entropy() {
    let draw = |seed, count: usize| {
        let skew =
            |z: &[f32]| dvec2(100.0 + 7.0 * f64::from(z[0]), -3.0 + 0.16 * f64::from(z[0]) + 0.12 * f64::from(z[1]));
        let points: Vec<DVec2> = normals(seed, 2 * count).chunks(2).map(skew).collect();
        Dataset::from_points(&points, count, None, Vec::new()).unwrap()
    };
    let entropy = ((TAU * E).log2() + (7.0 * 0.12_f64).log2()) / 2.0;
    let data = draw(1, 20_000);
    let model =
        Model::untrained(Experiment { width: 64, ..Experiment::new("gaussian", Recipe::Fast) }, data.info.clone())
            .unwrap();
    let model = train(&Executor::Cpu, model, &data.training, 2000);
    let measured = bound(&model, Variance::Beta, &draw(2, 2000).expressed_for(&model.data).unwrap().training).bound;
    let excess = measured.value - entropy;
    assert!(-3.0 * measured.error().unwrap() < excess && excess < 0.25, "{measured:?} against {entropy}");
}

#[test]
fn on_mnist_a_learned_variance_beats_both_fixed_ones_at_equal_training() {
    let data = block_on(load_built_in(NativeHost::shared().as_ref(), "mnist")).unwrap();
    let [fixed, learning] = [Variance::Beta, Variance::Learned].map(|variance| {
        let mut experiment = Experiment { width: 16, ..Experiment::new("mnist", Recipe::Fast) };
        experiment.schedule.timesteps = 100;
        experiment.optimiser.batch = 8;
        experiment.set_variance(variance);
        if variance == Variance::Learned {
            experiment.optimiser.times = crate::TimeDraw::Uniform;
        }
        train(&Executor::Cpu, Model::untrained(experiment, data.info.clone()).unwrap(), &data.training, 300)
    });
    // The same images and noise for each, so a difference is far more certain than either bound.
    let images = data.held_out.select(0..16);
    let learned = bound(&learning, Variance::Learned, &images).bound.value;
    for variance in [Variance::Beta, Variance::Posterior] {
        let theirs = bound(&fixed, variance, &images).bound.value;
        assert!(learned < theirs - 0.1, "{learned} bits/dim, against {theirs} with {variance}");
    }
}

#[test]
fn a_variance_that_is_stuck_at_either_end_comes_back() {
    for bias in [-20.0, 20.0] {
        let (mut model, data) = point_model("moons", Recipe::Fast);
        model.experiment.set_variance(Variance::Learned);
        let stuck = with_variance_biases(Model::untrained(model.experiment, model.data).unwrap(), &[bias]);
        let scores =
            bound(&train(&Executor::Cpu, stuck, &data.training, 500), Variance::Learned, &data.held_out.select(0..50));
        let share: Mean = scores.times.iter().map(|at| at.variance_share.value).collect();
        assert!((0.01..0.99).contains(&share.value), "from a logit of {bias}: {share:?}");
    }
}

#[test]
fn the_density_map_holds_the_probability_where_the_samples_fall() {
    let (mut model, data) = point_model("moons", Recipe::Fast);
    model.experiment.set_variance(Variance::Learned);
    let model = train(&Executor::Cpu, Model::untrained(model.experiment, model.data).unwrap(), &data.training, 500);
    let mut last = None;
    on(&Executor::Cpu, &model, Variance::Learned, |subject| {
        block_on(density(subject, |_, grid| last = Some(grid.clone()))).unwrap()
    });
    let grid = last.unwrap();
    let samples = sample(&Executor::Cpu, &model, 0..20_000, 0).unwrap();
    // Squares of a whole number of cells.
    let square = |point: DVec2| (point / 0.9).floor().as_ivec2();
    for chosen in (-4..4).flat_map(|x| (-4..4).map(move |y| glam::ivec2(x, y))) {
        let cells = (0..grid.values.len()).filter(|&cell| square(grid.centre(cell)) == chosen);
        let mass: f64 = cells.map(|cell| f64::from(grid.values[cell]) * grid.cell_size().element_product()).sum();
        let share = samples.chunks(2).filter(|point| square(glam::Vec2::from_slice(point).as_dvec2()) == chosen).count()
            as f64
            / 2e4;
        assert!((mass - share).abs() < 0.01, "{chosen}: {mass} on the map, {share} of the samples");
    }
}

#[test]
fn an_ill_conditioned_pair_warns_and_the_recipes_do_not() {
    let warnings = |recipe, change: &dyn Fn(&mut Experiment)| {
        let mut experiment = Experiment::new("moons", recipe);
        change(&mut experiment);
        experiment.warnings(&experiment.validate(Shape::POINT).unwrap()).collect::<String>()
    };
    assert_eq!([Recipe::Ddpm, Recipe::Fast].map(|recipe| warnings(recipe, &|_| ())), ["", ""]);
    let bare_x0 = |experiment: &mut Experiment| {
        experiment.objective.output = Output::X0;
        experiment.objective.skip = false;
    };
    assert!(warnings(Recipe::Ddpm, &bare_x0).contains("near t = 1,"));
    assert!(
        warnings(Recipe::Fast, &|experiment| experiment.objective.output = Output::Epsilon)
            .contains("20291 times larger")
    );
    assert!(warnings(Recipe::Fast, &|experiment| experiment.objective.output = Output::Mean).contains("t = 500"));
    for timesteps in [2, 30, 1000] {
        let shortened = |experiment: &mut Experiment| {
            experiment.schedule.timesteps = timesteps;
            experiment.sampler.steps = 2;
        };
        let lopsided = |experiment: &mut Experiment| {
            shortened(experiment);
            experiment.objective.output = Output::Epsilon;
            experiment.objective.weighting = crate::Weighting::VError;
        };
        assert!(warnings(Recipe::Fast, &lopsided).contains(&format!("about 1 of the {timesteps} steps")));
        assert!(!warnings(Recipe::Fast, &shortened).contains("pair"));
    }
    let short = |experiment: &mut Experiment| {
        experiment.schedule.timesteps = 50;
        experiment.schedule.beta_range = crate::BetaRange::Given { start: 1e-4, end: 0.02 };
    };
    assert!(warnings(Recipe::Ddpm, &short).contains("ends at ᾱ = 0.603"));
}
