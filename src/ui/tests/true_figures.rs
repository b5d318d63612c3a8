//! Figures and buttons show what they say that they show.

use egui::Role;

use super::*;
use crate::diffusion::{ScheduleKind, Variance};
use crate::lab::MeasurementKind;
use crate::lab::measure::bound::{BoundSettings, Scores};
use crate::lab::measure::ode_density::OdeDensity;
use crate::lab::measure::ode_likelihood::OdeLikelihood;
use crate::ui::session::Shown;
use crate::ui::widgets::theme::LIGHT;

fn small(address: &str) -> TestApp {
    let mut app = TestApp::blank();
    app.open_with(address, shrink);
    app.idle();
    app
}

/// The points of one series of a plot, from its CSV.
fn plotted(app: &mut TestApp, title: &str, series: &str) -> Vec<[f64; 2]> {
    app.activate(&format!("Save {title}"));
    app.click("Plot as CSV");
    app.idle();
    let table = String::from_utf8(app.host.download.take().unwrap().1).unwrap();
    let rows = table.lines().filter_map(|line| line.strip_prefix(series)?.strip_prefix(',')?.split_once(','));
    rows.map(|(x, y)| [x, y].map(|cell| cell.parse().unwrap())).collect()
}

#[test]
fn a_new_schedule_trains_after_the_question() {
    let mut app = small("data=moons&flows=schedule");
    app.train(2);
    for (button, kind) in [("Train on my curve", ScheduleKind::Custom), ("Learn a schedule", ScheduleKind::Learned)] {
        app.click(button);
        app.click("Discard");
        assert!(app.until(|status| status.step > 2).training);
        assert_eq!(app.experiment().schedule.kind, kind);
        app.send("pause");
        app.idle();
    }
}

#[test]
fn clearing_a_region_keeps_what_it_is_for() {
    let mut app = small("data=moons");
    app.choose("Intervene", "Steer by a loss…");
    app.click("Avoid");
    app.drag("Canvas", [0.4, 0.4], [0.6, 0.6]);
    app.click("Clear");
    assert!(app.is_selected("Avoid") && app.workspace().edited_items.region.value.is_empty());
}

#[test]
fn once_training_rests_the_last_preview_is_of_its_weights() {
    let mut app = small("data=mnist");
    for after_pause in [None, Some(Action::FetchWeights), Some(Action::Sample)] {
        let step = app.status().step;
        app.send("train");
        app.until(|status| status.step > step + 10);
        app.send("pause");
        after_pause.into_iter().for_each(|action| app.carry_out(action));
        let step = app.idle().step;
        assert_eq!(app.session().training.previews.steps().last(), Some(&step));
    }
}

#[test]
fn a_preview_is_labelled_with_the_sampler_that_made_it() {
    let mut app = small("data=moons");
    app.train(5);
    app.edit(|experiment| experiment.sampler.kind = crate::SamplerKind::Ddim);
    app.click("Learning");
    app.settle();
    app.assert_shows("DDPM sampler, 20 steps");
}

#[test]
fn a_cancelled_density_says_so_and_stops_all_its_parts() {
    // At the usual width it takes long enough to cancel.
    let mut app = TestApp::at("data=moons&flows=density");
    app.until_shown(|app| app.has("Cancel"));
    app.click("Cancel");
    app.until_shown(|app| app.shows("Cancelled"));
    app.settle();
    app.assert_shows("the bound not measured");
    assert_eq!(app.texts().into_iter().find(|text| text.ends_with('…') && text != "Draw…"), None);
    let parts = [Topic::of::<OdeDensity>(), Topic::second::<Scores>()];
    assert!(parts.iter().all(|&part| app.measurement(part).is_none_or(|part| part.is_cancelled())));

    app.click("Measure");
    let again = [Topic::second::<Scores>(), Topic::of::<OdeLikelihood>()];
    app.until_shown(|app| {
        !app.shows("Cancelled")
            && again.iter().all(|&part| app.measurement(part).is_some_and(|part| !part.is_cancelled()))
    });
}

#[test]
fn a_learned_schedules_costs_include_the_greatest_of_all_its_steps() {
    let mut app = TestApp::blank();
    app.open_with("data=moons&flows=schedule", |experiment| {
        shrink(experiment);
        experiment.schedule.kind = ScheduleKind::Learned;
    });
    app.train(601);
    app.settle();
    let costs = plotted(&mut app, "each step's cost in the bound", "step terms");

    let every_step = MeasurementKind::Scores(BoundSettings { count: 300, times: (2..=1000).rev().collect() });
    let request = app.session().measurements().request(Variance::Beta, every_step).unwrap();
    app.session().measurements().start(Topic::of::<Scores>(), request);
    app.idle();
    let measured = app.measurement(Topic::of::<Scores>()).unwrap();
    let terms = measured.found::<Scores>().unwrap().times.iter().map(|at| (at.t, at.term.value));
    // In either half, since the first steps cost much too.
    for half in [2..=500, 501..=1000] {
        let greatest = terms.clone().filter(|(t, _)| half.contains(t)).map(|(_, term)| term).fold(0.0, f64::max);
        let shown =
            costs.iter().filter(|[t, _]| half.contains(&(*t as usize))).map(|[_, term]| *term).fold(0.0, f64::max);
        assert!(shown > 0.85 * greatest, "{half:?}: {shown} of {greatest}");
    }
}

#[test]
fn a_flows_weight_is_smooth_and_is_how_often_training_draws_each_t() {
    let mut app = small("data=moons&flows=recipes");
    let weights = plotted(&mut app, "weight on the noise's error", "Flow");
    let rises = Vec::from_iter(weights.array_windows().map(|[before, after]| after[1] > before[1]));
    let turns = rises.array_windows().filter(|[before, after]| before != after).count();
    assert!(weights.len() > 150 && turns <= 3, "{turns} turns");

    let flow = Experiment::new("moons", crate::Recipe::Flow);
    let slots = flow.time_slots(&flow.build_schedule().unwrap());
    let half_a_slot = 500.0 / slots.times().count() as f64;
    assert!((1..=1000).all(|t| (slots.emphasis(t) - slots.frequency(t)).abs() <= half_a_slot));
}

#[test]
fn the_strip_has_the_rows_that_the_stage_shows_each_over_its_t() {
    let mut app = TestApp::pretrained("spiral", 2);
    let rows = [(Shown::State, [true, false]), (Shown::Estimate, [false, true]), (Shown::Both, [true, true])];
    for (shown, expected) in rows {
        app.session_mut().choices.shown = shown;
        let strip = image::load_from_memory(&app.download("Save", "Chain as a strip").1).unwrap().into_rgba8();
        let has = |colour: egui::Color32, columns: std::ops::Range<u32>| {
            strip.enumerate_pixels().any(|(x, _, pixel)| columns.contains(&x) && pixel.0 == colour.to_array())
        };
        // The three frames start at 120 pixels, and are 267 apart. Only a label is in the colour of text.
        for frame in [0, 1, 2].map(|frame| 120 + 267 * frame..372 + 267 * frame) {
            assert_eq!([LIGHT.state, LIGHT.estimate].map(|colour| has(colour, frame.clone())), expected, "{shown:?}");
            assert!(has(LIGHT.text, frame));
        }
    }
}

#[test]
fn both_panes_of_a_comparison_have_one_scale() {
    let mut app = small("data=moons&view=compare");
    // Untrained and with no skip connection, the left's samples fly far out of the right's view.
    super::compare::change_pair(&mut app, |pair| {
        pair[0] = pair[1].clone();
        pair[0].schedule.kind = ScheduleKind::Linear;
        pair[0].objective.output = crate::Output::Epsilon;
        pair[0].objective.weighting = crate::Weighting::Simple;
    });
    app.settle();
    app.assert_shows("lie beyond the frame");
    let texts = app.texts();
    let panes = texts.split_inclusive(|text| text == "both axes standardised").take(2);
    let marks = Vec::from_iter(panes.map(|pane| {
        let after_title = pane.iter().rposition(|text| text.contains(", at t = ")).unwrap() + 1;
        Vec::from_iter(pane[after_title..].iter().filter(|text| !text.ends_with("beyond the frame")))
    }));
    assert!(marks[0].len() > 4 && marks[0] == marks[1], "{marks:?}");
}

#[test]
fn a_pair_is_described_in_the_words_of_the_controls() {
    let mut app = small("data=moons&view=compare");
    app.assert_shows("The left has a linear schedule. The right has a cosine schedule. All else is the same.");
    let presets = app.controls(Role::Button).into_iter().map(|(label, _)| label);
    for preset in presets.filter(|label| label.contains(" against ")) {
        app.click(&preset);
        let text = app.text_with("sample from the same noise").unwrap();
        assert!(text.contains("The right has "), "{text}");
        assert!(["true", "false", "null", "|", "[", "objective"].iter().all(|code| !text.contains(code)), "{text}");
    }
}

#[test]
fn without_annealing_each_cluster_is_labelled_with_its_share() {
    let mut app = TestApp::at("slip=no-annealing");
    app.settle();
    let shares = Vec::from_iter(app.texts().iter().filter_map(|text| text.strip_suffix('%')?.parse::<f64>().ok()));
    let expected = [80.0, 20.0, 50.0, 50.0];
    assert!(
        shares.len() == 4 && shares.iter().zip(expected).all(|(share, goal)| (share - goal).abs() < 15.0),
        "{shares:?}"
    );
    assert!(shares[0] > shares[2] + 15.0, "{shares:?}");
}

#[test]
fn the_images_that_load_first_are_of_a_recipe_and_the_digits_of_the_derivations_model() {
    for (data, name, recipe) in [("mnist", "mnist-epsilon", "DDPM"), ("fashion", "fashion-fast", "Fast-learning DDPM")]
    {
        let mut app = small(&format!("data={data}"));
        app.session_mut().choices.count = 4;
        app.click("Load pretrained");
        app.until(|status| status.ready && status.step > 0);
        assert_eq!(app.session().training.shipped(), Some(name));
        app.assert_shows(&format!("Pretrained {recipe} ·"));
    }
    let mut app = TestApp::blank();
    for (name, steps) in [("mnist", 12_000), ("fashion", 10_000)] {
        app.open(&format!("pretrained={name}"));
        assert_eq!(app.session().training.step(), steps);
    }
}
