//! "Check this device".

use super::*;

#[test]
fn the_check_gives_a_report_to_copy_and_leaves_the_run_as_it_was() {
    let mut app = TestApp::small("moons");
    app.train(3);
    let before = app.session().training.log.losses.clone();
    app.click("Check this device");
    app.click("Start");
    assert!(app.status().busy);
    // A stray key or click closes the dialog, but does not end the check.
    app.press(Key::Escape);
    app.idle();
    app.click("Check this device");
    app.assert_shows("kernels give the right answers");
    app.assert_shows("so a run of 2,000 steps takes about");
    app.click("Copy report");
    for part in ["Platform: ", "In use: CPU", "conv_weight_gradient", "training on points: ", "images/s"] {
        assert!(app.clipboard.contains(part), "no {part:?} in {}", app.clipboard);
    }
    app.click("Close");
    assert_eq!(app.session().training.log.losses, before);
    app.train(2);
    assert_eq!(app.status().step, 5);
    app.assert_complete();
}

#[test]
fn a_check_that_is_cut_short_says_why_and_frees_the_device() {
    let mut app = TestApp::small("moons");
    app.click("Check this device");
    app.click("Start");
    app.until_shown(|app| app.shows("Now timing"));
    app.click("Cancel");
    app.assert_shows("you cancelled it");
    app.assert_shows("kernels give the right answers");
    app.train(2);

    app.click("Check again");
    app.host.lose_lab("the GPU device was lost");
    app.idle();
    app.click("Copy report");
    assert!(app.clipboard.ends_with(": the GPU device was lost\n"), "{}", app.clipboard);
}
