//! The workspace against a real lab on a thread, with the screen drawn off screen at every turn.

mod explore;
mod files;
mod lessons;
mod links;
mod plain_page;
mod tabs;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::break_it::*;
use super::compare::*;
use super::explore::TOUR_STOPS;
use super::files::*;
use super::lessons::LESSONS;
use super::session::*;
use super::shell::*;
use super::view::*;
use super::widgets::theme;
use crate::lab::Experiment;
use crate::lab::model::import::FileContents;
use crate::lab::runtime::protocol::{Command, Event};
use crate::native::{BlobStore, LabThread};

/// A lab whose death can be staged, and a file host that keeps what it is handed.
struct TestHost {
    lab: LabThread,
    blobs: BlobStore,
    staged: RefCell<Option<Event>>,
    files: RefCell<Vec<(String, Vec<u8>)>>,
}

impl LabLink for TestHost {
    fn send(&self, command: Command) {
        self.lab.send(command);
    }

    fn receive(&self) -> Option<Event> {
        self.staged.take().or_else(|| self.lab.receive())
    }

    fn restart(&self) {
        self.lab.restart();
    }
}

impl FileHost for TestHost {
    fn choose(&self, _: bool) {
        unreachable!("no test opens a dialog")
    }

    fn save(&self, name: &str, contents: FileContents) {
        let FileContents::Stored(key) = contents else { unreachable!("only the app offers bytes") };
        self.files.borrow_mut().push((name.into(), self.blobs.fetch(&key).unwrap()));
    }

    fn forget(&self, key: &str) {
        self.blobs.forget(key);
    }

    fn next_event(&self) -> Option<FileEvent> {
        None
    }
}

struct Rig {
    workspace: Workspace,
    host: Rc<TestHost>,
    screen: Screen,
    context: egui::Context,
    size: egui::Vec2,
}

impl Rig {
    /// As the page opens at an address with these parameters, on the CPU.
    fn at(parameters: &[(&str, &str)]) -> Self {
        let get = |name: &str| {
            parameters.iter().chain(&[("backend", "cpu")]).find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
        };
        let mut startup = Startup::from_address(&get);
        let blobs = BlobStore::default();
        startup.view.reduced_motion = true;
        let lab = LabThread::new(blobs.clone(), Arc::new(|| ()));
        let host = Rc::new(TestHost { lab, blobs, staged: RefCell::default(), files: RefCell::default() });
        let workspace = Workspace::new(host.clone(), host.clone(), startup, Vec::new());
        let mut rig = Self {
            workspace,
            host,
            screen: Screen::default(),
            context: egui::Context::default(),
            size: egui::vec2(1280.0, 720.0),
        };
        theme::install(&rig.context, true);
        rig.settle();
        rig
    }

    fn open(data: &str) -> Self {
        Self::at(&[("data", data)])
    }

    /// On a pretrained model's chain of `steps` steps, paused at T.
    fn pretrained(data: &str, steps: usize) -> Self {
        let mut rig = Self::open(data);
        rig.workspace.main.apply(ModelSpec::pretrained(data));
        rig.workspace.main.choices.count = 4;
        rig.until(Session::is_ready);
        rig.edit(|experiment| experiment.sampler.steps = steps);
        rig.workspace.main.sample();
        rig.settle();
        rig
    }

    /// Drawing panics on a formula that cannot be typeset, and this on a character that no font has.
    fn draw(&mut self) {
        let input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, self.size)),
            ..Default::default()
        };
        let mut output = self.context.run_ui(input, |ui| self.screen.show(ui, &mut self.workspace));
        output.textures_delta.clear();
        for shape in &output.shapes {
            if let egui::Shape::Text(text) = &shape.shape
                && text.galley.job.sections[0].format.font_id.family == egui::FontFamily::Proportional
            {
                self.check_glyphs(text.galley.text());
            }
        }
    }

    fn check_glyphs(&self, text: &str) {
        let lacks = |&c: &char| !c.is_ascii() && !self.context.fonts_mut(|fonts| fonts.has_glyph(&theme::small(), c));
        assert_eq!(text.chars().find(lacks), None, "in {text}");
    }

    fn wait(&mut self, reached: impl Fn(&mut Workspace) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(240);
        self.workspace.update(0.0);
        while !reached(&mut self.workspace) {
            assert!(Instant::now() < deadline, "stuck at {}", remote::status(&mut self.workspace));
            std::thread::sleep(Duration::from_millis(1));
            self.workspace.update(0.0);
        }
        self.draw();
    }

    fn until(&mut self, reached: impl Fn(&Session) -> bool) {
        self.wait(|workspace| reached(&workspace.main));
    }

    /// Until the lab has nothing to do, and drawing asks for nothing more.
    fn settle(&mut self) {
        loop {
            self.wait(|workspace| remote::is_ready(workspace) && !remote::is_busy(workspace));
            self.workspace.update(0.0);
            if !remote::is_busy(&mut self.workspace) {
                return;
            }
        }
    }

    fn edit(&mut self, change: impl FnOnce(&mut Experiment)) {
        let mut experiment = self.workspace.main.training.experiment.clone();
        change(&mut experiment);
        self.workspace.main.edit(experiment);
    }

    fn train(&mut self, steps: u32) {
        self.workspace.main.training.budget = self.workspace.main.training.step() + steps;
        self.workspace.main.train();
        self.settle();
    }

    /// One item of the frame at the cursor, as the stage has it.
    fn on_stage(&self, item: usize) -> Vec<f32> {
        let chain = self.workspace.main.main_chain().unwrap();
        chain.frames[chain.timeline.index_of(self.workspace.main.cursor())].x.items(item..item + 1)
    }
}

fn mean(values: impl IntoIterator<Item = f32>) -> f64 {
    values.into_iter().map(f64::from).collect::<crate::lab::measure::evaluation::Mean>().value
}

fn last_frame(chain: &ChainFrames) -> Vec<f32> {
    chain.frames.last().unwrap().x.items(0..chain.count())
}
