//! The screen says only what happened.

use super::tabs::number_after;
use super::*;
use crate::compute::testing::assert_close;
use crate::lab::Model;
use crate::lab::measure::quality::Quality;

fn inpaint(app: &mut TestApp) {
    app.choose("Intervene", "Noise or inpaint…");
    app.click("Inpaint");
    app.idle();
}

#[test]
fn a_kept_value_shows_the_equation_that_made_it() {
    let mut app = TestApp::pretrained("spiral", 10);
    inpaint(&mut app);
    app.follow(0);
    app.seek(300.0);
    app.settle();
    let seen = app.inspection().unwrap();
    let known = app.chain().unwrap().request.inpainting.as_ref().unwrap().known[0];
    let to = app.session().training.schedule.at_time(200.0);
    let jump = to.signal() as f32 * known + to.noise() as f32 * seen.z[0];
    assert_close(&[seen.next[0], seen.mean[0] + seen.kick[0]], &[jump; 2], 1e-5, "the forward jump");
    assert_close(&[seen.mean[1] + seen.kick[1]], &seen.next[1..], 1e-5, "the sampler's step");

    let formulas = app.formulas();
    let numbered: Vec<_> = formulas.iter().filter(|tex| tex.starts_with("x_{200} =")).collect();
    let kept = format!(r"{:.4}\,x_{{\text{{kept}}}}+{:.4}", to.signal(), to.noise());
    assert!(matches!(numbered[..], [line] if line.contains(&kept)), "{formulas:#?}");
}

#[test]
fn inpainting_counts_the_points_that_end_off_the_data() {
    let mut app = TestApp::pretrained("spiral", 20);
    inpaint(&mut app);
    app.settle();
    app.assert_shows("only approximates");
    let items = app.session().data.shown.clone();
    let data = items.values(0..items.count());
    let is_off = |point: &&[f32]| data.chunks(2).all(|item| (item[0] - point[0]).hypot(item[1] - point[1]) > 0.1);
    let off = app.chain().unwrap().exact(20).unwrap().x.chunks(2).filter(is_off).count();
    assert!(off > 0);
    assert_eq!(number_after(&mut app, "Here "), Some(off as f64));
}

#[test]
fn training_previews_and_inpainting_follow_the_class_menu() {
    let mut app = TestApp::small("labelled-pinwheel");
    let classes = app.data().classes;
    let labels = |app: &mut TestApp| {
        app.idle();
        let mut labels = app.chain().unwrap().request.labels.clone();
        labels.dedup();
        labels
    };
    app.click("Sampler settings");
    app.choose("Class", &classes[2]);
    app.click("Train one step");
    assert_eq!(labels(&mut app), [2]);
    assert!(app.session().stage().is_live());
    inpaint(&mut app);
    assert_eq!(labels(&mut app), [2]);
    app.choose("Class", &classes[1]);
    assert_eq!(labels(&mut app), [1]);
}

#[test]
fn a_stopped_chain_plays_on_to_the_same_end() {
    let mut app = TestApp::small("moons");
    app.edit(|experiment| experiment.sampler.steps = 1000);
    app.session_mut().choices.count = 200;
    app.send("sample");
    app.wait(|app| app.chain().is_some_and(|chain| chain.frames.len() > 60));
    app.carry_out(Action::StopComputing);
    let stopped = app.chain().unwrap().frames.len();
    assert!(stopped < 1000);
    app.click("Play");
    assert_eq!((app.idle().t, app.chain().unwrap().failure.clone()), (0.0, None));
    let resumed = app.chain().unwrap().frames.clone();

    let (link, _) = app.share();
    app.open(&link);
    app.idle();
    assert!(app.chain().unwrap().frames.iter().map(|frame| &frame.x).eq(resumed.iter().map(|frame| &frame.x)));
}

#[test]
fn a_model_without_its_data_waits_for_nothing() {
    let mut app = TestApp::small("moons");
    app.drop_file("mine.csv", kept_work::TABLE);
    app.click("Use it");
    app.idle();
    app.edit(shrink);
    app.train(1);
    let (name, saved) = app.download("Save", "Checkpoint");
    assert_eq!(Model::from_bytes(&saved).unwrap().step(), 1);
    app.open_with("data=moons", shrink);
    app.drop_file(&name, saved);
    app.click("Use it");
    app.idle();
    app.click("Sampler settings");
    app.choose("Overlays", "Did it memorise?");
    app.press(Key::Escape);
    let assert_waits_for_nothing = |app: &mut TestApp| {
        app.settle();
        assert_eq!(app.text_with("Computing…").or(app.text_with("once the chain is complete")), None);
    };
    for denoiser in ["side by side", "exact"] {
        app.choose("Denoiser", denoiser);
        assert_waits_for_nothing(&mut app);
    }
    for label in ["Forward", "Network", "Compare", "Objective", "Loss by t", "Weightings", "Decoder", "Likelihood"] {
        app.click(label);
        assert_waits_for_nothing(&mut app);
    }
}

#[test]
fn a_typed_number_that_cannot_be_is_quoted_and_changes_nothing() {
    let mut app = TestApp::small("moons");
    let before = app.experiment();
    app.click("Settings");
    for (text, fault) in [
        ("nan", "is not a number"),
        ("inf", "is not a number"),
        ("-5", "is below 0"),
        ("2.5", "is not a whole number"),
        ("1e30", "is too large"),
    ] {
        app.enter("T", text);
        app.assert_shows(&format!("“{text}” {fault}."));
        assert_eq!((app.experiment(), app.status().error), (before.clone(), None));
    }
}

#[test]
fn the_quality_beside_the_loss_is_of_the_newest_weights() {
    let mut app = TestApp::small("labelled-pinwheel");
    app.click("Sample quality");
    let mut distances = Vec::new();
    for step in [1, 300] {
        app.train(step - app.status().step);
        app.settle();
        app.assert_shows(&format!("1,000 samples, step {step}"));
        let quality = app.measurement(Topic::of::<Quality>()).unwrap().found::<Quality>().copied().unwrap();
        app.assert_shows(&format!("class as asked {:.2}", quality.agreement.unwrap()));
        distances.push(quality.distance);
    }
    assert!(distances[1] < distances[0], "{distances:?}");
}
