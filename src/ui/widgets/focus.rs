//! The keyboard's place on the screen: one ring for every control, and scrolling without a wheel.

use egui::accesskit::{Action, ActionRequest, TreeId};
use egui::{Context, Event, Id, Key, StrokeKind, Ui, WidgetRect};

use super::theme::Palette;

/// Of egui's 100 points each. A page at 200% has little more than this in view.
const SCROLLS_A_KEY: usize = 2;

#[derive(Clone, Copy, PartialEq)]
struct LastFocused(Option<Id>);

fn request(context: &Context, action: Action, widget: Id) {
    let request = ActionRequest { action, target_tree: TreeId::ROOT, target_node: widget.accesskit_id(), data: None };
    context.input_mut(|input| input.events.push(Event::AccessKitActionRequest(request)));
}

/// Before anything is drawn: brings a newly focused control into view, and acts on Page Up and Page Down.
pub fn scroll(context: &Context) {
    let id = context.memory(|memory| memory.focused());
    let focused = id.and_then(|id| context.viewport(|viewport| viewport.prev_pass.widgets.get(id).copied()));
    let last =
        context.data_mut(|data| std::mem::replace(data.get_temp_mut_or(Id::NULL, LastFocused(None)), LastFocused(id)));
    if let Some(widget) = focused.filter(|widget| last != LastFocused(id) && widget.interact_rect != widget.rect) {
        request(context, Action::ScrollIntoView, widget.id);
    }
    let across = focused.map_or(context.content_rect(), |widget| widget.rect).center().x;
    for (key, action) in [(Key::PageUp, Action::ScrollUp), (Key::PageDown, Action::ScrollDown)] {
        if context.input(|input| input.key_pressed(key))
            && let Some(widget) = cut_off(context, across, action == Action::ScrollUp)
        {
            (0..SCROLLS_A_KEY).for_each(|_| request(context, action, widget));
        }
    }
}

/// Something in the nearest column that runs out of view, above or below. A panel of text may have no control to hold the focus.
fn cut_off(context: &Context, across: f32, above: bool) -> Option<Id> {
    let layer = context.memory(|memory| memory.top_modal_layer()).unwrap_or_else(egui::LayerId::background);
    let is_cut = |WidgetRect { rect, interact_rect: shown, .. }: &&WidgetRect| {
        rect.is_positive() && if above { shown.top() - rect.top() } else { rect.bottom() - shown.bottom() } > 1.0
    };
    // The lowest is no container, whose scroll area would have ended before it took the request.
    let distance = |widget: &&WidgetRect| {
        ((widget.rect.x_range().clamp(across) - across).abs() as u32 / 100, widget.rect.height() as u32)
    };
    context.viewport(|viewport| {
        viewport.prev_pass.widgets.get_layer(layer).filter(is_cut).min_by_key(distance).map(|widget| widget.id)
    })
}

/// Once all is drawn. It has two colours, so that it shows on any picture.
pub fn ring(ui: &Ui) {
    let focused = ui.memory(|memory| memory.focused()).and_then(|id| ui.ctx().read_response(id));
    let Some(response) = focused.filter(|response| response.has_focus() && response.interact_rect.is_positive()) else {
        return;
    };
    let palette = Palette::of(ui);
    let painter = ui.ctx().layer_painter(response.layer_id);
    painter.rect_stroke(response.interact_rect, 5, (1.0, palette.page), StrokeKind::Outside);
    painter.rect_stroke(response.interact_rect.expand(1.0), 6, (2.0, palette.text), StrokeKind::Outside);
}
