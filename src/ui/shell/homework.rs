//! What the homework panel asks of the rest of the screen: to open a view, to record the one on show, and to open each
//! pin of a hand-in afresh.

use egui::{Context, TextEdit, Ui};

use super::Workspace;
use super::link::ShareLink;
use crate::ui::figure::export::{capture_main_figure, captured_figure};
use crate::ui::homework::{CarriedModel, Pin, Recomputed, Request, Retyping, caption, readings};
use crate::ui::packed::pack;
use crate::ui::view::{Lines, Tab};
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::{Question, announce, button};

/// Work that takes several frames, since a panel asks for its measurements as it is drawn.
#[derive(Clone, Copy, Default, PartialEq)]
enum Task {
    #[default]
    None,
    Pinning,
    AskingToRecompute,
    Recomputing,
}

#[derive(Default)]
pub struct HomeworkTasks {
    task: Task,
    /// Whether the view was at rest when this frame began.
    was_at_rest: bool,
    /// Break it's own lines at that time, unless a mistake's were on show.
    lines: Lines,
    /// Whether the pin that is being recomputed is of a model on the Hub, which the marker may decline to download.
    needs_hub: bool,
}

impl HomeworkTasks {
    /// Comes before the tab is drawn.
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        if workspace.view.embedded.is_some() {
            return;
        }
        let can_pin = is_at_rest(workspace) && workspace.models().all(|model| model.is_ready());
        let has_own_lines = workspace.view.tab == Tab::BreakIt && workspace.view.slip.is_none();
        let request = workspace.homework.show(ui, can_pin, has_own_lines.then_some(&workspace.view.lines));
        ask_before_opening(ui.ctx(), workspace);
        match request {
            Some(Request::Open(destination)) => workspace.open_view(destination, false),
            Some(Request::TakeView(question)) => take_view(workspace, question),
            Some(Request::Pin) => self.task = Task::Pinning,
            Some(Request::Recompute) => self.task = Task::AskingToRecompute,
            Some(Request::Retype(Retyping { line, before, after })) => {
                if let Some(text) = workspace.view.lines.get_mut(&line).filter(|text| **text == before) {
                    *text = after;
                }
            }
            Some(Request::Notice(notice)) => workspace.notice = Some(notice),
            None => {}
        }
        if self.task == Task::AskingToRecompute {
            match may_recompute(ui.ctx(), workspace) {
                Some(true) => self.open_next_pin(workspace),
                Some(false) => self.task = Task::None,
                None => {}
            }
        }
        self.lines = if workspace.view.slip.is_none() { workspace.view.lines.clone() } else { Lines::new() };
        self.was_at_rest = is_at_rest(workspace);
        if self.was_at_rest && self.task == Task::Pinning {
            capture_main_figure(ui.ctx());
        }
    }

    /// Comes after the tab is drawn.
    pub fn finish(&mut self, context: &Context, workspace: &mut Workspace) {
        self.follow_typing(context, workspace);
        if !matches!(self.task, Task::Pinning | Task::Recomputing) {
            return;
        }
        let figure = captured_figure(context);
        if self.was_at_rest {
            workspace.on_show().into_iter().for_each(|shown| shown.bring_up_to_date());
            let has_asked_for_more = workspace.update(0.0);
            if !has_asked_for_more && is_at_rest(workspace) {
                self.read_view(context, workspace, figure);
            }
            context.request_repaint();
        }
        match self.task {
            Task::Pinning => self.wait_for_pin(context),
            Task::Recomputing => self.wait_for_recomputing(context, workspace),
            Task::None | Task::AskingToRecompute => {}
        }
    }

    /// Only typing changes an answer, and no button that replaces the lines.
    fn follow_typing(&mut self, context: &Context, workspace: &mut Workspace) {
        let focused = context.memory(|memory| memory.focused());
        if focused.and_then(|id| TextEdit::load_state(context, id)).is_none() {
            return;
        }
        for (line, before) in std::mem::take(&mut self.lines) {
            if let Some(after) = workspace.view.lines.get(&line).filter(|after| **after != before).cloned() {
                workspace.homework.retype(Retyping { line, before, after });
                context.request_repaint();
            }
        }
    }

    fn read_view(&mut self, context: &Context, workspace: &mut Workspace, figure: Option<String>) {
        if self.task == Task::Pinning {
            self.task = Task::None;
            pin(workspace, figure);
            announce(context, "Pinned.");
        } else {
            let lacks_model = self.needs_hub && workspace.main.session().is_some_and(|it| it.training.source.is_none());
            let outcome = if lacks_model { Err("its model was not downloaded".into()) } else { recomputed(workspace) };
            self.record(workspace, outcome);
        }
    }

    fn record(&mut self, workspace: &mut Workspace, outcome: Result<Recomputed, String>) {
        if let Some(marking) = &mut workspace.homework.marking {
            marking.record(outcome);
        }
        self.open_next_pin(workspace);
    }

    fn open_next_pin(&mut self, workspace: &mut Workspace) {
        self.task = Task::None;
        while let Some(marking) = &mut workspace.homework.marking {
            match marking.next_destination() {
                Some(Ok(destination)) => {
                    self.task = Task::Recomputing;
                    workspace.notice = None;
                    workspace.open_view(destination, true);
                    self.needs_hub = workspace.files.hub.is_pending();
                    return;
                }
                Some(Err(cause)) => marking.record(Err(cause)),
                None => return,
            }
        }
    }

    /// A dialog, so that the view stays as it is meanwhile.
    fn wait_for_pin(&mut self, context: &Context) {
        let goes_on = dialog(context, "Pinning", 310.0, |ui| {
            ui.label("Computing this view as your marker will see it.");
            !button(ui, "Cancel the pin", "")
        });
        if !goes_on {
            self.task = Task::None;
        }
    }

    fn wait_for_recomputing(&mut self, context: &Context, workspace: &mut Workspace) {
        let is_asking = workspace.files.hub.is_pending()
            || workspace.files.importer.pending.as_ref().is_some_and(|import| import.needs_a_decision());
        let Some(marking) = workspace.homework.marking.as_ref().filter(|_| !is_asking) else { return };
        let mut skips = false;
        let goes_on = dialog(context, "Recomputing the pins", 310.0, |ui| {
            ui.label(format!(
                "{}. Each is opened afresh, and its numbers are computed on this device.",
                marking.progress()
            ));
            let buttons = ui.horizontal(|ui| {
                skips = button(ui, "Skip this pin", "Go on to the next.");
                !button(ui, "Stop recomputing", "")
            });
            buttons.inner
        });
        if skips || !goes_on {
            workspace.comparison.iter_mut().for_each(|comparison| comparison.pause());
        }
        if !goes_on {
            self.task = Task::None;
        } else if skips {
            self.record(workspace, Err("you skipped it".into()));
        }
    }
}

fn is_at_rest(workspace: &mut Workspace) -> bool {
    workspace.files.importer.pending.is_none()
        && !workspace.files.hub.is_pending()
        && !workspace.comparison.as_ref().is_some_and(|comparison| comparison.is_busy())
        && workspace.models().all(|model| !model.is_busy() && !model.is_playing())
}

fn take_view(workspace: &mut Workspace, question: usize) {
    let Some(link) = ShareLink::of(workspace) else {
        workspace.notice = Some("the model is not open yet, so there is no view to start at".into());
        return;
    };
    let view = link.url.split_once('#').map_or("", |(_, view)| view);
    workspace.homework.start_at(question, view.into());
    workspace.notice =
        (!link.left_out.is_empty()).then(|| format!("not in the starting view:\n{}", link.left_out.join("\n")));
}

fn pin(workspace: &mut Workspace, figure: Option<String>) {
    let Some(shown) = workspace.on_show() else { return };
    let is_trained = shown.is_of_main() && shown.main.training.holds_work();
    let weights = shown.weights().filter(|_| is_trained);
    let carried = weights.and_then(|weights| CarriedModel::of(shown.main, weights, shown.shows_weights_before()));
    let link = if is_trained && carried.is_none() { ShareLink::of(workspace) } else { ShareLink::of_pin(workspace) };
    let Some(ShareLink { url, left_out }) = link else { return };
    let pin = Pin {
        caption: caption(shown),
        figure: figure.map(|svg| pack(svg.as_bytes())),
        numbers: readings(shown),
        link: url,
        left_out,
        model: None,
        compared_step: shown.compared_step().filter(|&step| step > 0),
    };
    workspace.homework.pin(pin, carried);
}

/// An error if the view on show is not the pin's.
fn recomputed(workspace: &mut Workspace) -> Result<Recomputed, String> {
    if let Some(notice) = workspace.notice.take() {
        return Err(notice);
    }
    if let Some(model) = workspace.models().find(|model| !model.is_ready()) {
        return Err(model.error.clone().unwrap_or("its model did not open".into()));
    }
    let importer = &workspace.files.importer;
    if importer.holds_link() && workspace.view.tab.shows_users_model() {
        return Err(importer
            .awaited_data()
            .map_or("its model was not opened".into(), |data| format!("it needs {data}")));
    }
    let shown = workspace.on_show().ok_or("its model did not open")?;
    Ok(Recomputed { caption: caption(shown), numbers: readings(shown) })
}

/// Has no answer while the user is being asked.
fn may_recompute(context: &Context, workspace: &Workspace) -> Option<bool> {
    if !workspace.has_trained_model() && !workspace.has_trained_comparison() {
        return Some(true);
    }
    let text = "Each pin opens with a model of its own, so what you have trained will be lost.";
    Question { title: "Discard the trained model?", text, verb: "Discard" }.ask(context)
}

fn ask_before_opening(context: &Context, workspace: &mut Workspace) {
    let text = "That view has a model of its own, so what you have trained will be lost.";
    let question = Question { title: "Discard the trained model?", text, verb: "Discard" };
    let Some(agreed) = workspace.proposed_view.as_ref().and_then(|_| question.ask(context)) else { return };
    if let Some(destination) = workspace.proposed_view.take().filter(|_| agreed) {
        workspace.open_view(destination, true);
    }
}
