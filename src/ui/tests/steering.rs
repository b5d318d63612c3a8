//! Straightening and steering on the screen.

use super::*;
use crate::diffusion::{Coupling, Target};
use crate::lab::MeasurementResult;
use crate::lab::measure::straightness::Straightness;
use crate::ui::session::Slot;

pub fn bend(session: &crate::ui::session::Session, before: bool) -> f64 {
    let topic = if before { Topic::second::<Straightness>() } else { Topic::of::<Straightness>() };
    let outcome = session.jobs.measurement(topic).unwrap().outcome();
    let Some(MeasurementResult::Straightness(measured)) = outcome else { panic!("nothing was measured") };
    measured.value
}

#[test]
fn a_reflow_trains_from_the_users_model_refuses_what_it_must_and_can_be_undone() {
    let mut app = TestApp::blank();
    app.open_with("data=moons&flows=straighten", |experiment| experiment.width = 16);
    app.idle();
    app.train(300);
    app.settle();
    let first = (app.experiment(), bend(&app.session(), false));
    app.click("Reflow");
    app.until(|status| status.step > 700);
    app.send("pause");
    app.settle();
    app.assert_shows("after reflow, at step");
    assert!(bend(&app.session(), true) == first.1 && bend(&app.session(), false) < 0.1 * first.1);

    let (link, left_out) = app.share();
    assert!(TestApp::at(&link).experiment() == first.0 && left_out.iter().any(|part| part.starts_with("The reflow")));

    for tab in ["Explore", "Network", "Objective"] {
        app.click(tab);
        app.settle();
        app.assert_complete();
        assert!(!app.shows("floor, about") && !app.shows("the score") && !app.shows("noised to t"));
    }
    app.assert_shows("in this model reflow has paired them");
    app.edit(|experiment| experiment.sampler.kind = crate::SamplerKind::Sde);
    app.assert_shows("The stochastic sampler sde assumes");

    app.revisit("moons");
    app.click("Restore");
    app.idle();
    app.click("Flows");
    app.click("Straighten");
    app.settle();
    app.click("Undo the reflow");
    app.click("Discard");
    assert_eq!(app.settle().step, 300);
    assert_eq!((app.experiment(), bend(&app.session(), false)), first);

    app.click("Train with optimal transport");
    app.click("Discard");
    app.until(|status| status.step > 0);
    app.send("pause");
    app.settle();
    assert!(app.experiment().coupling == Coupling::OptimalTransport && bend(&app.session(), true) == first.1);
}

#[test]
fn dragging_the_noise_changes_the_digits() {
    let mut app = TestApp::blank();
    app.open("pretrained=mnist-reflow&flows=noise");
    app.session_mut().choices.count = 4;
    let digits = |app: &mut TestApp| {
        app.settle();
        app.assert_complete();
        last_frame(app.session().jobs.chain(Slot::Decoded).unwrap())
    };
    let before = digits(&mut app);
    app.drag("Noise", [0.6, 0.4], [0.2, 0.8]);
    let after = digits(&mut app);
    assert!(before.len() == 7840 && mean(before.iter().zip(&after).map(|(a, b)| (a - b).abs())) > 0.1);
}

#[test]
fn points_avoid_a_painted_region_and_the_inspector_and_the_link_have_it() {
    let mut app = TestApp::pretrained("spiral-epsilon", 30);
    app.choose("Intervene", "Steer by a loss…");
    app.assert_shows("Paint a region first");
    app.drag("Canvas", [0.5, 0.1], [0.5, 0.9]);
    app.click("Avoid");
    app.click("Steer");
    app.idle();
    let Target::Region(region) = app.session().choices.steering().unwrap().target else { panic!("a region") };
    let inside = |values: Vec<f32>| mean(values.chunks(2).map(|point| f32::from(point[0].abs() < 0.25)));
    let shown = app.session().data.shown.values(0..2000);
    let [data, samples] = [shown, last_frame(&app.chain().unwrap())].map(inside);
    assert!(region.avoid && data > 0.1 && samples < 0.15 * data, "{data} {samples}");

    app.seek(360.0);
    app.settle();
    app.assert_shows("the region to avoid");
    assert!(app.formulas().iter().any(|tex| tex.contains(r"\nabla_{x_t}\ell")));
    let step = app.inspection().unwrap();
    let level = step.step.from;
    assert!(
        (level.signal() * f64::from(step.estimate[0]) + level.noise() * f64::from(step.noise[0])
            - f64::from(step.x[0]))
        .abs()
            < 1e-4
    );
    let mut linked = TestApp::at(&app.share().0);
    linked.settle();
    assert_eq!(linked.inspection().unwrap().pull, step.pull);
}

#[test]
fn a_drawn_digit_is_deblurred_enlarged_and_completed() {
    let mut app = TestApp::pretrained("mnist-epsilon", 12);
    for task in ["Deblur", "Enlarge", "Complete"] {
        app.choose("Intervene", "Steer by a loss…");
        if task == "Deblur" {
            app.click("Clear");
            app.drag("Canvas", [0.25, 0.25], [0.72, 0.25]);
            app.drag("Canvas", [0.72, 0.25], [0.42, 0.85]);
        } else if task == "Complete" {
            app.drag("Canvas", [0.3, 0.55], [0.8, 0.55]);
        }
        app.click(task);
        app.click("Steer");
        app.settle();
        app.assert_shows("The samples end");
        let drawn = app.edited_item(app.data().shape).unwrap().values;
        let error = |values: &[f32]| mean(values.iter().zip(drawn.iter().cycle()).map(|(a, b)| (a - b).powi(2)));
        let [ours, blank] = [error(&last_frame(&app.chain().unwrap())), error(&[-1.0; 784])];
        assert!(ours < 0.4 * blank, "{task}: {ours}, where a blank image has {blank}");
    }
}

#[test]
fn an_earlier_step_guides_a_model_without_classes() {
    let mut app = TestApp::small("moons");
    app.session_mut().choices.count = 200;
    app.train(70);
    app.click("Sampler settings");
    app.choose("Away from", "step 25");
    app.settle();
    app.click("limit it");
    app.seek(360.0);
    app.settle();
    app.assert_shows("guidance 1.5 away from step 25 for σ from 0.3 to 5");
    assert!(
        app.inspection().unwrap().guidance_pair.is_some() && app.formulas().iter().any(|tex| tex.contains("early"))
    );
    app.seek(1000.0);
    app.settle();
    assert!(app.inspection().unwrap().guidance_pair.is_none());
    let mut linked = TestApp::at(&app.share().0);
    linked.assert_shows("cannot show the link's autoguidance");
}
