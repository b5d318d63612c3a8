use egui::{Align2, Label, RichText, Sense, Ui, vec2};
use glam::Vec2;

use super::overlays::training_points;
use super::{arrows, step_close_up};
use crate::compute::Shape;
use crate::diffusion::Coordinates;
use crate::lab::measure::nearest::Neighbours;
use crate::lab::{Example, Inspection};
use crate::ui::explore::items::{ItemDetails, Quantity};
use crate::ui::figure::formula;
use crate::ui::figure::numbers::{fixed, number};
use crate::ui::figure::plane::points;
use crate::ui::session::{ChainFrames, Session};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{is_touch, note};

/// A sample further than this from every training point is off the data, in standardised units.
const OFF_DATA: f32 = 0.1;

pub struct PointDetails;

impl ItemDetails for PointDetails {
    fn follow_hint(&self, ui: &Ui) -> &'static str {
        if is_touch(ui) {
            "Tap a point to see inside its step, or empty space to start a particle there. Pinch to zoom."
        } else {
            "Click a point, or press F, to see inside its step. Click empty space to start a particle there."
        }
    }

    fn example_figure(&self, ui: &mut Ui, session: &Session, example: &Example) {
        let spread = session.training.schedule.level(example.t).noise() as f32;
        let clean = Vec2::from_slice(&example.clean);
        let noisy = Vec2::from_slice(&example.noisy);
        let error = Vec2::from_slice(&example.error);
        let shrunk = noisy - spread * Vec2::from_slice(&example.noise);
        let plane = step_close_up::plane_around(
            ui,
            step_close_up::height(ui, 3, 0.0),
            &[clean, noisy, shrunk, noisy - spread * error],
        );
        arrows::example(&plane, session, example, Coordinates::Preserving, &Palette::of(ui));
    }

    fn step_figure(&self, ui: &mut Ui, session: &Session, step: &Inspection) {
        step_close_up::show(ui, session, step);
    }

    fn inpainting_outcome(&self, ui: &mut Ui, session: &Session, chain: &ChainFrames) {
        let Some(end) = chain.exact(chain.timeline.last_index()).filter(|_| !session.data.is_absent()) else { return };
        // The samples share their first coordinate, so only a strip of the data can be near them.
        let data = training_points(&session.data, None).into_iter().map(|point| point.as_vec2());
        let strip: Vec<Vec2> = data.filter(|point| (point.x - end.x[0]).abs() <= OFF_DATA).collect();
        let off = points(&end.x).filter(|&sample| strip.iter().all(|point| point.distance(sample) > OFF_DATA)).count();
        note(ui, format!("Here {off} of {} points end more than {OFF_DATA} from the data.", chain.count()));
    }

    /// A table of each quantity's two coordinates, in two columns.
    fn quantities(&self, ui: &mut Ui, _: Shape, quantities: &[Quantity], picked: usize) -> Option<usize> {
        let mut hovered = None;
        ui.spacing_mut().interact_size.y = 15.0;
        egui::Grid::new("point values").spacing([6.0, 3.0]).min_col_width(18.0).show(ui, |ui| {
            for heading in ["", "across", "up"].repeat(2) {
                ui.add_sized([41.0, 15.0], Label::new(RichText::new(heading).small().weak()));
            }
            ui.end_row();
            let rows = quantities.len().div_ceil(2);
            for row in 0..rows {
                for quantity in quantities.iter().skip(row).step_by(rows) {
                    hovered = cells(ui, quantity, picked).or(hovered);
                }
                ui.end_row();
            }
        });
        hovered
    }

    fn nearest(&self, ui: &mut Ui, _: Shape, neighbours: &Neighbours, sample: usize) {
        let distances: Vec<String> =
            neighbours.samples[sample].iter().map(|nearby| number(nearby.distance.into(), 2)).collect();
        note(ui, format!("The followed sample's nearest training points are at {}.", distances.join(", ")));
    }
}

/// A quantity's symbol and its coordinates. Returns any axis under the pointer.
fn cells(ui: &mut Ui, quantity: &Quantity, picked: usize) -> Option<usize> {
    let (rect, response) = ui.allocate_exact_size(vec2(44.0, 15.0), Sense::hover());
    formula::paint(ui.painter(), rect.right_center(), Align2::RIGHT_CENTER, &quantity.symbol, 14.0, quantity.colour);
    formula::expose(&response, &quantity.symbol);
    response.on_hover_text(quantity.help);
    let mut hovered = None;
    for (axis, &value) in quantity.values.iter().enumerate() {
        let text = if value.abs() < 100.0 { fixed(value, 3) } else { number(value.into(), 3) };
        let text = RichText::new(text).small();
        if ui.add_sized([41.0, 15.0], Label::new(if axis == picked { text } else { text.weak() })).contains_pointer() {
            hovered = Some(axis);
        }
    }
    hovered
}
