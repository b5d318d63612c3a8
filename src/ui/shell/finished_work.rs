//! Tells a screen reader when something that the user has waited for is done.

use egui::Context;

use super::Workspace;
use crate::lab::recent_loss;
use crate::ui::figure::numbers::{count, number};
use crate::ui::widgets::announce;

/// Work that takes fewer seconds is not waited for.
const NOTICEABLE: f64 = 1.5;

#[derive(Default)]
pub struct FinishedWork {
    busy_since: Option<f64>,
    has_trained: bool,
}

impl FinishedWork {
    pub fn announce(&mut self, context: &Context, workspace: &mut Workspace) {
        let now = context.input(|input| input.time);
        let is_busy = workspace.device_dialog.is_checking() || workspace.models().any(|model| model.is_busy());
        let training = workspace.main.session().map(|session| &session.training);
        let is_training = training.is_some_and(|training| training.running);
        self.has_trained |= is_training;
        if is_busy || is_training {
            self.busy_since.get_or_insert(now);
            return;
        }
        let Self { busy_since, has_trained } = std::mem::take(self);
        if let Some(training) = training.filter(|_| has_trained) {
            let loss = recent_loss(&training.log.losses).map(|loss| format!(" The loss is {}.", number(loss, 3)));
            announce(
                context,
                &format!("Training has stopped at step {}.{}", count(training.step()), loss.unwrap_or_default()),
            );
        } else if busy_since.is_some_and(|since| now - since > NOTICEABLE) {
            announce(context, "Finished computing.");
        }
    }
}
