//! Settings changed during a pause cost no weights.

use super::TestApp;
use crate::lab::Model;
use crate::lab::model::import::FileContents;
use crate::lab::service::protocol::snapshot_key;
use crate::nn::OptimiserKind;
use crate::ui::FileHost as _;

/// Paused past the warm-up, with its settings unfolded.
fn paused() -> TestApp {
    let mut app = TestApp::small("spiral");
    app.train(60);
    app.click("Settings");
    app
}

fn saved(app: &mut TestApp) -> Model {
    Model::from_bytes(&app.download("Save", "Checkpoint").1).unwrap()
}

/// The snapshot that the autosave is made from.
fn stored(app: &TestApp) -> Model {
    app.host.save("snapshot", FileContents::Stored(snapshot_key(app.session().training.run.id)));
    Model::from_bytes(&app.host.download.take().unwrap().1).unwrap()
}

#[test]
fn one_step_at_a_ruinous_rate_is_undone_and_training_goes_on() {
    let mut app = paused();
    let before = saved(&mut app);
    app.enter("Rate", "10");
    app.click("Train one step");
    let status = app.idle();
    assert_eq!(status.step, 60);
    assert!(status.error.unwrap().contains("the last good weights, from step 60, are kept"));
    assert_eq!(app.session().training.newest.as_deref(), Some(&before.frozen()));
    for model in [stored(&app), saved(&mut app)] {
        assert!(model.weights == before.weights && model.average == before.average);
    }

    app.enter("Rate", "0.01");
    app.set_budget(70);
    app.click("Train");
    let status = app.idle();
    assert_eq!((status.step, status.error), (70, None));
    assert!(status.loss.unwrap() < 3.0);
}

#[test]
fn a_change_of_optimiser_keeps_the_weights_in_the_checkpoint_and_the_autosave() {
    let mut app = paused();
    let before = saved(&mut app);
    assert!(before.weights != before.average);
    app.choose("Optimiser", "Muon");
    app.idle();
    for model in [stored(&app), saved(&mut app)] {
        assert_eq!(model.experiment.optimiser.kind, OptimiserKind::Muon);
        assert!(model.weights == before.weights && model.average == before.average);
        let state = model.optimiser.unwrap();
        assert!(state.updates == 0 && state.first.iter().chain(&*state.second).all(|&moment| moment == 0.0));
    }
}
