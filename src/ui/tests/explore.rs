use glam::Vec2;
use strum::VariantArray as _;

use super::*;
use crate::compute::testing::assert_close;
use crate::diffusion::{SamplerKind, Variance};
use crate::lab::{Inpainting, Start};

/// The textbook's form of each step, from the inspector's xₜ, ε̂ and z, gives the stage's next frame.
#[test]
fn the_inspectors_numbers_lead_to_the_next_frame() {
    for data in ["spiral", "mnist"] {
        let mut rig = Rig::pretrained(data, 8);
        let start = rig.on_stage(2);
        rig.workspace.main.follow(2);
        for (&kind, variance) in
            SamplerKind::VARIANTS.iter().zip([Variance::Beta, Variance::Posterior, Variance::Posterior])
        {
            rig.edit(|Experiment { sampler, .. }| {
                sampler.kind = kind;
                sampler.variance = variance;
                sampler.eta = 0.5;
                sampler.guidance = 2.0;
            });
            rig.workspace.main.seek(1000.0);
            rig.settle();
            assert_eq!(rig.on_stage(2), start, "x_T stays");
            for t in (1..=8).rev().map(|eighths| 125 * eighths) {
                let seen = rig.workspace.main.inspection().unwrap();
                let schedule = rig.workspace.main.training.schedule.clone();
                assert_eq!((seen.step.from.time as usize, seen.guidance_pair.is_some()), (t, data == "mnist"));
                let a = schedule.alpha_bar(t);
                let a_next = schedule.alpha_bar(t - 125);
                let beta = 1.0 - a / a_next;
                let lambda = |a: f64| (a / (1.0 - a)).ln() / 2.0;
                let next = |at: usize| {
                    let [x, noise, clean, previous, z] =
                        [&seen.x, &seen.noise, &seen.estimate, &seen.previous, &seen.z]
                            .map(|values| f64::from(values[at]));
                    assert!((x - a.sqrt() * clean - (1.0 - a).sqrt() * noise).abs() < 1e-5);
                    let sigma = 0.5 * (beta * (1.0 - a_next) / (1.0 - a)).sqrt();
                    match kind {
                        _ if t == 125 => clean,
                        // At T this form divides by √α = 2.5e-4, which f32's ε̂ cannot bear; the posterior's form is equal.
                        SamplerKind::Ddpm if t == 1000 => {
                            (a_next.sqrt() * beta * clean + (1.0 - beta).sqrt() * (1.0 - a_next) * x) / (1.0 - a)
                                + beta.sqrt() * z
                        }
                        SamplerKind::Ddpm => {
                            (x - beta / (1.0 - a).sqrt() * noise) / (1.0 - beta).sqrt() + beta.sqrt() * z
                        }
                        SamplerKind::Ddim => {
                            a_next.sqrt() * clean + (1.0 - a_next - sigma * sigma).sqrt() * noise + sigma * z
                        }
                        SamplerKind::Heun => unreachable!("its step has two transitions"),
                        SamplerKind::DpmSolver => {
                            let h = lambda(a_next) - lambda(a);
                            let slope = if t == 1000 {
                                0.0
                            } else {
                                h / (2.0 * (lambda(a) - lambda(schedule.alpha_bar(t + 125))))
                            };
                            ((1.0 - a_next) / (1.0 - a)).sqrt() * x
                                - a_next.sqrt() * (-h).exp_m1() * (clean + slope * (clean - previous))
                        }
                    }
                };
                let expected: Vec<f32> = (0..seen.x.len()).map(|at| next(at) as f32).collect();
                assert_close(&seen.next, &expected, 1e-5, format_args!("{kind} on {data} at {t}"));
                assert_close(
                    &seen.mean.iter().zip(&seen.kick).map(|(mean, kick)| mean + kick).collect::<Vec<_>>(),
                    &expected,
                    1e-5,
                    "μ + σz",
                );
                rig.workspace.main.move_by(1);
                rig.settle();
                assert_close(&rig.on_stage(2), &expected, 5e-3, "the stage's quantised frame");
            }
        }
    }
}

#[test]
fn any_order_of_scrubbing_gives_the_frames_of_playing_through() {
    // Over two keyframes, with the sampler that remembers its last estimate.
    let mut rig = Rig::pretrained("spiral", 125);
    rig.edit(|experiment| experiment.sampler.kind = SamplerKind::DpmSolver);
    rig.workspace.main.follow(1);
    let mut look = |frame: usize| {
        rig.workspace.main.seek(1000.0 - 8.0 * frame as f64);
        rig.settle();
        (rig.on_stage(1), rig.workspace.main.inspection().unwrap().x)
    };
    let played: Vec<_> = (0..125).map(&mut look).collect();
    for frame in (0..125).map(|turn| turn * 47 % 125) {
        assert_eq!(look(frame), played[frame]);
        assert_close(&played[frame].1, &played[frame].0, 2e-3, "the inspector retraces the stage");
    }
}

#[test]
fn a_chain_keeps_its_weights_while_training_goes_on() {
    let mut rig = Rig::open("moons");
    rig.workspace.main.train();
    rig.until(|session| session.training.step() > 200);
    ["sample", "next", "next", "previous"]
        .into_iter()
        .for_each(|command| remote::run_command(&mut rig.workspace, command));
    rig.until(|session| session.main_chain().is_some_and(|chain| chain.is_complete()));
    let chain = rig.workspace.main.main_chain().unwrap().clone();
    let begun = chain.training_step().unwrap();
    rig.until(|session| session.training.step() > begun + 300);
    rig.workspace.main.training.pause();
    rig.settle();
    assert_eq!(
        (rig.workspace.main.level().time, &rig.workspace.main.main_chain().unwrap().frames),
        (980.0, &chain.frames)
    );
    assert!(begun > 200 && !rig.workspace.main.training.running);
}

#[test]
fn a_pause_shows_the_points_of_the_step_that_it_stopped_at() {
    let mut rig = Rig::open("spiral");
    rig.workspace.main.train();
    rig.until(|session| session.training.step() > 5);
    rig.workspace.main.training.pause();
    rig.settle();
    let training = &rig.workspace.main.training;
    assert!(training.step() < training.budget);
    assert_eq!(training.preview.as_ref().unwrap().training_step(), Some(training.step()));
}

#[test]
fn training_stops_at_its_budget_and_a_discard_asks_first() {
    let mut rig = Rig::open("rings");
    rig.workspace.main.training.budget = 40;
    rig.workspace.main.train();
    rig.edit(|experiment| experiment.optimiser.batch = 8);
    rig.settle();
    let step = |rig: &Rig| rig.workspace.main.training.step();
    assert_eq!((step(&rig), rig.workspace.main.training.preview.as_ref().unwrap().training_step()), (40, Some(40)));
    rig.workspace.main.single_step();
    rig.settle();
    assert!(step(&rig) == 41 && rig.workspace.main.training.example.is_some());

    rig.edit(|experiment| experiment.schedule.timesteps = 0);
    assert_eq!(rig.workspace.main.error.as_deref(), Some("timesteps (T) must be from 2 to 4000, not 0"));
    rig.edit(|experiment| experiment.schedule.timesteps = 2);
    rig.settle();
    assert_eq!(step(&rig), 41);
    let change = rig.workspace.main.proposed.clone().unwrap();
    rig.workspace.main.apply(change);
    rig.settle();
    assert_eq!(
        (
            step(&rig),
            rig.workspace.main.timeline().visits.iter().map(|visit| visit.level.time as usize).collect::<Vec<_>>()
        ),
        (0, vec![2, 1, 0])
    );
}

#[test]
fn branches_share_their_past_and_then_part() {
    let mut rig = Rig::pretrained("spiral", 20);
    rig.workspace.main.follow(3);
    rig.workspace.main.seek(500.0);
    rig.settle();
    let root = rig.workspace.main.inspection().unwrap().x;
    rig.workspace.main.branch();
    rig.settle();
    let chain = rig.workspace.main.main_chain().unwrap();
    assert_eq!((chain.timeline.level(0).time, &chain.exact(0).unwrap().x), (500.0, &root.repeat(chain.count())));
    assert!(Vec2::from_slice(&chain.frames[10].x.items(0..1)) != Vec2::from_slice(&chain.frames[10].x.items(1..2)));
    rig.workspace.main.end_intervention();
    rig.settle();
    assert_close(&rig.on_stage(3), &root, 1e-3, "the first chain is back");
}

/// Drawing panics on a formula that cannot be typeset, so this draws them all.
#[test]
fn every_view_draws_with_its_numbers() {
    for (data, len) in [("spiral", 2), ("mnist", 784)] {
        let mut rig = Rig::pretrained(data, 4);
        let overlays = &mut rig.workspace.main.choices.overlays;
        overlays.data = true;
        overlays.trails = true;
        overlays.density = true;
        overlays.field = Field::Score;
        overlays.field_error = true;
        overlays.true_step = true;
        overlays.neighbours = true;
        overlays.stepwise = true;
        for (direction, denoisers) in [
            (Direction::Forward, Denoisers::Network),
            (Direction::Reverse, Denoisers::Exact),
            (Direction::Reverse, Denoisers::Both),
        ] {
            rig.workspace.main.set_direction(direction);
            rig.workspace.main.choices.denoisers = denoisers;
            rig.settle();
            rig.workspace.main.follow(0);
            for t in [1000.0, 500.0, 0.0] {
                rig.workspace.main.seek(t);
                rig.settle();
                rig.settle();
                assert!(rig.workspace.main.inspection().is_some() != rig.workspace.main.example().is_some());
                assert_eq!(rig.workspace.main.neighbours().is_some(), direction == Direction::Reverse);
            }
        }
        let inpainting = Inpainting { known: vec![0.5; len].into(), mask: vec![1.0; len].into() };
        rig.workspace.main.choices.denoisers = Denoisers::Network;
        rig.workspace.main.intervene(Intervention {
            title: "Test".into(),
            start: Start::Noised(vec![0.5; len]),
            level: rig.workspace.main.training.schedule.level(600),
            before: None,
            label: (len > 2).then_some(10),
            inpainting: Some(inpainting),
        });
        rig.workspace.main.follow(0);
        rig.workspace.main.seek(0.0);
        rig.settle();
        assert_eq!(
            (
                rig.workspace.main.timeline().visits.iter().map(|visit| visit.level.time as usize).collect::<Vec<_>>(),
                rig.workspace.main.inspection().unwrap().next
            ),
            (vec![600, 500, 250, 0], vec![0.5; len])
        );
    }
}
