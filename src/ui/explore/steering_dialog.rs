//! Choosing what to steer the samples toward, and how hard.

use egui::Context;

use super::items::{CANVAS, TargetEditor};
use crate::compute::Shape;
use crate::diffusion::Steering;
use crate::ui::session::{Action, EditedItems, Intervention, Session};
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::{Choice, button, note, primary_button, segmented, unless};

const STRENGTHS: [Choice<f64>; 4] = [(0.1, "0.1", ""), (0.3, "0.3", ""), (1.0, "1", ""), (3.0, "3", "")];

pub struct SteeringDialog {
    editor: Box<dyn TargetEditor>,
    /// Of the items that the editor is for.
    shape: Shape,
    strength: f64,
}

impl SteeringDialog {
    pub fn new(session: &Session, editor: Box<dyn TargetEditor>) -> Self {
        let strength = session.choices.steering().map_or(1.0, |steering| steering.strength);
        Self { editor, shape: session.training.origin.shape, strength }
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, context: &Context, session: &Session, items: &mut EditedItems) -> bool {
        dialog(context, "Steer by a loss", CANVAS + 40.0, |ui| {
            let data = Some(&session.data).filter(|data| data.info.shape == self.shape && !data.is_absent());
            let Some(data) = data else { return false };
            let target = self.editor.show(ui, data, items);
            ui.horizontal(|ui| {
                ui.label("Strength").on_hover_text("A factor on the loss.");
                segmented(ui, &mut self.strength, &STRENGTHS);
            });
            let buttons = ui.horizontal(|ui| {
                let help =
                    "Sample from pure noise, and at each step go down the gradient of the distance to this target.";
                let is_asked = unless(ui, target.as_ref().err(), |ui| primary_button(ui, "Steer", 84.0, help));
                let is_closed = button(ui, "Close", "What you have painted stays here.");
                match target {
                    Ok(target) if is_asked => {
                        let steering = Steering { target, strength: self.strength };
                        let label = session.choices.class.or(data.has_classes().then(|| session.training.last_label()));
                        session.send(Action::Intervene(
                            Intervention::steered(steering, &session.training.schedule, label).into(),
                        ));
                    }
                    Ok(_) => {}
                    Err(missing) => drop(note(ui, missing)),
                }
                !is_asked && !is_closed
            });
            buttons.inner
        })
    }
}
