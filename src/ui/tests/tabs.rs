//! The Objective, Network and Break it tabs.

use egui::Role;
use strum::VariantArray as _;

use super::*;
use crate::data::PointSet;
use crate::diffusion::{Output, Variance};
use crate::lab::measure::bound::{BoundSettings, Scores};
use crate::lab::measure::decoding::Decoding;
use crate::lab::measure::density::Density;
use crate::lab::measure::gradient::Gradient;
use crate::lab::measure::gradient_check::GradientCheck;
use crate::lab::measure::likelihood::{LikelihoodSettings, LogWeights};
use crate::lab::measure::passes::Passes;
use crate::lab::measure::profile::Profile;
use crate::lab::{MeasurementKind, MeasurementRequest};
use crate::nn::Anatomy;
use crate::ui::break_it::ChainPair;
use crate::ui::lessons::text::{SLIPS, title};
use crate::ui::session::{Slip, Slot};
use crate::ui::view::Page;

/// The number that follows `before` on the screen, once there is one.
pub fn number_after(app: &mut TestApp, before: &str) -> Option<f64> {
    let text = app.text_with(before)?;
    let digits = text.split_once(before)?.1.split([' ', ',']).next()?;
    let raised = "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().zip('0'..='9');
    let digits = digits.replace("×10", "e").replace(['−', '⁻'], "-");
    raised.fold(digits, |digits, (raised, digit)| digits.replace(raised, &digit.to_string())).parse().ok()
}

/// A model of a few steps, on which every measurement is quick.
fn open_tiny(address: &str, size: Vec2) -> TestApp {
    let mut app = TestApp::blank();
    app.resize(size);
    app.open_with(address, |experiment| {
        shrink(experiment);
        experiment.schedule.timesteps = 12;
        experiment.sampler.steps = 4;
        experiment.objective.output = Output::V;
        experiment.set_variance(Variance::Learned);
    });
    app.idle();
    app.train(3);
    app
}

/// A page's label, and what it says once it has its results.
fn page_texts(page: Page) -> Option<[&'static str; 2]> {
    Some(match page {
        Page::Bound => ["The bound", "items, each at every t · averaged weights of step 3"],
        Page::Loss => ["Loss by t", "network, held-out"],
        Page::Weightings => ["Weightings", "held-out data · averaged weights of step 3"],
        Page::Outputs => ["Outputs", "error in μ ÷ error in the output"],
        Page::Decoder => ["Decoder", "the Gaussian"],
        Page::Likelihood => ["Likelihood", "held-out item · averaged weights of step 3"],
        Page::Variance => ["Learned variance", "The mean f on held-out data · averaged weights of step 3"],
        Page::Schedules => ["Schedules", "log SNR"],
        // These are for images alone, and `paper.rs` opens them.
        Page::Progressive | Page::Branches | Page::Interpolation | Page::Rate => return None,
    })
}

fn open_every_page(app: &mut TestApp) {
    app.click("Objective");
    for [label, result] in Page::VARIANTS.iter().copied().filter_map(page_texts) {
        app.click(label);
        app.settle();
        app.assert_shows(result);
        app.assert_complete();
    }
}

fn choose_every_layer(app: &mut TestApp) {
    app.click("Network");

    app.activate("The WGSL that runs");
    app.settle();
    let anatomy = Anatomy::new(&app.experiment().architecture(&app.data()));
    let mut blocks = app.controls(Role::RadioButton);
    blocks.retain(|(name, _)| name.starts_with("Open "));
    assert_eq!(blocks.len(), anatomy.blocks.len());
    for ((name, _), block) in blocks.iter().zip(&anatomy.blocks) {
        app.click(name);
        for layer in block.layers.clone().map(|index| format!("Layer {index}")) {
            app.click(&layer);
            app.settle();
            assert!(app.is_selected(&layer), "{layer}");
            app.assert_shows("FORWARD: ");
            app.assert_shows("@compute");
            app.assert_complete();
        }
    }
}

#[track_caller]
fn assert_measured(app: &TestApp, topics: &[Topic]) {
    for &topic in topics {
        let found = app.measurement(topic).unwrap();
        let step = (topic != Topic::second::<Profile>()).then_some(3);
        assert_eq!((found.step(), &found.failure, found.result.is_none()), (step, &None, false), "{topic:?}");
    }
}

const MEASURED_ON_ANY_DATA: [Topic; 7] = [
    Topic::of::<Scores>(),
    Topic::of::<Profile>(),
    Topic::second::<Profile>(),
    Topic::of::<Decoding>(),
    Topic::of::<LogWeights>(),
    Topic::of::<Passes>(),
    Topic::of::<Gradient>(),
];

#[test]
fn every_page_and_layer_draws_for_images_on_a_laptop() {
    // Without the controls at the side, each of its many frames is quicker to draw.
    let mut app = open_tiny("data=fashion&embed=tabs", LAPTOP);
    open_every_page(&mut app);
    choose_every_layer(&mut app);
    assert_measured(&app, &MEASURED_ON_ANY_DATA);
}

/// So every kind of job runs in WGSL.
#[test]
fn every_page_and_layer_draws_for_points_on_a_phone_with_the_gpu() {
    let mut app = open_tiny("data=labelled-pinwheel&backend=gpu&tiles=small-register", PHONE);
    app.click("Sampler settings");
    app.choose("Samples", "200");
    app.choose("Denoiser", "side by side");
    app.choose("Intervene", "Noise or inpaint…");
    app.click("Inpaint");
    app.choose("Overlays", "Did it memorise?");
    app.press(Key::Escape);
    app.idle();
    app.click_at("Pane 1", [0.45, 0.45]);
    app.settle();
    app.assert_shows("Distance to the nearest training item");
    app.assert_complete();
    assert!(app.chain().unwrap().is_complete() && app.inspection().is_some());

    open_every_page(&mut app);
    choose_every_layer(&mut app);
    app.click("Check the backward pass");
    let status = app.settle();
    app.assert_shows("layers agree at step 3");
    assert_measured(&app, &MEASURED_ON_ANY_DATA);
    assert_measured(&app, &[Topic::of::<Density>(), Topic::of::<GradientCheck>()]);
    assert!(status.backend.as_deref() == Some("gpu") && status.executor.contains("small-register"), "{status:?}");
}

#[test]
fn the_bound_is_measured_a_schedule_tried_and_the_gradients_checked() {
    let mut app = TestApp::pretrained("spiral", 2);
    app.click("Objective");
    app.settle();
    app.assert_shows("400 of 400 held-out items");
    // An arm of length 7 with a deviation of 0.015 has −0.6 bits/dim, and the standard error is 0.06.
    let bound = number_after(&mut app, "=  bound ").unwrap();
    assert!((-0.8..-0.35).contains(&bound), "{bound} bits/dim");

    app.click("Schedules");
    assert!(!app.has("Warning"));
    let usual = app.picture_of("Strips");
    app.click("A short chain");
    assert!(app.has("Warning"));
    assert!(app.picture_of("Strips") != usual);

    app.click("Network");
    app.settle();
    app.click("Check the backward pass");
    let status = app.settle();
    app.assert_shows("All 4 layers agree");
    assert!(number_after(&mut app, "worst error ").unwrap() < 1e-3);
    assert_eq!((app.experiment().schedule.timesteps, status.step), (1000, 20_000));
}

/// Waits for the newest weights, and asks this of them.
fn request(app: &mut TestApp, kind: MeasurementKind) -> MeasurementRequest {
    let mut request = None;
    app.wait(|app| {
        request = app.session().measurements().request(Variance::Beta, kind.clone());
        request.is_some()
    });
    request.unwrap()
}

#[test]
fn an_evaluation_never_mixes_two_models() {
    let mut app = TestApp::small("moons");
    let begin = |app: &mut TestApp| {
        let request =
            request(app, MeasurementKind::Scores(BoundSettings { count: 300, times: (1..=1000).rev().collect() }));
        app.session().measurements().start(Topic::of::<Scores>(), request);
        app.workspace_mut().main.carry_out_sent();
    };
    let measured = |app: &TestApp| {
        app.measurement(Topic::of::<Scores>()).map(|found| (found.step(), found.found::<Scores>().cloned()))
    };
    app.train(20);
    begin(&mut app);
    app.idle();
    let alone = measured(&app);
    assert!(matches!(alone, Some((Some(20), Some(_)))));
    begin(&mut app);
    app.train(50);
    assert_eq!((measured(&app), app.status().step), (alone, 70));

    begin(&mut app);
    app.send("reset");
    app.idle();
    assert_eq!(measured(&app), None);
}

#[test]
fn a_trained_networks_loss_keeps_to_its_floor() {
    let mut app = TestApp::pretrained("spiral", 2);
    let mut profile = |exact| {
        app.session().measurements().loss_profile(exact);
        app.idle();
        app.measurement(if exact { Topic::second::<Profile>() } else { Topic::of::<Profile>() })
            .unwrap()
            .found::<Profile>()
            .unwrap()
            .training
            .clone()
            .unwrap()
            .times
    };
    let floor = profile(true);
    let network = profile(false);
    assert!(floor.iter().map(|at| at.t).eq(network.iter().map(|at| at.t)));
    let middle: Vec<_> = floor.iter().zip(&network).filter(|(at, _)| (100..800).contains(&at.t)).collect();
    assert!(middle.len() >= 10);
    // On separate noise the two would differ by about 10% either way.
    for (floor, network) in middle {
        let ratio = network.noise_error.value / floor.noise_error.value;
        assert!((0.985..1.03).contains(&ratio), "{ratio} at t = {}", floor.t);
    }
}

#[test]
fn the_density_map_is_of_the_chains_weights_and_starts_again_with_them() {
    let mut app = TestApp::blank();
    app.open_with("data=moons", |experiment| {
        shrink(experiment);
        experiment.schedule.timesteps = 4;
        experiment.sampler.steps = 4;
    });
    let chains =
        |app: &mut TestApp| request(app, MeasurementKind::LogWeights(LikelihoodSettings { item: 0, chains: 1 })); // As in two frames: the first asks, and the second shows.
    let map = |app: &mut TestApp, chains: &crate::lab::MeasurementRequest, stopped| {
        let request = crate::lab::MeasurementRequest { kind: MeasurementKind::Density(()), ..chains.clone() };
        app.session().measurements().beside(Topic::of::<Density>(), request.clone(), stopped);
        app.workspace_mut().main.carry_out_sent();
        app.session().measurements().beside(Topic::of::<Density>(), request, stopped)
    };
    let untrained = chains(&mut app);
    for stopped in [false, true, false] {
        assert_eq!(map(&mut app, &untrained, stopped).unwrap().is_running(), !stopped);
    }
    app.train(5);
    let finished = map(&mut app, &untrained, false).unwrap();
    assert!(!finished.is_running() && matches!(finished.found(), Some(Density { t: 0, .. })));
    let trained = chains(&mut app);
    assert!(map(&mut app, &trained, true).is_none());
    assert_eq!(map(&mut app, &trained, false).unwrap().step(), Some(5));
}

/// The share of these points that lie on the spiral.
pub fn on_spiral(values: &[f32]) -> f64 {
    let data = PointSet::named("spiral").unwrap().dataset().training.values(0..4000);
    let near = |point: &[f32]| data.chunks(2).any(|item| (item[0] - point[0]).hypot(item[1] - point[1]) < 0.03);
    mean(values.chunks(2).map(|point| f32::from(near(point))))
}

#[test]
fn each_slip_fails_as_its_text_says_beside_a_chain_that_works() {
    let mut app = TestApp::small("moons");
    app.click("Break it");
    app.assert_shows(title(SLIPS));
    for &slip in Slip::VARIANTS {
        let (name, answer) = match slip {
            Slip::NoNoise => ("No fresh noise", "All in one small place"),
            Slip::PlusSign => ("A plus sign", "Ever further away, without limit"),
            Slip::ShortChain => ("A short chain", "Tangles of too many strokes"),
            Slip::NoTime => ("No t", "In a cloud that has lost the fine shape"),
            Slip::NoAnnealing => ("No annealing", "About evenly"),
        };
        let end = if slip == Slip::NoAnnealing { "σ = 0" } else { "t = 0" };
        app.click(name);
        app.settle();
        assert!(app.shows("Predict first") && !app.shows("broken, "), "{name}");
        app.click(answer);
        app.assert_shows("Yes. ");
        app.settle();
        app.assert_shows(&format!("correct, {end}"));
        app.assert_shows(&format!("broken, {}", if slip == Slip::PlusSign { "stopped at t = " } else { end }));
        app.assert_complete();
        assert!(app.marks() > 0);

        let workspace = app.workspace();
        let demo = workspace.slip_demo.as_ref().unwrap().opened().unwrap();
        let ChainPair { correct, broken, .. } = demo.chains().unwrap();
        let right = last_frame(correct);
        let wrong = last_frame(broken);
        assert!(correct.frames[0].x == broken.frames[0].x && correct.is_complete());
        assert!(
            matches!(slip, Slip::ShortChain | Slip::NoAnnealing) || on_spiral(&right) > 0.85,
            "{}",
            on_spiral(&right)
        );
        let black = |values: &[f32]| mean(values.iter().map(|&value| f32::from(value < -0.9)));
        match slip {
            Slip::NoNoise => {
                let spread = |axis: usize| mean(wrong.chunks(2).map(|point| (point[axis] - wrong[axis]).abs()));
                assert!(spread(0).max(spread(1)) < 0.2, "{} {}", spread(0), spread(1));
            }
            Slip::PlusSign => {
                let size = broken.size(broken.frames.len() - 1);
                assert!(broken.failure.is_some() && (1e3..1e4).contains(&size), "{size}")
            }
            Slip::ShortChain => {
                assert!(
                    black(&right) > 0.7 && black(&wrong) < 0.8 * black(&right),
                    "{} {}",
                    black(&right),
                    black(&wrong)
                );
                let forward = demo.broken.jobs.chain(Slot::Forward).unwrap();
                assert!((forward.moments(25)[0] - 0.603_f64.sqrt()).abs() < 0.03);
            }
            Slip::NoAnnealing => {
                let shown = &demo.correct.data.shown;
                let [data, right, wrong] = [&shown.values(0..shown.count()), &right, &wrong]
                    .map(|values| crate::ui::lessons::shares::heavy_share(values));
                assert!(
                    (data - 0.8).abs() < 0.05 && (right - data).abs() < 0.06 && (wrong - 0.5).abs() < 0.06,
                    "{data} {right} {wrong}"
                );
            }
            Slip::NoTime => assert!(on_spiral(&wrong) < 0.6, "{}", on_spiral(&wrong)),
        }
    }
}
