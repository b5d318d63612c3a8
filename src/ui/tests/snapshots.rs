//! Pictures of each tab, in `tests/snapshots`. `BACKSTEP_REWRITE=1 cargo test --lib snapshots` replaces those that differ.

use egui::Theme;

use super::pictures::check_snapshot;
use super::*;

/// Every picture is compared before any fails the test, so that one run shows all that has changed.
#[derive(Default)]
struct Snapshots {
    failures: Vec<String>,
}

impl Snapshots {
    fn take(&mut self, app: &mut TestApp, name: &str) {
        app.settle();
        app.assert_complete();
        self.failures.extend(check_snapshot(name, &app.picture()).err());
    }

    fn take_each_look(&mut self, app: &mut TestApp, tab: &str) {
        for (look, theme, size) in
            [("dark", Theme::Dark, LAPTOP), ("light", Theme::Light, LAPTOP), ("phone", Theme::Light, PHONE)]
        {
            app.set_theme(theme);
            app.resize(size);
            self.take(app, &format!("{tab}-{look}"));
        }
    }

    fn assert_unchanged(self) {
        let advice =
            "see tests/snapshots/*.diff.png, and accept them with BACKSTEP_REWRITE=1 cargo test --lib snapshots";
        assert!(self.failures.is_empty(), "{:#?}\n{advice}", self.failures);
    }
}

#[test]
fn every_tab_looks_as_it_did() {
    let mut snapshots = Snapshots::default();
    let mut app = TestApp::at("pretrained=spiral&t=100");
    // Far from the middle, the formula's four digits are too few for rounding to change.
    app.click_at("Pane 1", [0.8, 0.45]);
    snapshots.take_each_look(&mut app, "explore");
    app.scroll("Sampler settings", 420.0);
    snapshots.take(&mut app, "explore-phone-step");

    app.click("Network");
    snapshots.take_each_look(&mut app, "network");
    app.click("Objective");
    app.click("Weightings");
    snapshots.take_each_look(&mut app, "objective");
    app.click("Compare");
    snapshots.take_each_look(&mut app, "compare");
    app.click("Break it");
    app.click("No fresh noise");
    snapshots.take_each_look(&mut app, "break-it");
    app.click("Lessons");
    app.click("Lesson 3");
    snapshots.take_each_look(&mut app, "lessons");

    app.resize(LAPTOP);
    app.open("pretrained=mnist&t=400");
    app.until(|status| status.ready);
    app.edit(|experiment| experiment.sampler.steps = 5);
    app.idle();
    app.press(Key::F);
    snapshots.take(&mut app, "explore-images");
    snapshots.assert_unchanged();
}
