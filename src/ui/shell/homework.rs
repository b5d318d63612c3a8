//! What the homework panel asks of the rest of the screen: to open a view, and to record the one on show.

use egui::{Context, Ui};

use super::Workspace;
use super::link::ShareLink;
use crate::ui::explore::subtitle;
use crate::ui::figure::export::{capture_main_figure, captured_figure};
use crate::ui::homework::{Pin, Request, readings};
use crate::ui::lessons::place_of;
use crate::ui::packed::pack;

use crate::ui::view::Tab;
use crate::ui::widgets::Question;

/// Comes before the tab is drawn. Returns whether [`finish_pin`] is due after it.
pub fn show(ui: &mut Ui, workspace: &mut Workspace) -> bool {
    if workspace.view.embedded.is_some() {
        return false;
    }
    let is_at_rest = workspace.models().all(|model| model.is_ready() && !model.is_busy() && !model.is_playing());
    let request = workspace.homework.show(ui, is_at_rest);
    ask_before_opening(ui.ctx(), workspace);
    match request {
        Some(Request::OpenView(address)) => workspace.open_view(&address, false),
        Some(Request::TakeView(question)) => {
            let Some(link) = ShareLink::of(workspace) else {
                workspace.notice = Some("the model is not open yet, so there is no view to start at".into());
                return false;
            };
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
    let Some((ShareLink { url, left_out }, main)) = ShareLink::of(workspace).zip(workspace.main.session()) else {
        return;
    };
    let view = &workspace.view;
    let data = main.training.title();
    let caption = match view.tab {
        Tab::Explore => format!("{data} · {}", subtitle(main)),
        Tab::Objective => format!("{data} · Objective, {}", view.page),
        Tab::Flows => format!("{data} · Flows, {} · {} pairs", view.flows, main.training.experiment.coupling),
        Tab::Network => format!("{data} · Network"),
        Tab::Compare => format!("{data} · Compare"),
        Tab::BreakIt => "Break it".into(),
        Tab::Lessons => place_of(view.lesson).map_or("Glossary".into(), |place| format!("Lesson {}", place + 1)),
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
