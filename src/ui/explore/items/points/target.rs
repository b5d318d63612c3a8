//! A painted region of the plane.

use egui::{Rect, Sense, Ui, vec2};
use glam::Vec2;

use crate::diffusion::{Region, Target};
use crate::ui::explore::items::{CANVAS, TargetEditor};
use crate::ui::figure::description;
use crate::ui::figure::numbers::fixed;
use crate::ui::figure::plane::{Key, LegendEntry, Plane};
use crate::ui::session::{Data, EditedItems};
use crate::ui::widgets::crosshair::{PAINT_HELP, paint_at};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, segmented};

const BRUSH: f32 = 0.33;

#[derive(Default)]
pub struct RegionEditor {
    rubs_out: bool,
    last_touch: Option<Vec2>,
}

pub fn shade(plane: &Plane, region: &Region, palette: &Palette) -> LegendEntry {
    let colour = if region.avoid { palette.noise } else { palette.estimate }.gamma_multiply(0.22);
    let centres = Vec::from_iter(region.painted());
    if !centres.is_empty() {
        description::note(&plane.painter, plane.rect, || {
            let Vec2 { x, y } = centres.iter().sum::<Vec2>() / centres.len() as f32;
            let area = centres.len() as f32 * Region::SIDE.powi(2);
            format!("The region has an area of {} about ({}, {}).", fixed(area, 2), fixed(x, 2), fixed(y, 2))
        });
    }
    let corner = |centre: Vec2, side: f32| plane.place(centre + side * Region::SIDE / 2.0).round();
    for run in centres.chunk_by(|left, right| left.y == right.y && right.x - left.x < 1.5 * Region::SIDE) {
        plane.painter.rect_filled(Rect::from_two_pos(corner(run[0], -1.0), corner(run[run.len() - 1], 1.0)), 0, colour);
    }
    Key::Shade.of(colour, if region.avoid { "the region to avoid" } else { "the region to reach" })
}

impl RegionEditor {
    fn canvas(&mut self, ui: &mut Ui, data: &Data, region: &mut Region) {
        let palette = Palette::of(ui);
        let (rect, response) = ui.allocate_exact_size(vec2(CANVAS, CANVAS), Sense::drag());
        let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, Region::REACH);
        let touch = paint_at(&response.named("Canvas", PAINT_HELP)).map(|pointer| plane.point(rect.clamp(pointer)));
        if let Some(to) = touch {
            let from = self.last_touch.unwrap_or(to);
            let dabs = 1 + (from.distance(to) / Region::SIDE) as usize;
            (0..=dabs).for_each(|dab| region.paint(from.lerp(to, dab as f32 / dabs as f32), BRUSH, !self.rubs_out));
        }
        self.last_touch = touch;
        plane.axes(&palette);
        plane
            .called("training data")
            .dots(&data.shown.values(0..data.shown.count()), 1.4, |_| palette.muted.gamma_multiply(0.35));
        shade(&plane, region, &palette);
    }
}

impl TargetEditor for RegionEditor {
    fn show(&mut self, ui: &mut Ui, data: &Data, edited: &mut EditedItems) -> Result<Target, &'static str> {
        edited.region.edit(ui, |ui, region| {
            ui.horizontal(|ui| {
                let aims =
                    [(false, "Reach", "Draw the samples into the region."), (true, "Avoid", "Push them out of it.")];
                segmented(ui, &mut region.avoid, &aims);
                segmented(ui, &mut self.rubs_out, &[(false, "Paint", ""), (true, "Erase", "")]);
                if button(ui, "Clear", "Rub it all out.") {
                    let avoid = region.avoid;
                    *region = Region::default();
                    region.avoid = avoid;
                }
            });
            self.canvas(ui, data, region);
        });
        edited.region.undo_button(ui);
        let region = edited.region.value;
        if region.is_empty() { Err("Paint a region first.") } else { Ok(Target::Region(region)) }
    }
}
