//! One point's reverse step close up, over the true reverse step if that is asked for.

use egui::{Sense, Ui, vec2};
use glam::Vec2;

use super::arrows::{self, deviation};
use super::true_step::TrueStep;
use crate::lab::Inspection;
use crate::ui::figure::formula::tinted;
use crate::ui::figure::plane::Plane;
use crate::ui::session::Session;
use crate::ui::widgets::layout::height_in_view;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, is_touch, note};

const TABLE_ROW: f32 = 18.0;

/// As tall as leaves the table under it in view, with its headings and so many `rows`, and `more` besides.
/// Where a finger scrolls the page, it is the same for any window.
pub fn height(ui: &Ui, rows: usize, more: f32) -> f32 {
    let table = TABLE_ROW * (rows + 1) as f32 + 8.0;
    if is_touch(ui) { 150.0 } else { (height_in_view(ui) - table - more).clamp(90.0, 300.0) }
}

/// A plane that shows all of these points, with a margin.
pub fn plane_around(ui: &mut Ui, height: f32, points: &[Vec2]) -> Plane {
    let rect =
        ui.allocate_response(vec2(ui.available_width(), height), Sense::hover()).named("The step, close up", "").rect;
    let low = points.iter().copied().fold(Vec2::MAX, Vec2::min);
    let high = points.iter().copied().fold(Vec2::MIN, Vec2::max);
    let reach =
        ((high - low) * Vec2::new(rect.height() / rect.width(), 1.0)).max_element().max(1e-3) * (0.5 + 36.0 / height);
    let plane = Plane::new(ui.painter(), rect, (low + high) / 2.0, reach);
    let palette = Palette::of(ui);
    plane.painter.rect_filled(rect, 4, palette.page);
    plane.axes(&palette);
    plane
}

/// `draw` chooses the x₀ whose posterior is marked on the true step.
pub fn paint(ui: &mut Ui, height: f32, step: &Inspection, truth: Option<&TrueStep>, draw: u32) -> Plane {
    let palette = Palette::of(ui);
    let mean = Vec2::from_slice(&step.mean);
    let sigma = deviation(step);
    let mut in_view = vec![Vec2::from_slice(&step.x), Vec2::from_slice(&step.next), mean + sigma, mean - sigma];
    in_view.extend(truth.into_iter().flat_map(TrueStep::extent));
    let plane = plane_around(ui, height, &in_view);
    truth.into_iter().for_each(|truth| truth.paint(&plane, draw, &palette));
    arrows::update(&plane, step, &palette);
    symbols(&plane, step, &palette);
    plane
}

pub fn another_draw(ui: &mut Ui, session: &Session) {
    if button(ui, "Another x₀", "Draw another training point, as likely as it is to have led to xₜ.") {
        session.choose(|choices| choices.inspector.posterior_draw = choices.inspector.posterior_draw.wrapping_add(1));
    }
}

pub fn show(ui: &mut Ui, session: &Session, step: &Inspection) {
    let draw = session.choices.inspector.posterior_draw;
    let truth = session.choices.overlays.true_step.then(|| TrueStep::new(session, step)).flatten();
    let rows = 3 + usize::from(step.guidance_pair.is_some()) + usize::from(!step.pull.is_empty());
    let height = if truth.is_some() { height(ui, rows, 80.0).max(170.0) } else { height(ui, rows, 0.0) };
    paint(ui, height, step, truth.as_ref(), draw);
    if truth.is_some() {
        let model = if deviation(step) == Vec2::ZERO {
            "The model's step, with σ = 0, is the single point μ"
        } else {
            "Amber: the model's Gaussian"
        };
        note(
            ui,
            format!(
                "Shaded: the true step, a mixture over all x₀. Green: its part for one x₀, the posterior. {model}."
            ),
        );
        another_draw(ui, session);
    }
}

/// xₜ, μ and the next state can nearly coincide, so their symbols go to different sides.
fn symbols(plane: &Plane, step: &Inspection, palette: &Palette) {
    let x = Vec2::from_slice(&step.x);
    let mean = Vec2::from_slice(&step.mean);
    let next = Vec2::from_slice(&step.next);
    let ahead = (mean - x).normalize_or(Vec2::X);
    let landing = step.step.end().numbered_symbol();
    let side = ahead.perp() * ahead.perp_dot(next - mean).signum();
    let behind = if deviation(step) == Vec2::ZERO { -ahead } else { -ahead - 0.6 * side };
    plane.label(x, behind, &step.step.start().symbol("t"), palette.state);
    if deviation(step) == Vec2::ZERO {
        plane.label(next, ahead, &format!(r"{}{{=}}{landing}", tinted(palette.mean, r"\mu")), palette.text);
    } else {
        plane.label(mean, 0.6 * ahead - side, r"\mu", palette.mean);
        plane.label(next, side + 0.6 * ahead, &landing, palette.text);
    }
}
