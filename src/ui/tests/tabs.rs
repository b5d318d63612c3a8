use strum::VariantArray as _;

use super::*;
use crate::data::PointSet;
use crate::diffusion::Variance;
use crate::lab::MeasurementKind;

#[test]
fn every_page_and_every_layer_draws_on_a_phone_and_a_laptop() {
    for (data, size) in [("labelled-pinwheel", [390.0, 844.0]), ("fashion", [1280.0, 720.0])] {
        let mut rig = Rig::open(data);
        rig.size = size.into();
        rig.edit(|experiment| {
            experiment.width = 8;
            experiment.schedule.timesteps = 12;
            experiment.set_variance(Variance::Learned);
        });
        rig.train(3);
        for &page in Page::VARIANTS {
            rig.workspace.view.tab = Tab::Objective;
            rig.workspace.view.page = page;
            rig.settle();
        }
        rig.workspace.view.tab = Tab::Network;
        rig.settle();
        for topic in [Topic::Bound, Topic::Decoder, Topic::Likelihood, Topic::Activations, Topic::Gradient] {
            let found = rig.workspace.main.jobs.measurement(topic).cloned().unwrap();
            assert_eq!((found.step(), &found.failure, found.results.is_empty()), (Some(3), &None, false), "{topic:?}");
        }
    }
}

#[test]
fn an_evaluation_never_mixes_two_models() {
    let mut rig = Rig::open("moons");
    let begin = |rig: &mut Rig| {
        rig.wait(|workspace| workspace.main.measurements().request(Variance::Beta, MeasurementKind::Density).is_some());
        let kind = MeasurementKind::Scores { count: 300, times: (1..=1000).rev().collect() };
        let request = rig.workspace.main.measurements().request(Variance::Beta, kind).unwrap();
        rig.workspace.main.measurements().start(Topic::Bound, request);
    };
    let measured = |rig: &Rig| {
        rig.workspace.main.jobs.measurement(Topic::Bound).cloned().map(|found| (found.step(), found.scores().cloned()))
    };
    rig.train(20);
    begin(&mut rig);
    rig.settle();
    let alone = measured(&rig);
    begin(&mut rig);
    rig.train(50);
    assert_eq!((measured(&rig), rig.workspace.main.training.step()), (alone, 70));

    begin(&mut rig);
    rig.workspace.main.apply(ModelSpec::built_in("rings"));
    rig.settle();
    assert_eq!(measured(&rig), None);
}

#[test]
fn a_trained_networks_loss_keeps_to_its_floor() {
    let mut rig = Rig::at(&[("pretrained", "spiral"), ("view", "objective"), ("page", "loss")]);
    let [floor, network] = [true, false].map(|exact| rig.workspace.main.measurements().loss_profile(exact).unwrap());
    let [floor, network] = [&floor, &network].map(|found| &found.profile().unwrap().training.as_ref().unwrap().times);
    // On separate noise the two would differ by about 10% either way.
    for (floor, network) in floor.iter().zip(network).filter(|(at, _)| (100..800).contains(&at.t)) {
        let ratio = network.noise_error.value / floor.noise_error.value;
        assert!((0.985..1.03).contains(&ratio), "{ratio} at t = {}", floor.t);
    }
}

#[test]
fn the_density_map_is_of_the_chains_weights_and_starts_again_with_them() {
    let mut rig = Rig::open("moons");
    let chains = |rig: &mut Rig| {
        rig.wait(|workspace| workspace.main.measurements().request(Variance::Beta, MeasurementKind::Density).is_some());
        rig.workspace
            .main
            .measurements()
            .request(Variance::Beta, MeasurementKind::Likelihood { item: 0, chains: 1 })
            .unwrap()
    };
    let untrained = chains(&mut rig);
    for stopped in [false, true, false] {
        assert_eq!(
            rig.workspace.main.measurements().density_beside(&untrained, stopped).unwrap().is_running(),
            !stopped
        );
    }
    rig.train(5);
    let map = rig.workspace.main.measurements().density_beside(&untrained, false).unwrap();
    assert!(!map.is_running() && matches!(map.results[..], [crate::lab::MeasurementResult::Density(0, _)]));
    let trained = chains(&mut rig);
    assert!(rig.workspace.main.measurements().density_beside(&trained, true).is_none());
    assert_eq!(rig.workspace.main.measurements().density_beside(&trained, false).unwrap().step(), Some(5));
}

#[test]
fn a_comparison_keeps_both_runs_in_step_and_leaves_the_learners_alone() {
    let mut rig = Rig::at(&[("data", "moons"), ("view", "compare")]);
    for preset in [Preset::Schedules, Preset::Outputs, Preset::Weightings, Preset::Variances] {
        rig.workspace.comparison = Some(Comparison::open(&rig.workspace.main, preset.experiments(&rig.workspace.main)));
        for reach in [2, 5] {
            rig.workspace.comparison.as_mut().unwrap().running = true;
            rig.wait(|workspace| workspace.comparison.as_ref().unwrap().steps().len() >= reach);
            rig.workspace.comparison.as_mut().unwrap().pause();
            rig.settle();
        }
        let comparison = rig.workspace.comparison.as_ref().unwrap();
        assert_eq!(comparison.steps()[..5], [0, 50, 100, 200, 350]);
        let [a, b] = comparison.sides.each_ref().map(|side| &side.snapshots);
        assert!(
            a[4].frames[0].x == b[0].frames[0].x && a[4].frames.last().unwrap().x != b[4].frames.last().unwrap().x,
            "{preset:?} starts from the same noise"
        );
        assert!([a, b].iter().all(|side| side[4].bound.unwrap().value < side[0].bound.unwrap().value), "{preset:?}");
        let [a, b] = comparison.sides.each_ref().map(|side| &side.session.training.losses[..350]);
        assert_eq!(a == b, preset == Preset::Variances, "only that pair is one model");
    }
    assert_eq!(rig.workspace.main.training.step(), 0);
}

/// The share of these points that lie on the spiral.
fn on_spiral(values: &[f32]) -> f64 {
    let data = PointSet::named("spiral").unwrap().dataset().training.values(0..4000);
    let near = |point: &[f32]| data.chunks(2).any(|item| (item[0] - point[0]).hypot(item[1] - point[1]) < 0.03);
    mean(values.chunks(2).map(|point| f32::from(near(point))))
}

#[test]
fn each_slip_fails_as_its_text_says_beside_a_chain_that_works() {
    let mut rig = Rig::at(&[("data", "moons"), ("view", "break-it")]);
    for &slip in Slip::VARIANTS {
        rig.workspace.view.slip = Some(slip);
        rig.settle();
        let breakage = rig.workspace.slip_demo.as_ref().unwrap();
        let ChainPair { correct, broken, index } = breakage.chains().unwrap();
        let right = last_frame(correct);
        let wrong = last_frame(broken);
        assert!(correct.frames[0].x == broken.frames[0].x && correct.is_complete());
        assert!(slip == Slip::ShortChain || on_spiral(&right) > 0.85, "{}", on_spiral(&right));
        let black = |values: &[f32]| mean(values.iter().map(|&value| f32::from(value < -0.9)));
        match slip {
            Slip::NoNoise => {
                let spread = |axis: usize| mean(wrong.chunks(2).map(|point| (point[axis] - wrong[axis]).abs()));
                assert!(spread(0).max(spread(1)) < 0.2, "{} {}", spread(0), spread(1));
            }
            Slip::PlusSign => {
                assert!(broken.failure.is_some() && (1e3..1e4).contains(&broken.size(index)), "{}", broken.size(index))
            }
            Slip::ShortChain => {
                assert!(
                    black(&right) > 0.7 && black(&wrong) < 0.8 * black(&right),
                    "{} {}",
                    black(&right),
                    black(&wrong)
                );
                let forward = breakage.broken.jobs.chain(Slot::Forward).unwrap();
                assert!((forward.moments(25)[0] - 0.603_f64.sqrt()).abs() < 0.03);
            }
            Slip::NoTime => assert!(on_spiral(&wrong) < 0.6, "{}", on_spiral(&wrong)),
        }
    }
}

#[test]
fn the_first_visit_shows_a_pretrained_chain_until_the_tour_takes_over() {
    let mut rig = Rig::at(&[]);
    let staged = rig.workspace.explored_session();
    assert!(staged.training.pretrained && on_spiral(&last_frame(export::finished_chain(staged).unwrap())) > 0.8);
    rig.workspace.main.training.budget = 300;
    let seen: Vec<_> = (0..TOUR_STOPS.len())
        .map(|stop| {
            rig.workspace.go_to_tour_stop(stop);
            rig.settle();
            let session = rig.workspace.explored_session();
            (session.training.step(), session.example().is_some(), session.inspection().is_some())
        })
        .collect();
    assert_eq!(seen[..4], [(0, false, false), (0, true, false), (300, false, false), (300, false, true)]);
    assert_eq!(rig.workspace.tour.stop(), Some(TOUR_STOPS.len() - 1));
}
