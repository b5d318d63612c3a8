//! A layer's WGSL, as the device is given it.

use egui::{Label, RichText, ScrollArea, Ui};

use crate::compute::gpu::{Tiles, wgsl};
use crate::nn::{Anatomy, LayerOps};
use crate::ui::widgets::{heading, note, theme};

struct ShaderText {
    title: String,
    text: String,
}

/// It keeps the text, which is slow to make.
#[derive(Default)]
pub struct ShaderListing {
    /// The layer's index and the tiles.
    made_for: Option<(usize, Tiles)>,
    shaders: Vec<ShaderText>,
}

impl ShaderListing {
    /// The CPU has no `device_tiles`.
    pub fn show(&mut self, ui: &mut Ui, anatomy: &Anatomy, layer: usize, device_tiles: Option<Tiles>) {
        let tiles = device_tiles.unwrap_or(Tiles::SmallWorkgroup);
        if self.made_for != Some((layer, tiles)) {
            self.made_for = Some((layer, tiles));
            self.shaders = shaders(&anatomy.ops[layer], tiles);
        }
        let here = if device_tiles.is_some() { "" } else { "This page computes on the CPU; a GPU would run this. " };
        note(ui, format!("{here}Tiles: {tiles}. A SiLU or a sum is fused into the kernel before it."));
        for ShaderText { title, text } in &self.shaders {
            heading(ui, title);
            ScrollArea::both()
                .id_salt(title.as_str())
                .max_height(260.0)
                .min_scrolled_height(260.0)
                .auto_shrink([false, true])
                .show(ui, |ui| ui.add(Label::new(RichText::new(text).font(theme::code())).extend().selectable(true)));
        }
    }
}

fn shaders(layer: &LayerOps, tiles: Tiles) -> Vec<ShaderText> {
    let ops = layer.forward.iter().map(|op| ("forward", op)).chain(layer.backward.iter().map(|op| ("backward", op)));
    let files = ops.flat_map(|(direction, op)| {
        wgsl(op, 1, tiles)
            .into_iter()
            .map(move |(file, text)| ShaderText { title: format!("{direction}: {file}"), text })
    });
    files.collect()
}
