//! The harness. Drawing is slow in a test build, so a frame is drawn only when a test looks at the screen or acts on it.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;
use std::time::{Duration, Instant};

use egui::accesskit::Toggled;
use egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Role, Shape, Theme, Vec2, WidgetRect};
use egui_kittest::kittest::NodeT as _;
use egui_kittest::{Harness, Node};
use image::RgbaImage;
use serde::Deserialize;

use super::host::{NamedFile, TestHost};
use super::{LAPTOP, pictures, shrink};
use crate::data::DataInfo;
use crate::lab::{BackendSettings, Experiment, Inspection};
use crate::ui::session::{ChainFrames, Direction, Measurement, Session, Topic};
use crate::ui::shell::{ShareLink, remote};
use crate::ui::{App, Startup, Workspace};

const PATIENCE: Duration = Duration::from_secs(240);
/// Menus and grids take a frame or two to find their size.
const MOST_FRAMES_TO_SETTLE: usize = 8;
/// What the screen says in place of a result that it is waiting for.
const PLACEHOLDERS: [&str; 6] =
    ["Loading ", "Computing…", "Fetching the weights", "fetching the weights", "Retracing", "Reading…"];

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
    pub loss: Option<f64>,
    pub t: f64,
    pub view: String,
}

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
}

/// Opening.
impl TestApp {
    pub fn blank() -> Self {
        let builder = Harness::builder().with_size(LAPTOP).with_theme(Theme::Light).with_max_steps(0);
        let harness = builder.renderer(pictures::renderer()).build_eframe(|_| Window::default());
        Self { harness, workspace: None, host: Rc::default(), stale: true, clipboard: String::new() }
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
        let mut startup = startup(address);
        let mut experiment = startup.model.experiment.clone();
        change(&mut experiment);
        startup.model = startup.model.with(experiment);
        self.start(startup, TestHost::with_lab());
    }

    /// Goes to an address with no lab behind it, and returns what a lab would have been started with.
    pub fn open_without_lab(&mut self, address: &str) -> BackendSettings {
        self.start(startup(address), TestHost::default());
        self.host.backend.get().unwrap()
    }

    fn start(&mut self, startup: Startup, host: TestHost) {
        self.host = Rc::new(host);
        let workspace =
            Rc::new(RefCell::new(Workspace::new(self.host.clone(), self.host.clone(), startup, Vec::new())));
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

/// Commands and waits. A wait that times out fails the test.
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
        let deadline = Instant::now() + PATIENCE;
        self.update();
        while !reached(self) {
            assert!(Instant::now() < deadline, "stuck at {:?}", self.status());
            std::thread::sleep(Duration::from_millis(2));
            self.update();
        }
    }

    #[track_caller]
    pub fn until(&mut self, reached: impl Fn(&Status) -> bool) -> Status {
        self.wait(|app| reached(&app.status()));
        self.status()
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

/// What the screen shows.
impl TestApp {
    fn draw(&mut self) {
        let layers = |app: &Self| app.harness.ctx.viewport(|viewport| viewport.prev_pass.widgets.layer_ids().len());
        let before = layers(self);
        self.harness.step();
        // A menu or a dialog is invisible in its first frame.
        self.stale = layers(self) > before.max(1);
        for command in &self.harness.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard.clone_from(text);
            }
        }
    }

    fn refresh(&mut self) {
        while self.stale {
            self.draw();
        }
    }

    /// Draws until egui has nothing left to move.
    fn draw_to_rest(&mut self) {
        self.draw();
        let moving = |app: &Self| app.harness.output().viewport_output[&egui::ViewportId::ROOT].repaint_delay.is_zero();
        for _ in 0..MOST_FRAMES_TO_SETTLE {
            if !moving(self) {
                return;
            }
            self.draw();
        }
        panic!("the screen keeps moving: {:?}", self.harness.ctx.repaint_causes());
    }

    pub fn context(&mut self) -> egui::Context {
        self.draw_to_rest();
        self.harness.ctx.clone()
    }

    pub fn resize(&mut self, size: Vec2) {
        self.harness.set_size(size);
        self.stale = true;
    }

    /// As when the system's theme changes.
    pub fn set_theme(&mut self, theme: Theme) {
        self.harness.ctx.set_theme(theme);
        self.stale = true;
    }

    /// Of two with one name, the later: a menu or a dialog comes after what it covers.
    fn node(&self, label: &str) -> Option<Node<'_>> {
        self.harness
            .root()
            .children_recursive()
            .filter(|node| node.accesskit_node().data().label() == Some(label))
            .last()
    }

    /// Whether there is a control of this name, in view or scrolled out of it.
    pub fn has(&mut self, label: &str) -> bool {
        self.refresh();
        self.node(label).is_some()
    }

    pub fn is_selected(&mut self, label: &str) -> bool {
        self.refresh();
        self.node(label).is_some_and(|node| node.accesskit_node().toggled() == Some(Toggled::True))
    }

    /// The name and the help of every control with this role.
    pub fn controls(&mut self, role: Role) -> Vec<(String, String)> {
        self.refresh();
        let nodes = self.harness.root().children_recursive().map(|node| node.accesskit_node());
        let nodes = nodes.filter(|node| node.role() == role);
        nodes.map(|node| (node.label().unwrap_or_default(), node.description().unwrap_or_default())).collect()
    }

    /// The labels, in view or not, and then every text that is painted.
    fn texts(&mut self) -> Vec<String> {
        self.refresh();
        let nodes = self.harness.root().children_recursive();
        let labels = nodes.filter(|node| node.accesskit_node().role() == Role::Label).filter_map(|node| node.value());
        let painted = self.harness.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
            Shape::Text(text) => Some(text.galley.text().to_owned()),
            _ => None,
        });
        labels.chain(painted).collect()
    }

    pub fn text_with(&mut self, part: &str) -> Option<String> {
        self.texts().into_iter().find(|text| text.contains(part))
    }

    pub fn shows(&mut self, part: &str) -> bool {
        self.text_with(part).is_some()
    }

    #[track_caller]
    pub fn assert_shows(&mut self, part: &str) {
        assert!(self.shows(part), "the screen does not say {part:?}, only {:?}", self.texts());
    }

    /// No error, no notice, and no placeholder where a result should be.
    #[track_caller]
    pub fn assert_complete(&mut self) {
        let is_placeholder = |text: &String| PLACEHOLDERS.iter().any(|placeholder| text.contains(placeholder));
        assert_eq!(self.texts().into_iter().find(is_placeholder), None);
        assert_eq!(self.errors(), [""; 0]);
        assert_eq!(self.status().notices, [""; 0]);
    }

    /// How many points and images are painted.
    pub fn marks(&mut self) -> usize {
        self.refresh();
        let corners = self.harness.output().shapes.iter().map(|clipped| match &clipped.shape {
            Shape::Mesh(mesh) => mesh.vertices.len(),
            _ => 0,
        });
        corners.sum::<usize>() / 4
    }

    /// The screen at rest. Every control on it must have a name.
    pub fn picture(&mut self) -> RgbaImage {
        self.draw_to_rest();
        self.harness.check_accessibility();
        self.harness.render().unwrap()
    }

    pub fn picture_of(&mut self, label: &str) -> RgbaImage {
        let picture = self.picture();
        let rect = self.node(label).unwrap_or_else(|| panic!("there is no {label:?}")).rect();
        let [left, top, width, height] = [rect.left(), rect.top(), rect.width(), rect.height()].map(|side| side as u32);
        image::imageops::crop_imm(&picture, left, top, width, height).to_image()
    }
}

fn press(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE }
}

/// Input. The pointer leaves after each act, so that nothing is left hovered.
impl TestApp {
    fn act(&mut self, events: impl IntoIterator<Item = Event>) {
        self.harness.state_mut().clicked = None;
        self.harness.input_mut().events.extend(events);
        self.draw();
        self.stale = true;
    }

    fn lift_pointer(&mut self) {
        self.harness.input_mut().events.push(Event::PointerGone);
    }

    fn widget(&self, label: &str) -> Option<WidgetRect> {
        let id = self.node(label)?.accesskit_node().locate().0;
        self.harness.ctx.viewport(|viewport| {
            let mut widgets = viewport.prev_pass.widgets.layers().flat_map(|(_, widgets)| widgets);
            widgets.find(|widget| widget.id.accesskit_id() == id).copied()
        })
    }

    /// An enabled control, scrolled into view.
    #[track_caller]
    fn reach(&mut self, label: &str) -> WidgetRect {
        self.refresh();
        for _ in 0..MOST_FRAMES_TO_SETTLE {
            match self.widget(label).filter(|widget| widget.enabled) {
                Some(widget) if widget.interact_rect.contains(widget.rect.center()) => return widget,
                Some(_) => self.node(label).unwrap().scroll_to_me(),
                None => {}
            }
            self.draw();
        }
        panic!("{label:?} is absent, disabled or out of reach, among {:?}", self.texts());
    }

    /// Turns the mouse wheel over a control until that is this far below the top of the screen.
    pub fn scroll(&mut self, label: &str, top: f32) {
        let rect = self.reach(label).rect;
        let wheel = Event::MouseWheel {
            unit: egui::MouseWheelUnit::Point,
            delta: Vec2::new(0.0, top - rect.top()),
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Trackpad,
            modifiers: Modifiers::NONE,
        };
        self.act([Event::PointerMoved(rect.center())]);
        self.act([wheel]);
        self.draw_to_rest();
        self.lift_pointer();
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.click_at(label, [0.5, 0.5]);
    }

    /// `place` is in shares of the control's width and height.
    #[track_caller]
    pub fn click_at(&mut self, label: &str, place: [f32; 2]) {
        let widget = self.reach(label);
        let pos = widget.rect.lerp_inside(Vec2::from(place));
        self.act([Event::PointerMoved(pos), press(pos, true), press(pos, false)]);
        assert_eq!(self.harness.state().clicked, Some(widget.id), "something covers {label:?}");
        self.lift_pointer();
    }

    #[track_caller]
    pub fn choose(&mut self, menu: &str, item: &str) {
        self.click(menu);
        self.click(item);
    }

    /// As a screen reader does, which need not bring it into view.
    pub fn activate(&mut self, label: &str) {
        self.refresh();
        self.node(label).unwrap_or_else(|| panic!("there is no {label:?}")).click_accesskit();
        self.act([]);
    }

    /// With the events that eframe makes of a finger.
    #[track_caller]
    pub fn tap(&mut self, label: &str) {
        let pos = self.reach(label).rect.center();
        let touch =
            |phase| Event::Touch { device_id: egui::TouchDeviceId(0), id: egui::TouchId(0), phase, pos, force: None };
        self.act([press(pos, true), touch(egui::TouchPhase::Start)]);
        self.act([press(pos, false), Event::PointerGone, touch(egui::TouchPhase::End)]);
    }

    /// Between two places, in shares of the control's width and height.
    #[track_caller]
    pub fn drag(&mut self, label: &str, from: [f32; 2], to: [f32; 2]) {
        let rect = self.reach(label).rect;
        let [from, to] = [from, to].map(|place| rect.lerp_inside(Vec2::from(place)));
        self.act([Event::PointerMoved(from), press(from, true)]);
        self.act([Event::PointerMoved(to)]);
        self.act([press(to, false)]);
        self.lift_pointer();
    }

    pub fn press(&mut self, key: Key) {
        self.refresh();
        let event =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
        self.act([true, false].map(event));
    }

    /// Types into a number field.
    #[track_caller]
    pub fn enter(&mut self, label: &str, text: &str) {
        self.click(label);
        self.refresh();
        self.harness.input_mut().events.push(Event::Text(text.into()));
        self.press(Key::Enter);
    }
}

/// What neither the screen nor the status gives, and settings that no control offers exactly.
impl TestApp {
    fn shared_workspace(&self) -> &RefCell<Workspace> {
        self.workspace.as_ref().expect("an address is open")
    }

    pub fn workspace(&self) -> Ref<'_, Workspace> {
        self.shared_workspace().borrow()
    }

    pub fn workspace_mut(&mut self) -> RefMut<'_, Workspace> {
        self.stale = true;
        self.shared_workspace().borrow_mut()
    }

    /// The user's own.
    pub fn session(&self) -> Ref<'_, Session> {
        Ref::map(self.workspace(), |workspace| &workspace.main)
    }

    pub fn session_mut(&mut self) -> RefMut<'_, Session> {
        RefMut::map(self.workspace_mut(), |workspace| &mut workspace.main)
    }

    pub fn lesson_session(&self) -> Ref<'_, Session> {
        Ref::map(self.workspace(), |workspace| workspace.lesson_demo.as_ref().unwrap().session.as_ref().unwrap())
    }

    /// Those of every session.
    fn errors(&self) -> Vec<String> {
        self.shared_workspace().borrow_mut().sessions().filter_map(|session| session.error.clone()).collect()
    }

    /// The fragment of a link to what is open, as an address, and what it leaves out.
    pub fn share(&self) -> (String, Vec<String>) {
        let link = ShareLink::of(&self.workspace());
        (link.url.split_once('#').unwrap().1.into(), link.left_out)
    }

    pub fn experiment(&self) -> Experiment {
        self.session().training.experiment.clone()
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Experiment)) {
        let mut experiment = self.experiment();
        change(&mut experiment);
        self.session_mut().edit(experiment);
    }

    pub fn data(&self) -> DataInfo {
        self.session().data.as_ref().unwrap().info.clone()
    }

    /// The step at which training stops by itself.
    pub fn set_budget(&mut self, step: u32) {
        self.session_mut().training.budget = step;
    }

    pub fn direction(&self) -> Direction {
        self.session().choices.direction
    }

    pub fn seek(&mut self, t: f64) {
        self.session_mut().seek(t);
    }

    pub fn follow(&mut self, item: usize) {
        self.session_mut().follow(item);
    }

    /// The chain on the stage.
    pub fn chain(&self) -> Option<Ref<'_, ChainFrames>> {
        Ref::filter_map(self.session(), Session::main_chain).ok()
    }

    /// The t of each of its frames.
    pub fn times(&self) -> Vec<f64> {
        self.chain().unwrap().timeline.visits.iter().map(|visit| visit.level.time).collect()
    }

    /// One item of the frame at the cursor, as the stage has it.
    pub fn on_stage(&self, item: usize) -> Vec<f32> {
        let chain = self.chain().unwrap();
        chain.frames[chain.timeline.index_of(self.session().cursor())].x.items(item..item + 1)
    }

    /// The reverse step that the inspector shows.
    pub fn inspection(&self) -> Option<Inspection> {
        self.session().inspection()
    }

    /// The t that it starts from.
    pub fn inspected_t(&self) -> Option<f64> {
        self.inspection().map(|inspection| inspection.step.from.time)
    }

    pub fn measurement(&self, topic: Topic) -> Option<std::sync::Arc<Measurement>> {
        self.session().jobs.measurement(topic).cloned()
    }
}
