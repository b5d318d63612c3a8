//! Where one pixel of an attention block looks.

use egui::{Color32, DragValue, Pos2, Rect, Response, Sense, StrokeKind, Ui, Vec2, vec2};

use super::mosaic::Mosaic;
use super::nodes::Scene;
use crate::compute::Shape;
use crate::ui::figure::export::is_offscreen;
use crate::ui::figure::numbers::number;
use crate::ui::figure::pictures;
use crate::ui::session::NetworkChoices;
use crate::ui::widgets::crosshair::pick_at;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note, parse_number};

const CAPTION: f32 = 20.0;
const GAP: f32 = 12.0;

pub struct Attention {
    pub block: usize,
    /// The block's pixels, with one channel.
    grid: Shape,
    heads: usize,
    head: usize,
    query: usize,
    /// The query's weight on each pixel, once the pass has given them. They sum to 1.
    weights: Option<Vec<f32>>,
}

impl Attention {
    /// Of the block that holds this layer, if it is an attention block. Without a choice, of the middle pixel.
    pub fn of(scene: &Scene, layer: usize, choices: &NetworkChoices) -> Option<Self> {
        let block = scene.anatomy.blocks.iter().position(|block| block.layers.contains(&layer))?;
        let map = scene.anatomy.attention(block)?;
        let grid = Shape { height: map.height, width: map.width, channels: 1 };
        let image = scene.frozen.architecture.shape;
        // The choice is a pixel of the image, so it marks the same place in a block of any size.
        let pixel = scene.pixel(choices.pixel);
        let row = pixel / image.width * grid.height / image.height;
        let query = row * grid.width + pixel % image.width * grid.width / image.width;
        let head = choices.head.min(map.heads - 1);
        let values = Some(&scene.passes.activations[map.layer]).filter(|values| !values.is_empty());
        let weights = values.map(|values| map.row(values, head, query).to_vec());
        Some(Self { block, grid, heads: map.heads, head, query, weights })
    }

    /// Marks the query on the block's own tiles, and moves it to the pointer there.
    pub fn follow_in_block(&self, ui: &Ui, scene: &Scene, block: &Response, mosaic: Mosaic, pixel: &mut Option<usize>) {
        (0..mosaic.count).for_each(|channel| self.mark_query(ui, mosaic.tile(channel)));
        if let Some((pointer, channel)) = moved_pointer(block).and_then(|at| Some((at, mosaic.channel_at(at)?))) {
            *pixel = Some(pictures::pixel_at(mosaic.tile(channel), scene.frozen.architecture.shape, pointer));
        }
    }

    pub fn show(&self, ui: &mut Ui, scene: &Scene, choices: &mut NetworkChoices) {
        let palette = Palette::of(ui);
        if self.heads > 1 && !is_offscreen(ui) {
            ui.horizontal(|ui| self.choose_head(ui, choices));
        }
        // The sentence changes as the pointer moves, and the pictures must hold still.
        let room = ui.available_rect_before_wrap();
        let words = if room.width() < 330.0 { 50.0 } else { 34.0 };
        note(ui, self.sentence());
        let room = room.with_min_y(room.top() + words);
        let stacked = room.width().min(room.height() / 2.0 - CAPTION);
        let beside = ((room.width() - GAP) / 2.0).min(room.height() - CAPTION);
        let side = stacked.max(beside).floor().max(1.0);
        let step = if stacked > beside { vec2(0.0, side + CAPTION) } else { vec2(side + GAP, 0.0) };
        let image = scene.frozen.architecture.shape;
        let first = pictures::fitted(Rect::from_min_size(room.min.round(), Vec2::splat(side)), image);
        let second = first.translate(step);

        let help = "Hover over a pixel, or move it with the arrow keys, to see where it looks.";
        for (rect, name) in [(first, "Pixel that looks"), (second, "Attention map")] {
            let response = ui.interact(rect, ui.scope_id().with(name), Sense::click());
            let response = response.named(name, if rect == first { help } else { "" });
            let marked = pictures::pixel_rect(rect, self.grid, self.query).center();
            if response.clicked() {
                response.request_focus();
            }
            let picked = pick_at(&response, marked, [self.grid.width, self.grid.height]);
            if let Some(pointer) = picked.or(moved_pointer(&response)) {
                choices.pixel = Some(pictures::pixel_at(rect, image, pointer));
            }
        }
        pictures::image(ui.painter(), first, image, &scene.estimate());
        pictures::caption(ui.painter(), first, "x̂₀, with the pixel that looks".into(), palette.muted);
        match &self.weights {
            Some(weights) => {
                let largest = weights.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
                pictures::signed_image(ui.painter(), second, self.grid, weights, largest, &palette);
                ui.painter().rect_stroke(second, 0, (1.0, palette.rule), StrokeKind::Outside);
            }
            None => pictures::placeholder(ui.painter(), second, "Computing…", &palette),
        }
        pictures::caption(ui.painter(), second, "where it looks".into(), palette.muted);
        [first, second].into_iter().for_each(|rect| self.mark_query(ui, rect));
    }

    fn choose_head(&self, ui: &mut Ui, choices: &mut NetworkChoices) {
        let mut head = self.head + 1;
        ui.label("Head");
        let field = DragValue::new(&mut head).range(1..=self.heads).speed(0.05);
        let field = field.custom_parser(|text| parse_number::<usize>(text).ok());
        if ui.add(field).named("Head", "Each head has attention weights of its own.").changed() {
            choices.head = head - 1;
        }
        ui.label(format!("of {}", self.heads));
    }

    fn sentence(&self) -> String {
        let place =
            |pixel: usize| format!("row {}, column {}", pixel / self.grid.width + 1, pixel % self.grid.width + 1);
        let Some((key, weight)) = self.weights.iter().flatten().enumerate().max_by(|a, b| a.1.total_cmp(b.1)) else {
            return String::new();
        };
        let [most, even] = [f64::from(*weight), 1.0 / self.grid.pixels() as f64].map(|share| number(100.0 * share, 3));
        format!(
            "The pixel at {} looks most at {}, with {most}% of its weight. An even share is {even}%.",
            place(self.query),
            place(key)
        )
    }

    /// Black on white, which shows on any picture.
    fn mark_query(&self, ui: &Ui, picture: Rect) {
        let pixel = pictures::pixel_rect(picture, self.grid, self.query);
        let width = (pixel.width() / 6.0).clamp(0.7, 1.5);
        ui.painter().rect_stroke(pixel, 0, (2.0 * width, Color32::WHITE), StrokeKind::Outside);
        ui.painter().rect_stroke(pixel, 0, (width, Color32::BLACK), StrokeKind::Outside);
    }
}

/// A pointer that only rests there must not undo what the keys do.
fn moved_pointer(response: &Response) -> Option<Pos2> {
    let has_moved =
        |input: &egui::InputState| input.events.iter().any(|event| matches!(event, egui::Event::PointerMoved(_)));
    response.hover_pos().filter(|_| response.ctx.input(has_moved))
}
