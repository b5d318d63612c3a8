//! The U-Net as a U: each row is one resolution, and each block shows its first channels.

use egui::{Align2, Rect, Sense, Ui, UiBuilder, Vec2, pos2, vec2};

use super::mosaic::Mosaic;
use super::nodes::{self, CAPTION_HEIGHT, Phase, Scene};
use super::patch::Patch;
use super::u_layout::ULayout;
use crate::lab::sampling::inspection::combine;
use crate::nn::Anatomy;
use crate::ui::figure::{formula, pictures};
use crate::ui::widgets::Named as _;
use crate::ui::widgets::theme::{self, Palette};

const ARROW: f32 = 16.0;
/// Below this width the patch has a row of its own.
const WIDE: f32 = 700.0;
const PATCH_HEIGHT: f32 = 130.0;
const NOISE_RANGE: f32 = 2.5;

/// The most that a block's side can be, in a picture of this width.
fn widest_side(layout: &ULayout, width: f32) -> f32 {
    0.86 * width / (layout.last.x + 1.0)
}

/// The most height that it can use.
pub fn height(anatomy: &Anatomy, width: f32) -> f32 {
    let layout = ULayout::new(anatomy);
    let row = widest_side(&layout, width) + CAPTION_HEIGHT + ARROW;
    (layout.last.y + 1.0) * row + if width < WIDE { PATCH_HEIGHT } else { 0.0 }
}

struct Grid {
    area: Rect,
    side: f32,
    /// The bottom right place.
    last: Vec2,
}

impl Grid {
    fn new(layout: &ULayout, area: Rect) -> Self {
        let tallest = (area.height() + ARROW) / (layout.last.y + 1.0) - CAPTION_HEIGHT - ARROW - 4.0;
        Self { area, side: widest_side(layout, area.width()).min(tallest).floor(), last: layout.last }
    }

    fn cell(&self, place: Vec2) -> Rect {
        let room = self.area.size() - vec2(self.side, self.side + CAPTION_HEIGHT);
        let corner = self.area.min + vec2(0.0, CAPTION_HEIGHT) + room * (place / self.last);
        Rect::from_min_size(corner.round(), Vec2::splat(self.side))
    }
}

fn link(ui: &Ui, from: Rect, to: Rect, is_backward: bool) {
    let palette = Palette::of(ui);
    let above = |rect: Rect| rect.center_top() - vec2(0.0, CAPTION_HEIGHT + 1.0);
    let below = |rect: Rect| rect.center_bottom() + vec2(0.0, 3.0);
    let [start, end] = match to.top() - from.top() {
        1.0.. => [below(from), above(to)],
        ..-1.0 => [above(from), below(to)],
        _ => [from.right_center() + vec2(3.0, 0.0), to.left_center() - vec2(3.0, 0.0)],
    };
    if is_backward { nodes::arrow(ui, end, start, palette.mean) } else { nodes::arrow(ui, start, end, palette.muted) }
}

/// `pixel` is the output's, whose patch is shown.
pub fn show(ui: &mut Ui, scene: &Scene, chosen: &mut usize, pixel: &mut Option<usize>) {
    let palette = Palette::of(ui);
    let whole = ui.max_rect().shrink(3.0);
    let is_wide = whole.width() >= WIDE;
    let area = whole.with_max_y(whole.bottom() - if is_wide { 0.0 } else { PATCH_HEIGHT });
    let anatomy = scene.anatomy;
    let layout = ULayout::new(anatomy);
    let grid = Grid::new(&layout, area);
    let side = grid.side;
    let shape = scene.frozen.architecture.shape;
    let last = scene.last_block();
    let cells = Vec::from_iter(layout.blocks.iter().map(|&place| grid.cell(place)));
    let is_backward = |index: usize| matches!(scene.phase, Some(Phase::Backward(reached)) if reached <= index);

    let input = grid.cell(Vec2::ZERO);
    pictures::image(ui.painter(), input, shape, &scene.request.x);
    nodes::symbol(ui, input, &format!("x_{{{}}}", scene.request.level), palette.state);
    for block in (0..=last).filter(|&block| anatomy.carries_x(block)) {
        if anatomy.sources(block).next().is_none() {
            link(ui, input, cells[block], false);
        }
        for source in anatomy.sources(block) {
            link(ui, cells[source], cells[block], is_backward(source));
            if source + 1 < block {
                let above = cells[source].center().lerp(cells[block].center(), 0.5) - vec2(0.0, 3.0);
                ui.painter().text(above, Align2::CENTER_BOTTOM, "skip connection", theme::small(), palette.muted);
            }
        }
    }

    let patch = Patch::new(scene, pixel.filter(|&pixel| pixel < shape.pixels()));
    for (index, &cell) in cells.iter().enumerate() {
        let tensor = anatomy.shape(index);
        let most = match tensor.height {
            1 => usize::MAX,
            _ if side < 70.0 => 4,
            height if height < shape.height / 2 => 16,
            _ => 9,
        };
        let mosaic = Mosaic::new(cell, tensor, most);
        if let Some(values) = scene.values(index) {
            mosaic.paint(ui, values);
        }
        let response = scene.block_button(ui, index, cell, chosen);
        if scene.phase.is_none() && index == last - 1 {
            patch.outline_inputs(ui, mosaic);
        }
        if index < last {
            let about = if !anatomy.carries_x(index) {
                "t and the class, as numbers that scale and shift every block".into()
            } else {
                format!("Its first {} of {} channels", mosaic.count, tensor.channels)
            };
            response.on_hover_text(format!("{about}. Choose it to see its layers below."));
        } else if let Some(pointer) = response.hover_pos().or(response.interact_pointer_pos()) {
            *pixel = mosaic
                .channel_at(pointer)
                .map(|channel| pictures::pixel_at(mosaic.tile(channel), shape, pointer))
                .or(*pixel);
        }
        if scene.phase.is_none() && index == last {
            patch.outline_output(ui, mosaic.tile(0));
        }
    }
    ending(ui, scene, &grid, cells[last], pixel);

    let room = if is_wide {
        Rect::from_min_max(
            pos2(input.right() + 30.0, whole.top()),
            pos2(cells[last].left() - 30.0, input.bottom() + ARROW),
        )
    } else {
        whole.with_min_y(area.bottom() + 8.0)
    };
    if scene.phase.is_none() {
        patch.show(&mut ui.new_child(UiBuilder::new().id_salt("patch").max_rect(room)));
    }
    if is_wide {
        let corner = pos2(whole.right(), cells[last].bottom() + 8.0);
        formula::paint(
            ui.painter(),
            corner + vec2(0.0, side + CAPTION_HEIGHT + ARROW + 20.0),
            Align2::RIGHT_TOP,
            scene.noise_formula(),
            14.0,
            palette.text,
        );
        let key = "Each tile is one channel.\nBlue is negative, and orange positive.";
        ui.painter().text(whole.right_bottom(), Align2::RIGHT_BOTTOM, key, theme::small(), palette.muted);
    }
}

/// ε̂, and under it the output's error while that is carried back.
fn ending(ui: &Ui, scene: &Scene, grid: &Grid, output: Rect, pixel: &mut Option<usize>) {
    let palette = Palette::of(ui);
    let shape = scene.frozen.architecture.shape;
    let tile = |cell: Rect, values: &[f32]| {
        let rect = pictures::fitted(cell, shape);
        pictures::signed_image(ui.painter(), rect, shape, values, NOISE_RANGE, &palette);
        ui.painter().rect_stroke(rect, 0, (1.0, palette.rule), egui::StrokeKind::Outside);
        rect
    };
    let cell = grid.cell(vec2(grid.last.x, 0.0));
    link(ui, output, cell, false);
    nodes::symbol(ui, cell, r"\hat\varepsilon", palette.noise);
    if matches!(scene.phase, Some(Phase::Forward(_))) {
        ui.painter().rect_filled(cell, 2, palette.control);
        return;
    }
    let rect = tile(cell, &scene.noise());
    let response = ui.interact(rect, ui.scope_id().with("noise"), Sense::CLICK).named("Predicted noise", "");
    if let Some(pointer) = response.hover_pos().or(response.interact_pointer_pos()) {
        *pixel = Some(pictures::pixel_at(rect, shape, pointer));
    }
    if let Some(target) = &scene.request.target {
        let cell = grid.cell(vec2(grid.last.x, 1.0));
        tile(cell, &combine(&[(1.0, scene.output()), (-1.0, target)]));
        nodes::caption(ui, cell, if grid.side > 80.0 { "output − target" } else { "error" });
    }
}
