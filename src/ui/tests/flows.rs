//! Score matching, EDM and flows on the screen.

use super::*;
use crate::diffusion::{Coordinates, SamplerKind, ScheduleKind};
use crate::lab::MeasurementResult;
use crate::lab::measure::inversion::Inversion;
use crate::lab::measure::ode_density::OdeDensity;
use crate::lab::measure::race::Race;
use crate::ui::session::Slot;

fn result(app: &TestApp, topic: Topic) -> MeasurementResult {
    app.measurement(topic).unwrap().result.clone().unwrap()
}

#[test]
fn each_new_recipe_trains_in_its_own_coordinates_and_is_shared() {
    let mut app = TestApp::small("moons");
    for (name, coordinates) in
        [("Score", Coordinates::Exploding), ("Flow", Coordinates::Straight), ("EDM", Coordinates::Exploding)]
    {
        app.choose("Recipe", name);
        if app.has("Discard") {
            app.click("Discard");
        }
        app.session_mut().choices.count = 200;
        app.idle();
        app.train(12);
        app.settle();
        app.assert_shows(&format!("{name} recipe · weights of step 12"));
        app.assert_complete();
        let reopened = TestApp::at(&app.share().0);
        assert_eq!((reopened.experiment(), reopened.session().choices.coordinates), (app.experiment(), coordinates));
    }
}

#[test]
fn the_coordinates_change_the_picture_and_not_the_chain() {
    let mut app = TestApp::pretrained("spiral-epsilon", 10);
    app.seek(360.0);
    app.settle();
    let state = app.on_stage(1);
    let mut pictures = vec![app.picture_of("Stage")];
    for (label, first_frame) in [("y = x₀ + σε", "σ = 157"), ("z = (1 − τ)x₀ + τε", "τ = 0.99")] {
        app.choose("Overlays", label);
        app.press(Key::Escape);
        app.settle();
        app.assert_shows(first_frame);
        let picture = app.picture_of("Stage");
        assert!(app.on_stage(1) == state && !pictures.contains(&picture));
        pictures.push(picture);
    }
}

#[test]
fn the_sde_and_the_ode_share_their_marginals() {
    let mut app = TestApp::at("pretrained=spiral-flow&t=0&flows=paths");
    app.settle();
    app.assert_complete();
    let session = app.session();
    let [sde, ode] = [true, false].map(|noisy| session.jobs.chain(Slot::Paths { noisy }).unwrap());
    for index in [40, 80, 120] {
        let [noisy, smooth] = [sde, ode].map(|chain| chain.frames[index].x.items(0..chain.count()));
        assert!(mean(noisy.iter().zip(&smooth).map(|(a, b)| (a - b).abs())) > 0.4, "the paths differ");
        for edge in [-1.0, 0.0, 0.6] {
            let [ours, theirs] =
                [&noisy, &smooth].map(|values| mean(values.iter().map(|&value| f32::from(value < edge))));
            assert!((ours - theirs).abs() < 0.05, "frame {index}: {ours}, {theirs}");
        }
    }
}

#[test]
fn every_page_measures_the_users_model() {
    let mut app = TestApp::blank();
    app.open_with("data=two-modes&flows=lines", |experiment| {
        experiment.width = 16;
        experiment.schedule.timesteps = 100;
    });
    app.idle();
    app.train(600);
    for page in ["Lines and paths", "Solvers", "Exact density", "Inversion", "Recipes"] {
        app.click(page);
        app.settle();
        app.assert_complete();
    }
    let MeasurementResult::Race(race) = result(&app, Topic::of::<Race>()) else { panic!("a race") };
    let error = |kind, calls| {
        race.entries.iter().find(|entry| entry.sampler == kind && entry.network_calls == calls).unwrap().error
    };
    assert!(error(SamplerKind::Euler, 128).unwrap() < 0.5 * error(SamplerKind::Euler, 16).unwrap());
    assert_eq!(error(SamplerKind::Sde, 128), None);
    let MeasurementResult::OdeDensity(OdeDensity(map)) = result(&app, Topic::of::<OdeDensity>()) else {
        panic!("a density")
    };
    let mass = f64::from(map.values.iter().sum::<f32>()) * map.cell_size().element_product();
    assert!((mass - 1.0).abs() < 0.06, "{mass}");
    let MeasurementResult::Inversion(inversion) = result(&app, Topic::of::<Inversion>()) else {
        panic!("an inversion")
    };
    assert!(inversion.error() < 0.02, "{}", inversion.error());
}

#[test]
fn on_images_a_page_for_points_says_why_not_and_the_walk_joins_two_of_them() {
    let mut app = TestApp::blank();
    app.open("pretrained=mnist-flow&flows=density");
    app.session_mut().choices.count = 4;
    app.settle();
    app.assert_shows("for points only");
    app.click("Inversion");
    app.settle();
    let MeasurementResult::Inversion(inversion) = result(&app, Topic::of::<Inversion>()) else {
        panic!("an inversion")
    };
    assert!(inversion.error() < 0.05, "{}", inversion.error());
    let ends = [&inversion.walk[..784], &inversion.walk[8 * 784..]].concat();
    crate::compute::testing::assert_close(&ends, &inversion.returned, 1e-3, "the walk's ends");
}

#[test]
fn a_drawn_schedule_is_trained_on_once_it_falls_and_a_learned_one_moves() {
    let mut app = TestApp::small("moons");
    app.click("Flows");
    app.click("Your schedule");
    app.drag("log SNR at t = 500", [0.5, 0.5], [0.5, -4.0]);
    app.assert_shows("not monotone: its noise does not grow at step 401");
    app.click("Undo");
    app.drag("log SNR at t = 1", [0.5, 0.5], [0.5, 1.5]);
    app.click("Train on my curve");
    app.send("pause");
    app.idle();
    let drawn = app.experiment();
    assert!(drawn.schedule.kind == ScheduleKind::Custom && drawn.curve[0] < 8.0, "{drawn:?}");
    assert_eq!(TestApp::at(&app.share().0).experiment(), drawn);

    app.click("Learn a schedule");
    if app.has("Discard") {
        app.click("Discard");
    }
    app.send("pause");
    app.idle();
    app.train(101);
    let before = app.session().training.schedule.clone();
    app.edit(|experiment| experiment.optimiser.rate /= 2.0);
    app.train(100);
    app.settle();
    assert!(app.session().training.schedule != before && app.experiment().curve.len() == 41);
    app.assert_complete();
}
