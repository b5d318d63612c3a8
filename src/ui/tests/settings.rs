//! On the screen too, what the user did not choose follows from what they did.

use super::*;
use crate::diffusion::{Coupling, Output, SamplerKind, ScheduleKind, Spacing, Variance};
use crate::lab::Recipe;

#[test]
fn a_sampler_brings_its_steps_and_takes_them_away_again() {
    let mut app = TestApp::at("pretrained=spiral");
    app.idle();
    let usual = app.experiment();
    app.click("Sampler settings");
    app.choose("Sampler", "reverse SDE");
    let sampler = app.experiment().sampler;
    assert!(sampler.kind == SamplerKind::Sde && sampler.spacing == Spacing::Karras && sampler.steps > 100);
    app.enter("Steps", "4");
    app.assert_shows("It needs at least");
    assert_eq!(app.experiment().sampler, sampler);
    app.choose("Sampler", "DDPM");
    assert_eq!(app.experiment(), usual);
}

#[test]
fn an_output_brings_its_skip_connection_and_a_schedule_its_length() {
    let mut app = TestApp::at("data=moons");
    app.idle();
    app.choose("Recipe", "Fast-learning DDPM");
    app.click("Settings");
    app.choose("Output", "noise ε");
    assert!(app.experiment().objective.has_skip() && !app.shows("ill-conditioned"));
    app.choose("Recipe", "Score");
    app.choose("Schedule", "linear");
    let Experiment { schedule, objective, .. } = app.experiment();
    assert_eq!((schedule.timesteps, objective.output), (1000, Output::Score));
}

#[test]
fn a_new_model_after_a_reflow_starts_from_the_choices_before_it() {
    let mut app = TestApp::at("pretrained=spiral-reflow");
    app.idle();
    app.click("moons");
    app.idle();
    assert_eq!(app.experiment(), Experiment::new("moons", Recipe::Flow));

    for (button, kind) in [("Train on my curve", ScheduleKind::Custom), ("Learn a schedule", ScheduleKind::Learned)] {
        app.open("pretrained=spiral-reflow&flows=schedule");
        app.idle();
        app.click(button);
        app.until(|status| (1..1000).contains(&status.step));
        app.send("pause");
        let Experiment { schedule, coupling, sampler, .. } = app.experiment();
        assert_eq!((schedule.kind, coupling, sampler.steps), (kind, Coupling::Independent, 50));
    }
}

#[test]
fn a_comparisons_bound_is_the_objective_tabs_unless_the_variances_are_compared() {
    let mut app = TestApp::at("data=moons&view=compare");
    app.idle();
    for (preset, variances) in
        [("DDPM against flow matching", [Variance::Beta; 2]), ("βₜ against β̃ₜ", [Variance::Beta, Variance::Posterior])]
    {
        app.click(preset);
        app.settle();
        let workspace = app.workspace();
        let sides = &workspace.comparison.as_ref().unwrap().sides;
        let measured = |side: usize| {
            let session = sides[side].model.session().unwrap();
            session.jobs.measurement(Topic::of::<crate::lab::training::scores::Scores>()).unwrap().request.variance
        };
        assert_eq!([measured(0), measured(1)], variances, "{preset}");
    }
}

#[test]
fn classes_come_as_in_the_data_in_turn_or_not_at_all() {
    let mut app = TestApp::blank();
    app.open("data=moons");
    let row = |point: usize| {
        format!("{},{},{}\n", point % 7, point % 11, if point.is_multiple_of(50) { "rare" } else { "usual" })
    };
    app.drop_file("uneven.csv", "x,y,label\n".to_owned() + &(0..150).map(row).collect::<String>());
    app.click("Use it");
    app.idle();
    app.send("sample");
    app.click("Sampler settings");
    for (choice, counts) in
        [("as in the data", [40, 1960, 0]), ("each in turn", [1000, 1000, 0]), ("no class", [0, 0, 2000])]
    {
        app.choose("Class", choice);
        app.settle();
        let labels = app.chain().unwrap().request.labels.clone();
        assert_eq!([0, 1, 2].map(|class| labels.iter().filter(|&&label| label == class).count()), counts, "{choice}");
    }
}
