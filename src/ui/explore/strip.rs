//! A finished chain as a figure: its frames in a row, each over its t.

use egui::{Align2, Context, Rect, Ui, Vec2, vec2};

use super::{coordinates, stage_bar};
use crate::ui::figure::export::{self, PictureFormat};
use crate::ui::figure::items::{class_colours, item_painter};
use crate::ui::figure::{formula, pictures};
use crate::ui::files::export::finished_chain;
use crate::ui::session::{ChainFrames, Session, Shown};
use crate::ui::widgets::theme::Palette;

const MOST_FRAMES: usize = 11;
const SIDE: f32 = 84.0;
const PITCH: f32 = SIDE + 5.0;
const SYMBOL_WIDTH: f32 = 30.0;
const LABEL_HEIGHT: f32 = 12.0;

pub fn save_strip(context: &Context, session: &Session) {
    let Some(chain) = finished_chain(session) else { return };
    let frames = chain.timeline.telling_states(session.training.origin.shape, MOST_FRAMES);
    let rows: &[Shown] = match session.choices.shown {
        Shown::State => &[Shown::State],
        Shown::Estimate => &[Shown::Estimate],
        Shown::Both | Shown::Fitting => &[Shown::State, Shown::Estimate],
    };
    let size = vec2(SYMBOL_WIDTH, LABEL_HEIGHT) + PITCH * vec2(frames.len() as f32, rows.len() as f32);
    let draw = |ui: &mut Ui| {
        for (place, &shown) in rows.iter().enumerate() {
            let area = ui.max_rect().translate(vec2(0.0, place as f32 * PITCH));
            let cells = row(ui, area, session, chain, &frames, shown);
            if place + 1 == rows.len() {
                labels(ui, session, chain, &frames, &cells);
            }
        }
    };
    export::save(context, "Chain strip", &stage_bar::subtitle(session), size, PictureFormat::Png, draw);
}

/// Returns each frame's cell.
fn row(ui: &Ui, area: Rect, session: &Session, chain: &ChainFrames, frames: &[usize], shown: Shown) -> Vec<Rect> {
    let palette = Palette::of(ui);
    let is_estimate = shown == Shown::Estimate;
    let (symbol, plain) = if is_estimate { (r"\hat x_0", palette.estimate) } else { ("x_t", palette.state) };
    formula::paint(ui.painter(), area.min + vec2(0.0, SIDE / 2.0), Align2::LEFT_CENTER, symbol, 19.0, plain);
    let painter = item_painter(session.training.origin.shape);
    let colour = class_colours(&chain.request.labels, plain, palette);
    let cell = |(place, &frame): (usize, &usize)| {
        let rect = Rect::from_min_size(area.min + vec2(SYMBOL_WIDTH + place as f32 * PITCH, 0.0), Vec2::splat(SIDE));
        if let Some(values) = if is_estimate { chain.estimate(frame) } else { Some(&chain.frames[frame].x) } {
            let values = values.items(0..painter.thumbnail_count(chain.count()));
            painter.thumbnail(ui.painter(), rect, &values, &colour, &palette);
        }
        rect
    };
    frames.iter().enumerate().map(cell).collect()
}

fn labels(ui: &Ui, session: &Session, chain: &ChainFrames, frames: &[usize], cells: &[Rect]) {
    let chosen = session.choices.coordinates;
    for (&frame, &cell) in frames.iter().zip(cells) {
        let level = coordinates::reading(chosen, chain.timeline.visits[frame]);
        let label = format!("{} = {level}", coordinates::letters(chosen)[1]);
        pictures::caption(ui.painter(), cell, label, Palette::of(ui).text);
    }
}
