//! Everything that is open: the learner's run, and the runs that other tabs show beside it.

use std::collections::HashSet;
use std::rc::Rc;

use super::{Startup, Tab, View};
use crate::lab::runtime::protocol::{Command, Event, RunEvent, RunId};
use crate::lab::{Backend, BackendSettings, Experiment};
use crate::ui::break_it::Breakage;
use crate::ui::compare::Comparison;
use crate::ui::files::importing::{Import, OwnData};
use crate::ui::files::{FileHost, SavedRun};
use crate::ui::lessons::scenes::Classroom;
use crate::ui::session::client::Client;
use crate::ui::session::{DeviceStatus, LabLink, ModelSpec, Session, Shown};

/// After this many losses the CPU takes over, and after two more the page gives up.
const LOSSES_BEFORE_CPU: u32 = 2;

pub struct Workspace {
    pub client: Client,
    pub file_host: Rc<dyn FileHost>,
    backend: BackendSettings,
    losses: u32,
    pub device: DeviceStatus,
    pub view: View,
    /// The learner's own run.
    pub main: Session,
    /// A pretrained chain that holds the stage for as long as the run of this number is untouched.
    pub showcase: Option<(RunId, Session)>,
    pub classroom: Option<Classroom>,
    pub comparison: Option<Comparison>,
    pub breakage: Option<Breakage>,
    pub tour: Option<usize>,
    pub import: Option<Import>,
    pub own_data: Option<OwnData>,
    /// Autosaves of earlier visits, newest first.
    pub saved: Vec<SavedRun>,
    /// What has happened that the learner should know, until it is dismissed.
    pub news: Option<String>,
    /// The keys that are in the blob store, to be forgotten once nothing needs them.
    pub stored_keys: HashSet<String>,
    /// A link's settings, waiting for the data that the link could not carry.
    pub linked: Option<Experiment>,
    /// The blob store's key for a model that came from an autosave, and that autosave's slot.
    pub restored: Option<(String, String)>,
    pub bench: Option<String>,
}

impl Workspace {
    pub fn new(link: Rc<dyn LabLink>, file_host: Rc<dyn FileHost>, startup: Startup, saved: Vec<SavedRun>) -> Self {
        let client = Client::new(link);
        let Startup { backend, view, .. } = startup.clone();
        client.link.send(Command::Start(backend));
        let showcase = (startup.is_plain && saved.is_empty()).then(|| {
            let mut session = Session::open(&client, ModelSpec::pretrained("spiral"), false);
            session.autoplay = !view.calm;
            session.choices.shown = Shown::State;
            session
        });
        let mut main = Session::open(&client, startup.change.clone(), true);
        main.autoplay = !view.calm && startup.cursor.is_none();
        let mut workspace = Self {
            showcase: showcase.map(|session| (main.training.id, session)),
            client,
            file_host,
            backend,
            losses: 0,
            device: DeviceStatus::default(),
            view,
            main,
            classroom: None,
            comparison: None,
            breakage: None,
            tour: None,
            import: None,
            own_data: None,
            saved,
            news: None,
            stored_keys: HashSet::new(),
            linked: None,
            restored: None,
            bench: None,
        };
        workspace.follow_link(startup);
        workspace
    }

    pub fn sessions(&mut self) -> impl Iterator<Item = &mut Session> {
        let showcase = self.showcase.iter_mut().map(|(_, session)| session);
        let lesson = self.classroom.iter_mut().flat_map(|classroom| &mut classroom.session);
        let compared =
            self.comparison.iter_mut().flat_map(|comparison| &mut comparison.sides).map(|side| &mut side.session);
        let broken = self.breakage.iter_mut().flat_map(|breakage| &mut breakage.sessions);
        std::iter::once(&mut self.main).chain(showcase).chain(lesson).chain(compared).chain(broken)
    }

    /// The session on Explore's stage.
    pub fn staged(&mut self) -> &mut Session {
        self.showcase.as_mut().map_or(&mut self.main, |(_, session)| session)
    }

    /// Takes in what has arrived, moves playback on by `seconds`, and asks the lab for what is missing.
    /// Returns whether the screen is due to change even if nothing more arrives.
    pub fn update(&mut self, seconds: f32) -> bool {
        let last_id = self.client.last_id();
        while let Some(event) = self.client.link.receive() {
            self.take(event);
        }
        while let Some(arrival) = self.file_host.arrival() {
            self.take_arrival(arrival);
        }
        self.showcase.take_if(|(run, _)| *run != self.main.training.id || self.main.training.has_been_commanded());
        self.open_tab();
        let device = self.device.clone();
        self.sessions().for_each(|session| session.device.clone_from(&device));
        self.classroom.iter_mut().for_each(Classroom::update);
        self.comparison.iter_mut().for_each(Comparison::update);
        self.breakage.iter_mut().for_each(Breakage::update);
        self.main.update(seconds);
        self.showcase.iter_mut().for_each(|(_, session)| session.update(seconds));
        self.classroom
            .iter_mut()
            .flat_map(|classroom| &mut classroom.session)
            .for_each(|session| session.update(seconds));
        self.breakage.iter_mut().for_each(|breakage| breakage.play(seconds));
        self.forget_unused_blobs();
        self.client.last_id() != last_id || self.sessions().any(|session| session.is_playing())
    }

    /// A lesson's and a slip's runs last only while they are in view. A comparison lasts until the next.
    fn open_tab(&mut self) {
        let view = &self.view;
        let client = &self.client;
        let scene = (view.tab == Tab::Lessons).then_some((view.lesson, view.tried));
        if scene != self.classroom.as_ref().map(|classroom| classroom.place) {
            self.classroom = scene.and_then(|place| Classroom::open(client, place, view.calm));
        }
        let slip = view.slip.filter(|_| view.tab == Tab::BreakIt);
        if slip != self.breakage.as_ref().map(|breakage| breakage.slip) {
            self.breakage = slip.map(|slip| Breakage::open(client, slip, view.calm));
        }
        if view.tab == Tab::Compare && self.comparison.is_none() {
            self.compare(crate::ui::compare::Preset::Schedules.experiments(&self.main));
        }
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Device { backend, description, tiles, lacks_webgpu } => {
                let notices = std::mem::take(&mut self.device.notices);
                self.device =
                    DeviceStatus { backend: Some(backend), description, tiles, lacks_webgpu, notices, failed: false };
            }
            Event::Notice(notice) => self.device.notices.push(notice),
            Event::Failed(error) => self.fail(error),
            Event::Lost(cause) => self.recover(&cause),
            Event::Read(job, preview) => self.take_preview(job, *preview),
            Event::Run(run, event) => {
                match event {
                    RunEvent::Kept(step) => self.take_snapshot(run, step),
                    RunEvent::Saved(saving, step) => self.hand_over(saving, step),
                    _ => {}
                }
                if let Some(session) = self.sessions().find(|session| session.training.id == run) {
                    session.take_run_event(event);
                }
            }
            Event::Job(job, event) => self
                .sessions()
                .find(|session| session.owns(job))
                .map_or((), |session| session.take_job_event(job, event)),
            Event::Bench(report) => self.bench = Some(report),
        }
    }

    fn fail(&mut self, error: String) {
        self.main.error = Some(error);
        self.device.failed = true;
        self.main.training.running = false;
        self.showcase = None;
        self.import = None;
        self.news = None;
    }

    /// Starts a new lab, and the learner's run in it from its last snapshot.
    fn recover(&mut self, cause: &str) {
        // A browser's own words may end in a full stop.
        let cause = cause.trim_end_matches('.');
        self.losses += 1;
        if self.losses >= LOSSES_BEFORE_CPU + 2 {
            return self.fail(format!("{cause}, and starting again has not helped. Reload the page to try once more"));
        }
        let step = self.main.training.kept.unwrap_or(0);
        let mut news = format!("{cause}. It was started again, and your run goes on from its snapshot of step {step}");
        if self.losses >= LOSSES_BEFORE_CPU && self.device.backend.as_deref() != Some("cpu") {
            self.backend.backend = Backend::Cpu;
            news += ". After two such faults, the CPU has taken over";
        }
        if self.comparison.take().is_some() {
            news += ". The comparison starts afresh";
        }
        self.showcase = None;
        self.classroom = None;
        self.breakage = None;
        self.client.link.restart();
        self.client.link.send(Command::Start(self.backend));
        self.main.reopen(self.main.training.origin.own_data.clone());
        // Files still being read may be what brought the lab down, so they are not tried again.
        if self.import.take_if(|import| import.preview.is_none()).is_some() {
            news += ". The files being read were not opened";
        }
        self.news = Some(news);
    }
}
