//! What the homework panel asks of the rest of the screen: to open a view, and to record the one on show.

use egui::{Context, Ui};

use super::link::ShareLink;
use super::{Startup, Workspace};
use crate::ui::explore::subtitle;
use crate::ui::figure::export::{capture_main_figure, captured_figure};
use crate::ui::homework::{Pin, Request, readings};
use crate::ui::lessons::LESSONS;
use crate::ui::packed::pack;
use crate::ui::session::Session;
use crate::ui::view::{Tab, View};
use crate::ui::widgets::Question;

/// Comes before the tab is drawn. Returns whether [`finish_pin`] is due after it.
pub fn show(ui: &mut Ui, workspace: &mut Workspace) -> bool {
    if workspace.view.embedded.is_some() {
        return false;
    }
    let is_at_rest =
        workspace.sessions().all(|session| session.is_ready() && !session.is_busy() && !session.is_playing());
    let request = workspace.homework.show(ui, is_at_rest);
    ask_before_opening(ui.ctx(), workspace);
    match request {
        Some(Request::OpenView(address)) => workspace.open_view(&address, false),
        Some(Request::TakeView(question)) => {
            let link = ShareLink::of(workspace);
            let view = link.url.split_once('#').map_or("", |(_, view)| view);
            workspace.homework.start_at(question, view.into());
            workspace.notice =
                (!link.left_out.is_empty()).then(|| format!("not in the starting view:\n{}", link.left_out.join("\n")));
        }
        Some(Request::Pin) => {
            capture_main_figure(ui.ctx());
            return true;
        }
        None => {}
    }
    false
}

pub fn finish_pin(context: &Context, workspace: &mut Workspace) {
    let ShareLink { url, left_out } = ShareLink::of(workspace);
    let Workspace { main, view, .. } = workspace;
    let data = &main.training.experiment.data;
    let caption = match view.tab {
        Tab::Explore => format!("{data} · {}", subtitle(main)),
        Tab::Objective => format!("{data} · Objective, {}", view.page),
        Tab::Flows => format!("{data} · Flows, {} · {} pairs", view.flows, main.training.experiment.coupling),
        Tab::Network => format!("{data} · Network"),
        Tab::Compare => format!("{data} · Compare"),
        Tab::BreakIt => "Break it".into(),
        Tab::Lessons if view.lesson == LESSONS.len() => "Glossary".into(),
        Tab::Lessons => format!("Lesson {}", view.lesson + 1),
    };
    let figure = captured_figure(context).map(|svg| pack(svg.as_bytes()));
    let numbers = readings(main, view);
    workspace.homework.pin(Pin { caption, figure, numbers, link: url, left_out });
}

fn ask_before_opening(context: &Context, workspace: &mut Workspace) {
    let text = "That view has a model of its own, so what you have trained will be lost.";
    let question = Question { title: "Discard the trained model?", text, verb: "Discard" };
    let Some(agreed) = workspace.proposed_view.as_ref().and_then(|_| question.ask(context)) else { return };
    if let Some(address) = workspace.proposed_view.take().filter(|_| agreed) {
        workspace.open_view(&address, true);
    }
}

impl Workspace {
    /// Goes to an address's parameters or fragment, with no reload. Unless the user has `agreed`, it asks first if that
    /// would lose training.
    pub(super) fn open_view(&mut self, address: &str, agreed: bool) {
        if address.is_empty() {
            return;
        }
        let get = |name: &str| {
            address
                .split('&')
                .filter_map(|pair| pair.split_once('='))
                .find(|pair| pair.0 == name)
                .map(|pair| pair.1.into())
        };
        let startup = Startup::from_address(&get);
        if let Some(error) = startup.errors.first() {
            self.notice = Some(format!("that view cannot be opened: {error}"));
            return;
        }
        let has_model = !startup.is_plain && !matches!(startup.view.tab, Tab::Lessons | Tab::BreakIt);
        let pair = startup.compared();
        let loses_work = self.main.training.holds_work() || (pair.is_some() && self.has_trained_comparison());
        if has_model && loses_work && !agreed {
            self.proposed_view = Some(address.into());
            return;
        }
        let View { lessons_done, large, dark, reduced_motion, .. } = self.view;
        self.view = View {
            lessons_done,
            large,
            dark,
            reduced_motion,
            embedded: self.view.embedded.take(),
            ..startup.view.clone()
        };
        if has_model {
            let edited_items = self.main.edited_items.clone();
            self.main = Session::open(&self.client, startup.model.clone(), true);
            self.main.edited_items = edited_items;
            self.comparison.take_if(|_| pair.is_some());
            self.linked_pair = pair;
            self.notice = startup.apply_to(&mut self.main, &mut self.files.importer);
        }
    }
}
