use egui::{Pos2, Rect, Response, Sense, StrokeKind, Ui};

use super::neighbour_image;
use super::target::paint_observation;
use crate::compute::Shape;
use crate::diffusion::{Steering, Target};
use crate::lab::model::abilities::Abilities;
use crate::ui::explore::items::{ItemPane, PaneClick, PaneContent, PaneFrame, PaneResponse};
use crate::ui::figure::export::is_offscreen;
use crate::ui::figure::pictures;
use crate::ui::session::{Choices, Session};
use crate::ui::widgets::theme::Palette;

const TITLE_HEIGHT: f32 = 24.0;

#[derive(Default)]
pub struct ImagePane {
    stage: egui::Vec2,
}

impl ItemPane for ImagePane {
    fn sense(&self, _: &Ui) -> Sense {
        Sense::CLICK
    }

    fn make_room(&mut self, size: egui::Vec2) {
        self.stage = size;
    }

    fn fits_two(&self) -> bool {
        self.stage.x > 1.25 * self.stage.y
    }

    fn show(&mut self, ui: &Ui, response: &Response, session: &Session, frame: &PaneFrame) -> PaneResponse {
        let palette = Palette::of(ui);
        let mut area = response.rect;
        if let Some(Steering { target: Target::Observation { degradation, original }, .. }) =
            &frame.chain.request.steering
        {
            let above;
            (above, area) = area.split_top_bottom_at_y(area.top() + (0.25 * area.height()).max(50.0).round());
            if frame.content == PaneContent::State {
                paint_observation(ui, above, frame.shape, degradation, original);
            }
        }
        let cells = pictures::grid(area.with_min_y(area.top() + TITLE_HEIGHT).shrink(2.0), frame.chain.count(), 4.0);
        if frame.content == PaneContent::Nearest {
            nearest_images(ui, &cells, frame.shape, session);
        } else {
            let scale = PaneFrame { glide: 0.0, ..*frame }.scale();
            pictures::images(
                ui.painter(),
                &cells,
                frame.shape,
                &Vec::from_iter(frame.values().iter().map(|value| scale * value)),
            );
        }
        let outline = |item: Option<usize>, colour| {
            if let Some(&cell) = item.and_then(|item| cells.get(item)) {
                ui.painter().rect_stroke(cell, 1, (3.0, colour), StrokeKind::Outside);
            }
        };
        let under = |position: Pos2| cells.iter().position(|cell| cell.expand(2.0).contains(position));
        outline(response.hover_pos().and_then(under), palette.muted);
        outline(
            session.stage().followed_item().filter(|_| !session.stage().is_live() && !is_offscreen(ui)),
            palette.state,
        );
        let clicked_at = response.interact_pointer_pos().filter(|_| response.clicked());
        let click = clicked_at.map(|position| under(position).map_or(PaneClick::Nothing, PaneClick::Item));
        PaneResponse {
            title_at: cells[0].left_top() - egui::vec2(0.0, TITLE_HEIGHT / 2.0 + 3.0),
            click,
            field_area: None,
            zoom: None,
        }
    }

    fn has_nearest_pane(&self) -> bool {
        true
    }

    fn filmstrip_follows(&self) -> bool {
        true
    }

    /// Nothing can be drawn over an image.
    fn overlay_menu(&self, _: &mut Ui, _: &mut Choices, _: Abilities) {}
}

fn nearest_images(ui: &Ui, cells: &[Rect], shape: Shape, session: &Session) {
    for (sample, &cell) in cells.iter().enumerate() {
        if let Some(neighbours) = session.stage().neighbours().filter(|neighbours| sample < neighbours.samples.len()) {
            let values = &neighbours.values[sample][..shape.len()];
            neighbour_image(ui, cell, shape, values, neighbours.samples[sample][0].distance);
        } else {
            ui.painter().rect_filled(cell, 0, Palette::of(ui).control);
        }
    }
}
