//! The point network from left to right, with each unit drawn as a picture over the plane.

use egui::{Align2, Rect, Ui, Vec2, pos2, vec2};
use glam::Vec2 as Point;

use super::mosaic::{Mosaic, colour_range};
use super::nodes::{self, CAPTION_HEIGHT, Phase, Scene};
use crate::compute::Shape;
use crate::data::Items;
use crate::ui::figure::export::is_offscreen;
use crate::ui::figure::plane::{Plane, points};
use crate::ui::figure::{formula, pictures};
use crate::ui::widgets::is_touch;
use crate::ui::widgets::theme::{self, Palette};

const REACH: f32 = 2.4;
/// The plane is asked about at so many places each way.
const CELLS: usize = 24;
const ARROW: f32 = 20.0;
/// Below this width the input and the output share a row above the layers.
const WIDE: f32 = 700.0;

/// The places, row by row from the top.
pub fn grid() -> Vec<f32> {
    let place = |cell: usize| REACH * (2.0 * (cell as f32 + 0.5) / CELLS as f32 - 1.0);
    (0..CELLS * CELLS).flat_map(|cell| [place(cell % CELLS), -place(cell / CELLS)]).collect()
}

/// The most height that it can use.
pub fn height(width: f32) -> f32 {
    if width < WIDE { 480.0 } else { 0.39 * width }
}

struct Places {
    input: Rect,
    unit: Rect,
    noise: Rect,
    /// One for each block.
    blocks: Vec<Rect>,
}

impl Places {
    fn new(area: Rect, blocks: usize) -> Self {
        let area = area.with_min_y(area.top() + CAPTION_HEIGHT + 2.0);
        let is_wide = area.width() >= WIDE;
        let side =
            if is_wide { (0.16 * area.width()).min(area.height() / 2.0 - 30.0) } else { area.width() / 3.0 - 8.0 }
                .floor();
        let square = |anchor: Align2| anchor.align_size_within_rect(Vec2::splat(side), area);
        let (unit, room, gap) = if is_wide {
            (square(Align2::LEFT_TOP).translate(vec2(0.0, side + 40.0)), area.shrink2(vec2(side + ARROW, 0.0)), ARROW)
        } else {
            (square(Align2::CENTER_TOP), area.with_min_y(area.top() + side + 2.0 * CAPTION_HEIGHT), ARROW / 2.0)
        };
        // The features are half as many as a layer's units, and the output is two.
        let shares = Vec::from_iter((0..blocks).map(|block| {
            if block == 0 {
                0.55
            } else if block + 1 == blocks {
                0.45
            } else {
                1.0
            }
        }));
        let scale = (room.width() - gap * (blocks - 1) as f32) / shares.iter().sum::<f32>();
        let mut left = room.left();
        let column = |share: &f32| {
            let rect = Rect::from_x_y_ranges(left..=left + scale * share, room.y_range());
            left = rect.right() + gap;
            rect
        };
        Self {
            input: square(Align2::LEFT_TOP),
            unit,
            noise: square(Align2::RIGHT_TOP),
            blocks: shares.iter().map(column).collect(),
        }
    }
}

/// `item` is one point's pass, and `plane` that of the whole grid. `unit` is the block and the channel that are enlarged.
pub fn show(ui: &Ui, item: &Scene, plane: &Scene, data: &Items, chosen: &mut usize, unit: &mut [usize; 2]) {
    let palette = Palette::of(ui);
    let area = ui.max_rect().shrink(3.0);
    let places = Places::new(area, item.anatomy.blocks.len());
    let is_wide = area.width() >= WIDE;
    let data = data.values(0..data.count().min(1500));
    let framed = |rect: Rect| {
        let plane = Plane::new(ui.painter(), rect, Point::ZERO, REACH);
        plane.dots(&data, 0.9, |_| palette.muted.gamma_multiply(0.25));
        plane.painter.rect_stroke(rect, 0, (1.0, palette.rule), egui::StrokeKind::Inside);
        plane
    };
    let x = Point::from_slice(&item.request.x);
    framed(places.input).marker(x, "", palette.state, &palette);
    nodes::symbol(ui, places.input, &format!("x_{{{}}}", item.request.level), palette.state);

    // In slow motion a unit is one number, for the one example.
    let scene = if item.phase.is_some() { item } else { plane };
    let side = if item.phase.is_some() { 1 } else { CELLS };
    let shape_of = |block: usize| Shape { height: side, width: side, ..item.anatomy.shape(block) };
    let height = places.input.center().y;
    let mut before = is_wide.then_some(places.input);
    for (index, &column) in places.blocks.iter().enumerate() {
        let mut mosaic = Mosaic::new(column, shape_of(index), usize::MAX);
        let top = if is_wide { (height - mosaic.rect.height() / 2.0).max(column.top()) } else { column.top() };
        mosaic.rect = mosaic.rect.translate(vec2(0.0, top - mosaic.rect.top()));
        match scene.values(index) {
            Some(values) if item.phase.is_some() => drop(mosaic.paint(ui, values)),
            Some(values) => mosaic.paint_each(ui, values),
            None => {}
        }
        let response = scene.block_button(ui, index, mosaic.rect, chosen);
        if let Some(channel) =
            response.hover_pos().or(response.interact_pointer_pos()).and_then(|at| mosaic.channel_at(at))
        {
            *unit = [index, channel];
        }
        if item.phase.is_none() && unit[0] == index && unit[1] < mosaic.count {
            ui.painter().rect_stroke(mosaic.tile(unit[1]), 0, (1.5, palette.text), egui::StrokeKind::Outside);
        }
        if let Some(before) = before {
            let y = if is_wide { height } else { top + 14.0 };
            let ends = [pos2(before.right() + 3.0, y), pos2(mosaic.rect.left() - 3.0, y)];
            match item.phase {
                Some(Phase::Backward(reached)) if reached < index => nodes::arrow(ui, ends[1], ends[0], palette.mean),
                _ => nodes::arrow(ui, ends[0], ends[1], palette.muted),
            }
        }
        before = Some(mosaic.rect);
    }
    if let Some(before) = before.filter(|_| is_wide) {
        nodes::arrow(
            ui,
            pos2(before.right() + 3.0, height),
            places.noise.left_center() - vec2(3.0, 0.0),
            palette.muted,
        );
    }

    let [block, channel] = *unit;
    let channels = shape_of(block).channels;
    if let Some(values) = plane.values(block).filter(|_| item.phase.is_none() && channel < channels) {
        let values = Vec::from_iter(values.iter().copied().skip(channel).step_by(channels));
        let range = colour_range(values.iter().copied()).max(f32::MIN_POSITIVE);
        pictures::signed_image(
            ui.painter(),
            places.unit,
            Shape { channels: 1, ..shape_of(block) },
            &values,
            range,
            &palette,
        );
        framed(places.unit);
        nodes::caption(ui, places.unit, &format!("{}, unit {channel}", item.anatomy.blocks[block].title));
    }

    let field = framed(places.noise);
    nodes::symbol(ui, places.noise, r"\hat\varepsilon", palette.noise);
    let length = 2.0 * REACH / CELLS as f32;
    if item.phase.is_none() {
        let noise = plane.noise();
        let longest = points(&noise).map(Point::length).fold(1e-6, f32::max);
        let arrows = points(&plane.request.x)
            .zip(points(&noise))
            .enumerate()
            .filter(|(cell, _)| cell % 2 + cell / CELLS % 2 == 0);
        arrows.for_each(|(_, (place, noise))| {
            field.arrow(place, place + 2.2 * length * noise / longest, 1.0, palette.noise)
        });
    } else if !matches!(item.phase, Some(Phase::Forward(_))) {
        field.arrow(x, x + Point::from_slice(&item.noise()), 2.0, palette.noise);
    }
    field.marker(x, "", palette.state, &palette);
    if is_wide {
        explain(ui, item, places.noise.right_bottom(), area.right() - places.blocks[item.last_block()].left());
    }
}

fn explain(ui: &Ui, item: &Scene, corner: egui::Pos2, width: f32) {
    let palette = Palette::of(ui);
    let rect = formula::paint(
        ui.painter(),
        corner + vec2(0.0, 18.0),
        Align2::RIGHT_TOP,
        item.noise_formula(),
        14.0,
        palette.text,
    );
    let words = ui.painter().layout(key(ui, item.phase.is_some()), theme::small(), palette.muted, width - 10.0);
    ui.painter().galley(pos2(corner.x - width + 10.0, rect.bottom() + 12.0), words, palette.muted);
}

/// A narrow picture has no room for its key.
pub fn key_below(ui: &mut Ui, is_in_slow_motion: bool) {
    if ui.available_width() - 6.0 < WIDE {
        crate::ui::widgets::note(ui, key(ui, is_in_slow_motion).replace("\n\n", " "));
    }
}

fn key(ui: &Ui, is_in_slow_motion: bool) -> String {
    let hint = match is_touch(ui) {
        _ if is_offscreen(ui) => "",
        true => " Tap one to enlarge it.",
        false => " Hover over one to enlarge it.",
    };
    if is_in_slow_motion {
        return "Each small square is one unit, for this example: blue is negative, and orange positive.".into();
    }
    format!(
        "Each small square is one unit's value over the whole plane, on its own scale: blue is negative, and orange positive.{hint}\n\nThe flat features carry only t."
    )
}
