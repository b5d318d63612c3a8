//! Drawing a point set with a brush and an eraser.

use egui::{Context, Role, Sense, Ui, WidgetInfo};
use glam::Vec2;

use super::Importer;
use crate::compute::random::{Purpose, Stream};
use crate::data::Drawing;
use crate::ui::figure::numbers::count;
use crate::ui::figure::plane::Plane;
use crate::ui::widgets::crosshair::{PAINT_HELP, paint_at};
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, Undoable, button, note, offer, primary_button};

const COLOURS: u8 = 5;
/// These three are in the drawing's units, of which it has 255 a side.
const SPACING: f32 = 0.8;
const SCATTER: f32 = 2.5;
const ERASER: f32 = 12.0;

/// It keeps its drawing while it is closed.
#[derive(Default)]
pub struct DrawingPad {
    pub is_open: bool,
    drawing: Undoable<Drawing>,
    /// Whether the drawing is a link's, which still has it.
    is_linked: bool,
    brush: Brush,
}

#[derive(Default)]
struct Brush {
    colour: u8,
    erases: bool,
    last_touch: Option<Vec2>,
    dabs: u32,
}

fn place(&[x, y, _]: &[u8; 3]) -> Vec2 {
    Vec2::new(x.into(), y.into())
}

impl DrawingPad {
    /// The drawing, if the user made it.
    pub fn own_drawing(&self) -> Option<&Drawing> {
        Some(&self.drawing.value).filter(|drawing| !drawing.0.is_empty() && !self.is_linked)
    }

    pub(super) fn replace(&mut self, drawing: Drawing, is_linked: bool) {
        self.drawing.value = drawing;
        self.is_linked = is_linked;
    }

    /// Returns whether the drawing has just changed.
    pub(super) fn show(&mut self, context: &Context, importer: &mut Importer) -> bool {
        let mut changed = false;
        self.is_open = self.is_open
            && dialog(context, "Draw your own data", 360.0, |ui| {
                changed = self.drawing.edit(ui, |ui, drawing| {
                    ui.horizontal(|ui| self.brush.tools(ui, drawing));
                    self.brush.canvas(ui, drawing);
                });
                let points = self.drawing.value.0.len() as u64;
                let most = count(Drawing::MOST_POINTS as u64);
                note(ui, format!("{} of at most {most} points. Each colour is a class.", count(points)));
                let buttons = ui.horizontal(|ui| {
                    let train = ui.add_enabled_ui(points > 0, |ui| primary_button(ui, "Train on it", 96.0, "")).inner;
                    if train {
                        importer.train_on(self.drawing.value.clone());
                    }
                    changed |= self.drawing.undo_button(ui);
                    !(button(ui, "Close", "The drawing stays here.") || train)
                });
                buttons.inner
            });
        self.is_linked &= !changed;
        changed
    }
}

impl Brush {
    fn tools(&mut self, ui: &mut Ui, drawing: &mut Drawing) {
        let palette = Palette::of(ui);
        for colour in 0..COLOURS {
            let (rect, response) = ui.allocate_exact_size(egui::Vec2::splat(26.0), Sense::click());
            let chosen = self.colour == colour && !self.erases;
            let name = format!("Colour {}", colour + 1);
            response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, chosen, &name));
            ui.painter().circle_filled(rect.center(), 9.0, palette.class(colour.into()));
            if chosen {
                ui.painter().circle_stroke(rect.center(), 12.0, (1.5, palette.text));
            }
            if response.named(&name, "").clicked() {
                self.colour = colour;
                self.erases = false;
            }
        }
        offer(ui, &mut self.erases, &[(true, "Eraser", "")]);
        if button(ui, "Clear", "Remove every point.") {
            drawing.0.clear();
        }
    }

    fn canvas(&mut self, ui: &mut Ui, drawing: &mut Drawing) {
        let palette = Palette::of(ui);
        let (rect, response) = ui.allocate_exact_size(egui::Vec2::splat(ui.available_width()), Sense::drag());
        let plane = Plane::new(ui.painter(), rect, Vec2::splat(127.5), 130.0);
        ui.painter().rect(rect, 4, palette.panel, (1.0, palette.rule), egui::StrokeKind::Inside);
        let response = response.named("Canvas", PAINT_HELP);
        let touch = paint_at(&response).map(|pointer| plane.point(rect.clamp(pointer)));
        touch.into_iter().for_each(|to| self.stroke(&mut drawing.0, to));
        self.last_touch = self.last_touch.filter(|_| touch.is_some());
        let values: Vec<f32> = drawing.0.iter().flat_map(|point| place(point).to_array()).collect();
        plane.called("your drawing").dots(&values, 1.8, |index| palette.class(drawing.0[index][2].into()));
        if let Some(pointer) = response.hover_pos().filter(|_| self.erases) {
            plane.circle(plane.point(pointer), ERASER, palette.muted);
        }
    }

    /// Dabs at even distances, so that the density does not depend on the hand's speed.
    fn stroke(&mut self, points: &mut Vec<[u8; 3]>, to: Vec2) {
        let mut at = self.last_touch.unwrap_or(to - 1.01 * SPACING * Vec2::X);
        while at.distance(to) >= SPACING {
            at = at.move_towards(to, SPACING);
            if self.erases {
                points.retain(|point| place(point).distance(at) > ERASER);
            } else if points.len() < Drawing::MOST_POINTS {
                self.dabs += 1;
                let offset =
                    Stream::new(0, Purpose::Data, 0).normal_pair(self.dabs).map(|value| SCATTER * value as f32);
                let [x, y] = (at + Vec2::from(offset)).round().to_array().map(|value| value as u8);
                points.push([x, y, self.colour]);
            }
        }
        self.last_touch = Some(at);
    }
}
