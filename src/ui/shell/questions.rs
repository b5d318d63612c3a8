//! The questions that come before the user's model is replaced, and before the window closes on any work.

use egui::{Context, ViewportCommand};

use super::Workspace;
use crate::lab::service::protocol::ModelSource;
use crate::ui::figure::numbers::count;
use crate::ui::session::ModelSlot;
use crate::ui::widgets::Question;

pub fn ask_before_replacing(context: &Context, model: &mut ModelSlot) {
    let Some(proposed) = &model.proposed else { return };
    let data = &proposed.data;
    let change = if *data == model.origin().data { "This".into() } else { format!("Changing to {data}") };
    let steps = count(model.step());
    let text = if matches!(proposed.model, ModelSource::Teacher(_)) {
        "The model goes back to its weights before reflow, and the steps since will be lost.".into()
    } else {
        format!("{change} needs a new model, so the {steps} steps trained so far will be lost.")
    };
    let question = Question { title: "Discard the trained model?", text: &text, verb: "Discard" };
    let Some(agreed) = question.ask(context) else { return };
    if let Some(spec) = model.proposed.take().filter(|_| agreed) {
        model.replace(spec);
    }
}

/// How far the closing of a native window has come. It has no autosave.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Closing {
    #[default]
    NotAsked,
    Asking,
    Agreed,
}

impl Closing {
    /// Holds the window open if it holds any work.
    pub fn intercept(&mut self, context: &Context, workspace: &Workspace) {
        let holds_work = workspace.main.holds_work()
            || workspace.has_trained_comparison()
            || workspace.homework.holds_unkept_work()
            || workspace.files.drawing_pad.own_drawing().is_some();
        if holds_work && *self != Self::Agreed && context.input(|input| input.viewport().close_requested()) {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            *self = Self::Asking;
        }
    }

    pub fn ask(&mut self, context: &Context) {
        let text = "Any model, comparison, drawing or homework that you have not saved will be lost.";
        let question = Question { title: "Close Backstep?", text, verb: "Close it" };
        match (*self == Self::Asking).then(|| question.ask(context)).flatten() {
            Some(true) => {
                *self = Self::Agreed;
                context.send_viewport_cmd(ViewportCommand::Close);
            }
            Some(false) => *self = Self::NotAsked,
            None => {}
        }
    }
}
