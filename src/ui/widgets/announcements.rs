//! What a screen reader says without being asked.

use egui::accesskit::Live;
use egui::{Context, Id, Rect, Role, Sense, Ui, UiBuilder};

/// The page may read the list only after several frames, so a few stay in it.
const MOST_KEPT: usize = 6;

#[derive(Clone, Default)]
struct Announcements {
    /// The newest, each with its number.
    said: Vec<(u64, String)>,
    in_this_pass: Vec<String>,
    in_last_pass: Vec<String>,
}

/// Says it once, however many frames in a row ask for it.
pub fn announce(context: &Context, text: &str) {
    context.data_mut(|data| data.get_temp_mut_or_default::<Announcements>(Id::NULL).in_this_pass.push(text.into()));
}

/// Puts them in the accessibility tree, once all else is drawn.
pub fn publish(ui: &mut Ui) {
    let said = ui.data_mut(|data| {
        let Announcements { said, in_this_pass, in_last_pass } = data.get_temp_mut_or_default(Id::NULL);
        for (index, text) in in_this_pass.iter().enumerate() {
            if !in_last_pass.contains(text) && !in_this_pass[..index].contains(text) {
                said.push((said.last().map_or(0, |(number, _)| number + 1), text.clone()));
            }
        }
        *in_last_pass = std::mem::take(in_this_pass);
        said.drain(..said.len().saturating_sub(MOST_KEPT));
        said.clone()
    });
    let id = Id::unique("announcements");
    let log =
        ui.new_child(UiBuilder::new().scope_id(id).accessibility_role(Role::Log).accessibility_label("Announcements"));
    for (number, text) in said {
        log.interact(Rect::ZERO, id.with(number), Sense::hover());
        ui.ctx().accesskit_node_builder(id.with(number), |node| {
            node.set_role(Role::Paragraph);
            node.set_label(text);
            node.set_live(Live::Polite);
        });
    }
}
