//! The figures of Ho et al., against closed forms on sets of one or two images.

use super::*;
use crate::compute::Shape;
use crate::compute::testing::{assert_close, both_executors};
use crate::diffusion::{Mean, Sampler, SamplerKind, ScheduleKind, ScheduleSettings, Variance};
use crate::lab::measure::bound::{BoundSettings, Scores};
use crate::lab::measure::branches::Branches;
use crate::lab::measure::figure_chains::{FigureChains, FigureSize};
use crate::lab::measure::interpolation::{Interpolation, InterpolationRequest};
use crate::lab::measure::progression::Progression;
use crate::lab::measure::rate_distortion::RateDistortion;
use crate::lab::measure::{Measure, MeasureContext};
use crate::lab::model::abilities::Abilities;
use crate::lab::sampling::inspection::root_mean_square_gap;

const SHAPE: Shape = Shape { height: 4, width: 4, channels: 1 };

/// Flat images, one for each of these pixel levels.
fn flat(levels: &[u8]) -> Dataset {
    let pixels = Vec::from_iter(levels.iter().flat_map(|&level| [level; 16]));
    Dataset::whole(Items::images(SHAPE, &pixels, None), Vec::new(), None)
}

fn linear() -> Schedule {
    Schedule::new(&ScheduleSettings::new(ScheduleKind::Linear, 1000)).unwrap()
}

fn chains(kind: SamplerKind, steps: usize) -> FigureChains {
    FigureChains { sampler: Sampler::plain(kind, steps), classes: Classes::None, guide: None, draws: 0, size: None }
}

/// With every report of progress, and then the result.
fn measure<M: Measure + Clone>(
    denoiser: &Denoiser,
    schedule: &Schedule,
    data: &Dataset,
    settings: &M::Settings,
) -> Vec<M> {
    let context = MeasureContext {
        device: &device(&Executor::Cpu),
        denoiser,
        chain: ChainContext { schedule, data: &data.info, training: Some(&data.training) },
        data,
        abilities: Abilities::new(crate::diffusion::Coupling::Independent, "flat"),
        model: None,
        variance: Variance::Beta,
        seed: 3,
    };
    let mut reports = Vec::new();
    let found = block_on(M::measure(settings, context, &mut |found| reports.push(found.clone()))).unwrap();
    reports.push(found);
    reports
}

fn exact<M: Measure + Clone>(data: &Dataset, settings: &M::Settings) -> M {
    measure(&Denoiser::Exact, &linear(), data, settings).pop().unwrap()
}

fn sum(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value)).sum()
}

/// For a black and a white image, every value of E[x₀ | xₜ] is tanh(√ᾱ Σx / (1 − ᾱ)).
fn expected(level: crate::diffusion::Level, x: &[f32]) -> f64 {
    (level.signal() * sum(x) / level.noise_variance()).tanh()
}

#[test]
fn each_progressive_estimate_is_the_mean_of_x0_given_its_own_state() {
    let data = flat(&[0, 255]);
    let schedule = &linear();
    for (kind, steps) in
        [(SamplerKind::Ddpm, 50), (SamplerKind::Heun, 20), (SamplerKind::Ddim, 3), (SamplerKind::Ddpm, 1)]
    {
        let chains = chains(kind, steps);
        let found: Progression = exact(&data, &chains);
        let plan = chains.sampler.plan(schedule);
        let visits = plan.visits();
        let request = ChainRequest::new(Denoiser::Exact, &data.info, &chains.sampler, plan, 0..5, Classes::None);
        let context = ChainContext { schedule, data: &data.info, training: Some(&data.training) };
        let frames = frames(&Executor::Cpu, &ChainRequest { seed: 3, ..request }, context).unwrap();

        assert_eq!([found.levels.len(), found.estimates.len()], [steps.min(10) + 1; 2]);
        assert_eq!(found.estimates.last(), frames.last().map(|frame| &frame.x));
        for (&level, estimates) in found.levels.iter().zip(&found.estimates).filter(|(level, _)| !level.is_data()) {
            let state = &frames[visits.iter().position(|visit| visit.level == level && !visit.predicted).unwrap()];
            for (x, estimate) in state.x.chunks(16).zip(estimates.chunks(16)) {
                assert!((f64::from(estimate[5]) - expected(level, x)).abs() < 1e-3, "{kind} at {level}");
            }
        }
    }
}

#[test]
fn a_branchs_samples_are_white_as_often_as_its_state_makes_that_likely() {
    let data = flat(&[0, 255]);
    // The squared misses of each row's mean, in units of their variance.
    let mut misses = Mean::default();
    for draws in 0..30 {
        let found: Branches = exact(&data, &FigureChains { draws, ..chains(SamplerKind::Ddpm, 100) });
        assert_eq!(Vec::from_iter(found.branches.iter().map(|it| it.level.time)), [1000.0, 750.0, 500.0, 250.0, 100.0]);
        for branch in &found.branches {
            assert!(branch.outcomes.are_final && branch.outcomes.values.iter().all(|value| value.abs() > 0.99));
            let mean = sum(&branch.outcomes.values) / branch.outcomes.values.len() as f64;
            let wanted = expected(branch.level, &branch.x);
            let variance = (1.0 - wanted * wanted) / found.samples as f64;
            if variance > 0.01 {
                misses.add((mean - wanted).powi(2) / variance);
            } else if variance < 1e-6 {
                assert!((mean - wanted).abs() < 1e-3, "t = {}", branch.level);
            }
        }
    }
    // Samples that shared their noise would give 9.
    assert!(misses.count > 60 && (0.6..1.5).contains(&misses.value), "{misses:?}");
}

#[test]
fn every_sampler_and_the_shortest_chains_fill_every_branch() {
    use strum::VariantArray as _;
    for (&kind, steps) in SamplerKind::VARIANTS.iter().flat_map(|kind| [(kind, 1), (kind, 2), (kind, 7)]) {
        let mut chains = chains(kind, steps);
        chains.sampler.langevin_steps = Some(2);
        chains.sampler.spacing = crate::diffusion::Spacing::Karras;
        let found: Branches = exact(&flat(&[100, 150]), &chains);
        assert_eq!(found.branches.len(), steps.min(5));
        assert!(found.branches.iter().all(|it| it.x.len() == 16 && it.outcomes.values.len() == 9 * 16), "{kind}");
    }
}

#[test]
fn an_interpolation_mixes_two_noised_images_and_takes_each_mixture_to_the_nearer() {
    let data = flat(&[0, 255]);
    let level = linear().level(100);
    let request = InterpolationRequest {
        sources: Some([0, 1].map(|item| data.training.item(item))),
        t: 100,
        chains: chains(SamplerKind::Ddpm, 100).into(),
    };
    let reports: Vec<Interpolation> = measure(&Denoiser::Exact, &linear(), &data, &request);
    let mixtures = &reports.last().unwrap().mixtures;
    assert_eq!(Vec::from_iter(mixtures.iter().map(|it| 8.0 * it.share)), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);

    let noise = |x: &[f32], clean: f64| {
        Vec::from_iter(x.iter().map(|&x| ((f64::from(x) - level.signal() * clean) / level.noise()) as f32))
    };
    let [first, second] = [noise(&mixtures[0].x, -1.0), noise(&mixtures[8].x, 1.0)];
    let sizes = [&first, &second].map(|noise| root_mean_square_gap(noise, &[0.0; 16]));
    assert!(sizes.iter().all(|size| (0.6..1.4).contains(size)) && root_mean_square_gap(&first, &second) > 0.8);
    let quarter = Vec::from_iter(mixtures[0].x.iter().zip(&mixtures[8].x).map(|(a, b)| 0.75 * a + 0.25 * b));
    assert_close(&mixtures[2].x, &quarter, 1e-6, "the mixture");
    for mixture in mixtures.iter().filter(|it| it.share != 0.5) {
        assert_close(&mixture.outcome.values, &[(mixture.share as f32 - 0.5).signum(); 16], 1e-4, "its end");
    }

    let finished = |report: &Interpolation| report.mixtures.iter().filter(|it| it.outcome.are_final).count();
    let mut counts = Vec::from_iter(reports.iter().map(finished));
    counts.dedup();
    assert_eq!(counts, Vec::from_iter(0..=9), "they come one by one");
}

#[test]
fn every_mixture_meets_the_same_reverse_noise() {
    // With z shared, the chain forgets its start, so all end on the same one of these 64 images.
    let data = flat(&Vec::from_iter((0..64).map(|level| 4 * level)));
    let sources = Some([0, 63].map(|item| data.training.item(item)));
    let found: Interpolation =
        exact(&data, &InterpolationRequest { sources, t: 1000, chains: chains(SamplerKind::Ddpm, 50).into() });
    let ends = Vec::from_iter(found.mixtures.iter().map(|it| it.outcome.values[0]));
    assert!(ends.iter().all(|end| (end - ends[0]).abs() < 0.1), "{ends:?}");
}

#[test]
fn without_images_an_interpolation_is_between_two_samples() {
    let data = flat(&Vec::from_iter((0..16).map(|level| 17 * level)));
    let request = InterpolationRequest { sources: None, t: 10, chains: chains(SamplerKind::Ddpm, 50).into() };
    let Interpolation { sources, mixtures, .. } = exact(&data, &request);
    assert!(root_mean_square_gap(&sources[0].values, &sources[1].values) > 0.1);
    for (source, mixture) in sources.iter().zip([&mixtures[0], &mixtures[8]]) {
        assert!((0..16).any(|item| root_mean_square_gap(&source.values, &data.training.item(item)) < 1e-3));
        assert_close(&mixture.outcome.values, &source.values, 1e-3, "a lightly noised sample comes back");
    }
}

/// A new network gives v = 0, so x̂₀ = √ᾱ xₜ, whose squared error is (1 − ᾱ)² x₀² + ᾱ(1 − ᾱ).
#[test]
fn the_rate_and_the_distortion_of_a_new_network_are_their_closed_forms() {
    let shape = Shape { height: 16, width: 16, channels: 1 };
    let data = Dataset::whole(Items::images(shape, &[51; 16 * 256], None), Vec::new(), None);
    let square = 0.6_f64.powi(2);
    for (kind, size, tolerance) in [
        (ScheduleKind::Cosine, FigureSize::Full, 0.02),
        (ScheduleKind::Linear, FigureSize::Full, 0.02),
        (ScheduleKind::Linear, FigureSize::Small, 0.1),
    ] {
        let mut experiment = Experiment { width: 8, ..Experiment::for_shape("flat", shape, Recipe::Fast) };
        experiment.schedule.kind = kind;
        let schedule = &experiment.build_schedule().unwrap();
        let denoiser = Denoiser::Network(Model::untrained(experiment, data.info.clone()).unwrap().frozen().into());
        let found: RateDistortion = measure(&denoiser, schedule, &data, &Some(size)).pop().unwrap();

        let error = |t| {
            let alpha_bar = schedule.alpha_bar(t);
            (1.0 - alpha_bar).powi(2) * square + alpha_bar * (1.0 - alpha_bar)
        };
        let term = |t: usize| {
            let beta = schedule.beta(t);
            let ratio = schedule.posterior_variance(t) / beta;
            let gain = schedule.alpha_bar(t - 1).sqrt() * beta / (1.0 - schedule.alpha_bar(t));
            (ratio - 1.0 - ratio.ln() + gain * gain * error(t) / beta) / 2.0
        };
        let last = schedule.alpha_bar(1000);
        let prior = (last * (square - 1.0) - (-last).ln_1p()) / 2.0;
        assert_eq!([found.points[0].t, found.points[found.points.len() - 1].t], [1000, 1]);
        for point in &found.points {
            let rate = (prior + (point.t + 1..=1000).map(term).sum::<f64>()) / std::f64::consts::LN_2;
            let distortion = 127.5 * error(point.t).sqrt();
            assert!((point.rate - rate).abs() < tolerance * rate + 1e-4, "{kind} {point:?}: {rate}");
            assert!((point.distortion / distortion - 1.0).abs() < 2.0 * tolerance, "{kind} {point:?}: {distortion}");
        }
    }
}

#[test]
fn on_a_short_chain_the_rate_and_the_decoder_add_up_to_the_bound() {
    let data = flat(&[0, 90, 100, 255]);
    let schedule = &Schedule::new(&ScheduleSettings::new(ScheduleKind::Cosine, 30)).unwrap();
    let found: RateDistortion = measure(&Denoiser::Exact, schedule, &data, &None).pop().unwrap();
    let every_t = BoundSettings { count: 16, times: (1..=30).rev().collect() };
    let scores: Scores = measure(&Denoiser::Exact, schedule, &data, &every_t).pop().unwrap();
    assert_eq!((found.points.len(), found.measured), (30, 4));
    assert!((found.points[29].rate + found.decoder - scores.bound.value).abs() < 1e-9);
}

#[test]
fn a_costly_network_gets_a_small_figure_unless_it_has_a_gpu() {
    let sizes = |flop| both_executors().map(|executor| (executor.name(), FigureSize::suiting(flop, &executor)));
    assert!(sizes(3e7).iter().all(|&(_, size)| size == FigureSize::Full));
    assert!(sizes(1.2e10).iter().all(|&(name, size)| (size == FigureSize::Small) == (name == "cpu")));

    let shape = Shape::LARGEST_IMAGE;
    let data = Dataset::whole(Items::patterned(shape, 1, 0), Vec::new(), None);
    let experiment = ExperimentChoices::new(Recipe::Fast, [Setting::Width(128)]).resolve("large", shape).unwrap();
    let denoiser = Denoiser::Network(Model::untrained(experiment, data.info.clone()).unwrap().frozen().into());
    let found: Progression = measure(&denoiser, &linear(), &data, &chains(SamplerKind::Ddpm, 1)).pop().unwrap();
    assert_eq!((found.size, found.samples), (FigureSize::Small, 1));
}
