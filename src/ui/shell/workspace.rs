//! Everything that is open: the user's run, the runs that other tabs show beside it, and the files.

use std::rc::Rc;

use super::Startup;
use super::clipboard::Clipboard;
use super::device_dialog::DeviceDialog;
use super::recovery::Recovery;
use crate::lab::model::homework_file::HomeworkText;
use crate::lab::service::protocol::{Event, JobId, RunEvent, RunId};
use crate::lab::{Experiment, ShippedModel};
use crate::ui::break_it::SlipDemo;
use crate::ui::compare::{Comparison, Pairing, Preset};
use crate::ui::explore::Tour;
use crate::ui::files::{FileEvent, FileHost, Files, SavedRun, export};
use crate::ui::homework::{Destination, HomeworkPanel, OnShow};
use crate::ui::lessons::{DemoId, LessonDemo};
use crate::ui::session::client::Client;
use crate::ui::session::{Action, DemoView, DeviceStatus, EditedItems, LabLink, ModelSlot, ModelSpec, Session};
use crate::ui::view::{Tab, View};

pub struct Workspace {
    pub client: Client,
    recovery: Recovery,
    pub device: DeviceStatus,
    pub device_dialog: DeviceDialog,
    pub view: View,
    /// The user's own run.
    pub main: ModelSlot,
    /// They outlast the model that they were made for.
    pub edited_items: EditedItems,
    /// The run that a page opens on when its address asks for nothing.
    opening_run: Option<RunId>,
    pub tour: Tour,
    pub lesson_demo: Option<LessonDemo>,
    pub comparison: Option<Comparison>,
    /// The pair that a link asks to compare, until its data is open.
    linked_pair: Option<Pairing>,
    /// The step to which a pin has that pair trained.
    linked_step: Option<u32>,
    /// What a link shows of a lesson's or a slip's model, until that is opened.
    linked_demo: Option<DemoView>,
    pub slip_demo: Option<SlipDemo>,
    pub files: Files,
    pub(super) clipboard: Clipboard,
    pub homework: HomeworkPanel,
    /// A view that would replace a trained model, until the user decides.
    pub(super) proposed_view: Option<Destination>,
    /// What has happened that the user should know, until it is dismissed.
    pub notice: Option<String>,
    /// The last benchmark's report, as JSON.
    pub bench: Option<String>,
}

impl Workspace {
    pub fn new(link: Rc<dyn LabLink>, file_host: Rc<dyn FileHost>, startup: Startup, saved: Vec<SavedRun>) -> Self {
        let client = Client::new(link);
        let recovery = Recovery::start_lab(&client, startup.backend);
        let view = startup.view.clone();
        let opening = ShippedModel::nearest(&startup.model.data, None).filter(|_| startup.is_plain);
        let mut main = ModelSlot::new(
            &client,
            opening.map_or_else(|| startup.model.clone(), |best| ModelSpec::pretrained(best.name)),
            true,
        );
        main.autoplay = !view.reduced_motion && !startup.sets_cursor();
        let opening_run = opening.map(|_| main.run_id());
        let homework = HomeworkPanel::new(file_host.clone());
        let set = startup.homework.clone();
        let is_plain = startup.is_plain;
        let mut files = Files::new(&client, file_host, saved);
        let linked_pair = startup.compared();
        let linked_demo = startup.demo();
        startup.apply_to(&mut main, &mut files);
        let mut workspace = Self {
            client,
            recovery,
            homework,
            proposed_view: None,
            device: DeviceStatus::default(),
            device_dialog: DeviceDialog::default(),
            view,
            main,
            opening_run,
            tour: Tour::default(),
            lesson_demo: None,
            comparison: None,
            linked_pair,
            linked_step: None,
            linked_demo,
            edited_items: EditedItems::default(),
            slip_demo: None,
            files,
            clipboard: Clipboard::default(),
            notice: None,
            bench: None,
        };
        if let Some(view) = set.map(|set| workspace.homework.open(set)).filter(|_| is_plain) {
            workspace.open_view(view, false);
        }
        workspace
    }

    pub fn models(&mut self) -> impl Iterator<Item = &mut ModelSlot> {
        std::iter::once(&mut self.main)
            .chain(self.lesson_demo.iter_mut().flat_map(|demo| &mut demo.model))
            .chain(self.comparison.iter_mut().flat_map(Comparison::models))
            .chain(self.slip_demo.iter_mut().flat_map(SlipDemo::models))
    }

    /// The model of the lesson or the slip in view, once it is open.
    pub fn demo_session(&self) -> Option<&Session> {
        let lesson = self.lesson_demo.as_ref().and_then(|demo| demo.model.as_ref()?.session());
        lesson.or_else(|| Some(self.slip_demo.as_ref()?.opened()?.leader()))
    }

    /// Whether the pretrained model that the page opened on is still there, with none of the user's training.
    pub fn is_on_opening_model(&self) -> bool {
        self.opening_run == Some(self.main.run_id()) && !self.main.holds_work()
    }

    /// There is nothing until the user's model is open.
    pub fn on_show(&self) -> Option<OnShow<'_>> {
        Some(OnShow {
            view: &self.view,
            main: self.main.session()?,
            demo: self.demo_session(),
            break_it: self.slip_demo.as_ref().and_then(SlipDemo::opened),
            lesson: self.lesson_demo.as_ref().map(|demo| demo.spec.kind),
            comparison: self.comparison.as_ref(),
        })
    }

    /// One that no pin holds.
    pub(super) fn has_trained_model(&self) -> bool {
        self.main.holds_work() && !self.files.importer.is_as_pinned(&self.main)
    }

    /// No autosave holds one.
    pub fn has_trained_comparison(&self) -> bool {
        self.comparison.as_ref().is_some_and(Comparison::holds_work)
    }

    /// Whether the user is being asked before some work is lost.
    #[cfg(any(test, target_arch = "wasm32"))]
    pub fn is_asking(&self) -> bool {
        let compares = self.comparison.as_ref().is_some_and(|comparison| comparison.proposed.is_some());
        compares || self.proposed_view.is_some() || self.main.proposed.is_some() || self.files.is_asking()
    }

    pub fn go_to_tour_stop(&mut self, stop: usize) {
        self.tour.go_to(stop, &mut self.main, &mut self.view);
    }

    /// Goes to an address's parameters or fragment, with no reload, in place of every earlier choice. Unless the user
    /// has `agreed`, it asks first if that would lose training.
    pub(super) fn open_view(&mut self, destination: Destination, agreed: bool) {
        let address = &destination.address;
        if address.is_empty() {
            return;
        }
        let pairs = || address.split('&').filter_map(|pair| pair.split_once('='));
        let mut startup = Startup::from_address(&|name| pairs().find(|pair| pair.0 == name).map(|pair| pair.1.into()));
        if let Some(error) = startup.errors.first() {
            self.notice = Some(format!("that view cannot be opened: {error}"));
            return;
        }
        // A question that names a mistake must not open on its outcome.
        startup.view.predicting |= pairs().any(|(name, _)| name == "slip");
        for (line, text) in startup.view.lines.iter_mut().filter(|(_, text)| text.trim().is_empty()) {
            *text = destination.formulas.get(line).cloned().unwrap_or_default();
        }
        let shows_main = startup.view.tab.shows_users_model();
        let has_model = shows_main && !startup.is_plain;
        let pair = startup.compared();
        let loses_work = self.has_trained_model() || (pair.is_some() && self.has_trained_comparison());
        if has_model && loses_work && !agreed {
            self.proposed_view = Some(destination);
            return;
        }
        self.view.replace_with(startup.view.clone());
        self.lesson_demo = None;
        self.slip_demo = None;
        self.linked_demo = startup.demo();
        self.comparison.take_if(|comparison| (has_model && pair.is_some()) || !comparison.holds_work());
        if has_model {
            self.files.importer.drop_link();
            self.files.hub.cancel();
            startup.trained = destination.trained;
            self.linked_step = destination.compared_step;
            self.main = ModelSlot::new(&self.client, startup.model.clone(), true);
            self.linked_pair = pair;
            self.notice = None;
            startup.apply_to(&mut self.main, &mut self.files);
        } else if shows_main {
            self.main.carry_out(Action::ShowUsual);
        }
    }

    /// Carries out what panels have sent, takes in what has arrived, moves playback on by `seconds`, and asks the lab
    /// for what is missing. Returns whether the screen is due to change even if nothing more arrives.
    pub fn update(&mut self, seconds: f32) -> bool {
        let last_id = self.client.last_id();
        let has_acted = self.models().fold(false, |has_acted, model| model.carry_out_sent() | has_acted);
        while let Some(event) = self.client.link.receive() {
            self.take_lab_event(event);
        }
        while let Some(event) = self.files.host.next_event() {
            self.take_file_event(event);
        }

        self.homework.keep();
        self.open_tab_runs();
        if self.device.failed {
            self.models().for_each(ModelSlot::abandon);
        }
        self.comparison.iter_mut().for_each(Comparison::update);
        self.main.update(seconds);

        self.lesson_demo.iter_mut().for_each(|demo| demo.update(seconds));
        self.slip_demo.iter_mut().for_each(|demo| demo.update(seconds));
        let in_use = self.models().flat_map(|model| Vec::from_iter(model.blobs())).collect();
        self.files.forget_unused_blobs(in_use);
        let is_moving = self.models().any(|model| model.session().is_some_and(|session| session.stage().is_moving()));
        has_acted || self.client.last_id() != last_id || is_moving
    }

    /// A lesson's and a slip's runs last only while they are in view. A comparison lasts until the next.
    fn open_tab_runs(&mut self) {
        let view = &self.view;
        let client = &self.client;
        let linked = self.linked_demo.take();
        let lesson = (view.tab == Tab::Lessons).then_some(DemoId { lesson: view.lesson, tried: view.tried });
        if lesson != self.lesson_demo.as_ref().map(|demo| demo.id) {
            self.lesson_demo = lesson.and_then(|id| LessonDemo::open(client, id, linked.clone(), view.reduced_motion));
        }
        let slip = (view.tab == Tab::BreakIt).then_some(view.slip);
        if slip != self.slip_demo.as_ref().map(|demo| demo.slip) {
            self.slip_demo = slip.map(|slip| SlipDemo::open(client, slip, linked, view.reduced_motion));
        }
        self.slip_demo.iter_mut().for_each(|demo| demo.follow(&view.lines));
        if view.tab == Tab::Compare {
            self.open_comparison();
        }
    }

    /// Until it has been trained, a comparison follows the user's data.
    fn open_comparison(&mut self) {
        let main = self
            .main
            .session()
            .filter(|main| main.data.is_real() && main.training.source.is_none())
            .map(|main| &main.training);
        let linked = self.linked_pair.take_if(|_| main.is_some() && !self.files.importer.holds_link());
        self.comparison
            .take_if(|pair| !pair.holds_work() && (linked.is_some() || !pair.is_on_data_of(self.main.origin())));
        let Some(main) = main.filter(|_| self.comparison.is_none()) else { return };
        let data = &main.experiment.data;
        let linked = linked
            .map(|pair| Pairing {
                experiments: pair.experiments.map(|experiment| Experiment { data: data.clone(), ..experiment }),
                ..pair
            })
            .filter(|pair| pair.experiments.iter().all(|experiment| experiment.validate(main.origin.shape).is_ok()));
        let replayed_step = self.linked_step.take_if(|_| linked.is_some());
        let mut comparison =
            Comparison::open(main, linked.unwrap_or_else(|| Pairing::once(Preset::Schedules.experiments(main))));
        replayed_step.into_iter().for_each(|step| comparison.replay(step));
        self.comparison = Some(comparison);
    }

    fn take_file_event(&mut self, event: FileEvent) {
        match event {
            FileEvent::Files(inputs) => self.files.importer.open_files(inputs, &self.main),
            FileEvent::Restored(run, inputs) => self.files.importer.open_autosave(run, inputs),
            FileEvent::Hub(request, event) => self.files.take_hub_event(request, event, &mut self.main, &mut self.view),
            FileEvent::HomeworkKept => self.homework.refresh(),
            FileEvent::Notice(notice) => self.notice = Some(notice),
            FileEvent::Copied => self.clipboard.has_copied = true,
            FileEvent::NotPersistent => self.files.autosaves.may_be_cleared = true,
        }
    }

    fn take_lab_event(&mut self, event: Event) {
        self.device_dialog.observe(&event);
        match event {
            Event::Device { backend, description, tiles, is_hardware_gpu, lacks_webgpu } => {
                self.client.has_hardware_gpu.set(is_hardware_gpu);
                let notices = std::mem::take(&mut self.device.notices);
                self.device =
                    DeviceStatus { backend: Some(backend), description, tiles, lacks_webgpu, notices, failed: false };
            }
            Event::Notice(notice) => self.device.notices.push(notice),
            Event::Failed(error) => self.fail(error),
            Event::Lost(cause) => match self.recovery.record_loss(&cause, &self.main, &self.device) {
                Ok(notice) => self.restart_lab(notice),
                Err(error) => self.fail(error),
            },
            Event::Read(job, preview) => match &preview.homework {
                Some(text) => self.take_homework(job, text),
                None => self.files.take_preview(job, *preview, &mut self.main, &mut self.view),
            },
            Event::Run(run, event) => self.take_run_event(run, event),
            Event::Job(job, event) => {
                if let Some(session) =
                    self.models().filter_map(ModelSlot::session_mut).find(|session| session.jobs.awaits(job))
                {
                    session.jobs.take(job, event);
                }
            }
            Event::Bench(report) => self.bench = Some(report),
            Event::DeviceReport(..) => {}
        }
    }

    fn take_homework(&mut self, job: JobId, text: &HomeworkText) {
        if self.files.importer.pending.take_if(|import| import.is_for(job)).is_none() {
            return;
        }
        match self.homework.open_file(text) {
            Ok(view) => view.into_iter().for_each(|view| self.open_view(view, false)),
            Err(error) => self.notice = Some(error),
        }
    }

    fn take_run_event(&mut self, run: RunId, event: RunEvent) {
        if let RunEvent::Saved(saving, step) = event {
            export::save_model_file(&*self.files.host, &self.main, saving, step);
        }
        let is_snapshot = matches!(event, RunEvent::Stored(_));
        if let Some(model) = self.models().find(|model| model.run_id() == run) {
            model.take_run_event(event);
        }
        if is_snapshot {
            self.files.take_snapshot(run, &self.main);
        }
    }

    fn fail(&mut self, error: String) {
        self.main.error = Some(error);
        self.device.failed = true;

        self.files.importer.pending = None;
        self.notice = None;
    }

    /// The user's run and the comparison are carried over. The tab in view opens its own again.
    fn restart_lab(&mut self, mut notice: String) {
        let was_on_opening_model = self.is_on_opening_model();
        self.lesson_demo = None;
        self.slip_demo = None;
        self.recovery.restart_lab(&self.client, &mut self.main);
        self.opening_run = was_on_opening_model.then_some(self.main.run_id());
        self.comparison.iter_mut().flat_map(Comparison::models).for_each(ModelSlot::reopen);
        // Files still being read may be what brought the lab down, so they are not tried again.
        if self.files.importer.pending.take_if(|import| import.is_being_read()).is_some() {
            notice += ". The files being read were not opened";
        }
        self.notice = Some(notice);
    }
}
