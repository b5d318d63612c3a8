//! The chain at a glance, from noise on the left to data on the right.

use egui::{Rect, Sense, Ui, Vec2, vec2};

use super::items::ItemPane;
use crate::ui::figure::items::{class_colours, item_painter};
use crate::ui::figure::pictures;
use crate::ui::session::{Direction, Session, Shown};
use crate::ui::widgets::Named as _;
use crate::ui::widgets::theme::Palette;

const GAP: f32 = 5.0;
const LABEL_HEIGHT: f32 = 14.0;

fn cells(width: f32) -> usize {
    if width < 480.0 { 6 } else { 11 }
}

fn side(width: f32) -> f32 {
    ((width + GAP) / cells(width) as f32 - GAP).min(width / 14.0 + 2.0).clamp(42.0, 84.0).floor()
}

pub fn height(width: f32) -> f32 {
    side(width) + LABEL_HEIGHT
}

pub fn show(ui: &mut Ui, session: &mut Session, items: &dyn ItemPane) {
    let palette = Palette::of(ui);
    let width = ui.available_width();
    let timeline = session.timeline();
    let states: Vec<usize> = timeline.states().collect();
    let (area, response) = ui.allocate_exact_size(vec2(width, height(width)), Sense::CLICK | Sense::DRAG);
    let count = cells(width).min(states.len());
    let side = side(width);
    let shown: Vec<usize> =
        (0..count).map(|cell| states[(cell * (states.len() - 1) + (count - 1) / 2) / (count - 1)]).collect();
    let pitch = (width - side) / (count - 1) as f32;
    let time = session.level().time;
    let distance = |&frame: &usize| (timeline.level(frame).time - time).abs();
    let current = shown.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)));

    for (cell, &frame) in shown.iter().enumerate() {
        let rect = Rect::from_min_size((area.min + vec2(cell as f32 * pitch, 0.0)).round(), Vec2::splat(side));
        let index = session.main_chain().map(|chain| chain.timeline.index_of(timeline.cursor(frame)));
        if index.and_then(|index| thumbnail(ui, rect, session, items, index)).is_none() {
            ui.painter().rect_filled(rect, 4, palette.control);
        }
        let here = current == Some(frame);
        if here {
            ui.painter().rect_stroke(rect, 3, (2.0, palette.state), egui::StrokeKind::Outside);
        }
        let t = timeline.level(frame);
        let label = if cell == 0 { format!("t = {t}") } else { t.to_string() };
        pictures::caption(ui.painter(), rect, label, if here { palette.text } else { palette.muted });
    }
    if let Some(pointer) =
        response.named("Filmstrip", "The chain from noise to data. Click a frame to go there.").interact_pointer_pos()
    {
        let cell = ((pointer.x - area.left() - side / 2.0) / pitch).round() as usize;
        session.go_to(timeline.cursor(shown[cell.min(count - 1)]));
    }
}

/// Draws one frame of the main chain, or returns `None` if it has not been computed.
fn thumbnail(ui: &Ui, rect: Rect, session: &Session, items: &dyn ItemPane, index: usize) -> Option<()> {
    let palette = Palette::of(ui);
    let chain = session.main_chain()?;
    let painter = item_painter(session.data.as_ref()?.info.shape);
    let estimates = session.choices.shown == Shown::Estimate && session.choices.direction == Direction::Reverse;
    let values = if estimates { chain.estimate(index)? } else { &chain.frames.get(index)?.x };
    let followed = session.followed_item().filter(|_| items.filmstrip_follows());
    let shown = followed.map_or(0..painter.thumbnail_count(chain.count()), |item| item..item + 1);
    let colour =
        class_colours(&chain.request.labels, if estimates { palette.estimate } else { palette.state }, palette);
    painter.thumbnail(ui.painter(), rect, &values.items(shown), &|item| colour(item).gamma_multiply(0.7), &palette);
    Some(())
}
