//! One point's reverse step, or its training example, as arrows on a plane.

use glam::Vec2;

use super::overlays::trail;
use crate::diffusion::{Coordinates, Visit};
use crate::lab::{Example, Inspection};
use crate::ui::explore::coordinates::letters;
use crate::ui::explore::items::{Units, drawn_scale};
use crate::ui::figure::plane::Plane;
use crate::ui::session::{Direction, Followed, Session, Slot};
use crate::ui::widgets::theme::Palette;

fn point(values: &[f32]) -> Vec2 {
    Vec2::from_slice(values)
}

/// σ differs between the axes if it is learned, or if one of them is kept.
pub fn deviation(step: &Inspection) -> Vec2 {
    Vec2::new(step.sigma[0] as f32, step.sigma[1] as f32)
}

/// From xₜ to the mean, and on by the fresh noise to the next state.
pub fn update(plane: &Plane, step: &Inspection, palette: &Palette) {
    let x = point(&step.x);
    let mean = point(&step.mean);
    let next = point(&step.next);
    plane.dashes(x, point(&step.estimate), palette.estimate);
    plane.ellipse(mean, deviation(step), palette.kick);
    plane.arrow(x, mean, 2.0, palette.mean);
    plane.arrow(mean, next, 2.0, palette.kick);
    plane.marker(x, "", palette.state, palette);
    plane.marker(next, "", palette.text, palette);
}

/// The followed point, with its trail.
pub fn followed(plane: &Plane, session: &Session, units: Units, palette: &Palette) {
    let path = match session.choices.followed {
        Some(Followed::Particle { .. }) => session.jobs.chain(Slot::Retrace).map(|chain| (chain, 0)),
        _ => session.stage().chain().zip(session.stage().followed_item()),
    };
    let Some((chain, item)) = path else { return };
    plane.path(
        trail(chain, item, chain.timeline.index_of(session.stage().cursor()), units),
        (1.0, palette.text.gamma_multiply(0.45)),
    );
    if session.choices.direction == Direction::Forward {
        let Some((drawn, _)) = session.stage().example() else { return };
        return example(&plane.in_units(units.scale.recip()), session, &drawn, units.coordinates, palette);
    }
    let Some(mut step) = session.stage().inspection() else { return };
    // From here on, all is in the chosen coordinates.
    let plane = &plane.in_units(units.scale.recip());
    let [before, after] = [step.step.from, step.step.to].map(|level| drawn_scale(units.coordinates, level));
    step.x.iter_mut().for_each(|value| *value *= before);
    step.mean.iter_mut().chain(&mut step.next).for_each(|value| *value *= after);
    step.sigma.iter_mut().for_each(|value| *value *= f64::from(after));
    if session.stage().level().is_data() {
        return plane.marker(point(&step.next), "x_0", palette.text, palette);
    }
    let x = point(&step.x);
    let estimate = point(&step.estimate);
    // Drawn at the size of the noise within xₜ, so that its tail is √ᾱₜ x̂₀.
    let noise = point(&step.noise) * step.step.from.noise() as f32 * before;
    plane.arrow(x - noise, x, 1.6, palette.noise);
    update(plane, &step, palette);
    plane.marker(estimate, "", palette.estimate, palette);
    plane.label(estimate, estimate - x, r"\hat x_0", palette.estimate);
    plane.label(x, x - estimate, &state_symbol(units.coordinates, step.step.start()), palette.state);
}

fn state_symbol(coordinates: Coordinates, visit: Visit) -> String {
    if coordinates == Coordinates::Preserving { visit.symbol("t") } else { letters(coordinates)[0].into() }
}

/// x₀ shrinks to √ᾱₜ x₀, and the noise takes it to xₜ, all of that times the scale of the coordinates.
pub fn example(plane: &Plane, session: &Session, example: &Example, coordinates: Coordinates, palette: &Palette) {
    let level = session.training.schedule.level(example.t);
    let scale = drawn_scale(coordinates, level);
    let clean = point(&example.clean);
    let noisy = scale * point(&example.noisy);
    let spread = scale * level.noise() as f32;
    let shrunk = scale * clean * level.signal() as f32;
    plane.dashes(clean, shrunk, palette.estimate);
    plane.arrow(shrunk, noisy, 2.0, palette.noise);
    plane.arrow(shrunk, shrunk + spread * point(&example.predicted), 2.0, palette.mean);
    plane.marker(clean, "", palette.estimate, palette);
    plane.marker(noisy, "", palette.state, palette);
    plane.label(clean, clean - noisy, "x_0", palette.estimate);
    plane.label(noisy, noisy - clean, &state_symbol(coordinates, Visit { level, predicted: false }), palette.state);
}
