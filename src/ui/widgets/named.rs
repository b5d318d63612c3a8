//! The names of controls and figures, and where each was last drawn.

use egui::{Context, Id, LayerId, Popup, Rect, Response};

#[derive(Clone)]
pub struct Place {
    pub name: String,
    pub rect: Rect,
    /// Nothing for a region that is no widget.
    pub widget: Option<(Id, LayerId)>,
}

#[derive(Clone, Default)]
struct Places {
    pass: u64,
    now: Vec<Place>,
    before: Vec<Place>,
}

pub trait Named {
    /// Gives a control or a figure the name that screen readers and tests know it by, and a sentence that explains
    /// it on hover or focus.
    fn named(self, name: &str, help: &str) -> Self;

    /// Makes a label a heading that a screen reader can jump to. The page's own is of level 1.
    fn into_heading(self, level: usize) -> Self;
}

/// Where the control or region of this name was last drawn.
pub fn position(context: &Context, name: &str) -> Option<Rect> {
    context.data_mut(|data| {
        let Places { now, before, .. } = data.get_temp_mut_or_default(Id::NULL);
        before.iter().chain(&*now).rfind(|place| place.name == name).map(|place| place.rect)
    })
}

/// All that has been named so far in this pass, in order.
pub fn places(context: &Context) -> Vec<Place> {
    in_this_pass(context, |places| places.clone())
}

pub fn record(context: &Context, name: &str, rect: Rect) {
    in_this_pass(context, |places| places.push(Place { name: name.into(), rect, widget: None }));
}

fn in_this_pass<R>(context: &Context, act: impl FnOnce(&mut Vec<Place>) -> R) -> R {
    let pass = context.cumulative_pass_nr();
    context.data_mut(|data| {
        let places = data.get_temp_mut_or_default::<Places>(Id::NULL);
        if std::mem::replace(&mut places.pass, pass) != pass {
            places.before = std::mem::take(&mut places.now);
        }
        act(&mut places.now)
    })
}

impl Named for Response {
    fn named(self, name: &str, help: &str) -> Self {
        let place = Place { name: name.into(), rect: self.rect, widget: Some((self.id, self.layer_id)) };
        in_this_pass(&self.ctx, |places| places.push(place));
        self.ctx.accesskit_node_builder(self.id, |node| {
            node.set_label(name);
            // egui gives no bounds to a figure that takes no input.
            let x0 = f64::from(self.rect.left());
            let y0 = f64::from(self.rect.top());
            let x1 = f64::from(self.rect.right());
            let y1 = f64::from(self.rect.bottom());
            node.set_bounds(egui::accesskit::Rect { x0, y0, x1, y1 });
        });
        if help.is_empty() {
            return self;
        }
        let is_in_use =
            || self.ctx.text_edit_focused() || Popup::is_id_open(&self.ctx, Popup::default_response_id(&self));
        if self.has_focus() && !self.hovered() && !is_in_use() {
            self.show_tooltip_text(help);
        }
        self.on_hover_text(help).on_disabled_hover_text(help)
    }

    fn into_heading(self, level: usize) -> Self {
        self.ctx.accesskit_node_builder(self.id, |node| node.set_level(level));
        self
    }
}
