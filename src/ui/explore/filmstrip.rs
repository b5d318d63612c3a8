//! A row of small pictures under the stage: the chain from noise to data, or the samples at each stage of training.

use egui::{Rect, Response, Ui, Vec2, vec2};

use super::coordinates;
use super::items::ItemPane;
use crate::ui::figure::items::{class_colours, item_painter};
use crate::ui::figure::numbers::count;
use crate::ui::figure::pictures;
use crate::ui::session::{Action, ChainFrames, Direction, Session, Shown};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, figure_sense, scrubbed_at};

const GAP: f32 = 5.0;
const LABEL_HEIGHT: f32 = 14.0;

fn most_cells(width: f32) -> usize {
    if width < 480.0 { 7 } else { 9 + (width as usize).saturating_sub(700) / 150 }
}

fn side(width: f32) -> f32 {
    ((width + GAP) / most_cells(width) as f32 - GAP).min(width / 11.0).clamp(42.0, 88.0).floor()
}

pub fn height(width: f32) -> f32 {
    side(width) + LABEL_HEIGHT
}

/// The room for a row of cells.
struct Strip {
    response: Response,
    side: f32,
    pitch: f32,
}

impl Strip {
    fn new(ui: &mut Ui, cells: usize, name: &str, help: &str) -> Self {
        let width = ui.available_width();
        let (_, response) = ui.allocate_exact_size(vec2(width, height(width)), figure_sense(ui));
        let side = side(width).min((width + GAP / 2.0) / cells as f32 - GAP / 2.0).floor();
        Self { response: response.named(name, help), side, pitch: (width - side) / (cells - 1) as f32 }
    }

    /// `paint` gives nothing if the cell's picture is still to come.
    fn cell(&self, ui: &Ui, place: usize, label: String, is_current: bool, paint: impl FnOnce(Rect) -> Option<()>) {
        let palette = Palette::of(ui);
        let rect = Rect::from_min_size(
            (self.response.rect.min + vec2(place as f32 * self.pitch, 0.0)).round(),
            Vec2::splat(self.side),
        );
        if paint(rect).is_none() {
            ui.painter().rect_filled(rect, 4, palette.control);
        }
        if is_current {
            ui.painter().rect_stroke(rect, 3, (2.0, palette.state), egui::StrokeKind::Outside);
        }
        pictures::caption(ui.painter(), rect, label, if is_current { palette.text } else { palette.muted });
    }

    fn pressed_cell(&self, ui: &Ui) -> Option<usize> {
        let pointer = scrubbed_at(ui, &self.response)?;
        Some(((pointer.x - self.response.rect.left() - self.side / 2.0) / self.pitch).round() as usize)
    }
}

pub fn show(ui: &mut Ui, session: &Session, items: &dyn ItemPane) {
    if session.stage().is_live() { training(ui, session) } else { chain(ui, session, items) }
}

fn chain(ui: &mut Ui, session: &Session, items: &dyn ItemPane) {
    let timeline = session.stage().timeline();
    let shown = timeline.telling_states(session.training.origin.shape, most_cells(ui.available_width()));
    let help = "The chain from noise to data, closer together where the picture changes most. Each is scaled to fit. Choose one to go there.";
    let strip = Strip::new(ui, shown.len(), "Filmstrip", help);
    let index = timeline.index_of(session.stage().cursor());
    let current = shown.iter().copied().min_by_key(|frame| frame.abs_diff(index));
    for (place, &frame) in shown.iter().enumerate() {
        let chosen = session.choices.coordinates;
        let name = if place == 0 { format!("{} = ", coordinates::letters(chosen)[1]) } else { String::new() };
        let label = name + &coordinates::reading(chosen, timeline.visits[frame]);
        strip.cell(ui, place, label, current == Some(frame), |rect| {
            let chain = session.stage().chain()?;
            frame_thumbnail(ui, rect, session, items, chain, chain.timeline.index_of(timeline.cursor(frame)))
        });
    }
    if let Some(place) = strip.pressed_cell(ui) {
        session.send(Action::GoTo(timeline.cursor(shown[place.min(shown.len() - 1)])));
    }
}

fn frame_thumbnail(
    ui: &Ui,
    rect: Rect,
    session: &Session,
    items: &dyn ItemPane,
    chain: &ChainFrames,
    index: usize,
) -> Option<()> {
    let palette = Palette::of(ui);
    let painter = item_painter(session.data.info.shape);
    let is_reverse = session.choices.direction == Direction::Reverse;
    let estimates = session.choices.shown == Shown::Estimate && is_reverse;
    let values = if estimates { chain.estimate(index)? } else { &chain.frames.get(index)?.x };
    let followed = session.stage().followed_item().filter(|_| items.filmstrip_follows());
    let shown = followed.map_or(0..painter.thumbnail_count(chain.count()), |item| item..item + 1);
    let colour =
        class_colours(&chain.request.labels, if estimates { palette.estimate } else { palette.state }, palette);
    painter.thumbnail(
        ui.painter(),
        rect,
        &values.items(shown.clone()),
        &|item| colour(item).gamma_multiply(0.7),
        &palette,
    );
    if let Some(estimate) =
        chain.estimate(index).filter(|_| is_reverse && !estimates && !chain.frames[index].level.is_data())
    {
        items.mark_estimates(ui, rect, &estimate.items(shown));
    }
    Some(())
}

fn training(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let previews = &session.training.previews;
    let steps = previews.steps();
    let width = ui.available_width();
    // Where they do not all fit, the one on show is among those that do.
    let room = (width / 40.0) as usize;
    let first = steps.len().saturating_sub(room).min(previews.index().saturating_sub(1));
    let shown = first..steps.len().min(first + room);
    let help = "What the model made of the same noise at earlier steps of training. Choose one, or drag through them.";
    let strip = Strip::new(ui, shown.len().max(most_cells(width)), "Previews", help);
    let painter = item_painter(session.training.origin.shape);
    for (place, index) in shown.clone().enumerate() {
        let chain = &previews.all()[index];
        let label = format!("{}{}", if place == 0 && steps[index] < 1000 { "step " } else { "" }, count(steps[index]));
        strip.cell(ui, place, label, index == previews.index(), |rect| {
            let values = chain.frames.last()?.x.items(0..painter.thumbnail_count(chain.count()));
            let colour = class_colours(&chain.request.labels, palette.state, palette);
            painter.thumbnail(ui.painter(), rect, &values, &|item| colour(item).gamma_multiply(0.7), &palette);
            Some(())
        });
    }
    if let Some(place) = strip.pressed_cell(ui) {
        session.send(Action::ShowPreview((first + place).min(shown.end.saturating_sub(1))));
    }
}
