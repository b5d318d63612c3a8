//! The open block's layers in the order that they run, and the formulas of the chosen one.

use egui::{Button, RichText, Role, Ui, WidgetInfo};

use super::nodes::extent;
use crate::nn::{Anatomy, LayerKind};
use crate::ui::figure::formula::formula;
use crate::ui::figure::numbers::count;
use crate::ui::widgets::{Named as _, heading, note, theme};

const NOTATION: &str = "A bar marks the loss's gradient with respect to a value. p is a pixel, k a tap of the filter, i and o are channels.";

pub fn show(ui: &mut Ui, anatomy: &Anatomy, chosen: &mut usize) {
    let block = anatomy.blocks.iter().find(|block| block.layers.contains(chosen)).expect("each layer has a block");
    ui.horizontal_wrapped(|ui| {
        heading(ui, &format!("Inside {}", block.title));
        for index in block.layers.clone() {
            let layer = &anatomy.layers[index];
            let kind = layer.kind.name;
            let name = layer.name.as_deref().unwrap_or(kind);
            let short = name.strip_prefix(&block.prefix).unwrap_or(name);
            let text = if layer.name.is_some() { RichText::new(short).font(theme::bold(13.0)) } else { short.into() };
            let response = ui.add(Button::new(text).selected(index == *chosen));
            response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, index == *chosen, name));
            if response
                .named(&format!("Layer {index}"), &format!("{name}: {kind}, giving {}.", extent(layer.result.shape)))
                .clicked()
            {
                *chosen = index;
            }
        }
    });
    describe_layer(ui, anatomy, *chosen);
}

fn describe_layer(ui: &mut Ui, anatomy: &Anatomy, index: usize) {
    let layer = &anatomy.layers[index];
    let LayerKind { name: kind, forward, backward } = *layer.kind;
    let biases = layer.parameters.get(1).map(|&bias| anatomy.parameters.get(bias).len());
    let padding = biases.map_or(0, |biases| layer.result.shape.channels.saturating_sub(biases));
    let kind_if_named = if layer.name.is_some() { format!("{kind} · ") } else { String::new() };
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(layer.name.as_deref().unwrap_or(kind)).font(theme::bold(14.0)));
        note(
            ui,
            format!(
                "{kind_if_named}{}{} · {} parameters",
                extent(layer.result.shape),
                if padding > 0 { format!(", the last {padding} only padding") } else { String::new() },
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
