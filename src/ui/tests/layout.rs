//! The picture is large, and in view, on a laptop and on a phone.

use egui::{Pos2, Rect, vec2};

use super::*;
use crate::compute::Shape;

#[track_caller]
fn assert_in_view(app: &mut TestApp, labels: &[&str], size: Vec2) {
    let status_bar = app.rect("Check this device").top();
    for label in labels {
        let rect = app.rect(label);
        assert!(
            Rect::from_min_max(Pos2::ZERO, Pos2::new(size.x, status_bar)).contains_rect(rect),
            "{label} is at {rect}"
        );
    }
}

#[test]
fn on_a_laptop_the_data_fills_a_tall_stage_and_no_tab_scrolls_for_its_picture() {
    let mut app = TestApp::at("");
    app.settle();
    let pane = app.rect("Pane 1");
    let data = app.session().data.shown.values(0..4000);
    let heights = || data.iter().copied().skip(1).step_by(2);
    let share =
        (heights().fold(0.0, f32::max) - heights().fold(0.0, f32::min)) / (2.0 * app.session().choices.zoom.reach);
    assert!(pane.height() >= 420.0 && share > 0.75 && share < 1.0, "{pane} {share}");
    assert_in_view(
        &mut app,
        &["Stage", "Filmstrip", "Scrubber", "The three plots", "Inspector", "Sampler settings"],
        LAPTOP,
    );
    assert!(app.rect("Inspector").bottom() <= app.rect("The three plots").top());

    app.click("Objective");
    for page in ["The bound", "Loss by t", "Weightings", "Outputs", "Likelihood", "Learned variance", "Schedules"] {
        app.click(page);
        assert_in_view(&mut app, &["Plots"], LAPTOP);
    }
    for (labels, figure) in [
        (&["Network"][..], "Network picture"),
        (&["Compare"], "Comparison"),
        (&["Break it"], "Broken chain"),
        (&["No t", "Just show me"], "Broken chain"),
        (&["Lessons"], "Gaussians"),
        (&["Lesson 3"], "True step"),
    ] {
        for label in labels {
            app.click(label);
            app.until_ready();
        }
        assert_in_view(&mut app, &[figure], LAPTOP);
        assert!(app.rect(figure).height() > 250.0, "{figure}");
    }
}

/// Each frame's thumbnail is blurred to 14×14, so that other noise alone is no difference.
#[test]
fn neighbours_in_the_filmstrip_look_different() {
    let mut app = TestApp::at("");
    app.settle();
    let frames = app.session().stage().timeline().telling_states(Shape::POINT, 9).len() as u32;
    let strip = app.picture_of("Filmstrip");
    let side = strip.height() - 14;
    let thumbnail = |frame: u32| {
        let left = frame * (strip.width() - side) / (frames - 1);
        image::imageops::thumbnail(&*image::imageops::crop_imm(&strip, left + 2, 2, side - 4, side - 4), 14, 14)
    };
    let differences = Vec::from_iter((1..frames).map(|frame| {
        let pair = [frame - 1, frame].map(thumbnail);
        pair[0]
            .pixels()
            .zip(pair[1].pixels())
            .filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 32))
            .count()
    }));
    assert!(differences.iter().filter(|&&cells| cells >= 10).count() >= 7, "{differences:?}");
}

#[test]
fn on_a_phone_the_controls_are_beside_the_picture_and_one_finger_scrolls() {
    let mut app = TestApp::blank();
    app.resize(PHONE);
    app.open_with("data=moons", shrink);
    app.settle();
    let stage = app.rect("Stage");
    assert_in_view(&mut app, &["Stage", "Scrubber"], PHONE);
    let scrubber = app.rect("Scrubber");
    assert!(app.rects("Train").iter().any(|train| train.y_range().intersects(scrubber.y_range())));
    let zoom = app.session().choices.zoom;
    app.swipe("Pane 1", vec2(0.0, -120.0));
    assert!(app.rect("Stage").top() < stage.top() - 60.0 && app.session().choices.zoom == zoom);
    app.session_mut().choices.followed = None;
    app.assert_shows("Tap an item");

    app.click("Lessons");
    app.click("Lesson 2");
    app.until_ready();
    app.click("Try it");
    app.settle();
    assert_in_view(&mut app, &["Stage"], PHONE);
    app.click("Next lesson");
    assert_in_view(&mut app, &["Contents"], PHONE);
    app.assert_shows("Lesson 3 of 17 · 1 done");
}
