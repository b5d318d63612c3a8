//! An image that is blurred, shrunken or masked.

use egui::{Rect, Sense, Ui, vec2};

use super::ImageEditor;
use crate::compute::Shape;
use crate::diffusion::{Degradation, Target};
use crate::ui::explore::items::{CANVAS, ItemEditor as _, TargetEditor};
use crate::ui::figure::pictures;
use crate::ui::session::{Data, EditedItem, EditedItems};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, segmented};

#[derive(Clone, Copy, Default, PartialEq)]
enum Task {
    #[default]
    Deblur,
    Enlarge,
    Complete,
}

#[derive(Default)]
pub struct ObservationEditor {
    image: ImageEditor,
    task: Task,
}

/// An image and what is left of it, side by side in the middle of `area`, each over its name.
pub fn paint_observation(ui: &Ui, area: Rect, shape: Shape, degradation: &Degradation, original: &[f32]) {
    let side = area.height() - 20.0;
    let shown = degradation.apply(shape, original);
    for (offset, values, name) in [(-side - 20.0, original, "the original"), (20.0, &shown, "the target")] {
        let rect = Rect::from_min_size((area.center_top() + vec2(offset, 0.0)).round(), vec2(side, side));
        pictures::image(ui.painter(), rect, shape, values);
        pictures::caption(ui.painter(), rect, name.into(), Palette::of(ui).muted);
    }
}

impl TargetEditor for ObservationEditor {
    fn show(&mut self, ui: &mut Ui, data: &Data, edited: &mut EditedItems) -> Result<Target, &'static str> {
        let shape = data.info.shape;
        if edited.get(shape).is_none() {
            let mut first = EditedItem { values: Vec::new(), hole: self.image.first_hole(shape.len()), label: 0 };
            first.copy_training_item(data, 3 % data.shown.count());
            edited.offer(shape, first);
        }
        let item = edited.get(shape).expect("one has been offered");
        item.edit(ui, |ui, item| self.image.show(ui, data, item));
        let tasks = [
            (Task::Deblur, "Deblur", "The model is shown it blurred."),
            (Task::Enlarge, "Enlarge", "The model is shown it at a quarter of its size."),
            (Task::Complete, "Complete", "The model is shown all but the masked part."),
        ];
        ui.horizontal(|ui| {
            segmented(ui, &mut self.task, &tasks);
            item.undo_button(ui);
        });
        let EditedItem { values, hole, .. } = &item.value;
        let degradation = match self.task {
            Task::Deblur => Degradation::Blur,
            Task::Enlarge => Degradation::Shrink,
            Task::Complete => Degradation::Mask(hole.clone()),
        };
        let area = ui.allocate_response(vec2(CANVAS, 76.0), Sense::hover()).named("What the model is shown", "").rect;
        paint_observation(ui, area, shape, &degradation, values);
        if self.task == Task::Complete && !hole.contains(&true) {
            return Err("Mask a part first.");
        }
        Ok(Target::Observation { degradation, original: values.as_slice().into() })
    }
}
