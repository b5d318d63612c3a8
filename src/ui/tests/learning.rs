//! Learning is seen from its first step.

use super::tabs::number_after;
use super::*;
use crate::lab::measure::floor::LossFloor;
use crate::lab::recent_loss;
use crate::ui::session::DWELL;

fn previewed(app: &TestApp) -> Vec<u32> {
    app.session().training.previews.steps()
}

#[test]
fn previews_come_at_the_same_steps_on_any_machine_and_can_be_scrubbed() {
    let mut app = TestApp::small("mnist");
    app.train(160);
    assert_eq!(previewed(&app), [0, 5, 10, 15, 25, 40, 60, 100, 150, 160]);

    app.click_at("Previews", [0.35, 0.4]);
    app.settle();
    app.assert_shows("weights of step 15 ");
    app.assert_shows("its guess at step 15.");
    app.click("Previous");
    app.idle();
    assert_eq!(app.chain().unwrap().training_step(), Some(15), "the chain is of the weights on show");
    app.click("Sample");
    app.idle();
    assert_eq!(app.chain().unwrap().training_step(), Some(160));
    app.click("Learning");
    assert!(app.session().stage().is_live() && app.has("Previews"));
}

#[test]
fn each_preview_has_its_turn_on_the_stage_however_fast_they_come() {
    let mut app = TestApp::small("moons");
    app.workspace_mut().main.autoplay = true;
    app.train(50);
    let previews = &mut app.session_mut().training.previews;
    let mut seen = Vec::from_iter((0..30).map(|tick| {
        _ = previews.pass_on(f64::from(tick) * DWELL / 2.0);
        previews.shown().unwrap().training_step().unwrap()
    }));
    seen.dedup();
    assert_eq!(seen, [0, 5, 10, 15, 25, 40, 50]);
}

#[test]
fn a_well_trained_loss_lies_just_above_its_floor() {
    let mut app = TestApp::at("pretrained=spiral-epsilon");
    app.click("Its training");
    app.settle();
    let floor = app.measurement(Topic::of::<LossFloor>()).unwrap().found::<LossFloor>().unwrap().0;
    let ratio = recent_loss(&app.session().training.log.losses).unwrap() / floor;
    assert!((1.0..1.1).contains(&ratio), "{ratio}");
    assert!((number_after(&mut app, "floor, about ").unwrap() - floor).abs() < 0.0051);
}

#[test]
fn samples_that_have_left_the_plane_show_which_way() {
    let mut app = TestApp::blank();
    app.open_with("data=moons", |experiment| experiment.objective.skip = false);
    app.idle();
    app.session_mut().choices.overlays = Default::default();
    app.click("Sample");
    app.settle();
    app.assert_shows("Dots on the frame show which way");
    assert!(app.marks() > 2000);
}

#[test]
fn playback_that_waits_for_the_lab_asks_for_no_frames() {
    let mut app = TestApp::small("moons");
    app.send("sample");
    app.idle();
    app.carry_out(Action::PlayFromStart);
    assert!(app.workspace_mut().update(0.0));

    // Another chain, of which the screen has yet to take in a frame.
    app.session_mut().choices.count += 1;
    app.workspace_mut().main.update(0.0);
    assert!(app.session().stage().is_playing() && !app.session().stage().is_moving());
}
