//! Dragging sideways through a figure, in a page that a finger scrolls up and down.

use egui::{Pos2, Response, Ui};

/// A finger that has come this far shows which way it means to go.
const TELLING_DISTANCE: f32 = 8.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Swipe {
    #[default]
    Undecided,
    Sideways,
}

/// Where the user presses on a figure that has [`figure_sense`](super::figure_sense), unless that is to scroll the page.
pub fn scrubbed_at(ui: &Ui, response: &Response) -> Option<Pos2> {
    let id = response.id.with("swipe");
    let earlier = ui.data_mut(|data| data.remove_temp::<Swipe>(id));
    if response.sense.senses_drag() || response.clicked() {
        return response.interact_pointer_pos();
    }
    let (start, now) = ui.input(|input| input.pointer.press_origin().zip(input.pointer.latest_pos()))?;
    let has_begun = ui.input(|input| input.pointer.any_pressed()) && response.enabled() && response.contains_pointer();
    let moved = (now - start).abs();
    let swipe = match if has_begun { Swipe::Undecided } else { earlier? } {
        Swipe::Undecided if moved.length() < TELLING_DISTANCE => Swipe::Undecided,
        Swipe::Undecided if moved.y > moved.x => return None,
        _ => Swipe::Sideways,
    };
    ui.data_mut(|data| data.insert_temp(id, swipe));
    (swipe == Swipe::Sideways).then_some(now)
}
