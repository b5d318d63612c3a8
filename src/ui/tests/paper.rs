//! The figures of Ho et al., on the Objective tab and in their lesson.

use super::lessons::see;
use super::*;
use crate::diffusion::{Coupling, Output, SamplerKind, Weighting};
use crate::lab::measure::Listed;
use crate::lab::measure::branches::Branches;
use crate::lab::measure::interpolation::Interpolation;
use crate::lab::measure::progression::Progression;
use crate::lab::measure::rate_distortion::RateDistortion;
use crate::lab::sampling::inspection::root_mean_square_gap;
use crate::ui::session::Session;

pub fn found<M: Listed + Clone>(session: &Session) -> M {
    session.jobs.measurement(Topic::of::<M>()).unwrap().found::<M>().unwrap().clone()
}

/// A small untrained model of images, with short chains.
fn open(page: &str, change: impl FnOnce(&mut Experiment)) -> TestApp {
    let mut app = TestApp::blank();
    app.open_with(&format!("data=noto-emoji&page={page}"), |experiment| {
        shrink(experiment);
        // With output x₀, an untrained network would end every chain on the same grey.
        experiment.objective.output = Output::V;
        experiment.objective.weighting = Weighting::VError;
        experiment.schedule.timesteps = 12;
        experiment.sampler.steps = 4;
        change(experiment);
    });
    app.settle();
    app
}

#[test]
fn each_figure_is_one_click_and_saves_with_its_labels() {
    let mut app = open("schedules", |_| ());
    for (button, file, words) in [
        ("Progressive x̂₀", "progressive-generation.svg", "each sample's class given"),
        ("One xₜ, many samples", "samples-that-share-a-state.svg", "no class given"),
        ("Interpolation", "interpolated-images.svg", "noising each to t = 6"),
        ("Rate and distortion", "rate-against-distortion.svg", "16 of 16 held-out images"),
    ] {
        app.click(button);
        see(&mut app, words);
        app.assert_controls_are_named();
        let (name, svg) = app.download("Save", "This view as SVG");
        let svg = String::from_utf8(svg).unwrap();
        assert_eq!(name, file);
        assert!(svg.contains("noto-emoji") && svg.contains("untrained"), "{file} has its caption");
    }
}

#[test]
fn the_progression_ends_on_the_stages_own_samples() {
    let mut app = open("progressive", |_| ());
    let progression: Progression = found(&app.session());
    app.send("sample");
    app.idle();
    let chain = app.chain().unwrap();
    let on_stage = &chain.exact(chain.timeline.last_index()).unwrap().x;
    let ours = progression.estimates.last().unwrap();
    assert!(root_mean_square_gap(ours, &on_stage[..ours.len()]) < 1e-5);
}

#[test]
fn a_link_holds_the_pair_its_time_its_size_and_its_noise() {
    let mut app = open("interpolation", |_| ());
    let mut seen = vec![found::<Interpolation>(&app.session())];
    let changes: [fn(&mut TestApp); 4] = [
        |app| app.choose("Second image", "Image 7"),
        |app| app.drag("Mixing time", [0.3, 0.5], [0.1, 0.5]),
        |app| app.click("small"),
        |app| app.click("Other noise"),
    ];
    for change in changes {
        change(&mut app);
        app.settle();
        let now = found(&app.session());
        assert!(!seen.contains(&now), "choice {} changes the figure", seen.len());
        seen.push(now);
    }
    let figure = app.main_figure();
    app.follow_link(&app.share().0);
    assert!(seen.last() == Some(&found(&app.session())) && app.main_figure() == figure);

    app.session_mut().choices.paper.pair = [usize::MAX; 2];
    app.session_mut().choices.paper.t = Some(usize::MAX);
    see(&mut app, "noising each to t = 6");
}

#[test]
fn branches_take_a_sampler_that_adds_noise_and_say_so() {
    let mut app = open("branches", |experiment| experiment.sampler.kind = SamplerKind::Euler);
    see(&mut app, "the chosen sampler adds no noise");
    let samples = &found::<Branches>(&app.session()).branches[0].outcomes.values;
    assert!(root_mean_square_gap(&samples[..3072], &samples[3072..6144]) > 0.1);
}

#[test]
fn the_rate_of_a_network_that_gives_x0_says_why_it_is_large() {
    for output in [Output::V, Output::X0] {
        let mut app = open("rate", |experiment| experiment.objective.output = output);
        assert_eq!(app.shows("cannot copy xₜ"), output == Output::X0);
    }
}

#[test]
fn a_model_that_cannot_have_a_figure_says_why() {
    let mut app = open("branches", |experiment| {
        experiment.coupling = Coupling::OptimalTransport;
        experiment.sampler.kind = SamplerKind::Euler;
    });
    see(&mut app, "optimal transport has paired them");
    app.click("Progressive x̂₀");
    see(&mut app, "Euler sampler");
    app.open("data=moons&page=rate");
    see(&mut app, "The paper's figures are of images");
}

pub fn most_of_the_bits_come_in_the_last_tenth(app: &mut TestApp) {
    see(app, "The last column has the samples");
    let Progression { estimates, .. } = found(&app.lesson_session());
    let gaps = [0, 5, 9].map(|column| root_mean_square_gap(&estimates[column], &estimates[10]));
    assert!(gaps[0] > gaps[1] && gaps[1] > gaps[2], "{gaps:?}");

    app.click("One xₜ, many samples");
    see(app, "was decided by that t");
    let Branches { branches, .. } = found(&app.lesson_session());
    let spreads =
        [0, 4].map(|row| &branches[row].outcomes.values).map(|all| root_mean_square_gap(&all[784..], &all[..8 * 784]));
    assert!(spreads[1] < 0.2 * spreads[0], "{spreads:?}");

    app.click("Try it");
    see(app, "16 of 16 held-out images");
    let RateDistortion { points, .. } = found(&app.lesson_session());
    let at = |t| *points.iter().find(|point| point.t <= t).unwrap();
    let share = 1.0 - at(100).rate / at(1).rate;
    assert!(share > 0.5 && at(100).distortion < 0.2 * at(1000).distortion, "{share} {:?} {:?}", at(100), at(1000));
}
