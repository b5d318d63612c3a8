//! The Compare tab.

use egui::Role;

use super::*;
use crate::diffusion::Variance;
use crate::ui::compare::{Comparison, Pairing};

/// Starts the pair that is being compared again, with small models and this change.
pub fn change_pair(app: &mut TestApp, change: impl FnOnce(&mut [Experiment; 2])) {
    app.wait(|app| app.workspace().comparison.is_some());
    let mut workspace = app.workspace_mut();
    let mut experiments = workspace.comparison.as_ref().unwrap().pairing.clone().experiments;
    for experiment in &mut experiments {
        experiment.width = 8;
        experiment.optimiser.batch = 64;
    }
    change(&mut experiments);
    workspace.comparison =
        Some(Comparison::open(&workspace.main.session().unwrap().training, Pairing::once(experiments)));
}

fn snapshots(app: &TestApp) -> Vec<u32> {
    app.workspace().comparison.as_ref().unwrap().steps()
}

/// Until there are this many snapshots.
pub fn train_both(app: &mut TestApp, reach: usize) {
    app.click("Train both");
    app.wait(|app| snapshots(app).len() >= reach);
    app.click("Pause both");
    app.idle();
}

fn open_pair(change: impl FnOnce(&mut [Experiment; 2])) -> TestApp {
    let mut app = TestApp::small("moons");
    app.click("Compare");
    change_pair(&mut app, change);
    app.settle();
    app
}

#[test]
fn a_comparison_keeps_both_runs_in_step_and_leaves_the_learners_alone() {
    let mut app = TestApp::small("moons");
    app.click("Compare");
    let mut presets = app.controls(Role::Button);
    presets.retain(|(label, _)| label.contains(" against "));
    assert!(presets.len() >= 4, "{presets:?}");
    for (preset, _) in presets {
        app.click(&preset);
        if app.has("Discard") {
            app.click("Discard");
        }
        change_pair(&mut app, |_| ());
        for reach in [2, 5] {
            train_both(&mut app, reach);
        }
        app.assert_complete();
        assert!(app.marks() > 0 && !app.has("Warning"), "{preset}");

        let workspace = app.workspace();
        let comparison = workspace.comparison.as_ref().unwrap();
        assert_eq!(comparison.steps()[..5], [0, 50, 100, 200, 350]);
        let [a, b] = comparison.sides.each_ref().map(|side| &side.snapshots);
        assert!(a[4].frames[0].x == b[0].frames[0].x, "{preset} starts from the same noise");
        assert!(a[4].frames.last().unwrap().x != b[4].frames.last().unwrap().x, "{preset} ends apart");
        let has_bounds = !preset.ends_with("transport");
        assert_eq!(b[4].bound.is_some(), has_bounds);
        assert!(
            [a, b][..1 + usize::from(has_bounds)]
                .iter()
                .all(|side| side[4].bound.unwrap().value < side[0].bound.unwrap().value),
            "{preset}"
        );
        let [a, b] = comparison.sides.each_ref().map(|side| &side.model.session().unwrap().training.log.losses[..350]);
        assert_eq!(
            a == b,
            ["βₜ against β̃ₜ", "SDE against ODE"].contains(&preset.as_str()),
            "only those pairs are one model"
        );
    }
    assert_eq!(app.status().step, 0);
}

#[test]
fn a_trained_pair_goes_only_after_a_question() {
    let mut app = open_pair(|_| ());
    assert!(!app.status().unsaved);
    train_both(&mut app, 2);
    let trained = snapshots(&app);
    app.click("ε against v");
    app.assert_shows("Discard this comparison?");
    app.click("Keep it");
    app.click("Explore");
    app.click("rings");
    app.click("Compare");
    app.host.lose_lab("it fell over");
    assert!(app.settle().unsaved);
    app.assert_shows("These runs are on your earlier data");
    assert_eq!(snapshots(&app), trained);

    app.click("ε against v");
    app.click("Discard");
    assert!(!app.settle().unsaved);
    app.assert_shows("the same batches of rings");
    assert_eq!(snapshots(&app), [0]);
}

#[test]
fn each_run_samples_with_its_own_steps_and_the_text_is_true_of_both() {
    let mut app = open_pair(|pair| {
        pair[1] = pair[0].clone();
        pair[1].sampler.steps = 200;
        pair[0].sampler.variance = Variance::Beta;
        pair[1].optimiser.batch = 32;
    });
    app.assert_shows("The left has batches of 64, 50 sampling steps and σₜ² = βₜ. The right has batches of 32, 200");
    app.assert_shows("in batches of different sizes");
    assert!(!app.shows("the same batches"));
    train_both(&mut app, 2);
    app.assert_shows("batches of 64, 50 sampling steps…, with σₜ² = βₜ");
    app.assert_shows("batches of 32, 200 sampling steps…, with σₜ² = β̃ₜ");

    // Only the steps differ now, and with the same steps the samples would be the same.
    change_pair(&mut app, |pair| pair[0].sampler.variance = pair[1].sampler.variance);
    app.idle();
    let workspace = app.workspace();
    let [a, b] = workspace.comparison.as_ref().unwrap().sides.each_ref().map(|side| &side.snapshots[0].frames);
    assert!(a[0].x == b[0].x && a.last().unwrap().x != b.last().unwrap().x);
    assert!(b.last().unwrap().level.is_data());
}

#[test]
fn the_run_that_diverges_is_named() {
    let mut app = open_pair(|pair| {
        pair[1].optimiser.rate = 100.0;
        pair[1].optimiser.warm_up = 0;
    });
    app.click("Train both");
    app.idle();
    app.assert_shows("The run “a cosine schedule, learning rate 100");
    assert!(!app.shows("The run “a linear schedule"));
}

#[test]
fn a_link_opens_on_the_same_pair() {
    let mut app = open_pair(|pair| pair[1].sampler.steps = 7);
    let pair = |app: &TestApp| app.workspace().comparison.as_ref().unwrap().pairing.clone();
    let before = pair(&app);
    let (link, left_out) = app.share();
    assert!(left_out[0].contains("they open at step 0"), "{left_out:?}");
    app.open(&link);
    app.idle();
    assert_eq!(pair(&app), before);
}

#[test]
fn three_seeds_are_three_runs_a_side_and_a_link_keeps_them() {
    let mut app = open_pair(|_| ());
    app.click("Three seeds");
    train_both(&mut app, 2);
    app.assert_shows("three seeds and their mean");
    let (_, table) = app.download("Save the bound, in bits/dim", "Plot as CSV");
    let bounds = Vec::from_iter(
        app.workspace().comparison.as_ref().unwrap().seeds(0).map(|run| run.snapshots[1].bound.unwrap().value),
    );
    assert!(bounds.len() == 3 && bounds[0] != bounds[1] && bounds[1] != bounds[2], "{bounds:?}");
    let plotted: f64 =
        String::from_utf8(table).unwrap().lines().nth(1).unwrap().rsplit(',').next().unwrap().parse().unwrap();
    assert!((plotted - bounds.iter().sum::<f64>() / 3.0).abs() < 1e-9);

    app.click("Three seeds");
    app.assert_shows("Discard this comparison?");
    app.click("Keep it");
    app.open(&app.share().0);
    app.idle();
    assert!(app.is_selected("Three seeds"));
}
