//! A card for each slip, with the picture that a correct chain aims for and a blank for the broken one.

use egui::{Align2, Rect, RichText, Role, Sense, StrokeKind, Ui, UiBuilder, Vec2, WidgetInfo, vec2};
use strum::VariantArray as _;

use super::cases::Case;
use crate::data::{ImageSet, Items, PointSet};
use crate::ui::figure::formula::formula;
use crate::ui::figure::items::item_painter;
use crate::ui::figure::pictures;
use crate::ui::session::Slip;
use crate::ui::widgets::layout::height_in_view;
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, note};

const GAP: f32 = 14.0;
const WORDS_HEIGHT: f32 = 84.0;

pub struct Cards {
    spiral: Items,
    digits: Items,
    modes: Items,
}

impl Default for Cards {
    fn default() -> Self {
        Self {
            spiral: PointSet::named("spiral").expect("it is built in").dataset().training,
            modes: PointSet::named("two-modes").expect("it is built in").dataset().training.spread(500),
            digits: ImageSet::named("mnist").expect("it is built in").thumbnail(),
        }
    }
}

/// In place of samples that the user has yet to predict.
pub fn blank(ui: &Ui, rect: Rect) {
    let palette = Palette::of(ui);
    ui.painter().rect_filled(rect, 4, palette.page.lerp_to_gamma(palette.noise, 0.1));
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, "?", theme::bold(48.0), palette.noise);
}

impl Cards {
    /// Returns the slip whose card was pressed.
    pub fn show(&self, ui: &mut Ui) -> Option<Slip> {
        let columns = ((ui.available_width() / 330.0) as usize).clamp(1, 3);
        let rows = Slip::VARIANTS.len().div_ceil(columns) as f32;
        let width = (ui.available_width() + GAP) / columns as f32 - GAP;
        let height =
            ((height_in_view(ui) - 36.0 + GAP) / rows - GAP).clamp(230.0, (0.5 * width + WORDS_HEIGHT).max(230.0));
        let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), rows * (height + GAP) - GAP), Sense::hover());
        let mut pressed = None;
        for (index, &slip) in Slip::VARIANTS.iter().enumerate() {
            let offset = vec2((index % columns) as f32 * (width + GAP), (index / columns) as f32 * (height + GAP));
            if self.card(ui, Rect::from_min_size(area.min + offset, vec2(width, height)), slip) {
                pressed = Some(slip);
            }
        }
        pressed
    }

    fn card(&self, ui: &mut Ui, rect: Rect, slip: Slip) -> bool {
        let palette = Palette::of(ui);
        let case = Case::of(slip);
        let backing = ui.painter().add(egui::Shape::Noop);
        let inner = rect.shrink(12.0);
        let words = &mut ui.new_child(UiBuilder::new().id_salt(case.name).max_rect(inner));
        words.spacing_mut().item_spacing.y = 3.0;
        words.label(RichText::new(case.name).font(theme::bold(16.0)));
        note(words, case.change);
        formula(words, &case.formula(palette.noise), 16.0);

        let room = inner.with_min_y(inner.top() + WORDS_HEIGHT - 12.0).with_max_y(inner.bottom() - 12.0);
        let side = room.height().min((room.width() - GAP) / 2.0).floor();
        let [left, right] = [-1.0, 1.0]
            .map(|way| Rect::from_center_size(room.center() + vec2(way * (side + GAP) / 2.0, 0.0), Vec2::splat(side)));
        let data = match slip {
            Slip::ShortChain => &self.digits,
            Slip::NoAnnealing => &self.modes,
            _ => &self.spiral,
        };
        item_painter(data.shape).thumbnail(
            ui.painter(),
            left,
            &data.values(0..data.count()),
            &|_| palette.estimate.gamma_multiply(0.6),
            &palette,
        );
        blank(ui, right);
        pictures::caption(ui.painter(), left, "the data".into(), palette.muted);
        pictures::caption(ui.painter(), right, "the broken model's samples".into(), palette.muted);

        let response = ui.interact(rect, ui.scope_id().with(case.name), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, case.name));
        let stroke =
            if response.hovered() || response.has_focus() { (2.0, palette.state) } else { (1.0, palette.rule) };
        ui.painter().set(backing, egui::epaint::RectShape::new(rect, 8, palette.panel, stroke, StrokeKind::Inside));
        response.named(case.name, "").on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
    }
}
