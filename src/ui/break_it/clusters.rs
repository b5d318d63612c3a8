//! Samples of the two clusters. Dots pile up, so a disc behind each cluster has the area of its share.

use egui::{Align2, Color32, RichText, Sense, Ui, vec2};
use glam::Vec2;

use crate::data::Items;
use crate::ui::figure::pictures;
use crate::ui::figure::plane::{Plane, points, reach_of};
use crate::ui::lessons::shares::heavy_share;
use crate::ui::widgets::theme::{self, Palette};

/// Of a disc that holds every sample, in the plane's units.
const WHOLE_RADIUS: f32 = 1.5;

pub fn show(ui: &mut Ui, title: String, colour: Color32, data: &Items, values: &[f32]) {
    let palette = Palette::of(ui);
    ui.vertical_centered(|ui| ui.label(RichText::new(title).font(theme::bold(13.0)).color(colour)));
    let (rect, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    if values.is_empty() {
        return pictures::placeholder(ui.painter(), rect, "Computing…", &palette);
    }
    let plane = Plane::new(ui.painter(), rect, Vec2::splat(0.6), reach_of(values));
    plane.axes(&palette);
    let heavy = heavy_share(values);
    let discs = centres(data).into_iter().zip([heavy, 1.0 - heavy]);
    let discs =
        discs.map(|(centre, share)| (plane.place(centre), WHOLE_RADIUS * plane.scale * share.sqrt() as f32, share));
    for (centre, radius, _) in discs.clone() {
        plane.painter.circle(centre, radius, colour.gamma_multiply(0.16), (1.2, colour));
    }
    plane.dots(values, 1.7, |_| palette.state.gamma_multiply(0.5));
    for ((centre, radius, share), side) in discs.zip([1.0, -1.0]) {
        let anchor = if side > 0.0 { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
        let at = centre + vec2(side * (radius + 6.0), 0.0);
        plane.painter.text(at, anchor, format!("{:.0}%", 100.0 * share), theme::bold(20.0), colour);
    }
    let corner = rect.left_top() + vec2(26.0, 8.0);
    plane.painter.text(corner, Align2::LEFT_TOP, "a disc's area is its share", theme::small(), palette.muted);
    plane.name_units(&palette);
}

/// Of the heavy cluster, and of the light one.
fn centres(data: &Items) -> [Vec2; 2] {
    let values = data.values(0..data.count());
    [1.0, 0.0].map(|share| {
        let members = Vec::from_iter(points(&values).filter(|point| heavy_share(&point.to_array()) == share));
        members.iter().sum::<Vec2>() / members.len() as f32
    })
}
