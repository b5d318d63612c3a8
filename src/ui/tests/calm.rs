//! A newcomer's first five minutes, on a small laptop and on a phone.

use egui::{Pos2, Rect, vec2};

use super::*;
use crate::data::built_in_names;
use crate::diffusion::{Region, Steering, Target};
use crate::ui::explore::TOUR_STOPS;
use crate::ui::session::Intervention;

const SMALL_LAPTOP: Vec2 = Vec2::new(1366.0, 768.0);

/// With few samples, which are quick to compute.
fn opened(address: &str, size: Vec2) -> TestApp {
    let mut app = TestApp::blank();
    app.open(address);
    app.session_mut().choices.count = 200;
    app.resize(size);
    app.settle();
    app
}

fn small(address: &str, size: Vec2) -> TestApp {
    let mut app = TestApp::blank();
    app.open_with(address, shrink);
    app.resize(size);
    app.settle();
    app
}

/// Between the title bar and whichever bar is the highest at the bottom.
fn window(app: &mut TestApp) -> Rect {
    let bottom = if app.has("End tour") { app.rect("Tour") } else { app.rect("Check this device") };
    Rect::from_min_max(Pos2::new(0.0, app.rect("Explore").bottom()), Pos2::new(f32::MAX, bottom.top()))
}

#[track_caller]
fn assert_in_view(app: &mut TestApp, label: &str) {
    let rect = app.rect(label);
    assert!(window(app).contains_rect(rect), "{label} is at {rect}");
}

#[test]
fn the_first_screen_has_these_controls_and_no_others() {
    let mut app = opened("", SMALL_LAPTOP);
    let is_plots_own = |name: &str| name.starts_with("log ") || name.starts_with("Save ");
    let is_figure = |name: &str| ["Pane 1", "Filmstrip", "signal left", "step variances", "weight"].contains(&name);
    let mut controls = Vec::from_iter(app.workable().into_iter().map(|(name, _)| name));
    controls.retain(|name| !is_plots_own(name) && !is_figure(name) && !built_in_names().contains(&name.as_str()));
    controls.sort();
    let mut expected = [
        &["Explore", "Objective", "Network", "Flows", "Compare", "Break it", "Lessons"][..],
        &["Homework", "Open", "Save", "Share", "View", "Take the tour", "Check this device"],
        &["xₜ", "x̂₀", "Both", "Overlays", "Intervene"],
        &["Forward", "Reverse", "To noise", "Previous", "Play", "Next", "To data", "Scrubber"],
        &["CIFAR-10 model", "Draw…"],
        &["Recipe", "Train your own", "Settings", "Its training", "Sample", "Sampler settings"],
    ]
    .concat();
    expected.sort_unstable();
    assert_eq!(controls, expected);
    assert_eq!(controls.len(), 35);

    for absent in ["learned pull", "recent paths", "noised to t", "skip connection", "floor, about"] {
        assert!(!app.shows(absent), "{absent}");
    }
    for shown in ["the samples xₜ", "training data", "across", "signal left", "step variances", "weight: simple"] {
        app.assert_shows(shown);
    }
}

#[test]
fn tab_goes_from_left_to_right_and_its_first_stop_leads_to_the_chain() {
    let mut app = opened("", SMALL_LAPTOP);
    let next_stop = |app: &mut TestApp| {
        app.press(Key::Tab);
        let context = app.context();
        context.read_response(context.memory(|memory| memory.focused()).unwrap()).unwrap().rect
    };
    next_stop(&mut app);
    app.assert_shows("Skip to the chain");
    let title_bar = ["Explore", "Objective", "Network", "Flows", "Compare", "Break it", "Lessons"];
    let title_bar = title_bar.into_iter().chain(["Homework", "Open", "Save", "Share", "View"]);
    let mut left = 0.0;
    for name in title_bar {
        let stop = next_stop(&mut app);
        assert!(stop == app.rect(name) && stop.left() > left, "{name}");
        left = stop.left();
    }
    assert!(app.rect("View").right() > SMALL_LAPTOP.x - 20.0);
    for name in ["Check this device", "Take the tour", "xₜ", "x̂₀", "Both", "Overlays", "Intervene"] {
        assert_eq!(next_stop(&mut app), app.rect(name), "{name}");
    }

    app.press(Key::Escape);
    next_stop(&mut app);
    app.press(Key::Enter);
    assert_eq!(next_stop(&mut app), app.rect("Reverse"));
    assert_eq!(app.direction(), Direction::Reverse, "Enter pressed nothing else");
}

#[test]
fn a_section_that_is_unfolded_comes_into_view() {
    for size in [SMALL_LAPTOP, PHONE] {
        let mut app = small("data=moons", size);
        app.click("Sampler settings");
        assert_in_view(&mut app, "Sampler settings");
        assert_in_view(&mut app, "Denoiser");
        app.click("Take all 1,000 steps");
        assert!(app.idle().error.is_none() && app.experiment().sampler.steps == 1000);

        app.click("Compare");
        app.settle();
        app.click("Your own pair");
        assert_in_view(&mut app, "Your own pair");
        assert!(window(&mut app).bottom() - app.rect("Your own pair").bottom() > 400.0);
    }
}

#[test]
fn the_note_on_autosaves_is_in_the_status_bar() {
    for size in [SMALL_LAPTOP, PHONE] {
        let mut app = small("data=moons", size);
        let tabs = app.rect("Lessons");
        app.workspace_mut().files.autosaves.may_be_cleared = true;
        app.settle();
        let note = app.rect_of_text("Autosaved");
        assert!(note.top() >= app.rect("Check this device").top() - 4.0 && note.bottom() <= size.y, "{note}");
        assert_eq!(app.rect("Lessons"), tabs);
    }
}

#[test]
fn the_plots_give_way_to_a_steered_step() {
    let mut app = opened("pretrained=spiral-epsilon", SMALL_LAPTOP);
    app.edit(|experiment| experiment.sampler.steps = 4);
    app.settle();
    let usual = app.rect("The three plots");
    let mut region = Region::default();
    region.paint(glam::Vec2::ZERO, 1.0, true);
    let steering = Steering { target: Target::Region(region), strength: 1.0 };
    let steered = Intervention::steered(steering, &app.session().training.schedule, None);
    app.carry_out(Action::Intervene(steered.into()));
    app.settle();
    app.assert_shows("from the target");
    assert!(app.rect("Inspector").bottom() <= app.rect("The three plots").top());
    assert_in_view(&mut app, "The three plots");
    app.click("Back");
    app.settle();
    assert_eq!(app.rect("The three plots"), usual);
}

#[test]
fn on_a_phone_each_stop_of_the_tour_shows_the_stage_with_what_it_names() {
    // The second is what a phone's browser leaves of the first.
    for size in [PHONE, vec2(390.0, 664.0)] {
        let mut app = small("data=spiral", size);
        app.set_budget(20);
        app.choose("View", "Start the tour");
        for stop in &TOUR_STOPS {
            app.settle();
            app.assert_shows(stop.title);
            assert_in_view(&mut app, "Stage");
            assert!(!app.has("Pane 2"), "{}", stop.title);
            assert!(app.rect("Stage").height() > 0.2 * size.y, "{}: {}", stop.title, app.rect("Stage"));
            let target = app.rect(stop.target);
            let seen = target.intersect(window(&mut app)).height();
            assert!(seen >= target.height().min(0.25 * size.y), "{}: {seen}", stop.title);
            if app.has("Next stop") {
                app.click("Next stop");
            }
        }
    }
}

#[test]
fn on_a_phone_sampling_or_choosing_data_brings_the_stage_back() {
    let mut app = small("data=moons", PHONE);
    for control in ["Sample", "spiral"] {
        app.click(control);
        app.settle();
        assert_in_view(&mut app, "Stage");
    }
}

#[test]
fn a_finger_scrubs_sideways_and_scrolls_up_and_down() {
    let mut app = small("data=moons", PHONE);
    app.train(25);
    app.swipe("Previews", vec2(-150.0, 10.0));
    assert_eq!(app.idle().step, 25);
    assert_eq!(app.chain().unwrap().training_step(), Some(0));

    app.click("Forward");
    for figure in ["Filmstrip", "Scrubber"] {
        app.seek(0.0);
        app.settle();
        app.swipe(figure, vec2(-60.0, 8.0));
        let scrubbed = app.settle().t;
        assert!(scrubbed > 100.0, "{figure}");
        let before = app.rect("Stage").top();
        app.swipe(figure, vec2(6.0, -40.0));
        assert!(app.settle().t == scrubbed && app.rect("Stage").top() < before - 20.0, "{figure}");
    }
}
