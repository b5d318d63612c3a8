use super::*;
use crate::compute::testing::assert_close;
use crate::diffusion::{SamplerKind, Spacing};
use crate::lab::{Inpainting, Start};
use crate::ui::session::{Denoisers, Field, Intervention, Session};

/// A budget that training does not reach before a test pauses it.
const ENDLESS: u32 = 10_000_000;

#[test]
fn any_order_of_scrubbing_gives_the_frames_of_playing_through() {
    // Over two keyframes, with the sampler that remembers its last estimate.
    let mut app = TestApp::pretrained("spiral", 125);
    app.edit(|experiment| experiment.sampler.kind = SamplerKind::DpmSolver);
    app.follow(1);
    let mut look = |frame: usize| {
        app.seek(1000.0 - 8.0 * frame as f64);
        app.idle();
        (app.on_stage(1), app.inspection().unwrap().x)
    };
    let played: Vec<_> = (0..125).map(&mut look).collect();
    for frame in (0..125).map(|turn| turn * 47 % 125) {
        assert_eq!(look(frame), played[frame]);
        assert_close(&played[frame].1, &played[frame].0, 2e-3, "the inspector retraces the stage");
    }
}

#[test]
fn a_chain_keeps_its_weights_while_training_goes_on() {
    let mut app = TestApp::small("moons");
    app.set_budget(ENDLESS);
    app.send("train");
    app.until(|status| status.step > 200);
    ["sample", "next", "next", "previous"].into_iter().for_each(|command| app.send(command));
    app.wait(|app| app.chain().is_some_and(|chain| chain.is_complete()));
    let chain = app.chain().unwrap().clone();
    let begun = chain.training_step().unwrap();
    let ended = app.status().step.max(begun);
    app.until(|status| status.step > ended + 300);
    app.send("pause");
    let paused = app.idle();
    assert_eq!((paused.t, &app.chain().unwrap().frames), (960.0, &chain.frames));
    assert!(begun > 200 && !paused.training);
}

#[test]
fn points_and_images_train_and_their_chain_steps_both_ways() {
    let mut app = TestApp::blank();
    for (data, steps, [second, third]) in [("moons", 200, [960.0, 922.0]), ("fashion", 60, [980.0, 960.0])] {
        app.open_with(&format!("data={data}"), |experiment| {
            shrink(experiment);
            // With it, the loss starts too low for one small batch to show the fall.
            experiment.objective.skip = false;
        });
        app.set_budget(ENDLESS);
        assert_eq!(app.idle().backend.as_deref(), Some("cpu"));
        app.click("Train one step");
        let first = app.settle();
        assert_eq!(first.step, 1);
        app.assert_shows("ONE EXAMPLE OF THE BATCH");
        app.click("Train");
        app.until(|status| status.step >= steps);
        app.click("Pause");
        let trained = app.idle();
        assert!(!trained.training && trained.step < ENDLESS);
        assert!(trained.loss.unwrap() < 0.8 * first.loss.unwrap(), "from {first:?} to {trained:?}");
        if data == "moons" {
            let previewed = app.chain().unwrap().training_step();
            assert_eq!(previewed, Some(trained.step), "a pause shows the points of the step that it stopped at");
        }
        app.assert_complete();

        app.send("sample");
        app.send("next");
        assert_eq!(app.idle().t, second);
        let earlier = app.picture_of("Pane 1");
        app.press(Key::ArrowRight);
        assert_eq!(app.status().t, third);
        assert!(app.picture_of("Pane 1") != earlier, "the next frame differs");
        app.click("Previous");
        assert_eq!(app.status().t, second);
        assert!(app.picture_of("Pane 1") == earlier, "going back shows exactly the earlier frame");
    }
}

#[test]
fn training_stops_at_its_budget_also_after_a_change() {
    let mut app = TestApp::small("rings");
    app.set_budget(2000);
    app.send("train");
    app.edit(|experiment| experiment.optimiser.batch = 16);
    assert_eq!((app.idle().step, app.chain().unwrap().training_step()), (2000, Some(2000)));
}

#[test]
fn a_change_that_discards_a_model_asks_first_and_a_bad_one_gives_its_range() {
    const QUESTION: &str = "Discard the trained model?";
    let mut app = TestApp::small("spiral");
    app.set_budget(ENDLESS);
    assert!(!app.shows(QUESTION));
    app.send("train");
    app.until(|status| status.step > 10);
    app.click("moons");
    app.assert_shows(QUESTION);
    app.click("Keep it");
    app.click("Pause");
    let kept = app.idle();
    assert!(kept.data == "spiral" && kept.step > 10 && !app.shows(QUESTION), "{kept:?}");

    app.click("Settings");
    app.enter("T", "0");
    assert_eq!(app.status().error.as_deref(), Some("timesteps (T) must be from 2 to 4000, not 0"));
    app.assert_shows("Timesteps (T) must be from 2 to 4000, not 0.");
    app.enter("T", "2");
    assert_eq!(app.idle().step, kept.step);
    app.click("Discard");
    assert_eq!((app.idle().step, app.times()), (0, vec![2.0, 1.0, 0.0]));

    app.train(1);
    app.click("moons");
    app.click("Discard");
    let fresh = app.idle();
    assert_eq!((fresh.data.as_str(), fresh.step), ("moons", 0));
}

#[test]
fn a_sample_is_picked_stepped_resampled_and_branched() {
    let mut app = TestApp::blank();
    for (data, samples) in [("spiral", "200"), ("mnist", "4")] {
        app.open_with(&format!("data={data}"), shrink);
        app.idle();
        app.click("Sampler settings");
        app.choose("Samples", samples);
        app.click("Load pretrained");
        app.until(|status| status.ready && status.step > 0);
        app.session_mut().choices.followed = None;
        app.edit(|experiment| experiment.sampler.spacing = Spacing::Even);
        app.enter("Steps", "10");
        app.click("To noise");
        app.idle();
        let noise = app.picture_of("Pane 1");
        app.choose("Sampler", "DDIM");
        app.idle();
        assert_eq!(app.experiment().sampler.kind, SamplerKind::Ddim);
        app.assert_shows("DDIM sampler, 10 steps");
        assert!(app.picture_of("Pane 1") == noise, "another sampler keeps x_T");

        assert!(app.inspection().is_none());
        app.click_at("Pane 1", [0.45, 0.45]);
        app.idle();
        assert!(app.inspection().is_some());
        app.click("Next");
        app.choose("Sampler", "DDPM");
        assert_eq!((app.idle().t, app.inspected_t()), (900.0, Some(900.0)));
        app.choose("Intervene", "Branch here");
        assert_eq!((app.idle().t, app.chain().unwrap().frames.len()), (0.0, 10));
        app.assert_shows("Futures of one sample from t = 900");
        app.assert_complete();
    }
}

#[test]
fn branches_share_their_past_and_then_part() {
    let mut app = TestApp::pretrained("spiral", 20);
    app.follow(3);
    app.seek(500.0);
    app.idle();
    let root = app.inspection().unwrap().x;
    app.choose("Intervene", "Branch here");
    app.idle();
    let chain = app.chain().unwrap().clone();
    assert_eq!((app.times()[0], &chain.exact(0).unwrap().x), (500.0, &root.repeat(chain.count())));
    assert!(chain.frames[10].x.items(0..1) != chain.frames[10].x.items(1..2));
    app.carry_out(Action::EndIntervention);
    app.idle();
    assert_close(&app.on_stage(3), &root, 1e-3, "the first chain is back");
}

#[test]
fn the_exact_denoiser_inpaints_points_and_images() {
    let mut app = TestApp::small("labelled-pinwheel");
    app.click("Sampler settings");
    for data in ["labelled-pinwheel", "fashion"] {
        app.click(data);
        assert_eq!(app.until(|status| status.ready).data, data);
        app.enter("Steps", "2");
        app.choose("Denoiser", "exact");
        app.choose("Intervene", "Noise or inpaint…");
        app.drag("Canvas", [0.5, 0.5], [0.6, 0.5]);
        app.click("Inpaint");
        app.idle();
        let chain = app.chain().unwrap().clone();
        assert_eq!((chain.frames.len(), chain.failure), (3, None));
        app.assert_shows("Inpainting");
        app.assert_shows("exact denoiser");
        app.assert_complete();
    }
}

pub fn switch_on_every_overlay(session: &mut Session) {
    let overlays = &mut session.choices.overlays;
    overlays.data = true;
    overlays.trails = true;
    overlays.density = true;
    overlays.field = Field::Score;
    overlays.quality = true;
    overlays.field_error = true;
    overlays.true_step = true;
    overlays.neighbours = true;
    overlays.stepwise = true;
}

/// Drawing panics on a formula that cannot be typeset, so this draws them all.
#[test]
fn every_view_draws_with_its_numbers() {
    for (data, len) in [("spiral", 2), ("mnist", 784)] {
        let mut app = TestApp::pretrained(data, 2);
        switch_on_every_overlay(&mut app.session_mut());
        for (direction, denoisers) in [
            (Direction::Forward, Denoisers::Network),
            (Direction::Reverse, Denoisers::Exact),
            (Direction::Reverse, Denoisers::Both),
        ] {
            app.carry_out(Action::SetDirection(direction));
            app.session_mut().choices.denoisers = denoisers;
            app.follow(0);
            for t in [1000.0, 500.0, 0.0] {
                app.seek(t);
                app.settle();
                app.assert_complete();
                let reverse = direction == Direction::Reverse;
                assert_eq!(app.inspection().is_some(), reverse);
                assert_eq!(app.shows("THIS STEP, AS AN EXAMPLE"), !reverse);
                assert_eq!(app.shows("The followed sample's nearest training"), reverse);
            }
        }
        let inpainting = Inpainting { known: vec![0.5; len].into(), mask: vec![1.0; len].into() };
        app.session_mut().choices.denoisers = Denoisers::Network;
        app.session_mut().choices.overlays.neighbours = false;
        let intervention = Intervention {
            steering: None,
            start: Start::Noised(vec![0.5; len]),
            level: app.session().training.schedule.level(600),
            before: None,
            label: (len > 2).then_some(10),
            inpainting: Some(inpainting),
        };
        app.carry_out(Action::Intervene(intervention.into()));
        app.follow(0);
        app.seek(0.0);
        app.settle();
        assert_eq!(app.times(), [600.0, 500.0, 0.0]);
        assert_eq!(app.inspection().unwrap().next, vec![0.5; len]);
    }
}
