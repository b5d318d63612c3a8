use egui::{RichText, Ui};

use super::formulas::LayerFormulas;
use super::shader_listing::ShaderListing;
use super::{diagram, gradients, tensors};
use crate::nn::{Anatomy, Architecture, LayerKind};
use crate::ui::explore::transport;
use crate::ui::figure::formula::formula;
use crate::ui::figure::numbers::count;
use crate::ui::session::Session;
use crate::ui::widgets::layout::figures;
use crate::ui::widgets::{folded, note, theme};

const NOTATION: &str = "A bar marks the loss's gradient with respect to a value. p is a pixel, k a tap of the filter, i and o are channels.";

#[derive(Default)]
pub struct NetworkTab {
    network: Option<ShownNetwork>,
}

/// What the tab keeps for as long as the architecture stays the same.
struct ShownNetwork {
    architecture: Architecture,
    anatomy: Anatomy,
    /// The index of the layer on show.
    chosen: usize,
    shaders: ShaderListing,
}

impl NetworkTab {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let Some(data) = session.data.as_ref().filter(|_| session.is_ready()) else {
            note(ui, format!("Loading {}…", session.training.experiment.data));
            return;
        };
        let architecture = session.training.experiment.architecture(&data.info);
        self.network.take_if(|network| network.architecture != architecture);
        self.network.get_or_insert_with(|| ShownNetwork::new(architecture)).show(ui, session);
    }
}

impl ShownNetwork {
    fn new(architecture: Architecture) -> Self {
        let anatomy = Anatomy::new(&architecture);
        let first = anatomy.layers.iter().position(|layer| matches!(layer.name.as_deref(), Some("stem" | "layers.1")));
        Self { architecture, anatomy, chosen: first.unwrap_or(0), shaders: ShaderListing::default() }
    }

    fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let anatomy = &self.anatomy;
        diagram::show(ui, anatomy, &mut self.chosen);
        let layer = &anatomy.layers[self.chosen];
        describe_layer(ui, anatomy, self.chosen);
        tensors::show(ui, session, anatomy, self.chosen);
        transport::show(ui, session, true);
        folded(ui, "The WGSL that runs", "This layer's shaders in training, as the device is given them.", |ui| {
            self.shaders.show(ui, anatomy, self.chosen, session.device.tiles)
        });
        ui.separator();
        figures(ui, 2, 2, |ui, index| [gradients::sizes, gradients::check][index](ui, session, anatomy, layer));
    }
}

fn describe_layer(ui: &mut Ui, anatomy: &Anatomy, index: usize) {
    let layer = &anatomy.layers[index];
    let LayerFormulas { kind, forward, backward } = LayerFormulas::of(layer);
    let is_padded = anatomy.layers.iter().any(|later| later.kind == LayerKind::Crop && later.inputs == [index]);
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
            formula(ui, tex, 15.0).on_hover_text(NOTATION);
        });
    }
}
