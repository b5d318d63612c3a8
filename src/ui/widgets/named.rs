//! The names of controls, and where each was last drawn.

use std::collections::BTreeMap;

use egui::{Context, Id, Response, Vec2, pos2};

type Positions = BTreeMap<String, [f32; 4]>;

/// Where each named control was last drawn, as left, top, width and height. A canvas has no DOM,
/// so this is how browser tests find them.
#[cfg(target_arch = "wasm32")]
pub fn control_positions(context: &Context) -> Positions {
    context.data_mut(|data| data.remove_temp(Id::NULL)).unwrap_or_default()
}

pub trait Named {
    /// Gives a control the name that screen readers and tests know it by, and a sentence that explains it on hover.
    fn named(self, name: &str, help: &str) -> Self;
}

/// Where the control or region of this name was last drawn.
pub fn position(context: &Context, name: &str) -> Option<egui::Rect> {
    let [left, top, width, height] =
        context.data_mut(|data| data.get_temp_mut_or_default::<Positions>(Id::NULL).get(name).copied())?;
    Some(egui::Rect::from_min_size(pos2(left, top), Vec2::new(width, height)) / context.zoom_factor())
}

pub fn record(context: &Context, name: &str, rect: egui::Rect) {
    let rect = rect * context.zoom_factor();
    let position = [rect.left(), rect.top(), rect.width(), rect.height()];
    context.data_mut(|data| data.get_temp_mut_or_default::<Positions>(Id::NULL).insert(name.into(), position));
}

impl Named for Response {
    fn named(self, name: &str, help: &str) -> Self {
        record(&self.ctx, name, self.rect);
        self.ctx.accesskit_node_builder(self.id, |node| {
            node.set_label(name);
            // egui gives no bounds to a figure that takes no input.
            let x0 = f64::from(self.rect.left());
            let y0 = f64::from(self.rect.top());
            let x1 = f64::from(self.rect.right());
            let y1 = f64::from(self.rect.bottom());
            node.set_bounds(egui::accesskit::Rect { x0, y0, x1, y1 });
        });
        if help.is_empty() { self } else { self.on_hover_text(help).on_disabled_hover_text(help) }
    }
}
