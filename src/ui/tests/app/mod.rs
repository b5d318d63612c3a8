//! The harness. Drawing is slow in a test build, so a frame is drawn only when a test looks at the screen or acts on it.

mod input;
mod screen;
mod state;
mod waits;

use std::cell::RefCell;
use std::rc::Rc;

use egui::Theme;
use egui_kittest::Harness;

use super::host::TestHost;
use super::job_memo::{JobMemo, Recorder};
use super::{LAPTOP, pictures, shrink};
use crate::lab::{BackendSettings, Experiment};
use crate::ui::{App, Startup, Workspace};
pub use waits::Status;

/// Menus and grids take a frame or two to find their size.
const MOST_FRAMES_TO_SETTLE: usize = 8;

/// It starts blank, because egui_kittest draws at once. Apps that follow each other in it share their glyphs.
#[derive(Default)]
struct Window {
    app: Option<App>,
    /// egui forgets this if it lays a frame out a second time.
    clicked: Option<egui::Id>,
}

impl eframe::App for Window {
    fn logic(&mut self, context: &egui::Context, frame: &mut eframe::Frame) {
        self.app.iter_mut().for_each(|app| app.logic(context, frame));
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.clicked = self.clicked.or(ui.ctx().interaction_snapshot(|snapshot| snapshot.clicked));
        self.app.iter_mut().for_each(|app| app.ui(ui, frame));
    }
}

/// Drawing panics on a formula that cannot be typeset, and on a character that no font has.
pub struct TestApp {
    harness: Harness<'static, Window>,
    workspace: Option<Rc<RefCell<Workspace>>>,
    pub host: Rc<TestHost>,
    /// Whether anything may have changed since the last frame.
    stale: bool,
    pub clipboard: String,
    /// For the labs that it starts from now on.
    pub memo: Option<JobMemo>,
}

impl TestApp {
    pub fn blank() -> Self {
        let builder = Harness::builder().with_size(LAPTOP).with_theme(Theme::Light).with_max_steps(0);
        let harness = builder.renderer(pictures::renderer()).build_eframe(|_| Window::default());
        Self { harness, workspace: None, host: Rc::default(), stale: true, clipboard: String::new(), memo: None }
    }

    /// At an address such as `data=moons&view=compare`, once the lab is idle. The backend is the CPU unless it says.
    pub fn at(address: &str) -> Self {
        let mut app = Self::blank();
        app.open(address);
        app.idle();
        app
    }

    /// With a small untrained model on a built-in set, once the lab is idle.
    pub fn small(data: &str) -> Self {
        let mut app = Self::blank();
        app.open_with(&format!("data={data}"), shrink);
        app.idle();
        app
    }

    /// On four samples of a pretrained model's chain of `steps` steps, paused at T.
    pub fn pretrained(data: &str, steps: usize) -> Self {
        let mut app = Self::blank();
        app.open(&format!("pretrained={data}"));
        app.session_mut().choices.count = 4;
        app.until(|status| status.ready);
        app.edit(|experiment| experiment.sampler.steps = steps);
        app.send("sample");
        app.idle();
        app
    }

    /// Goes to another address, with a new lab, and waits for nothing.
    pub fn open(&mut self, address: &str) {
        self.start(startup(address), TestHost::with_lab());
    }

    /// The same, with other settings for the address's untrained model.
    pub fn open_with(&mut self, address: &str, change: impl FnOnce(&mut Experiment)) {
        self.start(changed_startup(address, change), TestHost::with_lab());
    }

    /// Comes back later in the same browser, to a small untrained model on a built-in set.
    pub fn revisit(&mut self, data: &str) {
        self.start(changed_startup(&format!("data={data}"), shrink), self.host.next_visit());
        self.idle();
    }

    /// Goes to another address in the same browser.
    pub fn follow_link(&mut self, address: &str) {
        self.start(startup(address), self.host.next_visit());
        self.settle();
    }

    /// Goes to an address with no lab behind it, and returns what a lab would have been started with.
    pub fn open_without_lab(&mut self, address: &str) -> BackendSettings {
        self.start(startup(address), TestHost::default());
        self.host.backend.get().unwrap()
    }

    fn start(&mut self, startup: Startup, host: TestHost) {
        host.recorder.replace(self.memo.clone().map(Recorder::new));
        self.host = Rc::new(host);
        let workspace = Workspace::new(self.host.clone(), self.host.clone(), startup, self.host.saved_runs());
        let workspace = Rc::new(RefCell::new(workspace));
        self.harness.ctx.memory_mut(|memory| memory.data.clear());
        self.harness.state_mut().app = Some(App::new(&self.harness.ctx, workspace.clone(), Box::new(|_, _| ())));
        self.workspace = Some(workspace);
        self.stale = true;
    }
}

fn startup(address: &str) -> Startup {
    let get = |name: &str| {
        let mut pairs =
            address.split('&').chain(["backend=cpu"]).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
    };
    let mut startup = Startup::from_address(&get);
    startup.view.reduced_motion = true;
    startup
}

fn changed_startup(address: &str, change: impl FnOnce(&mut Experiment)) -> Startup {
    let mut startup = startup(address);
    startup.model = startup.model.changed(change);
    startup
}
