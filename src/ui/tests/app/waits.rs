//! Commands and waits. A wait that times out fails the test.

use std::time::{Duration, Instant};

use serde::Deserialize;

use super::TestApp;
use crate::ui::shell::remote;
use crate::ui::tests::host::NamedFile;

const PATIENCE: Duration = Duration::from_secs(240);

/// What `window.backstep.status()` reports.
#[derive(Debug, Deserialize)]
pub struct Status {
    pub ready: bool,
    pub busy: bool,
    pub error: Option<String>,
    pub notices: Vec<String>,
    pub backend: Option<String>,
    pub executor: String,
    pub data: String,
    pub step: u32,
    pub training: bool,
    pub trained: bool,
    pub unsaved: bool,
    pub loss: Option<f64>,
    pub t: f64,
    pub view: String,
}

impl TestApp {
    pub fn status(&self) -> Status {
        serde_json::from_value(remote::status(&mut self.shared_workspace().borrow_mut())).unwrap()
    }

    /// As `window.backstep.send` does.
    pub fn send(&mut self, command: &str) {
        remote::run_command(&mut self.workspace_mut(), command);
    }

    /// Takes in what has arrived and moves any playback on, without drawing. Returns whether more is due.
    fn update(&mut self) -> bool {
        self.workspace_mut().update(0.25)
    }

    #[track_caller]
    pub fn wait(&mut self, mut reached: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        let mut is_due = self.update();
        while !reached(self) {
            assert!(start.elapsed() < PATIENCE, "stuck at {:?}", self.status());
            // Each look costs time too, so a long wait for the lab has fewer.
            let pause = if is_due { Duration::ZERO } else { start.elapsed() / 20 };
            std::thread::sleep(pause.clamp(Duration::from_millis(2), Duration::from_millis(25)));
            is_due = self.update();
        }
    }

    #[track_caller]
    pub fn until(&mut self, reached: impl Fn(&Status) -> bool) -> Status {
        self.wait(|app| reached(&app.status()));
        self.status()
    }

    /// Until the user's model is open.
    #[track_caller]
    pub(super) fn until_open(&self) {
        let deadline = Instant::now() + PATIENCE;
        while self.workspace().main.session().is_none() {
            assert!(Instant::now() < deadline && self.workspace().main.is_busy(), "stuck at {:?}", self.status());
            std::thread::sleep(Duration::from_millis(2));
            self.shared_workspace().borrow_mut().update(0.0);
        }
    }

    /// Until every model is open, though it may still be computing.
    pub fn until_ready(&mut self) {
        self.refresh();
        self.wait(|app| app.workspace_mut().models().all(|model| model.is_ready()));
    }

    /// Until the lab has nothing to do and nothing plays.
    #[track_caller]
    pub fn idle(&mut self) -> Status {
        self.wait(Self::is_idle);
        self.status()
    }

    fn is_idle(&mut self) -> bool {
        let due = self.update();
        let status = self.status();
        status.ready && !status.busy && !due
    }

    /// Until the lab is idle with the screen drawn, since a panel asks for its measurements as it is drawn.
    #[track_caller]
    pub fn settle(&mut self) -> Status {
        self.wait(|app| {
            if !app.is_idle() {
                return false;
            }
            let events = app.host.events_taken.get();
            app.refresh();
            app.is_idle() && app.host.events_taken.get() == events
        });
        // The last look at the lab took nothing in.
        self.stale = false;
        self.status()
    }

    /// Until the screen shows something, which may be long before the lab is idle.
    #[track_caller]
    pub fn until_shown(&mut self, reached: impl Fn(&mut Self) -> bool) {
        let mut drawn_after = None;
        self.wait(|app| {
            let events = Some(app.host.events_taken.get());
            std::mem::replace(&mut drawn_after, events) != events && {
                std::thread::sleep(Duration::from_millis(20));
                reached(app)
            }
        });
    }

    /// Trains for exactly this many more steps.
    pub fn train(&mut self, steps: u32) {
        self.set_budget(self.status().step + steps);
        self.send("train");
        self.idle();
    }

    pub fn drop_file(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.host.deliver((name.into(), bytes.into()));
        self.idle();
    }

    /// Chooses an item of a menu, and returns the file that it gives.
    #[track_caller]
    pub fn download(&mut self, menu: &str, item: &str) -> NamedFile {
        self.choose(menu, item);
        self.idle();
        self.host.download.take().expect("a file was saved")
    }
}
