//! The screen as a newcomer and a teacher meet it.

use super::tabs::on_spiral;
use super::*;
use crate::ui::explore::TOUR_STOPS;
use crate::ui::files::export::finished_chain;

#[test]
fn the_first_visit_opens_on_a_trained_model_that_every_control_acts_on() {
    let mut app = TestApp::at("");
    app.settle();
    app.assert_shows("Pretrained DDPM · weights of step 15,000");
    app.assert_shows("The model of the lessons");
    assert!(app.inspection().is_some());
    assert!(app.formulas().iter().all(|tex| !tex.contains("hat v")));
    app.click("Sample");
    app.idle();
    assert!(on_spiral(&last_frame(finished_chain(&app.session()).unwrap())) > 0.9);
    let (_, checkpoint) = app.download("Save", "Checkpoint");
    assert_eq!(crate::lab::Model::from_bytes(&checkpoint).unwrap().step(), 15_000);

    let seen = app.chain().unwrap().frames.clone();
    app.open(&app.share().0);
    app.idle();
    assert_eq!(app.chain().unwrap().frames, seen);
}

#[test]
fn a_program_reads_and_commands_the_model_on_show() {
    let mut app = TestApp::at("");
    let status = app.status();
    assert_eq!((status.step, status.trained), (15_000, false));
    assert_eq!(status.loss, crate::lab::recent_loss(&app.session().training.log.losses));
    let diagnostics = crate::ui::shell::remote::diagnostics(&mut app.workspace_mut());
    assert!(diagnostics["intro"] == true && diagnostics["kept"] == 15_000, "{diagnostics}");
    app.send("sample");
    app.idle();
    assert_eq!(app.chain().unwrap().training_step(), Some(15_000));
    app.train(2);
    assert_eq!((app.status().step, app.status().trained), (15_002, true));
    app.send("reset");
    assert_eq!((app.idle().step, app.status().loss), (0, None));
}

#[test]
fn the_tour_points_at_what_it_names_and_goes_back() {
    let mut app = TestApp::blank();
    app.open_with("data=spiral", shrink);
    app.idle();
    app.set_budget(300);
    app.click("View");

    let stops = [
        ("Start the tour", "1 of 5: Noising", 0, 0.0, None),
        ("Next stop", "2 of 5: One training example", 0, 200.0, Some(Direction::Forward)),
        ("Next stop", "3 of 5: Training", 300, 0.0, None),
        ("Next stop", "4 of 5: One reverse step", 300, 194.0, Some(Direction::Reverse)),
        ("Next stop", "5 of 5: The three plots", 300, 490.0, Some(Direction::Reverse)),
        ("Back", "4 of 5: One reverse step", 300, 194.0, Some(Direction::Reverse)),
        ("Next stop", "5 of 5: The three plots", 300, 490.0, Some(Direction::Reverse)),
    ];
    for (button, title, step, t, inspected) in stops {
        app.click(button);
        let status = app.settle();
        app.assert_shows(title);
        let stop = app.workspace().tour.stop().unwrap();
        let target = app.rect(TOUR_STOPS[stop].target);
        assert!(app.rect("Tour pointer").contains(target.center()), "{title}");
        app.assert_complete();
        assert_eq!((status.step, status.t, status.training), (step, t, false), "{title}");
        assert_eq!(app.shows("THIS STEP, AS AN EXAMPLE"), inspected == Some(Direction::Forward), "{title}");
        assert_eq!(app.inspection().is_some(), inspected == Some(Direction::Reverse), "{title}");
    }
    app.click("To the lessons");
    assert_eq!(app.status().view, "lessons");
    app.click("Explore");
    assert!(!app.has("End tour"));
}

#[test]
fn a_phone_trains_by_touch() {
    let mut app = TestApp::blank();
    app.resize(PHONE);
    app.open("");
    app.until(|status| status.ready);
    app.tap("Train your own");
    assert!(app.until(|status| status.step > 0).step <= 10_000, "the weights are not the pretrained ones");
    app.assert_shows("Learning: samples from fixed noise");
}

#[test]
fn an_embedded_page_shows_only_what_its_link_names_and_the_keyboard_drives_it() {
    let mut app = TestApp::at("pretrained=spiral&t=500&embed=transport,step");
    assert_eq!(app.status().t, 500.0);
    assert!(app.has("Scrubber"));
    for absent in ["Train", "Lessons", "Filmstrip", "Overlays"] {
        assert!(!app.has(absent), "{absent}");
    }
    app.press(Key::F);
    app.press(Key::ArrowRight);
    assert_eq!((app.idle().t, app.inspected_t()), (480.0, Some(480.0)));
    app.tab_to("Forward");
    app.press(Key::Enter);
    app.idle();
    assert_eq!(app.direction(), Direction::Forward);
}
