//! Pictures of each tab, in `tests/snapshots`. `BACKSTEP_REWRITE=1 cargo test --lib snapshots` replaces those that differ.

use egui::Theme;

use super::pictures::check_snapshot;
use super::*;

/// Each tab on a laptop, and a few other looks. A stored picture stays in the history, so the rest are only checked.
const STORED: [&str; 14] = [
    "break-it-answer",
    "compare-1280-light",
    "explore-1280-light",
    "explore-390-dark",
    "explore-390-step",
    "explore-images",
    "flows-1280-dark",
    "homework",
    "lessons-1280-light",
    "lessons-390-light",
    "network-1280-dark",
    "network-images",
    "objective-1280-light",
    "objective-1920-dark",
];

/// Every picture is compared before any fails the test, so that one run shows all that has changed.
#[derive(Default)]
struct Snapshots {
    failures: Vec<String>,
}

impl Snapshots {
    fn take(&mut self, app: &mut TestApp, name: &str) {
        app.settle();
        app.assert_complete();
        if STORED.contains(&name) {
            self.failures.extend(check_snapshot(name, &app.picture()).err());
        } else {
            app.assert_controls_are_named();
        }
    }

    fn take_each_look(&mut self, app: &mut TestApp, tab: &str) {
        for size in [DESKTOP, LAPTOP, PHONE] {
            app.resize(size);
            for (name, theme) in [("dark", Theme::Dark), ("light", Theme::Light)] {
                app.set_theme(theme);
                self.take(app, &format!("{tab}-{}-{name}", size.x));
            }
        }
    }

    fn assert_unchanged(self) {
        let advice =
            "see tests/snapshots/*.diff.png, and accept them with BACKSTEP_REWRITE=1 cargo test --lib snapshots";
        assert!(self.failures.is_empty(), "{:#?}\n{advice}", self.failures);
    }
}

#[test]
fn the_tabs_of_the_users_model_look_as_they_did() {
    let mut snapshots = Snapshots::default();
    let mut app = TestApp::at("");
    app.seek(58.0);
    snapshots.take_each_look(&mut app, "explore");
    app.scroll("Scrubber", 90.0);
    snapshots.take(&mut app, "explore-390-step");

    app.click("Network");
    snapshots.take_each_look(&mut app, "network");
    app.click("Objective");
    app.click("Weightings");
    snapshots.take_each_look(&mut app, "objective");
    app.click("Flows");
    snapshots.take_each_look(&mut app, "flows");
    app.resize(LAPTOP);
    app.open("homework=3&pretrained=spiral-reflow&flows=straighten");
    snapshots.take(&mut app, "homework");
    snapshots.assert_unchanged();
}

#[test]
fn the_tabs_with_runs_of_their_own_look_as_they_did() {
    let mut snapshots = Snapshots::default();
    let mut app = TestApp::at("data=spiral&view=compare");
    snapshots.take_each_look(&mut app, "compare");
    app.click("Break it");
    snapshots.take_each_look(&mut app, "break-it");
    app.resize(LAPTOP);
    app.click("No fresh noise");
    snapshots.take(&mut app, "break-it-question");
    app.click("All in one small place");
    snapshots.take(&mut app, "break-it-answer");
    app.click("Lessons");
    app.click("Lesson 3");
    snapshots.take_each_look(&mut app, "lessons");

    app.resize(LAPTOP);
    app.open("pretrained=mnist-epsilon&t=400");
    app.until(|status| status.ready);
    app.edit(|experiment| experiment.sampler.steps = 10);
    snapshots.take(&mut app, "explore-images");
    app.click("Network");
    snapshots.take(&mut app, "network-images");
    snapshots.assert_unchanged();
}
