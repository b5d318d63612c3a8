//! What each lesson predicts is what its live view shows, and the numbers that the texts quote are right.

use glam::{DVec2, Vec2};

use super::*;
use crate::diffusion::bound::likelihood_estimate;
use crate::diffusion::{BetaRange, Mixture, Sampler, Schedule, ScheduleKind, ScheduleSettings, Variance, Weighting};
use crate::lab::{MeasurementResult, Recipe};
use crate::ui::figure::formula::formula;
use crate::ui::lessons::text::{GLOSSARY, SLIPS, TextBlock, blocks};

/// Looks at a lesson's live view before its prediction is tried, or after.
fn scene<T>(lesson: usize, tried: bool, look: impl FnOnce(&Session) -> T) -> T {
    let mut rig = Rig::at(&[("data", "moons"), ("lesson", "glossary")]);
    rig.workspace.view.lesson = lesson - 1;
    rig.workspace.view.tried = tried;
    rig.settle();
    let session = rig.workspace.lesson_demo.as_ref().unwrap().session.as_ref().unwrap();
    assert_eq!((&session.error, rig.workspace.main.training.experiment.data.as_str()), (&None, "moons"));
    look(session)
}

#[test]
fn every_text_typesets_and_every_lesson_has_a_proof_and_a_prediction() {
    let rig = Rig::at(&[("data", "moons"), ("lesson", "1")]);
    for (number, source) in LESSONS.iter().map(|lesson| lesson.source).chain([GLOSSARY, SLIPS]).enumerate() {
        rig.check_glyphs(source);
        let mut formulas = Vec::new();
        let mut proofs = 0;
        let mut right_answers = 0;
        for block in blocks(source) {
            match block {
                TextBlock::Formula(tex) | TextBlock::Term(tex, _) => formulas.push(tex),
                TextBlock::Proof(_, lines) => {
                    proofs += usize::from(lines.len() > 2 && lines.iter().all(|(_, reason)| !reason.is_empty()));
                    formulas.extend(lines.iter().map(|line| line.0));
                }
                TextBlock::Prediction(prediction) => {
                    right_answers += prediction.answers.iter().filter(|answer| answer.1).count()
                }
                TextBlock::Heading(_) | TextBlock::Paragraph(_) => {}
            }
        }
        assert!(number >= LESSONS.len() || (proofs > 0 && right_answers == 1), "{number}");
        rig.context
            .run_ui(Default::default(), |ui| formulas.iter().for_each(|tex| drop(formula(ui, tex, 16.0))))
            .textures_delta
            .clear();
    }
}

#[test]
fn the_jump_and_the_steps_share_their_distribution_but_not_their_points() {
    scene(2, true, |session| {
        let [jump, steps] = [Slot::Forward, Slot::Beside].map(|slot| session.jobs.chain(slot).unwrap());
        let index = jump.timeline.index_of(session.cursor());
        let schedule = &session.training.schedule;
        assert!(session.level().time == 100.0 && jump.frames[index].x != steps.frames[index].x);
        for [factor, variance] in [jump.moments(index), steps.moments(index)] {
            assert!(
                (factor - schedule.level(100).signal()).abs() < 0.02
                    && (variance / schedule.level(100).noise_variance() - 1.0).abs() < 0.08
            );
        }
    });
}

#[test]
fn the_true_step_is_one_bump_until_the_stride_is_long() {
    let [short, long] = [false, true].map(|tried| {
        scene(3, tried, |session| {
            let seen = session.inspection().unwrap();
            let shown = &session.data.as_ref().unwrap().shown;
            let data: Vec<DVec2> =
                (0..shown.count()).map(|index| Vec2::from_slice(&shown.item(index)).as_dvec2()).collect();
            let mixture =
                Mixture::reverse_step(&data, Vec2::from_slice(&seen.x).as_dvec2(), seen.step.from, seen.step.to);
            let centre: DVec2 = mixture.components.iter().map(|(mean, weight)| *mean * *weight).sum();
            let apart: f64 =
                mixture.components.iter().map(|(mean, weight)| mean.distance_squared(centre) * weight).sum();
            (seen.step.from.time as usize, apart.sqrt(), mixture.deviation)
        })
    });
    assert!(short.0 == 200 && short.1 < 0.5 * short.2, "{short:?}");
    assert!(long.0 == 200 && long.1 > 0.5 && long.2 == 0.0, "{long:?}");
}

#[test]
fn more_chains_lower_the_estimate() {
    scene(4, true, |session| {
        let found = session.jobs.measurement(Topic::Likelihood).cloned().unwrap();
        let weights = found.results.iter().flat_map(|found| {
            if let MeasurementResult::LogWeights(weights) = found { weights.clone() } else { Vec::new() }
        });
        let weights: Vec<f64> = weights.collect();
        let bound = -weights.iter().sum::<f64>() / weights.len() as f64;
        assert!(weights.len() == 512 && likelihood_estimate(&weights) < bound - 0.05);
    });
}

#[test]
fn the_background_is_cheapest_to_decode() {
    scene(5, true, |session| {
        let found = session.jobs.measurement(Topic::Decoder).cloned().unwrap();
        let Some(MeasurementResult::Decoding(decoding)) = found.results.last() else { panic!("nothing was decoded") };
        let cost = |wanted: fn(f32) -> bool| {
            let pixels = decoding.clean.iter().enumerate().filter(|(_, value)| wanted(**value));
            mean(pixels.map(|(at, &value)| -decoding.log_probability(at, value.into()) as f32))
        };
        assert!(cost(|value| value == -1.0) < 0.5 * cost(|value| value.abs() < 0.9));
    });
}

#[test]
fn noise_is_easiest_to_predict_where_there_is_most() {
    scene(6, false, |session| assert!(session.example().is_some()));
    scene(6, true, |session| {
        for exact in [false, true] {
            let found = session.jobs.measurement(Topic::Loss { exact }).cloned().unwrap();
            let scores = found.profile().unwrap().training.as_ref().unwrap();
            let error = |t: usize| scores.noise_errors(&session.training.schedule)[t - 1];
            assert!(error(1000) < 0.01 && error(10) > 0.3, "{} {}", error(1000), error(10));
        }
    });
}

#[test]
fn an_example_has_one_time_and_a_sample_a_step_for_each() {
    scene(8, false, |session| assert!(session.training.example.is_some()));
    scene(8, true, |session| {
        let steps = session.jobs.chain(Slot::Retrace).unwrap().request.plan.transitions.len();
        assert_eq!(
            (steps, session.inspection().unwrap().step.from.time as usize),
            (session.training.experiment.sampler.steps, 1000)
        );
    });
}

#[test]
fn guidance_makes_threes_that_are_more_alike() {
    let [free, guided] = [false, true].map(|tried| {
        scene(9, tried, |session| {
            let values = last_frame(export::finished_chain(session).unwrap());
            let shown = &session.data.as_ref().unwrap().shown;
            let distance = |a: &[f32], b: &[f32]| mean(a.iter().zip(b).map(|(a, b)| (a - b).powi(2))) as f32;
            let images = || values.chunks(784);
            // The class whose training images are nearest on average.
            let from_class = |image: &[f32], class: usize| {
                mean((class..60).step_by(10).map(|index| distance(image, &shown.item(index))))
            };
            let is_three = |image: &&[f32]| (0..10).all(|class| from_class(image, 3) <= from_class(image, class));
            (images().filter(is_three).count(), mean(images().flat_map(|a| images().map(move |b| distance(a, b)))))
        })
    });
    assert!(free.0 < 6 && guided.0 >= 14 && guided.1 < free.1, "{free:?} {guided:?}");
}

#[test]
fn eight_items_are_copied_and_all_of_mnist_is_not() {
    let [all, eight] = [false, true].map(|tried| {
        scene(10, tried, |session| {
            let found = session.neighbours().unwrap();
            let count = session.data.as_ref().unwrap().info.count;
            let samples = || found.samples.iter().map(|matches| matches[0].distance);
            let least = found.held_out.iter().copied().fold(f32::MAX, f32::min);
            (count, mean(samples()) / mean(found.held_out.iter().copied()), samples().fold(0.0, f32::max) / least)
        })
    });
    assert!(all.0 == 20_000 && (0.8..1.25).contains(&all.1), "{all:?}");
    assert!(eight.0 == 8 && eight.2 < 0.5, "{eight:?}");
}

#[test]
fn the_quoted_numbers_are_right() {
    let settings = ScheduleSettings::new(ScheduleKind::Linear, 1000);
    let linear = Schedule::new(&settings).unwrap();
    let beta_range = BetaRange::Given { start: 1e-4, end: 0.02 };
    let ends = |weighting: Weighting| [1, 1000].map(|t| weighting.weight(&linear, t, Variance::Beta));
    let [first, last] = ends(Weighting::Bound);
    let [low, high] = ends(Weighting::MeanError);
    scene(7, true, |session| {
        assert_eq!(
            (&session.training.schedule, session.training.experiment.sampler.variance),
            (&linear, Variance::Beta)
        )
    });
    assert!(LESSONS[6].source.contains(&format!("{first:.2} at t = 1 and {last:.3} at t = 1000")));

    let sampler = Sampler { steps: 1000, ..Experiment::new("moons", Recipe::Ddpm).sampler };
    let chain = sampler.plan(&linear).transitions;
    let x = 0.3 * linear.level(500).signal() - 1.2 * linear.level(500).noise();
    let [right, wrong] =
        [chain[500], chain[500].with_plus_sign()].map(|step| -(step.from_x * x + step.from_estimate * 0.3));
    // For N(0.5, 0.5²) the exact x̂₀ is linear in xₜ, so each step only scales the variance and adds to it.
    let [quiet, noisy] = [0.0, 1.0].map(|noise| {
        let slope =
            |t| 0.25 * linear.level(t).signal() / (0.25 * linear.alpha_bar(t) + linear.level(t).noise_variance());
        let step = |variance: f64, step: &crate::diffusion::Transition| {
            (step.from_x + step.from_estimate * slope(step.from.time as usize)).powi(2) * variance
                + noise * step.sigma.powi(2)
        };
        chain.iter().fold(1.0, step).sqrt()
    });
    let short = Schedule::new(&ScheduleSettings { timesteps: 50, beta_range, ..settings }).unwrap().alpha_bar(50);
    for quoted in [
        format!("deviation of {quiet:.4}. It should be {noisy:.3}."),
        format!("the mean is −{right:.4}, and the plus sign gives −{wrong:.4}."),
        format!("ᾱ = {short:.3},"),
        format!("from {low:.5} at t = 1 to {high:.5} at t = 1000"),
        format!("from {first:.2} to {last:.3}."),
    ] {
        assert!(SLIPS.contains(&quoted), "{quoted}");
    }
}
