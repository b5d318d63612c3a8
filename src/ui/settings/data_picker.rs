//! The built-in data sets and the user's own, as thumbnails to choose from.

use egui::{Role, Sense, Ui, Vec2, WidgetInfo};

use super::imported;
use crate::data::{IMAGE_SETS, ImageSet, Items, POINT_SETS, built_in_names};
use crate::lab::{ExperimentChoices, Setting, SettingName};
use crate::ui::figure::items::{class_colours, item_painter};
use crate::ui::figure::numbers::count;
use crate::ui::files::{Files, OwnData};
use crate::ui::item_options::ItemOptions;
use crate::ui::session::{ModelSlot, ModelSpec, Provenance};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, heading, note};

const SIDE: f32 = 38.0;

struct BuiltInSet {
    name: &'static str,
    about: &'static str,
    items: Items,
}

pub struct DataPicker {
    sets: Vec<BuiltInSet>,
}

impl Default for DataPicker {
    fn default() -> Self {
        let points = POINT_SETS.iter().map(|set| BuiltInSet {
            name: set.name,
            about: set.about,
            items: set.dataset().training.balanced(300),
        });
        let images =
            IMAGE_SETS.iter().map(|set| BuiltInSet { name: set.name, about: set.credit, items: set.thumbnail() });
        Self { sets: points.chain(images).collect() }
    }
}

impl DataPicker {
    /// Returns a model for any data that has just been chosen. `with_open` is for a page that has no Open menu.
    pub fn show(&self, ui: &mut Ui, model: &ModelSlot, files: &mut Files, with_open: bool) -> Option<ModelSpec> {
        let own_data = files.importer.own_data.as_ref();
        heading(ui, "Data");
        let chosen = ui.horizontal_wrapped(|ui| self.thumbnails(ui, model.origin(), own_data)).inner;
        let name = &model.origin().data;
        let credit = ImageSet::named(name).map_or("", |set| set.credit);
        match model.session().map(|session| &session.data) {
            Some(data) if data.provenance != Provenance::Training => imported::stand_in(ui, data, name),
            Some(data) => {
                let plural = ItemOptions::of(data.info.shape).plural;
                let is_own = !built_in_names().contains(&name.as_str());
                let held_out =
                    (is_own && data.held_out > 0).then(|| format!(", and {} held out", count(data.held_out as u64)));
                let held_out = held_out.unwrap_or_default();
                note(ui, format!("{name}: {} {plural}{held_out}. {credit}", count(data.info.count as u64)))
            }
            None => note(ui, format!("Loading {name}…")),
        };
        ui.horizontal_wrapped(|ui| {
            imported::papers_model(ui, model, files);
            if button(ui, "Draw…", "Draw your own points, and train on them.") {
                files.drawing_pad.is_open = true;
            }
            let help = "Your own points or images. You can also drop them here. Nothing is uploaded.";
            let takes_images = model.session().is_some_and(|session| session.training.is_as_imported());
            let (label, help) = if takes_images { imported::USE_IMAGES } else { ("Open…", help) };
            if (with_open || takes_images) && button(ui, label, help) {
                files.host.choose(false);
            }
        });
        chosen.map(|usual| with_held_choices(usual, model))
    }

    fn thumbnails(&self, ui: &mut Ui, open: &ModelSpec, own_data: Option<&OwnData>) -> Option<ModelSpec> {
        ui.spacing_mut().item_spacing = Vec2::splat(4.0);
        let mut chosen = None;
        for set in &self.sets {
            if thumbnail(ui, set.name, set.about, &set.items, open.data == set.name) {
                chosen = Some(ModelSpec::built_in(set.name));
            }
        }
        let is_chosen = |own: &&OwnData| {
            thumbnail(ui, &own.name, "your own data.", &own.some, open.own_data.as_ref() == Some(&own.key))
        };
        own_data.filter(is_chosen).map(OwnData::spec).or(chosen)
    }
}

/// Returns whether it was newly chosen.
fn thumbnail(ui: &mut Ui, name: &str, about: &str, items: &Items, chosen: bool) -> bool {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(SIDE), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, chosen, name));
    let colour = class_colours(items.labels.as_deref().unwrap_or_default(), palette.state, palette);
    let values = items.values(0..items.count().min(ItemOptions::of(items.shape).picker_items));
    item_painter(items.shape).thumbnail(ui.painter(), rect, &values, &colour, &palette);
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

/// Data of the same shape keeps the choices, and any other only the seed.
fn with_held_choices(usual: ModelSpec, model: &ModelSlot) -> ModelSpec {
    // The settings of a model that was trained elsewhere are no choices of the user's.
    let is_imported = model.session().is_some_and(|session| session.training.source.is_some());
    let Some(held) = model.settings().filter(|_| !is_imported) else { return usual };
    let Some(session) = model.session().filter(|_| usual.shape == model.origin().shape) else {
        return usual.changed(|experiment| experiment.seed = held.seed);
    };
    let ExperimentChoices { recipe, chosen } = &session.training.asked;
    // How the items are divided belongs to the data.
    let of_data = [SettingName::HoldOut, SettingName::TrainingItems];
    let chosen = chosen.without(&of_data[..1 + usize::from(usual.own_data.is_some())]);
    let is_drawn = usual.drawing.as_ref().map(|_| Setting::HoldOut(false));
    usual.resolved(ExperimentChoices { recipe: *recipe, chosen }.with(is_drawn)).unwrap_or(usual)
}
