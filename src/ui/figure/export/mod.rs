//! Saving a figure. The code that draws it on the screen draws it once more off the screen, and the shapes that come
//! out are written as SVG or filled in as pixels.

mod animation;
mod offscreen;
mod raster;
mod svg;
#[cfg(test)]
mod tests;

use egui::{Context, Id, Role, Sense, Ui, UiBuilder, Vec2, vec2};
use strum::Display;

pub use animation::Animation;
use offscreen::Offscreen;
pub use offscreen::is_offscreen;

use crate::ui::widgets::{Named as _, offer_file};

/// A PNG has this many pixels for each point of the screen.
const PNG_SCALE: f32 = 3.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum PictureFormat {
    #[default]
    Svg,
    Png,
}

/// The pass in which a main figure was last drawn.
#[derive(Clone, Copy)]
struct LastDrawn(u64);

/// Whether the tab in view has a figure to save.
pub fn has_main_figure(context: &Context) -> bool {
    let last = context.data(|data| data.get_temp::<LastDrawn>(Id::NULL));
    last.is_some_and(|LastDrawn(pass)| pass + 1 >= context.cumulative_pass_nr())
}

/// Has the next main figure that is drawn save itself.
pub fn save_main_figure(context: &Context, format: PictureFormat) {
    context.data_mut(|data| data.insert_temp(Id::NULL, format));
}

/// A main figure as SVG, once it has been drawn.
#[derive(Clone, Default)]
struct Capture(Option<String>);

/// Has this frame's main figure leave itself for [`captured_figure`].
pub fn capture_main_figure(context: &Context) {
    context.data_mut(|data| data.insert_temp(Id::NULL, Capture(None)));
}

pub fn captured_figure(context: &Context) -> Option<String> {
    context.data_mut(|data| data.remove_temp::<Capture>(Id::NULL))?.0
}

/// A tab's main figure, as wide as there is room. Its file has `caption` under it, to say what the screen says around it.
pub fn main_figure(ui: &mut Ui, name: &str, caption: &str, height: f32, mut draw: impl FnMut(&mut Ui)) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let id = response.named(name, "").id;
    ui.ctx().accesskit_node_builder(id, |node| {
        node.set_role(Role::Figure);
        node.set_description(caption);
    });
    draw(&mut ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect).accessibility_parent(id)));
    let pass = ui.ctx().cumulative_pass_nr();
    ui.data_mut(|data| data.insert_temp(Id::NULL, LastDrawn(pass)));
    if let Some(Capture(None)) = ui.data(|data| data.get_temp(Id::NULL)) {
        // Beside the homework panel a figure is so narrow that its legend would cover it.
        let size = rect.size().max(vec2((1.5 * height).min(720.0), 0.0));
        let svg = svg::write(&Offscreen::like(ui.ctx(), PNG_SCALE).draw(size, caption, &mut draw), name);
        ui.data_mut(|data| data.insert_temp(Id::NULL, Capture(Some(svg))));
    }
    if let Some(format) = ui.data_mut(|data| data.remove_temp(Id::NULL)) {
        save(ui.ctx(), name, caption, rect.size(), format, draw);
    }
}

/// The words of a title, as a file's name.
pub fn file_name(title: &str, ending: impl std::fmt::Display) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    format!("{}.{ending}", Vec::from_iter(words).join("-").to_lowercase())
}

pub fn save(
    context: &Context,
    title: &str,
    caption: &str,
    size: Vec2,
    format: PictureFormat,
    draw: impl FnMut(&mut Ui),
) {
    let mut offscreen = Offscreen::like(context, PNG_SCALE);
    let drawing = offscreen.draw(size, caption, draw);
    let bytes = match format {
        PictureFormat::Svg => svg::write(&drawing, title).into_bytes(),
        PictureFormat::Png => raster::png(&raster::fill(&drawing)),
    };
    offer_file(context, file_name(title, format), bytes);
}
