use egui::{Align2, Response, Sense, Ui, vec2};
use glam::Vec2;

use super::{arrows, fields, overlays};
use crate::diffusion::Coordinates;
use crate::lab::model::abilities::Abilities;
use crate::ui::explore::coordinates::COORDINATES;
use crate::ui::explore::items::{ItemPane, PaneClick, PaneContent, PaneFrame, PaneResponse};
use crate::ui::figure::export::is_offscreen;
use crate::ui::figure::items::class_colours;
use crate::ui::figure::plane::{Key, Plane, USUAL_REACH, points};
use crate::ui::session::{ChainFrames, Choices, Session, Zoom};
use crate::ui::widgets::crosshair::pressed_at;
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, figure_sense, is_touch, label_of};

/// A click this near a point, in screen points, picks it.
const PICK_RADIUS: f32 = 7.0;

#[derive(Default)]
pub struct PointPane {
    stage: egui::Vec2,
}

impl ItemPane for PointPane {
    fn sense(&self, ui: &Ui) -> Sense {
        figure_sense(ui)
    }

    fn make_room(&mut self, size: egui::Vec2) {
        self.stage = size;
    }

    fn fits_two(&self) -> bool {
        // A narrower pane has no room for its legend beside its label.
        self.stage.x > (1.9 * self.stage.y).max(560.0)
    }

    fn mark_estimates(&self, ui: &Ui, thumbnail: egui::Rect, values: &[f32]) {
        let colour = Palette::of(ui).estimate.gamma_multiply(0.8);
        Plane::new(ui.painter(), thumbnail.shrink(1.0), Vec2::ZERO, USUAL_REACH).called("estimates").dots(
            values,
            0.7,
            |_| colour,
        );
    }

    fn show(&mut self, ui: &Ui, response: &Response, session: &Session, frame: &PaneFrame) -> PaneResponse {
        let mut zoom = navigated(ui, response, session.choices.zoom);
        let is_main = frame.content == PaneContent::State
            && session.stage().chain().is_some_and(|main| std::ptr::eq(main, frame.chain));
        let pressed = is_main.then(|| by_keyboard(ui, response, &mut zoom)).flatten();
        // Where the state grows without end, the view draws back nearly as fast.
        let widening = 1.0 + 0.85 * (frame.scale() - 1.0).max(0.0);
        let plane =
            Plane::new(ui.painter(), response.rect, zoom.centre.into(), zoom.reach).in_units(frame.scale() / widening);
        let values = frame.gliding_values();
        cloud(ui, &plane, session, frame, &values);
        let click = click(response, pressed, &plane, frame.content, &values);
        let zoom = Some(zoom).filter(|&zoom| zoom != session.choices.zoom);
        PaneResponse {
            title_at: response.rect.left_top() + vec2(28.0, 17.0),
            click,
            field_area: Some(plane.corners()),
            zoom,
        }
    }

    /// Lines join each sample to its nearest training point instead.
    fn has_nearest_pane(&self) -> bool {
        false
    }

    fn filmstrip_follows(&self) -> bool {
        false
    }

    fn overlay_menu(&self, ui: &mut Ui, choices: &mut Choices, abilities: Abilities) {
        overlays::menu(ui, choices, abilities);
    }
}

/// Zooms by the keys, and returns any place that they press.
fn by_keyboard(ui: &Ui, pane: &Response, zoom: &mut Zoom) -> Option<egui::Pos2> {
    let help = "The arrow keys move it, and Enter follows the point there or starts a particle. + and − zoom.";
    let crosshair = ui.interact(pane.rect.shrink(4.0), pane.id.with("crosshair"), Sense::focusable_noninteractive());
    if crosshair.has_focus() {
        let presses = |key| ui.input(|input| input.num_presses(key)) as i32;
        let outward = presses(egui::Key::Minus) - presses(egui::Key::Plus) - presses(egui::Key::Equals);
        zoom.reach = (zoom.reach * 1.5_f32.powi(outward)).clamp(*Zoom::REACHES.start(), *Zoom::REACHES.end());
    }
    pressed_at(&crosshair.named("Crosshair", help))
}

fn navigated(ui: &Ui, response: &Response, zoom: Zoom) -> Zoom {
    if response.double_clicked() {
        return Zoom::default();
    }
    let plane = Plane::new(ui.painter(), response.rect, zoom.centre.into(), zoom.reach);
    let pinch = ui.input(|input| input.multi_touch()).filter(|touch| response.rect.contains(touch.start_pos));
    let drag = pinch.map_or(response.drag_delta(), |touch| touch.translation_delta);
    let mut centre = Vec2::from(zoom.centre) - Vec2::new(drag.x, -drag.y) / plane.scale;
    let mut reach = zoom.reach;
    if let Some(anchor) =
        pinch.map(|touch| touch.center_pos).or(response.hover_pos()).map(|position| plane.point(position))
    {
        // Where the page scrolls, the wheel is left to it.
        let scrolls = ui.stack().contained_in(egui::UiKind::ScrollArea);
        let wheel = if scrolls { 0.0 } else { ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta).y) };
        let factor = ui.input(|input| input.zoom_delta()) * (wheel / 300.0).exp();
        reach = (reach / factor).clamp(*Zoom::REACHES.start(), *Zoom::REACHES.end());
        if reach != zoom.reach {
            centre = anchor + (centre - anchor) * reach / zoom.reach;
        }
    }
    Zoom { centre: centre.into(), reach }
}

/// `plane` is in the units of the values.
fn cloud(ui: &Ui, plane: &Plane, session: &Session, frame: &PaneFrame, values: &[f32]) {
    let chain = frame.chain;
    let palette = Palette::of(ui);
    let state = frame.content == PaneContent::State;
    let plain = if state { palette.state } else { palette.estimate };
    let colour = class_colours(&chain.request.labels, plain, palette);
    let name = match (state, chain.request.labels.is_empty()) {
        (false, _) => "where each sample seems to be from".into(),
        (true, unlabelled) => {
            let state = if frame.coordinates == Coordinates::Preserving {
                "xₜ"
            } else {
                label_of(&COORDINATES, &frame.coordinates)
            };
            format!("the samples {state}{}", if unlabelled { "" } else { ", by class" })
        }
    };
    let mut legend = vec![Key::Dot.of(plain, name)];
    plane.in_units(frame.scale().recip()).axes(&palette);
    overlays::beneath(plane, session, frame, &mut legend, &palette);
    if state {
        fields::show(plane, session, &mut legend, &palette);
    }
    let radius = (plane.scale / 60.0).clamp(1.3, 2.2) * if chain.count() > 4000 { 0.65 } else { 1.0 };
    plane
        .called(if state { "samples xₜ" } else { "estimates x̂₀" })
        .dots(values, radius, |item| colour(item).gamma_multiply(0.6));
    let outside = plane.bearings(values, radius, |item| colour(item).gamma_multiply(0.35));
    if session.stage().is_live() {
        // Nothing is followed through a preview.
    } else if state && session.stage().chain().is_some_and(|main| std::ptr::eq(main, chain)) {
        arrows::followed(plane, session, frame.units(), &palette);
        if session.stage().inspection().is_some() {
            legend.push(Key::Dot.of(palette.text, "one sample, after this step"));
            legend.push(Key::Dot.of(palette.estimate, "guess at the clean data"));
        }
    } else if let Some(followed) = session.stage().followed_item().and_then(|item| points(values).nth(item)) {
        plane.marker(followed, "", palette.text, &palette);
    }
    if plane.rect.width() > 400.0 || is_offscreen(ui) {
        plane.legend(&legend, &palette);
    } else {
        let room = if plane.rect.size().min_elem() > 300.0 { 2 } else { 1 };
        plane.legend(&legend[..legend.len().min(room)], &palette);
    }
    plane.name_units(&palette);
    if let Some(outside) = outside {
        out_of_view_note(ui, plane, chain, outside);
    }
}

fn out_of_view_note(ui: &Ui, plane: &Plane, chain: &ChainFrames, outside: f32) {
    let palette = Palette::of(ui);
    let cause = if chain.training_step() == Some(0) {
        ". An untrained network removes no noise, so each step only scales them up"
    } else {
        ""
    };
    let gesture =
        if is_touch(ui) { "Pinch to zoom out." } else { "Pinch or scroll to zoom out, and double-click to come back." };
    let hint = if is_offscreen(ui) { "" } else { gesture };
    let text = format!(
        "{:.0}% of the points are out of view{cause}. Dots on the frame show which way. {hint}",
        100.0 * outside
    );
    let galley = ui.painter().layout(text, theme::small(), palette.muted, plane.rect.width() - 70.0);
    let at = Align2::CENTER_BOTTOM.anchor_size(plane.rect.center_bottom() - vec2(0.0, 40.0), galley.size());
    ui.painter().rect_filled(at.expand(3.0), 3, palette.page);
    ui.painter().galley(at.min, galley, palette.muted);
}

fn click(
    response: &Response,
    pressed: Option<egui::Pos2>,
    plane: &Plane,
    content: PaneContent,
    values: &[f32],
) -> Option<PaneClick> {
    let pointer = response.interact_pointer_pos().filter(|_| response.clicked()).or(pressed)?;
    let nearest =
        points(values).map(|point| plane.place(point).distance(pointer)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
    Some(match nearest {
        _ if response.double_clicked() => PaneClick::Nothing,
        Some((item, distance)) if distance <= PICK_RADIUS => PaneClick::Item(item),
        _ if content == PaneContent::State => PaneClick::Space(plane.point(pointer)),
        _ => PaneClick::Nothing,
    })
}
