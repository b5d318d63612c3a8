//! The Network tab: the layers that really run, and a check of their backward pass.

mod diagram;
mod formulas;
mod gradients;
mod tensors;

use egui::{RichText, Ui};

use crate::compute::gpu::{Tiles, wgsl};
use crate::nn::{Anatomy, Architecture, Layer, LayerKind};
use crate::ui::explore::transport;
use crate::ui::figure::formula::formula;
use crate::ui::figure::numbers::count;
use crate::ui::session::Session;
use crate::ui::widgets::layout::figures;
use crate::ui::widgets::{folded, heading, note, theme};

/// A shader's name and text.
type Source = (String, String);

#[derive(Default)]
pub struct NetworkTab {
    anatomy: Option<(Architecture, Anatomy)>,
    chosen: usize,
    /// The WGSL on show, kept because rendering it is slow: its layer and tiles, and its files.
    sources: Option<((usize, Tiles), Vec<Source>)>,
}

impl NetworkTab {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let Some(data) = session.data.as_ref().filter(|_| session.is_ready()) else {
            note(ui, format!("Loading {}…", session.training.experiment.data));
            return;
        };
        let architecture = session.training.experiment.architecture(&data.info);
        if self.anatomy.take_if(|(known, _)| *known != architecture).is_some() || self.anatomy.is_none() {
            let anatomy = Anatomy::new(&architecture);
            self.chosen = anatomy
                .layers
                .iter()
                .position(|layer| matches!(layer.name.as_deref(), Some("stem" | "layers.1")))
                .unwrap_or(0);
            self.anatomy = Some((architecture, anatomy));
            self.sources = None;
        }
        let Some((_, anatomy)) = &self.anatomy else { return };
        diagram::show(ui, anatomy, &mut self.chosen);
        let layer = &anatomy.layers[self.chosen];
        let (kind, forward, backward) = formulas::of(layer);
        let is_padded =
            anatomy.layers.iter().any(|later| later.kind == LayerKind::Crop && later.inputs == [self.chosen]);
        let kind_if_named = if layer.name.is_some() { format!("{kind} · ") } else { String::new() };
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new(layer.name.as_deref().unwrap_or(kind)).font(theme::bold(14.0)));
            note(
                ui,
                format!(
                    "{kind_if_named}{}{} · {} parameters",
                    diagram::extent(layer.shape),
                    if is_padded { ", the last two only padding" } else { "" },
                    count(anatomy.parameter_count(layer) as u64)
                ),
            );
        });
        for (direction, tex) in [("forward", forward), ("backward", backward)] {
            ui.horizontal(|ui| {
                ui.add_sized([58.0, 20.0], egui::Label::new(RichText::new(direction).small().weak()));
                formula(ui, tex, 15.0).on_hover_text("A bar marks the loss's gradient with respect to a value. p is a pixel, k a tap of the filter, i and o are channels.");
            });
        }
        tensors::show(ui, session, anatomy, self.chosen);
        transport::show(ui, session, true);
        let key = (self.chosen, session.device.tiles.unwrap_or(Tiles::SmallWorkgroup));
        folded(ui, "The WGSL that runs", "This layer's shaders in training, as the device is given them.", |ui| {
            self.sources.take_if(|(known, _)| *known != key);
            let (_, sources) = self.sources.get_or_insert_with(|| (key, sources(layer, key.1)));
            let here = if session.device.tiles.is_some() {
                ""
            } else {
                "This page computes on the CPU; a GPU would run this. "
            };
            note(ui, format!("{here}Tiles: {}. A SiLU or a sum is fused into the kernel before it.", key.1));
            for (name, text) in sources {
                heading(ui, name);
                let code = |ui: &mut Ui| {
                    ui.add(egui::Label::new(RichText::new(text.as_str()).font(theme::code())).extend().selectable(true))
                };
                egui::ScrollArea::both()
                    .id_salt(name.as_str())
                    .max_height(260.0)
                    .min_scrolled_height(260.0)
                    .auto_shrink([false, true])
                    .show(ui, code);
            }
        });
        ui.separator();
        figures(ui, 2, 2, |ui, index| [gradients::sizes, gradients::check][index](ui, session, anatomy, layer));
    }
}

fn sources(layer: &Layer, tiles: Tiles) -> Vec<Source> {
    let ops = std::iter::once(("forward", &layer.forward)).chain(layer.backward.iter().map(|op| ("backward", op)));
    let files = ops.flat_map(|(direction, op)| {
        wgsl(op, 1, tiles).into_iter().map(move |(file, text)| (format!("{direction}: {file}"), text))
    });
    files.collect()
}
