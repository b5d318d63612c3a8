//! Choosing or drawing an item, to noise it and bring it back, or to inpaint it.

use egui::{Context, Ui};

use super::items::{CANVAS, ItemEditor};
use crate::compute::Shape;
use crate::lab::{Inpainting, Start};
use crate::ui::session::{Action, EditedItem, EditedItems, Intervention, Session};
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::{Choice, Undoable, button, menu_row, parse_number, primary_button, row, settings_grid};

pub struct EditorDialog {
    editor: Box<dyn ItemEditor>,
    /// Of the items that the editor is for.
    shape: Shape,
    /// How far to noise it.
    t: usize,
}

impl EditorDialog {
    /// It starts from a training item, so it needs the data.
    pub fn new(session: &Session, editor: Box<dyn ItemEditor>, items: &mut EditedItems) -> Option<Self> {
        let data = Some(&session.data).filter(|data| !data.is_absent())?;
        let last = session.training.schedule.timesteps();
        let t =
            Some(session.stage().level().time.round() as usize).filter(|t| (1..last).contains(t)).unwrap_or(last / 2);
        let shape = data.info.shape;
        let class = session.choices.class;
        let of_class =
            data.shown.labels.iter().flat_map(|labels| labels.iter()).position(|&label| Some(label) == class);
        let mut first = EditedItem { values: Vec::new(), hole: editor.first_hole(shape.len()), label: 0 };
        first.copy_training_item(data, of_class.unwrap_or(3 % data.shown.count()));

        items.offer(shape, first);
        let item = &mut items.get(shape)?.value;
        item.label = class.unwrap_or(item.label);
        Some(Self { editor, shape, t })
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, context: &Context, session: &Session, items: &mut EditedItems) -> bool {
        dialog(context, "Noise or inpaint", CANVAS + 40.0, |ui| {
            let data = Some(&session.data).filter(|data| data.info.shape == self.shape && !data.is_absent());
            let Some((data, item)) = data.zip(items.get(self.shape)) else { return false };
            item.edit(ui, |ui, item| self.editor.show(ui, data, item));
            let last = session.training.schedule.timesteps();
            let classes = &data.info.classes;
            // It may have been made on data with more classes.
            item.value.label = item.value.label.min(session.training.last_label());
            settings_grid(ui, "editor", |ui| {
                if !classes.is_empty() {
                    let options: Vec<Choice<u32>> = (0..=session.training.last_label())
                        .zip(classes.iter().map(String::as_str).chain(["none"]))
                        .map(|(label, name)| (label, name, ""))
                        .collect();
                    menu_row(
                        ui,
                        "As class",
                        "The class that the model is told on the way back.",
                        &mut item.value.label,
                        &options,
                    );
                }
                row(ui, "Noise to t", "The further it goes, the less of the item comes back.", |ui| {
                    let slider = egui::Slider::new(&mut self.t, 1..=last);
                    ui.add(slider.custom_parser(|text| parse_number::<usize>(text).ok())).accessible_name("Noise to t")
                });
            });
            let label = (!classes.is_empty()).then_some(item.value.label);
            ui.horizontal_wrapped(|ui| self.actions(ui, session, item, label)).inner
        })
    }

    fn actions(&self, ui: &mut Ui, session: &Session, edited: &mut Undoable<EditedItem>, label: Option<u32>) -> bool {
        let item = &edited.value;
        if primary_button(
            ui,
            "Noise and return",
            124.0,
            "Jump forward to t many times over, then run the reverse chain from each.",
        ) {
            session.send(Action::Intervene(
                Intervention {
                    start: Start::Noised(item.values.clone()),
                    level: session.training.schedule.level(self.t),
                    before: None,
                    steering: None,
                    label,
                    inpainting: None,
                }
                .into(),
            ));
            return false;
        }
        let help =
            "Sample from pure noise, but at each step put back the kept part, noised to that t. It needs a mask.";
        if ui.add_enabled_ui(item.hole.contains(&true), |ui| primary_button(ui, "Inpaint", 70.0, help)).inner {
            let inpainting = Inpainting {
                known: item.values.as_slice().into(),
                mask: item.hole.iter().map(|&hole| f32::from(!hole)).collect(),
            };
            session.send(Action::Intervene(
                Intervention {
                    start: Start::Noise,
                    level: session.training.schedule.noisiest(),
                    before: None,
                    steering: None,
                    label,
                    inpainting: Some(inpainting),
                }
                .into(),
            ));
            return false;
        }
        edited.undo_button(ui);
        !button(ui, "Close", "The item and its mask stay here.")
    }
}
