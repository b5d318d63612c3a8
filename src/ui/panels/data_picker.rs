use egui::{Role, Sense, Ui, Vec2, WidgetInfo};

use crate::data::{IMAGE_SETS, ImageSet, Items, POINT_SETS};
use crate::lab::Experiment;
use crate::ui::draw::numbers::count;
use crate::ui::draw::pictures;
use crate::ui::draw::theme::Palette;
use crate::ui::draw::widgets::{Named as _, heading, note};
use crate::ui::state::Session;

const SIDE: f32 = 38.0;

/// The built-in sets, as thumbnails.
pub struct DataPicker(Vec<(&'static str, &'static str, Items)>);

impl Default for DataPicker {
    fn default() -> Self {
        let points = POINT_SETS.iter().map(|set| (set.name, set.about, set.dataset().training.balanced(300)));
        Self(points.chain(IMAGE_SETS.iter().map(|set| (set.name, set.credit, set.thumbnail()))).collect())
    }
}

impl DataPicker {
    pub fn show(&self, ui: &mut Ui, session: &Session, draft: &mut Experiment) {
        let palette = Palette::of(ui);
        heading(ui, "Data");
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = Vec2::splat(4.0);
            for (name, about, items) in &self.0 {
                let (rect, response) = ui.allocate_exact_size(Vec2::splat(SIDE), Sense::click());
                let chosen = draft.data == *name;
                response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, chosen, name));
                let colour =
                    |item: usize| items.labels.as_ref().map_or(palette.state, |labels| palette.class(labels[item]));
                pictures::thumbnail(ui.painter(), rect, items.shape, &items.values(0..items.count()), colour, &palette);
                if chosen || response.hovered() || response.has_focus() {
                    ui.painter().rect_stroke(
                        rect,
                        4,
                        (2.0, if chosen { palette.state } else { palette.muted }),
                        egui::StrokeKind::Inside,
                    );
                }
                if response.named(name, &format!("{name}: {about}")).clicked() && !chosen {
                    *draft = if items.shape == draft.built_in_shape() {
                        Experiment { data: (*name).into(), ..draft.clone() }
                    } else {
                        Experiment { seed: draft.seed, ..Session::first_experiment(name) }
                    };
                }
            }
        });

        let name = &session.training.experiment.data;
        let credit = ImageSet::named(name).map_or("", |set| set.credit);
        match &session.data {
            Some(data) => {
                let kind = if data.info.shape.is_image() { "images" } else { "points" };
                note(ui, format!("{name}: {} {kind}. {credit}", count(data.info.count as u64)))
            }
            None => note(ui, format!("Loading {name}…")),
        };
    }
}
