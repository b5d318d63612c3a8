//! What the lessons on scores, solvers and flows predict is what their live views compute.

use glam::Vec2;

use super::lessons::{before_and_after, see};
use super::*;
use crate::diffusion::{SamplerKind, Target};
use crate::lab::MeasurementResult;
use crate::lab::measure::race::Race;
use crate::ui::figure::plane::points;
use crate::ui::lessons::shares::heavy_share;
use crate::ui::session::{Session, Slot};

/// Each point's distance from the nearest training point.
fn gaps(session: &Session, values: &[f32]) -> Vec<f32> {
    let data = session.data.shown.values(0..1500);
    points(values).map(|point| points(&data).map(|item| item.distance(point)).fold(f32::MAX, f32::min)).collect()
}

fn samples(session: &Session) -> Vec<f32> {
    last_frame(session.jobs.chain(Slot::Reverse).unwrap())
}

pub fn the_score_points_to_the_nearest_arm_and_then_to_the_middle(app: &mut TestApp) {
    let [low, high] = before_and_after(app, ["at low noise: σ = 0.14", "at high noise: σ = 5.4"], |session| {
        let field = session.jobs.chain(Slot::Field).unwrap().inspect(&session.training.schedule, 0).unwrap();
        let arrows = Vec::from_iter(
            points(&field.x).zip(points(&field.noise)).map(|(x, noise)| -noise.normalize().dot(-x.normalize())),
        );
        let near = Vec::from_iter(
            gaps(session, &field.x)
                .into_iter()
                .zip(gaps(session, &field.estimate))
                .filter(|gaps| (0.15..0.3).contains(&gaps.0)),
        );
        (
            mean(arrows.iter().map(|&cosine| f32::from(cosine > 0.95))),
            mean(near.iter().map(|(before, after)| after / before)),
        )
    });
    assert!(low.0 < 0.85 && low.1 < 0.5 && high.0 > 0.98, "{low:?} {high:?}");
}

pub fn annealing_finds_the_shares(app: &mut TestApp) {
    let [low, annealed] =
        before_and_after(app, ["at low noise alone: ", "annealed: "], |session| heavy_share(&samples(session)));
    assert!((low - 0.5).abs() < 0.08 && (annealed - 0.8).abs() < 0.08, "{low} {annealed}");
}

pub fn the_ode_has_the_sdes_density_but_not_its_paths(app: &mut TestApp) {
    see(app, "The reverse SDE, with");
    see(app, "reverse SDE sampler, 200 steps");
    app.click("Try it");
    see(app, "probability-flow ODE");
    let session = app.lesson_session();
    let [sde, ode] =
        [true, false].map(|noisy| session.jobs.chain(Slot::Paths { noisy }).unwrap().frames[60].x.items(0..600));
    assert!(mean(sde.iter().zip(&ode).map(|(a, b)| (a - b).abs())) > 0.4);
    for edge in [-1.0, 0.0, 0.6] {
        let [ours, theirs] = [&sde, &ode].map(|values| mean(values.iter().map(|&value| f32::from(value < edge))));
        assert!((ours - theirs).abs() < 0.05, "{ours}, {theirs}");
    }
}

pub fn twice_the_steps_halve_eulers_error(app: &mut TestApp) {
    see(app, "Euler sampler, 8 steps");
    let off =
        mean(gaps(&app.lesson_session(), &samples(&app.lesson_session())).into_iter().map(|gap| f32::from(gap > 0.1)));
    assert!(off > 0.02, "{off}");
    app.click("Try it");
    see(app, "error against a many-step solution");
    let session = app.lesson_session();
    let Some(MeasurementResult::Race(race)) = session.jobs.measurement(Topic::of::<Race>()).unwrap().outcome() else {
        panic!("a race")
    };
    let error = |kind, calls| {
        race.entries.iter().find(|entry| entry.sampler == kind && entry.network_calls == calls).unwrap().error.unwrap()
    };
    let euler = error(SamplerKind::Euler, 64) / error(SamplerKind::Euler, 32);
    let heun = error(SamplerKind::Heun, 63) / error(SamplerKind::Heun, 31);
    assert!((0.4..0.6).contains(&euler) && heun < 0.8 * euler, "{euler} {heun}");
}

pub fn one_step_of_a_flow_lands_on_the_mean(app: &mut TestApp) {
    see(app, "conditional paths");
    app.click("Try it");
    see(app, "One step of a flow");
    let spread = mean(points(&samples(&app.lesson_session())).map(Vec2::length));
    assert!(spread < 0.2, "{spread}");
}

pub fn steered_samples_lie_on_the_spiral_and_in_the_disc(app: &mut TestApp) {
    see(app, "after reflow");
    let [before, after] = [true, false].map(|before| super::steering::bend(&app.lesson_session(), before));
    assert!(after < 0.01 * before);
    app.click("Try it");
    see(app, "the region to reach");
    let session = app.lesson_session();
    let steering = session.choices.steering().unwrap();
    let samples = samples(&session);
    let outside = steering.gaps(crate::compute::Shape::POINT, &samples);
    let is_right = points(&outside)
        .zip(gaps(&session, &samples))
        .map(|(outside, gap)| f32::from(outside.length() < 0.1 && gap < 0.1));
    let share = mean(is_right);
    assert!(matches!(steering.target, Target::Region(_)) && share > 0.9, "{share}");
}
