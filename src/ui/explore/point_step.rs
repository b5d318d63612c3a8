//! One point's step as arrows: on the stage, and close up with the true reverse step.

use egui::{Sense, Ui, vec2};
use glam::Vec2;

use super::point_overlays::{trail, training_points};
use crate::diffusion::Mixture;
use crate::lab::{Example, Inspection};
use crate::ui::figure::formula::tinted;
use crate::ui::figure::plane::Plane;
use crate::ui::session::Slot;
use crate::ui::session::{Direction, Followed, Session};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, note};

fn point(values: &[f32]) -> Vec2 {
    Vec2::from_slice(values)
}

/// A learned σ differs between the axes, so the circle takes their geometric mean.
fn deviation(step: &Inspection) -> f32 {
    (step.sigma[0] * step.sigma[1]).sqrt() as f32
}

fn move_arrows(plane: &Plane, step: &Inspection, palette: &Palette) {
    let x = point(&step.x);
    let mean = point(&step.mean);
    let next = point(&step.next);
    plane.dashes(x, point(&step.estimate), palette.estimate);
    plane.circle(mean, deviation(step), palette.kick);
    plane.arrow(x, mean, 2.0, palette.mean);
    plane.arrow(mean, next, 2.0, palette.kick);
    plane.marker(x, "", palette.state, palette);
    plane.marker(next, "", palette.text, palette);
}

pub fn on_stage(plane: &Plane, session: &Session, palette: &Palette) {
    let path = match session.choices.followed {
        Some(Followed::Particle { .. }) => session.jobs.chain(Slot::Retrace).map(|chain| (chain, 0)),
        _ => session.main_chain().zip(session.followed_item()),
    };
    let Some((chain, item)) = path else { return };
    plane.path(trail(chain, item, chain.timeline.index_of(session.cursor())), (1.0, palette.text.gamma_multiply(0.45)));
    if session.choices.direction == Direction::Forward {
        return session.example().map_or((), |(example, _)| example_arrows(plane, session, &example, palette));
    }
    let Some(step) = session.inspection() else { return };
    if session.level().is_data() {
        return plane.marker(point(&step.next), "x_0", palette.text, palette);
    }
    let x = point(&step.x);
    let estimate = point(&step.estimate);
    // Drawn at the size of the noise within xₜ, so that its tail is √ᾱₜ x̂₀.
    let noise = point(&step.noise) * step.step.from.noise() as f32;
    plane.arrow(x - noise, x, 1.6, palette.noise);
    move_arrows(plane, &step, palette);
    plane.marker(estimate, "", palette.estimate, palette);
    plane.label(estimate, estimate - x, r"\hat x_0", palette.estimate);
    plane.label(x, x - estimate, &step.step.start().symbol("t"), palette.state);
}

/// x₀ shrinks to √ᾱₜ x₀, and the noise takes it to xₜ.
pub fn example_arrows(plane: &Plane, session: &Session, example: &Example, palette: &Palette) {
    let schedule = &session.training.schedule;
    let clean = point(&example.clean);
    let noisy = point(&example.noisy);
    let spread = schedule.level(example.t).noise() as f32;
    let shrunk = clean * schedule.level(example.t).signal() as f32;
    plane.dashes(clean, shrunk, palette.estimate);
    plane.arrow(shrunk, noisy, 2.0, palette.noise);
    plane.arrow(shrunk, shrunk + spread * point(&example.predicted), 2.0, palette.mean);
    plane.marker(clean, "", palette.estimate, palette);
    plane.marker(noisy, "", palette.state, palette);
    plane.label(clean, clean - noisy, "x_0", palette.estimate);
    plane.label(noisy, noisy - clean, "x_t", palette.state);
}

/// A plane that shows all of these points, with a margin.
pub fn close_up(ui: &mut Ui, height: f32, points: &[Vec2]) -> Plane {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let (low, high) =
        points.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &point| (low.min(point), high.max(point)));
    let reach = ((high - low) * Vec2::new(rect.height() / rect.width(), 1.0)).max_element().max(1e-3) * 0.72;
    let plane = Plane::new(ui.painter(), rect, (low + high) / 2.0, reach);
    let palette = Palette::of(ui);
    plane.painter.rect_filled(rect, 4, palette.page);
    plane.axes(&palette);
    plane
}

/// `choice` counts how often another x₀ has been asked for.
pub fn inset(ui: &mut Ui, session: &Session, step: &Inspection, choice: &mut u32) {
    let palette = Palette::of(ui);
    let x = point(&step.x);
    let mean = point(&step.mean);
    let next = point(&step.next);
    let sigma = deviation(step);
    let mut view = vec![x, next, mean + sigma, mean - sigma];
    // A correction stays at one level, so it has no true step.
    let truth = (session.choices.overlays.true_step && step.step.from != step.step.to).then(|| {
        let data = training_points(session, session.followed_label());
        let mixture = Mixture::reverse_step(&data, x.as_dvec2(), step.step.from, step.step.to);
        // The golden ratio visits the data in proportion to their weights.
        let chosen = |turn: u32| mixture.component_at((0.5 + 0.618_034 * f64::from(turn)).fract());
        let deviation = mixture.deviation as f32;
        view.extend(
            (0..24)
                .map(|turn| mixture.components[chosen(turn)].0.as_vec2())
                .flat_map(|centre| [centre + deviation, centre - deviation]),
        );
        let chosen = chosen(*choice);
        (data[chosen].as_vec2(), mixture.components[chosen].0.as_vec2(), mixture)
    });

    let plane = close_up(ui, if truth.is_some() { 170.0 } else { 190.0 }, &view);
    if let Some((clean, centre, mixture)) = &truth {
        plane.density(mixture, palette.state.gamma_multiply(0.85));
        plane.circle(*centre, (mixture.deviation as f32).max(2.0 / plane.scale), palette.estimate);
        plane.marker(*clean, r"\text{this }x_0", palette.estimate, &palette);
    }
    move_arrows(&plane, step, &palette);
    // The three can nearly coincide, so their symbols go to different sides.
    let ahead = (mean - x).normalize_or(Vec2::X);
    let landing = step.step.end().numbered_symbol();
    plane.label(x, -ahead, &step.step.start().symbol("t"), palette.state);
    if sigma == 0.0 {
        plane.label(next, ahead, &format!(r"{}{{=}}{landing}", tinted(palette.mean, r"\mu")), palette.text);
    } else {
        let side = ahead.perp() * ahead.perp_dot(next - mean).signum();
        plane.label(mean, 0.6 * ahead - side, r"\mu", palette.mean);
        plane.label(next, side + 0.6 * ahead, &landing, palette.text);
    }
    if truth.is_some() {
        let model = if sigma == 0.0 {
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
        *choice +=
            u32::from(button(ui, "Another x₀", "Draw another training point, as likely as it is to have led to xₜ."));
    }
}
