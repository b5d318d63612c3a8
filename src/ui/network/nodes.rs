//! What the two pictures of a network share: the values on show, and each block as a button with a caption.

use egui::{
    Align2, Color32, FontId, Pos2, Rect, Response, Role, Sense, Shape as Painted, Stroke, StrokeKind, Ui, WidgetInfo,
    vec2,
};

use crate::compute::Shape;
use crate::diffusion::{Output, Schedule};
use crate::lab::Frozen;
use crate::lab::measure::passes::{PassRequest, Passes};
use crate::lab::sampling::inspection::combine;
use crate::nn::Anatomy;
use crate::ui::figure::export::is_offscreen;
use crate::ui::figure::formula;
use crate::ui::widgets::Named as _;
use crate::ui::widgets::theme::Palette;

pub const CAPTION_HEIGHT: f32 = 17.0;

/// How far a pass in slow motion has come. Each number is a block's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Forward(usize),
    Loss,
    Backward(usize),
}

/// One item's way through the network.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub anatomy: &'a Anatomy,
    pub schedule: &'a Schedule,
    pub frozen: &'a Frozen,
    pub request: &'a PassRequest,
    pub passes: &'a Passes,
    pub phase: Option<Phase>,
}

impl Scene<'_> {
    fn shows_gradient(&self, block: usize) -> bool {
        matches!(self.phase, Some(Phase::Backward(reached)) if block >= reached)
    }

    /// A block's result or its gradient, or nothing if the pass has yet to reach it.
    pub fn values(&self, block: usize) -> Option<&[f32]> {
        let all = if self.shows_gradient(block) { &self.passes.gradients } else { &self.passes.activations };
        let is_ahead = matches!(self.phase, Some(Phase::Forward(reached)) if block > reached);
        Some(&all[self.anatomy.blocks[block].result][..]).filter(|values| !is_ahead && !values.is_empty())
    }

    pub fn last_block(&self) -> usize {
        self.anatomy.blocks.len() - 1
    }

    pub fn output(&self) -> &[f32] {
        &self.passes.activations[self.anatomy.blocks[self.last_block()].result]
    }

    /// ε̂, whatever the last layer gives.
    pub fn noise(&self) -> Vec<f32> {
        let [from_x, from_output] = self.frozen.output.to_noise(self.schedule, self.request.level);
        combine(&[(from_x, &self.request.x), (from_output, self.output())])
    }

    /// x̂₀, clipped to the range of a pixel.
    pub fn estimate(&self) -> Vec<f32> {
        let [from_x, from_output] = self.frozen.output.to_estimate(self.schedule, self.request.level);
        let estimate = combine(&[(from_x, &self.request.x), (from_output, self.output())]);
        estimate.into_iter().map(|value| value.clamp(-1.0, 1.0)).collect()
    }

    /// The chosen pixel if the image has it, and otherwise the middle one.
    pub fn pixel(&self, chosen: Option<usize>) -> usize {
        let image = self.frozen.architecture.shape;
        chosen.filter(|&pixel| pixel < image.pixels()).unwrap_or(image.height / 2 * image.width + image.width / 2)
    }

    /// How ε̂ follows from the last layer's result, in TeX.
    pub fn noise_formula(&self) -> &'static str {
        match self.frozen.output {
            Output::Epsilon => r"\hat\varepsilon = \text{output}",
            Output::V => r"\hat\varepsilon = \sqrt{1-\bar\alpha_t}\,x_t + \sqrt{\bar\alpha_t}\;\text{output}",
            Output::Score => r"\hat\varepsilon = -\text{output}",
            Output::Edm => r"\hat\varepsilon = \sqrt{1-\bar\alpha_t}\,x_t - \sqrt{\bar\alpha_t}\;\text{output}",
            Output::Flow => r"\hat\varepsilon = z_\tau + (1-\tau)\;\text{output}",
            Output::X0 => r"\hat\varepsilon = (x_t - \sqrt{\bar\alpha_t}\;\text{output})/\sqrt{1-\bar\alpha_t}",
            Output::Mean => r"\hat\varepsilon = (x_t - \sqrt{\alpha_t}\;\text{output})\sqrt{1-\bar\alpha_t}/\beta_t",
            Output::Typed(_) => r"\hat\varepsilon \text{ solves } \text{output} = \text{the typed target}",
        }
    }

    /// Frames a block's picture and names it. A click opens the block, by choosing one of its layers.
    pub fn block_button(&self, ui: &Ui, index: usize, rect: Rect, chosen: &mut usize) -> Response {
        let palette = Palette::of(ui);
        let block = &self.anatomy.blocks[index];
        let title = &block.title;
        let size = extent(self.anatomy.shape(index));
        let is_open = block.layers.contains(chosen) && !is_offscreen(ui);
        let response = ui.interact(rect, ui.scope_id().with(("block", index)), Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, is_open, title));
        let (width, colour) = match self.phase {
            Some(Phase::Forward(reached)) if reached == index => (3.0, palette.state),
            Some(Phase::Backward(reached)) if reached <= index => {
                (if reached == index { 3.0 } else { 1.5 }, palette.mean)
            }
            None if is_open => (2.0, palette.text),
            _ if response.hovered() || response.has_focus() => (2.0, palette.muted),
            _ => (0.0, palette.rule),
        };
        if self.values(index).is_none() {
            ui.painter().rect_filled(rect, 2, palette.control);
        }
        ui.painter().rect_stroke(rect, 1, (width, colour), StrokeKind::Outside);
        let words = if self.shows_gradient(index) { "gradient" } else { &size };
        let first_word = title.split(' ').next().unwrap_or(title);
        let captions = [format!("{title} · {words}"), title.clone(), first_word.into()];
        let fits = |text: &&String| {
            ui.painter().layout_no_wrap((*text).clone(), caption_font(rect), palette.text).size().x
                < 1.22 * rect.width()
        };
        if let Some(text) = captions[usize::from(rect.width() <= 100.0)..].iter().find(fits) {
            caption(ui, rect, text);
        }
        let response = response.named(&format!("Open {title}"), "");
        if response.clicked() {
            *chosen = self.anatomy.main_layer(index);
        }
        response
    }
}

pub fn extent(shape: Shape) -> String {
    if shape.pixels() == 1 {
        shape.channels.to_string()
    } else {
        format!("{}×{}×{}", shape.height, shape.width, shape.channels)
    }
}

fn caption_font(rect: Rect) -> FontId {
    FontId::proportional(if rect.width() > 60.0 { 11.5 } else { 10.0 })
}

pub fn caption(ui: &Ui, rect: Rect, text: &str) {
    let font = caption_font(rect);
    ui.painter().text(rect.center_top() - vec2(0.0, 3.0), Align2::CENTER_BOTTOM, text, font, Palette::of(ui).text);
}

pub fn symbol(ui: &Ui, rect: Rect, tex: &str, colour: Color32) {
    formula::paint(ui.painter(), rect.center_top() - vec2(0.0, 4.0), Align2::CENTER_BOTTOM, tex, 15.0, colour);
}

pub fn arrow(ui: &Ui, from: Pos2, to: Pos2, colour: Color32) {
    let head = 6.0_f32.min(from.distance(to)) * (to - from).normalized();
    ui.painter().line_segment([from, to - head], (1.4, colour));
    ui.painter().add(Painted::convex_polygon(
        vec![to, to - head + 0.55 * head.rot90(), to - head - 0.55 * head.rot90()],
        colour,
        Stroke::NONE,
    ));
}
