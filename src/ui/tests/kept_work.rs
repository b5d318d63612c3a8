//! Whatever a user made goes only after a question or with an undo, and nothing changes before the answer.

use super::*;
use crate::data::Drawing;
use crate::lab::Model;

pub const TABLE: &str = "1,2\n2,5\n3,1\n4,4\n5,9\n";

fn draw_stroke(app: &mut TestApp, down: f32) -> Vec<[u8; 3]> {
    if !app.has("Eraser") {
        app.click("Draw…");
    }
    app.drag("Canvas", [0.2, down], [0.8, down]);
    app.drawing()
}

/// Small, and paused after a few steps.
fn train_on_a_drawing(app: &mut TestApp) -> Vec<[u8; 3]> {
    let drawn = draw_stroke(app, 0.3);
    app.click("Train on it");
    app.until(|status| status.data == Drawing::NAME && status.step > 0);
    app.send("pause");
    app.idle();
    drawn
}

fn kept_steps(app: &TestApp) -> Vec<u32> {
    app.host.saved_runs().iter().map(|run| run.step).collect()
}

#[test]
fn a_drawing_outlasts_its_dialog_and_every_change_can_be_undone() {
    let mut app = TestApp::small("moons");
    let first = draw_stroke(&mut app, 0.3);
    let second = draw_stroke(&mut app, 0.6);
    assert!(first.len() > 100 && second.len() > first.len());
    app.click_beside();
    assert!(!app.has("Canvas"));
    app.click("Draw…");
    app.assert_shows(&format!("{} of at most", second.len()));
    app.click("Clear");
    assert_eq!(app.drawing().len(), 0);
    for earlier in [second, first] {
        app.click("Undo");
        assert_eq!(app.drawing(), earlier);
    }
}

#[test]
fn keeping_the_model_keeps_its_drawing() {
    let mut app = TestApp::small("moons");
    let drawn = train_on_a_drawing(&mut app);
    let step = app.status().step;
    app.drop_file("mine.csv", TABLE);
    app.click("Use it");
    app.click("Keep it");
    assert_eq!((app.idle().step, app.drawing()), (step, drawn));
    assert!(app.has(Drawing::NAME) && !app.has("mine.csv"));
    app.train(2);
    assert_eq!((app.status().step, app.status().error), (step + 2, None));
}

#[test]
fn the_autosave_keeps_a_drawing_beside_a_run_on_other_data() {
    let mut app = TestApp::small("moons");
    let drawn = train_on_a_drawing(&mut app);
    app.click("rings");
    app.click("Discard");
    app.idle();
    app.train(3);
    app.revisit("moons");
    app.click("Restore");
    let status = app.idle();
    assert_eq!((status.data.as_str(), status.step, app.drawing()), ("rings", 3, drawn));

    app.revisit("moons");
    let untrained = draw_stroke(&mut app, 0.7);
    app.revisit("moons");
    app.choose("Open", "Restore your drawing");
    app.idle();
    assert!(app.has("Canvas"));
    assert_eq!(app.drawing(), untrained);
}

fn reload(app: &mut TestApp) {
    let (link, _) = app.share();
    app.follow_link(&link);
    app.idle();
}

#[test]
fn a_reload_offers_the_run_on_the_tab_that_it_was_left_on() {
    let mut app = TestApp::small("moons");
    app.train(3);
    app.click("Network");
    reload(&mut app);
    app.click("Restore");
    assert_eq!(app.idle().step, 3);
    assert_eq!(app.workspace().view.tab, crate::ui::view::Tab::Network);
}

#[test]
fn a_reload_on_the_users_file_asks_for_it_only_if_no_autosave_has_it() {
    const ASKING: &str = "This address holds settings for mine.csv";
    let mut app = TestApp::small("moons");
    app.drop_file("mine.csv", TABLE);
    app.click("Use it");
    app.idle();
    app.edit(super::shrink);
    let untrained = app.share().0;
    app.train(3);
    reload(&mut app);
    assert!(!app.shows(ASKING));
    app.click("Restore");
    let status = app.idle();
    assert_eq!((status.data.as_str(), status.step, status.notices.len()), ("mine.csv", 3, 0));
    assert!(!app.shows(ASKING));

    app.open(&untrained);
    app.idle();
    app.assert_shows(ASKING);
    app.click("Go on without it");
    assert!(!app.shows(ASKING));
}

#[test]
fn a_drawings_checkpoint_trains_on() {
    let mut app = TestApp::small("moons");
    let drawn = train_on_a_drawing(&mut app);
    let (name, saved) = app.download("Save", "Checkpoint");
    let step = Model::from_bytes(&saved).unwrap().step();
    app.train(3);
    let unbroken = app.download("Save", "Checkpoint");

    app.open_with("data=moons", shrink);
    app.drop_file(&name, saved);
    app.click("Use it");
    assert_eq!((app.idle().step, app.drawing()), (step, drawn));
    app.train(3);
    assert!(app.download("Save", "Checkpoint") == unbroken);
}

#[test]
fn a_mask_outlasts_its_dialog_and_a_look_at_other_data() {
    let mut app = TestApp::small("fashion");
    let shape = app.data().shape;
    app.choose("Intervene", "Noise or inpaint…");
    app.drag("Canvas", [0.3, 0.5], [0.7, 0.5]);
    let masked = app.edited_item(shape).unwrap();
    assert!(masked.hole.contains(&true));
    app.press(Key::Escape);
    for data in ["moons", "fashion"] {
        app.click(data);
        app.until(|status| status.ready);
        app.choose("Intervene", "Noise or inpaint…");
        app.click_beside();
    }
    assert_eq!(app.edited_item(shape).as_ref(), Some(&masked));
    app.choose("Intervene", "Noise or inpaint…");
    app.click("Clear");
    app.click("Undo");
    assert_eq!(app.edited_item(shape), Some(masked));
}

#[test]
fn only_trained_runs_are_kept_and_each_is_deleted_after_its_own_question() {
    let mut app = TestApp::small("moons");
    for steps in [2, 0, 3, 0] {
        if steps > 0 {
            app.train(steps);
        }
        app.revisit("moons");
    }
    app.click("spiral");
    app.idle();
    app.click("Load pretrained");
    app.idle();
    app.revisit("moons");
    assert_eq!(kept_steps(&app), [3, 2]);

    app.double_click("Delete");
    assert_eq!(kept_steps(&app), [3, 2]);
    app.press(Key::Escape);
    app.click("Delete");
    app.assert_shows("Your run on moons, at step 3 will be gone for good.");
    app.double_click("Delete it");
    app.press(Key::Escape);
    assert_eq!(kept_steps(&app), [2]);
}

#[test]
fn one_step_of_a_pretrained_model_is_work() {
    let mut app = TestApp::pretrained("spiral", 2);
    let shipped = app.status().step;
    assert!(!app.status().trained);
    app.click("Its training");
    // First before the lab has answered, and then after.
    for steps in 1..=2 {
        app.click("Train one step");
        app.click("Sample");
        if steps == 2 {
            app.idle();
        }
        app.click("Reset");
        app.click("Keep it");
        let status = app.idle();
        assert_eq!((status.step, status.trained), (shipped + steps, true));
    }
}

#[test]
fn a_window_with_work_closes_only_after_a_question() {
    let mut app = TestApp::small("moons");
    assert!(app.request_close());
    app.train(1);
    assert!(!app.request_close());
    app.click("Keep it");
    assert!(!app.request_close());
    app.click("Close it");
    assert!(app.request_close());
}
