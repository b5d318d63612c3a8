//! Choosing or drawing an item, to noise it and bring it back, or to inpaint it.

use egui::{Context, Rect, Sense, Ui, vec2};
use glam::Vec2;

use crate::compute::Shape;
use crate::diffusion::Process as _;
use crate::lab::{Inpainting, Start};
use crate::ui::figure::pictures;
use crate::ui::figure::plane::Plane;
use crate::ui::session::{Data, Intervention, Session};
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, Named as _, button, menu_row, note, primary_button, row, segmented, settings_grid};

const CANVAS: f32 = 280.0;

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Draw,
    Erase,
    Mask,
    Unmask,
}

pub struct Editor {
    values: Vec<f32>,
    /// Whether each value is to be filled in by the model.
    hole: Vec<bool>,
    /// The class count stands for no class.
    label: u32,
    t: usize,
    tool: Tool,
    last_touch: Option<Vec2>,
}

impl Editor {
    pub fn new(session: &Session) -> Option<Self> {
        let data = session.data.as_ref().filter(|_| !session.lacks_data())?;
        let last = session.training.schedule.timesteps();
        let t = Some(session.level().time.round() as usize).filter(|t| (1..last).contains(t)).unwrap_or(last / 2);
        let hole = (0..data.info.shape.len()).map(|at| !data.info.shape.is_image() && at == 1).collect();
        let mut editor = Self { values: Vec::new(), hole, label: 0, t, tool: Tool::Mask, last_touch: None };
        editor.take_item(data, 3 % data.shown.count());
        Some(editor)
    }

    fn take_item(&mut self, data: &Data, index: usize) {
        self.values = data.shown.item(index);
        self.label = data.shown.labels.as_ref().map_or(0, |labels| labels[index]);
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, context: &Context, session: &mut Session) -> bool {
        dialog(context, "Noise or inpaint", CANVAS, |ui| {
            let Some(data) = &session.data else { return false };

            if data.info.shape.is_image() {
                self.image_tools(ui, data);
            } else {
                self.point_picker(ui, data);
            }
            let last = session.training.schedule.timesteps();
            let classes = &data.info.classes;
            settings_grid(ui, "editor", |ui| {
                if !classes.is_empty() {
                    let options: Vec<Choice<u32>> = (0..)
                        .zip(classes.iter().map(String::as_str).chain(["none"]))
                        .map(|(label, name)| (label, name, ""))
                        .collect();
                    menu_row(
                        ui,
                        "As class",
                        "The class that the model is told on the way back.",
                        &mut self.label,
                        &options,
                    );
                }
                row(ui, "Noise to t", "The further it goes, the less of the item comes back.", |ui| {
                    ui.add(egui::Slider::new(&mut self.t, 1..=last))
                });
            });
            let label = (!classes.is_empty()).then_some(self.label);
            ui.horizontal(|ui| self.actions(ui, session, label)).inner
        })
    }

    fn actions(&self, ui: &mut Ui, session: &mut Session, label: Option<u32>) -> bool {
        if primary_button(
            ui,
            "Noise and return",
            124.0,
            "Jump forward to t many times over, then run the reverse chain from each.",
        ) {
            session.intervene(Intervention {
                title: format!("One item, noised to t = {} and back", self.t),
                start: Start::Noised(self.values.clone()),
                level: session.training.schedule.level(self.t),
                before: None,
                label,
                inpainting: None,
            });
            return false;
        }
        let help =
            "Sample from pure noise, but at each step put back the kept part, noised to that t. It needs a mask.";
        if ui.add_enabled_ui(self.hole.contains(&true), |ui| primary_button(ui, "Inpaint", 70.0, help)).inner {
            let inpainting = Inpainting {
                known: self.values.as_slice().into(),
                mask: self.hole.iter().map(|&hole| f32::from(!hole)).collect(),
            };
            session.intervene(Intervention {
                title: "Inpainting".into(),
                start: Start::Noise,
                level: session.training.schedule.noisiest(),
                before: None,
                label,
                inpainting: Some(inpainting),
            });
            return false;
        }
        !button(ui, "Close", "")
    }

    fn point_picker(&mut self, ui: &mut Ui, data: &Data) {
        let palette = Palette::of(ui);
        note(ui, "Click to place the point. Inpainting keeps its horizontal position and redraws its height.");
        let (rect, response) = ui.allocate_exact_size(vec2(CANVAS, CANVAS), Sense::click_and_drag());
        let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, 2.8);
        plane.axes(&palette);
        plane.dots(&data.shown.values(0..data.shown.count()), 1.4, |_| palette.muted.gamma_multiply(0.35));
        plane.marker(Vec2::from_slice(&self.values), "x_0", palette.estimate, &palette);
        if let Some(pointer) = response.named("Canvas", "").interact_pointer_pos() {
            self.values = plane.point(rect.clamp(pointer)).to_array().into();
        }
    }

    fn image_tools(&mut self, ui: &mut Ui, data: &Data) {
        let palette = Palette::of(ui);
        let shape = data.info.shape;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for index in 0..data.shown.count().min(10) {
                let (rect, response) = ui.allocate_exact_size(vec2(26.0, 26.0), Sense::click());
                pictures::image(ui.painter(), rect, shape, &data.shown.item(index));
                if response.on_hover_text("Start from this training image.").clicked() {
                    self.take_item(data, index);
                }
            }
        });
        let tools = [
            (Tool::Draw, "Draw", "Draw in white."),
            (Tool::Erase, "Erase", "Draw in black."),
            (Tool::Mask, "Mask", "Paint the part that the model should fill in."),
            (Tool::Unmask, "Unmask", "Rub out the mask."),
        ];
        ui.horizontal(|ui| {
            segmented(ui, &mut self.tool, &tools);
            if button(ui, "Clear", "Start from a blank image.") {
                self.values.fill(-1.0);
                self.hole.fill(false);
                self.tool = Tool::Draw;
                self.label = data.info.classes.len() as u32;
            }
        });

        let (rect, response) = ui.allocate_exact_size(vec2(CANVAS, CANVAS), Sense::drag());
        let rect = pictures::fitted(rect, shape);
        let cell = rect.width() / shape.width as f32;
        let touch = response
            .named("Canvas", "")
            .interact_pointer_pos()
            .map(|pointer| Vec2::new(pointer.x - rect.left(), pointer.y - rect.top()) / cell);
        if let Some(to) = touch {
            self.stroke(shape, self.last_touch.unwrap_or(to), to);
        }
        self.last_touch = touch;
        pictures::image(ui.painter(), rect, shape, &self.values);
        for pixel in (0..shape.pixels()).filter(|pixel| self.hole[pixel * shape.channels]) {
            let corner = rect.min + cell * vec2((pixel % shape.width) as f32, (pixel / shape.width) as f32);
            ui.painter().rect_filled(
                Rect::from_min_size(corner, vec2(cell, cell)),
                0,
                palette.noise.gamma_multiply(0.6),
            );
        }
    }

    /// Applies the tool along a line, in pixels.
    fn stroke(&mut self, shape: Shape, from: Vec2, to: Vec2) {
        for (at, (value, hole)) in self.values.iter_mut().zip(&mut self.hole).enumerate() {
            let pixel = at / shape.channels;
            let centre = Vec2::new((pixel % shape.width) as f32, (pixel / shape.width) as f32) + 0.5;
            let along = ((centre - from).dot(to - from) / from.distance_squared(to).max(1e-6)).clamp(0.0, 1.0);
            let distance = centre.distance(from.lerp(to, along));
            // A soft edge, like the strokes in the data.
            let ink = 2.0 * (1.7 - distance).clamp(0.0, 1.0) - 1.0;
            match self.tool {
                Tool::Draw => *value = value.max(ink),
                Tool::Erase if distance < 2.0 => *value = -1.0,
                Tool::Mask | Tool::Unmask if distance < 3.5 => *hole = self.tool == Tool::Mask,
                _ => {}
            }
        }
    }
}
