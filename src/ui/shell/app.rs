//! The workspace and the screen as an eframe application.

use std::cell::RefCell;
use std::rc::Rc;

use super::finished_work::FinishedWork;
use super::link::AddressFollower;
use super::questions::Closing;
use super::{Screen, Workspace};
use crate::lab::model::import::FileContents;
use crate::ui::figure::description;
use crate::ui::session::ModelSlot;
use crate::ui::widgets::{announcements, focus, offered_files, theme};

/// What the host does before each frame.
pub type BeforeFrame = Box<dyn FnMut(&egui::Context, &mut Workspace)>;

pub struct App {
    /// Shared, so that it outlives a lost drawing context.
    workspace: Rc<RefCell<Workspace>>,
    screen: Screen,
    address: AddressFollower,
    closing: Closing,
    finished_work: FinishedWork,
    before_frame: BeforeFrame,
}

impl App {
    pub fn new(context: &egui::Context, workspace: Rc<RefCell<Workspace>>, before_frame: BeforeFrame) -> Self {
        theme::install(context, workspace.borrow().view.reduced_motion);
        Self {
            workspace,
            screen: Screen::default(),
            address: AddressFollower::default(),
            closing: Closing::default(),
            finished_work: FinishedWork::default(),
            before_frame,
        }
    }
}

impl eframe::App for App {
    /// It shows between panels whose edges fall inside a pixel.
    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }

    /// Runs in a hidden tab too, so the lab's events never pile up.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        let workspace = &mut self.workspace.borrow_mut();
        workspace.update(context.input(|input| input.stable_dt).min(0.25));
        // Before the frame, so that each preview takes only one. egui wakes a frame's length early.
        let (now, early) = context.input(|input| (input.time, input.predicted_dt));
        let sessions = workspace.models().filter_map(ModelSlot::session_mut);
        for session in sessions.filter(|session| session.stage().is_live()) {
            let left = session.training.previews.pass_on(now);
            left.into_iter().for_each(|left| context.request_repaint_after_secs(left as f32 + early));
        }
        (self.before_frame)(context, workspace);
        self.closing.intercept(context, workspace);
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let workspace = &mut self.workspace.borrow_mut();
        focus::scroll(ui.ctx());
        self.screen.show(ui, workspace);
        self.closing.ask(ui.ctx());
        let host = workspace.files.host.clone();
        workspace.clipboard.show(ui.ctx(), &*host);
        self.finished_work.announce(ui.ctx(), workspace);
        focus::ring(ui);
        description::publish(ui.ctx());
        announcements::publish(ui);
        self.address.update(ui.ctx(), workspace);
        for (name, bytes) in offered_files(ui.ctx()) {
            workspace.files.host.save(&name, FileContents::Inline(bytes));
        }
        // A click may have asked for a new chain; the next frame shows that it is on its way.
        if workspace.update(0.0) {
            ui.ctx().request_repaint();
        }
    }
}
