//! What each lesson predicts is what its live view shows, and the numbers that the texts quote are right.

use glam::{DVec2, Vec2};

use super::later_lessons::*;
use super::paper::most_of_the_bits_come_in_the_last_tenth;
use super::plain_page::check_figure;
use super::tabs::number_after;
use super::*;
use crate::diffusion::bound::likelihood_estimate;
use crate::diffusion::formula::{Line, TypedFormula};
use crate::diffusion::{BetaRange, Mixture, Sampler, Schedule, ScheduleKind, ScheduleSettings, Variance, Weighting};
use crate::lab::Recipe;
use crate::lab::measure::decoding::Decoding;
use crate::lab::measure::likelihood::LogWeights;
use crate::lab::measure::profile::Profile;
use crate::ui::figure::formula::formula;
use crate::ui::files::export::finished_chain;
use crate::ui::lessons::LESSONS;
use crate::ui::lessons::text::{GLOSSARY, SLIPS, TextBlock, blocks, title};
use crate::ui::session::{Session, Slot};
use crate::ui::widgets::theme;

/// Each starts on its lesson's first view, and tries the prediction.
const CHECKS: [fn(&mut TestApp); LESSONS.len()] = [
    two_gaussians_are_convolved_and_then_multiplied,
    the_jump_and_the_steps_share_their_distribution_but_not_their_points,
    the_true_step_is_one_bump_until_the_stride_is_long,
    more_chains_lower_the_estimate,
    the_background_is_cheapest_to_decode,
    noise_is_easiest_to_predict_where_there_is_most,
    the_weights_on_show_are_those_quoted,
    an_example_has_one_time_and_a_sample_a_step_for_each,
    guidance_makes_threes_that_are_more_alike,
    eight_items_are_copied_and_all_of_mnist_is_not,
    the_score_points_to_the_nearest_arm_and_then_to_the_middle,
    annealing_finds_the_shares,
    the_ode_has_the_sdes_density_but_not_its_paths,
    twice_the_steps_halve_eulers_error,
    one_step_of_a_flow_lands_on_the_mean,
    steered_samples_lie_on_the_spiral_and_in_the_disc,
    most_of_the_bits_come_in_the_last_tenth,
];

/// One walk, because a new window would have to rasterise every glyph again.
#[test]
fn every_lesson_opens_and_shows_what_it_predicts() {
    let mut app = TestApp::small("moons");
    app.click("Lessons");
    for (index, check) in CHECKS.into_iter().enumerate() {
        app.click(&format!("Lesson {}", index + 1));
        app.assert_shows(title(LESSONS[index].source));
        check(&mut app);
        assert!(app.has("Back to the first view"));
        check_figure(&mut app, index + 1);
    }
    app.assert_shows("Lesson 17 of 17 · 17 done");
    app.choose("Contents", title(LESSONS[0].source));
    assert!(app.is_selected("Lesson 1"));
    app.click("Glossary");
    app.assert_shows(title(GLOSSARY));
    let status = app.idle();
    assert_eq!((status.data.as_str(), status.step), ("moons", 0), "the user's own run is untouched");
}

/// Waits for a live view, which must then say this.
#[track_caller]
pub fn see(app: &mut TestApp, text: &str) {
    app.settle();
    app.assert_shows(text);
    app.assert_complete();
}

/// Looks at a stage of samples before the prediction is tried, and after.
#[track_caller]
pub fn before_and_after<T>(app: &mut TestApp, texts: [&str; 2], look: impl Fn(&Session) -> T) -> [T; 2] {
    [false, true].map(|tried| {
        if tried {
            app.click("Try it");
        }
        see(app, texts[usize::from(tried)]);
        assert!(app.marks() > 0);
        look(&app.lesson_session())
    })
}

/// The whole bound takes long, so this waits only for its first items.
fn see_some_of_the_bound(app: &mut TestApp) {
    app.until_shown(|app| number_after(app, "=  bound ").is_some());
    app.assert_complete();
}

fn two_gaussians_are_convolved_and_then_multiplied(app: &mut TestApp) {
    see(app, "Green is their convolution.");
    assert!(app.has("Peak 1") && app.has("Peak 2"));
    app.click("Try it");
    see(app, "Green is their product, normalised.");
}

fn the_jump_and_the_steps_share_their_distribution_but_not_their_points(app: &mut TestApp) {
    before_and_after(app, ["Forward: data dissolves into noise", "step by step"], |_| ());
    let session = app.lesson_session();
    let [jump, steps] = [Slot::Forward, Slot::Beside].map(|slot| session.jobs.chain(slot).unwrap());
    let index = jump.timeline.index_of(session.stage().cursor());
    let schedule = &session.training.schedule;
    assert!(session.stage().level().time == 100.0 && jump.frames[index].x != steps.frames[index].x);
    for [factor, variance] in [jump.moments(index), steps.moments(index)] {
        assert!((factor - schedule.level(100).signal()).abs() < 0.02);
        assert!((variance / schedule.level(100).noise_variance() - 1.0).abs() < 0.08);
    }
}

fn the_true_step_is_one_bump_until_the_stride_is_long(app: &mut TestApp) {
    let [short, long] = before_and_after(app, ["t = 200 → 195", "t = 200 → 0"], |session| {
        let seen = session.stage().inspection().unwrap();
        let shown = &session.data.shown;
        let data: Vec<DVec2> =
            (0..shown.count()).map(|index| Vec2::from_slice(&shown.item(index)).as_dvec2()).collect();
        let mixture = Mixture::reverse_step(&data, Vec2::from_slice(&seen.x).as_dvec2(), seen.step.from, seen.step.to);
        let centre: DVec2 = mixture.components.iter().map(|(mean, weight)| *mean * *weight).sum();
        let apart: f64 = mixture.components.iter().map(|(mean, weight)| mean.distance_squared(centre) * weight).sum();
        (seen.step.from.time, apart.sqrt(), mixture.deviation)
    });
    assert!(short.0 == 200.0 && short.1 < 0.5 * short.2, "{short:?}");
    assert!(long.0 == 200.0 && long.1 > 0.5 && long.2 == 0.0, "{long:?}");
}

fn more_chains_lower_the_estimate(app: &mut TestApp) {
    see_some_of_the_bound(app);
    app.click("Try it");
    // The density map beside the chains takes far longer than they do, so it need only have begun.
    app.until_shown(|app| app.shows("the model's density at t = "));
    app.wait(|app| !app.lesson_session().jobs.measurement(Topic::of::<LogWeights>()).cloned().unwrap().is_running());
    app.assert_shows("512 of 512 chains");
    app.assert_complete();
    let found = app.lesson_session().jobs.measurement(Topic::of::<LogWeights>()).cloned().unwrap();
    let LogWeights(weights) = found.found().cloned().unwrap();
    let bound = -weights.iter().sum::<f64>() / weights.len() as f64;
    assert!(weights.len() == 512 && likelihood_estimate(&weights) < bound - 0.05);
}

fn the_background_is_cheapest_to_decode(app: &mut TestApp) {
    see_some_of_the_bound(app);
    app.click("Try it");
    see(app, "Their mean, L₀, is");
    let found = app.lesson_session().jobs.measurement(Topic::of::<Decoding>()).cloned().unwrap();
    let decoding = found.found::<Decoding>().unwrap();
    let cost = |wanted: fn(f32) -> bool| {
        let pixels = decoding.clean.iter().enumerate().filter(|(_, value)| wanted(**value));
        mean(pixels.map(|(at, &value)| -decoding.log_probability(at, value.into()) as f32))
    };
    assert!(cost(|value| value == -1.0) < 0.5 * cost(|value| value.abs() < 0.9));
}

fn noise_is_easiest_to_predict_where_there_is_most(app: &mut TestApp) {
    see(app, "A training example");
    assert!(app.formulas().iter().any(|tex| tex.starts_with("w_t")));
    app.click("Try it");
    see(app, "floor: exact denoiser");
    let session = app.lesson_session();
    for exact in [false, true] {
        let found = session
            .jobs
            .measurement(if exact { Topic::second::<Profile>() } else { Topic::of::<Profile>() })
            .cloned()
            .unwrap();
        let scores = found.found::<Profile>().unwrap().training.as_ref().unwrap();
        let error = |t: usize| scores.noise_errors(&session.training.schedule)[t - 1];
        assert!(error(1000) < 0.01 && error(10) > 0.3, "{} {}", error(1000), error(10));
    }
}

/// `the_quoted_numbers_are_right` checks the numbers for this schedule and variance.
fn the_weights_on_show_are_those_quoted(app: &mut TestApp) {
    app.until_shown(|app| app.shows("network, held-out"));
    app.assert_complete();
    app.click("Try it");
    see(app, "The bound's weight takes σₜ² = βₜ, as the sampler does.");
    let linear = Schedule::new(&ScheduleSettings::new(ScheduleKind::Linear, 1000)).unwrap();
    assert_eq!(app.lesson_session().training.schedule, linear);
}

fn an_example_has_one_time_and_a_sample_a_step_for_each(app: &mut TestApp) {
    app.settle();
    (0..4).for_each(|_| app.click("One line"));
    let example = app.lesson_session().training.example.clone().unwrap();
    let squared_norm: f32 = example.noise.iter().zip(&example.predicted).map(|(a, b)| (a - b).powi(2)).sum();
    let shown = number_after(app, "so this is ").unwrap();
    assert!((shown / f64::from(squared_norm) - 1.0).abs() < 0.01, "the formula is a sum, {squared_norm}");
    let [training, _] = before_and_after(app, ["TRAINING, FOR ONE EXAMPLE", "t = 1000, xₜ = ("], |session| {
        session.training.example.is_some()
    });
    assert!(training);
    let session = app.lesson_session();
    let steps = session.jobs.chain(Slot::Retrace).unwrap().request.plan.transitions.len();
    assert_eq!(
        (steps, session.stage().inspection().unwrap().step.from.time),
        (session.training.experiment.sampler.steps, 1000.0)
    );
}

fn guidance_makes_threes_that_are_more_alike(app: &mut TestApp) {
    let [free, guided] = before_and_after(app, ["guidance 0", "guidance 3"], |session| {
        let values = last_frame(finished_chain(session).unwrap());
        let shown = &session.data.shown;
        let distance = |a: &[f32], b: &[f32]| mean(a.iter().zip(b).map(|(a, b)| (a - b).powi(2))) as f32;
        let images = || values.chunks(784);
        // The class whose training images are nearest on average.
        let from_class = |image: &[f32], class: usize| {
            mean((class..60).step_by(10).map(|index| distance(image, &shown.item(index))))
        };
        let is_three = |image: &&[f32]| (0..10).all(|class| from_class(image, 3) <= from_class(image, class));
        (images().filter(is_three).count(), mean(images().flat_map(|a| images().map(move |b| distance(a, b)))))
    });
    assert!(free.0 < 6 && guided.0 >= 14 && guided.1 < free.1, "{free:?} {guided:?}");
}

fn eight_items_are_copied_and_all_of_mnist_is_not(app: &mut TestApp) {
    let [all, eight] = before_and_after(app, ["Distance to the nearest training item"; 2], |session| {
        let found = session.stage().neighbours().unwrap();
        let count = session.data.info.count;
        let samples = || found.samples.iter().map(|matches| matches[0].distance);
        let least = found.held_out.iter().copied().fold(f32::MAX, f32::min);
        (count, mean(samples()) / mean(found.held_out.iter().copied()), samples().fold(0.0, f32::max) / least)
    });
    assert!(all.0 == 20_000 && (0.8..1.25).contains(&all.1), "{all:?}");
    assert!(eight.0 == 8 && eight.2 < 0.5, "{eight:?}");
}

/// A proof's lines and a prediction's outcome are drawn only after a click, so the walk does not meet them all.
#[test]
fn every_text_typesets_and_every_lesson_has_a_proof_and_a_prediction() {
    let show =
        |ui: &mut egui::Ui, formulas: &mut Vec<&str>| formulas.iter().for_each(|tex| drop(formula(ui, tex, 16.0)));
    let builder = egui_kittest::Harness::builder().with_context_setup(|context| theme::install(context, true));
    let mut harness = builder.build_ui_state(show, Vec::new());
    for (number, source) in LESSONS.iter().map(|lesson| lesson.source).chain([GLOSSARY, SLIPS]).enumerate() {
        let lacks = |&c: &char| !c.is_ascii() && !harness.ctx.fonts_mut(|fonts| fonts.has_glyph(&theme::small(), c));
        assert_eq!(source.chars().find(lacks), None, "in {}", title(source));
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
                TextBlock::Heading(_) | TextBlock::Paragraph(_) | TextBlock::Paper(..) => {}
            }
        }
        assert!(number >= LESSONS.len() || (proofs > 0 && right_answers == 1), "{number}");
        assert!(!formulas.is_empty(), "{number}");
        assert!(
            number >= LESSONS.len()
                || matches!(blocks(source).last(), Some(TextBlock::Paper(_, link)) if link.starts_with("https://"))
        );
        *harness.state_mut() = formulas;
        harness.step();
    }
}

#[test]
fn the_quoted_numbers_are_right() {
    let settings = ScheduleSettings::new(ScheduleKind::Linear, 1000);
    let linear = Schedule::new(&settings).unwrap();
    let beta_range = BetaRange::Given { start: 1e-4, end: 0.02 };
    let ends = |weighting: Weighting| [1, 1000].map(|t| weighting.weight(&linear, t, Variance::Beta));
    let [first, last] = ends(Weighting::Bound);
    let [low, high] = ends(Weighting::MeanError);
    assert!(LESSONS[6].source.contains(&format!("{first:.2} at t = 1 and {last:.3} at t = 1000")));

    let sampler = Sampler { steps: 1000, ..Experiment::new("moons", Recipe::Ddpm).sampler };
    let chain = sampler.plan(&linear).transitions;
    let x = 0.3 * linear.level(500).signal() - 1.2 * linear.level(500).noise();
    let plus_sign = TypedFormula::parse(Line::Update, "(x + beta/sqrt(1-abar)*eps)/sqrt(alpha)").unwrap();
    let slipped = Sampler { kind: crate::SamplerKind::Typed(plus_sign), ..sampler }.plan(&linear).transitions;
    let [right, wrong] = [chain[500], slipped[500]].map(|step| -(step.from_x * x + step.from_estimate * 0.3));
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
