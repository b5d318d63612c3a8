use egui::{Role, Sense, Ui, Vec2, WidgetInfo};

use crate::data::{IMAGE_SETS, ImageSet, Items, POINT_SETS};
use crate::lab::{Experiment, Recipe};
use crate::ui::figure::numbers::count;
use crate::ui::figure::pictures;
use crate::ui::files::drawing_pad::DrawingPad;
use crate::ui::session::{ModelSpec, Session};
use crate::ui::shell::Workspace;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, heading, note};

const SIDE: f32 = 38.0;

/// The built-in sets and the learner's own, as thumbnails.
pub struct DataPicker(Vec<(&'static str, &'static str, Items)>);

impl Default for DataPicker {
    fn default() -> Self {
        let points = POINT_SETS.iter().map(|set| (set.name, set.about, set.dataset().training.balanced(300)));
        Self(points.chain(IMAGE_SETS.iter().map(|set| (set.name, set.credit, set.thumbnail()))).collect())
    }
}

/// Returns whether it was newly chosen.
fn thumbnail(ui: &mut Ui, (name, about): (&str, &str), items: &Items, chosen: bool) -> bool {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(SIDE), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, chosen, name));
    let colour = |item: usize| items.labels.as_ref().map_or(palette.state, |labels| palette.class(labels[item]));
    let values = items.values(0..items.count().min(if items.shape.is_image() { 1 } else { 300 }));
    pictures::thumbnail(ui.painter(), rect, items.shape, &values, colour, &palette);
    if chosen || response.hovered() || response.has_focus() {
        ui.painter().rect_stroke(
            rect,
            4,
            (2.0, if chosen { palette.state } else { palette.muted }),
            egui::StrokeKind::Inside,
        );
    }
    response.named(name, &format!("{name}: {about}")).clicked() && !chosen
}

/// Data of the same shape keeps the settings, and any other only the seed.
fn choose(session: &mut Session, usual: ModelSpec) {
    let held = &session.training.experiment;
    let data = usual.experiment.data.clone();
    let experiment = if usual.shape == session.training.origin.shape {
        Experiment { data, training_items: held.training_items.filter(|_| usual.own_data.is_none()), ..held.clone() }
    } else {
        Experiment { seed: held.seed, ..usual.experiment.clone() }
    };
    session.propose(usual.with(experiment));
}

impl DataPicker {
    pub fn show(&self, ui: &mut Ui, workspace: &mut Workspace, drawing_pad: &mut Option<DrawingPad>) {
        let session = &mut workspace.main;
        heading(ui, "Data");
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = Vec2::splat(4.0);
            for (name, about, items) in &self.0 {
                if thumbnail(ui, (name, about), items, session.training.experiment.data == *name) {
                    choose(session, ModelSpec::built_in(name));
                }
            }
            if let Some(own) = &workspace.own_data
                && thumbnail(
                    ui,
                    (&own.name, "your own data."),
                    &own.some,
                    session.training.origin.own_data.as_ref() == Some(&own.key),
                )
            {
                let shape = own.some.shape;
                choose(
                    session,
                    ModelSpec::untrained(
                        Experiment::for_shape(&own.name, shape, Recipe::Fast),
                        shape,
                        Some(own.key.clone()),
                    ),
                );
            }
        });
        ui.horizontal(|ui| {
            if button(ui, "Draw…", "Draw your own points, and train on them.") {
                *drawing_pad = Some(DrawingPad::new(workspace.own_data.as_ref().and_then(|own| own.drawing.clone())));
            }
            if button(ui, "Open…", "Your own points or images. You can also drop them here. Nothing is uploaded.") {
                workspace.file_host.choose(false);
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
