//! Drawing a point set with a brush and an eraser.

use egui::{Context, Role, Sense, Ui, WidgetInfo};
use glam::Vec2;

use super::{Drawing, Importer};
use crate::compute::random::{Purpose, Stream};
use crate::ui::figure::numbers::count;
use crate::ui::figure::plane::Plane;
use crate::ui::session::Session;
use crate::ui::widgets::layout::{dialog, warning};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, note, primary_button};

const COLOURS: u8 = 5;
/// These three are in the drawing's units, of which it has 255 a side.
const SPACING: f32 = 0.8;
const SCATTER: f32 = 2.5;
const ERASER: f32 = 12.0;

pub struct DrawingPad {
    drawing: Drawing,
    /// Without one, the brush erases.
    colour: Option<u8>,
    last_touch: Option<Vec2>,
    dabs: u32,
}

fn place(&[x, y, _]: &[u8; 3]) -> Vec2 {
    Vec2::new(x.into(), y.into())
}

impl DrawingPad {
    pub fn new(drawing: Option<Drawing>) -> Self {
        Self { drawing: drawing.unwrap_or_default(), colour: Some(0), last_touch: None, dabs: 0 }
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, context: &Context, main: &Session, importer: &mut Importer) -> bool {
        dialog(context, "Draw your own data", 360.0, |ui| {
            ui.horizontal(|ui| self.tools(ui));
            self.canvas(ui);
            let points = self.drawing.0.len();
            note(
                ui,
                format!(
                    "{} of at most {} points. Each colour is a class.",
                    count(points as u64),
                    count(Drawing::MOST_POINTS as u64)
                ),
            );
            let training = &main.training;
            if training.holds_work() {
                warning(ui, &format!("training on this discards the {} steps trained so far", count(training.step())));
            }
            let buttons = ui.horizontal(|ui| {
                let train = ui.add_enabled_ui(points > 0, |ui| primary_button(ui, "Train on it", 96.0, "")).inner;
                if train {
                    importer.train_on(self.drawing.clone());
                }
                !(button(ui, "Close", "") || train)
            });
            buttons.inner
        })
    }

    fn tools(&mut self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        for colour in 0..COLOURS {
            let (rect, response) = ui.allocate_exact_size(egui::Vec2::splat(26.0), Sense::click());
            let chosen = self.colour == Some(colour);
            let name = format!("Colour {}", colour + 1);
            response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, chosen, &name));
            ui.painter().circle_filled(rect.center(), 9.0, palette.class(colour.into()));
            if chosen || response.has_focus() {
                ui.painter().circle_stroke(rect.center(), 12.0, (1.5, palette.text));
            }
            if response.named(&name, "").clicked() {
                self.colour = Some(colour);
            }
        }
        ui.selectable_value(&mut self.colour, None, "Eraser").named("Eraser", "");
        if button(ui, "Clear", "Remove every point.") {
            self.drawing.0.clear();
        }
    }

    fn canvas(&mut self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        let (rect, response) = ui.allocate_exact_size(egui::Vec2::splat(ui.available_width()), Sense::drag());
        let plane = Plane::new(ui.painter(), rect, Vec2::splat(127.5), 130.0);
        ui.painter().rect(rect, 4, palette.panel, (1.0, palette.rule), egui::StrokeKind::Inside);
        let response = response.named("Canvas", "");
        let touch = response.interact_pointer_pos().map(|pointer| plane.point(rect.clamp(pointer)));
        touch.into_iter().for_each(|to| self.stroke(to));
        self.last_touch = self.last_touch.filter(|_| touch.is_some());
        let values: Vec<f32> = self.drawing.0.iter().flat_map(|point| place(point).to_array()).collect();
        plane.dots(&values, 1.8, |index| palette.class(self.drawing.0[index][2].into()));
        if let Some(pointer) = response.hover_pos().filter(|_| self.colour.is_none()) {
            plane.circle(plane.point(pointer), ERASER, palette.muted);
        }
    }

    /// Dabs at even distances, so that the density does not depend on the hand's speed.
    fn stroke(&mut self, to: Vec2) {
        let mut at = self.last_touch.unwrap_or(to - 1.01 * SPACING * Vec2::X);
        while at.distance(to) >= SPACING {
            at = at.move_towards(to, SPACING);
            let points = &mut self.drawing.0;
            match self.colour {
                None => points.retain(|point| place(point).distance(at) > ERASER),
                Some(colour) if points.len() < Drawing::MOST_POINTS => {
                    self.dabs += 1;
                    let offset =
                        Stream::new(0, Purpose::Data, 0).normal_pair(self.dabs).map(|value| SCATTER * value as f32);
                    let [x, y] = (at + Vec2::from(offset)).round().to_array().map(|value| value as u8);
                    points.push([x, y, colour]);
                }
                Some(_) => {}
            }
        }
        self.last_touch = Some(at);
    }
}
