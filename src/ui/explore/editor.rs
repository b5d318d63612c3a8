//! Choosing or drawing an item, to noise it and bring it back, or to inpaint it.

use egui::{Context, Ui};

use super::items::{CANVAS, EditedItem, ItemEditor};
use crate::diffusion::Process as _;
use crate::lab::{Inpainting, Start};
use crate::ui::session::{Intervention, Session};
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::{Choice, button, menu_row, primary_button, row, settings_grid};

pub struct EditorDialog {
    editor: Box<dyn ItemEditor>,
    item: EditedItem,
    /// How far to noise it.
    t: usize,
}

impl EditorDialog {
    /// It starts from a training item, so it needs the data.
    pub fn new(session: &Session, editor: Box<dyn ItemEditor>) -> Option<Self> {
        let data = session.data.as_ref().filter(|_| !session.lacks_data())?;
        let last = session.training.schedule.timesteps();
        let t = Some(session.level().time.round() as usize).filter(|t| (1..last).contains(t)).unwrap_or(last / 2);
        let mut item = EditedItem { values: Vec::new(), hole: editor.first_hole(data.info.shape.len()), label: 0 };
        item.copy_training_item(data, 3 % data.shown.count());
        Some(Self { editor, item, t })
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, context: &Context, session: &mut Session) -> bool {
        dialog(context, "Noise or inpaint", CANVAS, |ui| {
            let Some(data) = &session.data else { return false };
            self.editor.show(ui, data, &mut self.item);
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
                        &mut self.item.label,
                        &options,
                    );
                }
                row(ui, "Noise to t", "The further it goes, the less of the item comes back.", |ui| {
                    ui.add(egui::Slider::new(&mut self.t, 1..=last)).accessible_name("Noise to t")
                });
            });
            let label = (!classes.is_empty()).then_some(self.item.label);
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
                start: Start::Noised(self.item.values.clone()),
                level: session.training.schedule.level(self.t),
                before: None,
                label,
                inpainting: None,
            });
            return false;
        }
        let help =
            "Sample from pure noise, but at each step put back the kept part, noised to that t. It needs a mask.";
        if ui.add_enabled_ui(self.item.hole.contains(&true), |ui| primary_button(ui, "Inpaint", 70.0, help)).inner {
            let inpainting = Inpainting {
                known: self.item.values.as_slice().into(),
                mask: self.item.hole.iter().map(|&hole| f32::from(!hole)).collect(),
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
}
