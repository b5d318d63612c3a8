//! The dialogs that the Intervene menu opens.

use egui::Context;

use super::editor::EditorDialog;
use super::items::ItemView;
use super::steering_dialog::SteeringDialog;
use crate::ui::session::{EditedItems, Session};

#[derive(Clone, Copy)]
pub enum DialogKind {
    Editor,
    Steering,
}

#[derive(Default)]
pub struct Dialogs {
    /// The one that the user has just asked for.
    pub wanted: Option<DialogKind>,
    editor: Option<EditorDialog>,
    steering: Option<SteeringDialog>,
}

impl Dialogs {
    pub fn show(&mut self, context: &Context, session: &Session, items: &ItemView, edited: &mut EditedItems) {
        match self.wanted.take() {
            Some(DialogKind::Editor) => self.editor = EditorDialog::new(session, (items.new_editor)(), edited),
            Some(DialogKind::Steering) => {
                self.steering = Some(SteeringDialog::new(session, (items.new_target_editor)()))
            }
            None => {}
        }
        self.editor.take_if(|dialog| !dialog.show(context, session, edited));
        self.steering.take_if(|dialog| !dialog.show(context, session, edited));
    }
}
