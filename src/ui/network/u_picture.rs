//! The U-Net as a U: each row is one resolution, and each block shows its first channels.

use egui::{Align2, Pos2, Rect, Sense, Shape as Painted, Ui, UiBuilder, Vec2, pos2, vec2};

use super::attention::Attention;
use super::mosaic::Mosaic;
use super::nodes::{self, CAPTION_HEIGHT, Phase, Scene};
use super::patch::Patch;
use super::u_layout::ULayout;
use crate::lab::sampling::inspection::combine;
use crate::nn::Anatomy;
use crate::ui::figure::{formula, pictures};
use crate::ui::session::NetworkChoices;
use crate::ui::widgets::Named as _;
use crate::ui::widgets::theme::{self, Palette};

const ARROW: f32 = 16.0;
/// Below this width the detail, which is a patch or an attention map, has a row of its own.
const WIDE: f32 = 700.0;
const PATCH_HEIGHT: f32 = 130.0;
/// The same two for a packed U, which has no room inside it. Its detail is beside it, or else under it.
const DETAIL_HEIGHT: f32 = 230.0;
const DETAIL_WIDTH: f32 = 214.0;
const KEY_HEIGHT: f32 = 22.0;
const NOISE_RANGE: f32 = 2.5;

/// The most that a block's side can be, in a picture of this width.
fn widest_side(layout: &ULayout, width: f32) -> f32 {
    (if layout.is_packed { 0.8 } else { 0.86 }) * width / (layout.last.x + 1.0)
}

/// What a picture of this width keeps free of blocks, at the right and at the bottom.
fn margins(layout: &ULayout, width: f32) -> Vec2 {
    match (layout.is_packed, width >= WIDE) {
        (true, true) => vec2(DETAIL_WIDTH + 24.0, KEY_HEIGHT),
        (true, false) => vec2(0.0, DETAIL_HEIGHT),
        (false, true) => Vec2::ZERO,
        (false, false) => vec2(0.0, PATCH_HEIGHT),
    }
}

/// The most height that it can use.
pub fn height(anatomy: &Anatomy, width: f32) -> f32 {
    let layout = ULayout::new(anatomy);
    let margins = margins(&layout, width);
    let row = widest_side(&layout, width - margins.x) + CAPTION_HEIGHT + ARROW;
    ((layout.last.y + 1.0) * row + margins.y).max(2.2 * margins.x)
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
        let side = widest_side(layout, area.width()).min(tallest).floor().max(2.0);
        // A shallow U is not stretched to the height of the detail beside it.
        let spare = area.height() - (layout.last.y + 1.0) * (2.0 * side + CAPTION_HEIGHT + ARROW);
        Self { area: area.shrink2(vec2(0.0, spare.max(0.0) / 2.0)), side, last: layout.last }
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
    let margin = 3.0_f32.min((to.left() - from.right()).abs() / 8.0);
    let [start, end] = match to.top() - from.top() {
        1.0.. => [below(from), above(to)],
        ..-1.0 => [above(from), below(to)],
        _ => [from.right_center() + vec2(margin, 0.0), to.left_center() - vec2(margin, 0.0)],
    };
    // Between packed rows it runs along the gap.
    let turns = start.y != end.y && (start.x - end.x).abs() > 1.0;
    let gap = (start.y + end.y) / 2.0;
    let mut path = if turns { vec![start, pos2(start.x, gap), pos2(end.x, gap), end] } else { vec![start, end] };
    if is_backward {
        path.reverse();
    }
    let colour = if is_backward { palette.mean } else { palette.muted };
    let last = path.len() - 1;
    nodes::arrow(ui, path[last - 1], path[last], colour);
    ui.painter().line(path[..last].to_vec(), (1.4, colour));
}

/// The links between blocks. A packed U has too many skip connections to draw each, so it counts those of each row.
fn links(ui: &Ui, scene: &Scene, layout: &ULayout, input: Rect, cells: &[Rect]) {
    let palette = Palette::of(ui);
    let anatomy = scene.anatomy;
    let is_backward = |index: usize| matches!(scene.phase, Some(Phase::Backward(reached)) if reached <= index);
    let label = |at: Pos2, text: &str| {
        ui.painter().text(at - vec2(0.0, 3.0), Align2::CENTER_BOTTOM, text, theme::small(), palette.muted);
    };
    let carriers = Vec::from_iter((0..cells.len()).filter(|&block| anatomy.carries_x(block)));
    let mut skips = Vec::new();
    link(ui, input, cells[carriers[0]], false);
    for (&before, &block) in carriers.iter().zip(&carriers[1..]) {
        link(ui, cells[before], cells[block], is_backward(before));
        skips.extend(anatomy.sources(block).filter(|&source| source != before).map(|source| [source, block]));
    }
    if !layout.is_packed {
        for [source, block] in skips {
            link(ui, cells[source], cells[block], is_backward(source));
            label(cells[source].center().lerp(cells[block].center(), 0.5), "skip connection");
        }
        return;
    }
    for row in skips.chunk_by(|a, b| cells[a[0]].top() == cells[b[0]].top()) {
        let neighbours = Vec::from_iter(carriers.iter().filter(|&&block| cells[block].top() == cells[row[0][0]].top()));
        let Some(pair) = neighbours.windows(2).find(|pair| pair[0] + 1 < *pair[1]) else { continue };
        let start = cells[*pair[0]].right_center() + vec2(3.0, 0.0);
        let end = cells[*pair[1]].left_center() - vec2(3.0, 0.0);
        ui.painter().extend(Painted::dashed_line(&[start, end], (1.2, palette.muted), 4.0, 3.0));
        nodes::arrow(ui, end - vec2(6.0, 0.0), end, palette.muted);
        let plural = if row.len() == 1 { "" } else { "s" };
        match end.x - start.x {
            130.0.. => label(start.lerp(end, 0.5), &format!("{} skip connection{plural}", row.len())),
            38.0.. => label(start.lerp(end, 0.5), &format!("{} skip{plural}", row.len())),
            _ => {}
        }
    }
}

/// `chosen` is the layer on show. Of `choices`, it changes only the pixels and the head.
pub fn show(ui: &mut Ui, scene: &Scene, chosen: &mut usize, choices: &mut NetworkChoices) {
    let palette = Palette::of(ui);
    let whole = ui.max_rect().shrink(3.0);
    let is_wide = whole.width() >= WIDE;
    let anatomy = scene.anatomy;
    let layout = ULayout::new(anatomy);
    let area = Rect::from_min_size(whole.min, whole.size() - margins(&layout, whole.width()));
    let grid = Grid::new(&layout, area);
    let side = grid.side;
    let shape = scene.frozen.architecture.shape;
    let last = scene.last_block();
    let cells = Vec::from_iter(layout.blocks.iter().map(|&place| grid.cell(place)));

    let input = grid.cell(Vec2::ZERO);
    pictures::image(ui.painter(), input, shape, &scene.request.x);
    nodes::symbol(ui, input, &format!("x_{{{}}}", scene.request.level), palette.state);
    links(ui, scene, &layout, input, &cells);

    let attention = Attention::of(scene, *chosen, choices).filter(|_| scene.phase.is_none());
    let patch = (scene.phase.is_none() && attention.is_none()).then(|| Patch::new(scene, choices.pixel));
    for (index, &cell) in cells.iter().enumerate() {
        let tensor = anatomy.shape(index);
        let most = match tensor.height {
            1 => usize::MAX,
            _ if side < 36.0 => 1,
            _ if side < 70.0 => 4,
            height if height < shape.height / 2 => 16,
            _ => 9,
        };
        let mosaic = Mosaic::new(cell, tensor, most);
        if let Some(values) = scene.values(index) {
            mosaic.paint(ui, values);
        }
        let response = scene.block_button(ui, index, cell, chosen);
        if let Some(patch) = patch.as_ref().filter(|_| index == last - 1) {
            patch.outline_inputs(ui, mosaic);
        }
        if let Some(attention) = attention.as_ref().filter(|attention| attention.block == index) {
            attention.follow_in_block(ui, scene, &response, mosaic, &mut choices.pixel);
        }
        if index < last {
            let about = if !anatomy.carries_x(index) {
                "t and any class, as numbers that the other blocks are given".into()
            } else {
                format!("{}: its first {} of {} channels", anatomy.blocks[index].title, mosaic.count, tensor.channels)
            };
            response.on_hover_text(format!("{about}. Choose it to see its layers below."));
        } else if let Some(pointer) = response.hover_pos().or(response.interact_pointer_pos()) {
            choices.pixel = mosaic
                .channel_at(pointer)
                .map(|channel| pictures::pixel_at(mosaic.tile(channel), shape, pointer))
                .or(choices.pixel);
        }
        if let Some(patch) = patch.as_ref().filter(|_| index == last) {
            patch.outline_output(ui, mosaic.tile(0));
        }
    }
    let error_row = if layout.is_packed { grid.last.y } else { 1.0 };
    ending(ui, scene, &grid, cells[last], error_row, &mut choices.pixel);

    let room = if is_wide && layout.is_packed {
        whole.with_min_x(whole.right() - DETAIL_WIDTH)
    } else if is_wide {
        Rect::from_min_max(
            pos2(input.right() + 30.0, whole.top()),
            pos2(cells[last].left() - 30.0, input.bottom() + ARROW),
        )
    } else {
        whole.with_min_y(area.bottom() + 8.0)
    };
    let detail = &mut ui.new_child(UiBuilder::new().id_salt("detail").max_rect(room));
    patch.iter().for_each(|patch| patch.show(detail));
    attention.iter().for_each(|attention| attention.show(detail, scene, choices));
    if is_wide && layout.is_packed {
        let corner = pos2(area.right(), whole.bottom());
        formula::paint(ui.painter(), corner, Align2::RIGHT_BOTTOM, scene.noise_formula(), 14.0, palette.text);
        let key = "Each tile is one channel. Blue is negative, and orange positive.";
        ui.painter().text(whole.left_bottom(), Align2::LEFT_BOTTOM, key, theme::small(), palette.muted);
    } else if is_wide {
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
fn ending(ui: &Ui, scene: &Scene, grid: &Grid, output: Rect, error_row: f32, pixel: &mut Option<usize>) {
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
        let cell = grid.cell(vec2(grid.last.x, error_row));
        tile(cell, &combine(&[(1.0, scene.output()), (-1.0, target)]));
        nodes::caption(ui, cell, if grid.side > 80.0 { "output − target" } else { "error" });
    }
}
