//! A pointer that the arrow keys move, for surfaces that are painted on or picked from.

use std::collections::VecDeque;

use egui::{Event, FocusDirection, Key, Pos2, Response, Role, Vec2, vec2};

use super::announce;
use super::theme::LIGHT;

/// For the help of a surface that is painted on.
pub const PAINT_HELP: &str =
    "Drag to paint. Or move with the arrow keys, faster with Shift, and put the pen down or lift it with Space.";
/// As many as a digit has pixels.
const PAINT_CELLS: [usize; 2] = [28; 2];
const FAST: f32 = 4.0;

#[derive(Clone, Copy)]
enum Press {
    /// In cells.
    Move(Vec2),
    Pen,
}

#[derive(Clone, Default)]
struct Pen {
    /// From the surface's middle, in shares of its size.
    offset: Vec2,
    is_down: bool,
    /// A frame takes one, so that a slow frame cuts no corner off a stroke.
    waiting: VecDeque<Press>,
}

/// Where the pointer presses, or the keyboard's pen is down.
pub fn paint_at(response: &Response) -> Option<Pos2> {
    let pen = pen_at(response, true);
    response.interact_pointer_pos().or(pen)
}

/// Where the crosshair is, in a frame in which Space or Enter is pressed.
pub fn pressed_at(response: &Response) -> Option<Pos2> {
    pen_at(response, false)
}

fn pen_at(response: &Response, stays_down: bool) -> Option<Pos2> {
    let presses = presses(response);
    let context = &response.ctx;
    let mut pen: Pen = context.data_mut(|data| data.remove_temp(response.id)).unwrap_or_default();
    pen.waiting.extend(presses);
    pen.is_down &= stays_down;
    let mut at = moved(response, response.rect.center() + pen.offset * response.rect.size(), Vec2::ZERO, PAINT_CELLS);
    if let Some(press) = pen.waiting.pop_front() {
        match press {
            Press::Move(by) => at = moved(response, at, by, PAINT_CELLS),
            Press::Pen => pen.is_down = !pen.is_down,
        }
        let state = if stays_down { [", pen up", ", pen down"][usize::from(pen.is_down)] } else { "" };
        announce(context, &format!("{}{state}.", cell_name(response, at, PAINT_CELLS)));
        context.request_repaint();
    } else {
        pen.is_down &= response.has_focus();
    }
    pen.offset = (at - response.rect.center()) / response.rect.size();
    let pressed = pen.is_down.then_some(at);
    context.data_mut(|data| data.insert_temp(response.id, pen));
    if response.has_focus() {
        mark(response, at, pressed.is_some());
    }
    pressed
}

/// Where the pointer presses, or where the arrow keys have just taken what was at `from`, on a grid of these columns and rows.
pub fn pick_at(response: &Response, from: Pos2, cells: [usize; 2]) -> Option<Pos2> {
    let moves =
        presses(response).into_iter().filter_map(|press| if let Press::Move(by) = press { Some(by) } else { None });
    let to = moves.reduce(|sum, by| sum + by).map(|by| moved(response, from, by, cells));
    to.into_iter().for_each(|to| announce(&response.ctx, &format!("{}.", cell_name(response, to, cells))));
    response.interact_pointer_pos().or(to)
}

/// Also tells screen readers to leave these keys to the surface.
fn presses(response: &Response) -> Vec<Press> {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_role(Role::Application));
    if !response.has_focus() {
        return Vec::new();
    }
    let press = |event: &Event| {
        let &Event::Key { key, pressed: true, modifiers, .. } = event else { return None };
        let direction = match key {
            Key::ArrowLeft => Vec2::LEFT,
            Key::ArrowRight => Vec2::RIGHT,
            Key::ArrowUp => Vec2::UP,
            Key::ArrowDown => Vec2::DOWN,
            Key::Space | Key::Enter => return Some(Press::Pen),
            _ => return None,
        };
        Some(Press::Move(direction * if modifiers.shift { FAST } else { 1.0 }))
    };
    let presses: Vec<Press> = response.ctx.input(|input| input.events.iter().filter_map(press).collect());
    if !presses.is_empty() {
        // egui would take an arrow to the next control.
        response.ctx.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    }
    presses
}

fn cell(response: &Response, at: Pos2, by: Vec2, [columns, rows]: [usize; 2]) -> Vec2 {
    let counts = vec2(columns as f32, rows as f32);
    (((at - response.rect.min) / response.rect.size() * counts).floor() + by)
        .clamp(Vec2::ZERO, counts - Vec2::splat(1.0))
}

/// The middle of the cell that is so many on.
fn moved(response: &Response, from: Pos2, by: Vec2, cells: [usize; 2]) -> Pos2 {
    let middle = cell(response, from, by, cells) + Vec2::splat(0.5);
    response.rect.lerp_inside(middle / vec2(cells[0] as f32, cells[1] as f32))
}

fn cell_name(response: &Response, at: Pos2, cells: [usize; 2]) -> String {
    let Vec2 { x, y } = cell(response, at, Vec2::ZERO, cells) + Vec2::splat(1.0);
    format!("Column {x} of {}, row {y} of {}", cells[0], cells[1])
}

/// Black on white, over all that the surface goes on to draw.
fn mark(response: &Response, at: Pos2, is_down: bool) {
    let painter = response.ctx.layer_painter(egui::LayerId::new(egui::Order::Tooltip, response.id));
    let painter = painter.with_clip_rect(response.interact_rect);
    for stroke in [(3.5, LIGHT.page), (1.5, LIGHT.text)] {
        painter.hline(at.x - 9.0..=at.x + 9.0, at.y, stroke);
        painter.vline(at.x, at.y - 9.0..=at.y + 9.0, stroke);
        if is_down {
            painter.circle_stroke(at, 5.0, stroke);
        }
    }
}
