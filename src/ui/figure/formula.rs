//! LaTeX, laid out by RaTeX and painted with KaTeX's fonts.

use egui::cache::{ComputerMut, FrameCache};
use egui::{
    Align2, Color32, FontFamily, FontId, Painter, Pos2, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo, vec2,
};
use ratex_layout::LayoutOptions;
use ratex_types::color::Color;
use ratex_types::display_item::{DisplayItem, DisplayList};

use crate::ui::widgets::theme::{MATHS_FONTS, Palette};

/// Wraps `tex` in a colour.
pub fn tinted(colour: Color32, tex: &str) -> String {
    format!(r"\textcolor{{#{:02x}{:02x}{:02x}}}{{{tex}}}", colour.r(), colour.g(), colour.b())
}

#[derive(Default)]
struct Typesetter;

impl ComputerMut<&str, DisplayList> for Typesetter {
    fn compute(&mut self, tex: &str) -> DisplayList {
        let nodes =
            ratex_parser::parse(tex).unwrap_or_else(|error| panic!("our formula {tex} does not parse: {error}"));
        ratex_layout::to_display_list(&ratex_layout::layout(&nodes, &LayoutOptions::default()))
    }
}

fn typeset(painter: &Painter, tex: &str) -> (DisplayList, Vec2) {
    let list = painter
        .ctx()
        .memory_mut(|memory| memory.caches.cache::<FrameCache<DisplayList, Typesetter>>().get(tex).clone());
    let ems = vec2(list.width as f32, list.total_height() as f32);
    (list, ems)
}

/// A formula as a widget, shrunk if it would not fit the width.
pub fn formula(ui: &mut Ui, tex: &str, size: f32) -> Response {
    let (_, ems) = typeset(ui.painter(), tex);
    let size = size.min((2.0 * ui.available_width() / ems.x).floor() / 2.0).max(6.0);
    let (rect, response) = ui.allocate_exact_size(ems * size + vec2(0.0, 2.0), Sense::hover());
    paint(ui.painter(), rect.left_center(), Align2::LEFT_CENTER, tex, size, Palette::of(ui).text);
    expose(&response, tex);
    response
}

/// Tells screen readers that this formula is painted here.
pub fn expose(response: &Response, tex: &str) {
    response.widget_info(|| WidgetInfo::labeled(Role::Math, true, tex));
}

/// Parts without a colour of their own are drawn in `ink`.
pub fn paint(painter: &Painter, at: Pos2, anchor: Align2, tex: &str, size: f32, ink: Color32) -> Rect {
    let (list, ems) = typeset(painter, tex);
    let rect = anchor.anchor_size(at, ems * size);
    let place = |x: f64, y: f64| rect.min + size * vec2(x as f32, y as f32);
    let paint = |colour: &Color| {
        let r = (255.0 * colour.r).round() as u8;
        let g = (255.0 * colour.g).round() as u8;
        let b = (255.0 * colour.b).round() as u8;
        if *colour == Color::BLACK { ink } else { Color32::from_rgb(r, g, b) }
    };
    for item in &list.items {
        match item {
            DisplayItem::GlyphPath { x, y, scale, font, char_code, color } => {
                assert!(MATHS_FONTS.iter().any(|(name, _)| name == font), "our formula {tex} needs the font {font}");
                let font = FontId::new(size * *scale as f32, FontFamily::Name(font.as_str().into()));
                let galley =
                    painter.layout_no_wrap(char::from_u32(*char_code).into_iter().collect(), font, paint(color));
                let baseline = galley.rows.first().and_then(|row| row.glyphs.first()).map_or(0.0, |glyph| glyph.pos.y);
                painter.galley(place(*x, *y) - vec2(0.0, baseline), galley, ink);
            }
            DisplayItem::Line { x, y, width, thickness, color, .. } => {
                let start = place(*x, *y);
                let end = place(x + width, *y);
                painter.hline(start.x..=end.x, start.y, ((size * *thickness as f32).max(0.8), paint(color)));
            }
            DisplayItem::Rect { .. } | DisplayItem::Path { .. } => {
                panic!("our formula {tex} needs a shape that is not drawn")
            }
        }
    }
    rect
}
