//! A link or a pin holds every choice that changes a number or a picture, and opening one replaces the earlier choices.

use strum::VariantArray as _;

use super::homework::pin;
use super::*;
use crate::diffusion::Output;
use crate::ui::homework::{caption, readings};
use crate::ui::lessons::LESSONS;
use crate::ui::view::{FlowsPage, Page, View};

/// The starts of the names of controls that make no choice in the figure: they train, save, run a clock, unfold or
/// belong to a lesson's text. A link says that it leaves training out.
const OTHER_CONTROLS: [&str; 20] = [
    "Train",
    "Reflow",
    "Learn a schedule",
    "Load a",
    "Check the backward",
    "Save ",
    "Run",
    "Intervene",
    "The WGSL",
    "The distances in digits",
    "Your own pair",
    "Lesson ",
    "Contents",
    "Next lesson",
    "Copy its link",
    "First line",
    "All lines",
    "Try it",
    "Six slips",
    "Back to the first",
];
const MENUS: [&str; 1] = ["Overlays"];
/// Of controls whose names differ only in a number.
const MOST_OF_A_KIND: usize = 2;
/// So tall that nothing scrolls.
const TALL: Vec2 = Vec2::new(1100.0, 1500.0);
const REGIONS: &str = "embed=caption,filmstrip,transport,step,plots";

/// All that the screen says and draws.
#[derive(PartialEq)]
struct Sight {
    texts: Vec<String>,
    formulas: Vec<String>,
    /// As a pin has them.
    caption: String,
    numbers: Vec<(String, String)>,
    figure: Option<String>,
}

impl Sight {
    fn of(app: &mut TestApp) -> Self {
        app.settle();
        let figure = app.main_figure();
        app.settle();
        let (caption, numbers) = app.workspace().on_show().map(|shown| (caption(shown), readings(shown))).unwrap();
        Self { texts: app.texts(), formulas: app.formulas(), caption, numbers, figure }
    }
}

struct Walk {
    app: TestApp,
    fresh: TestApp,
    /// The controls that have changed the sight.
    telling: Vec<String>,
}

fn place(app: &TestApp) -> impl PartialEq + use<> {
    let View { tab, page, flows, lesson, slip, .. } = app.workspace().view;
    (tab, page, flows, lesson, slip)
}

/// An answer to a lesson's prediction is the reader's own, so no link holds it.
fn is_guess(name: &str) -> bool {
    let mut lines = LESSONS.iter().flat_map(|lesson| lesson.source.lines());
    lines.any(|line| line.strip_prefix(['+', '-']).map(str::trim) == Some(name))
}

fn kind(name: &str) -> String {
    name.split(" with ").next().unwrap().replace(|c: char| c.is_ascii_digit(), "")
}

impl Walk {
    /// The two share the results of their jobs, so a link is right if it asks for the same work and draws it alike.
    fn new() -> Self {
        let memo = JobMemo::default();
        let [app, fresh] = [(); 2].map(|()| {
            let mut app = TestApp::blank();
            app.memo = Some(memo.clone());
            app.resize(TALL);
            app
        });
        Self { app, fresh, telling: Vec::new() }
    }

    /// On a model of a few steps, on which every measurement is quick.
    fn open(&mut self, address: &str) -> &mut Self {
        self.app.open_with(&format!("{address}&{REGIONS}"), |experiment| {
            shrink(experiment);
            experiment.schedule.timesteps = 12;
            experiment.sampler.steps = 4;
            experiment.objective.output = Output::V;
        });
        let count = if self.app.session().training.origin.shape.is_image() { 4 } else { 200 };
        self.app.session_mut().choices.count = count;
        self
    }

    /// Works each control in turn, also those that appear on the way.
    fn work_every_control(&mut self) {
        let mut tried: Vec<String> = Vec::new();
        let mut sight = Sight::of(&mut self.app);
        loop {
            let is_due = |(name, _): &(String, bool)| {
                let alike = tried.iter().filter(|other| kind(other) == kind(name)).count();
                !tried.contains(name)
                    && alike < MOST_OF_A_KIND
                    && !OTHER_CONTROLS.iter().any(|other| name.starts_with(other))
                    && !is_guess(name)
            };
            let Some((name, is_dragged)) = self.app.workable().into_iter().find(is_due) else { return };
            if MENUS.contains(&name.as_str()) {
                self.work_menu(&name, &mut sight);
            } else {
                self.work(&name, is_dragged, &mut sight);
            }
            tried.push(name);
        }
    }

    fn work(&mut self, name: &str, is_dragged: bool, sight: &mut Sight) {
        let view = self.app.workspace().view.clone();
        let before = place(&self.app);
        if is_dragged {
            self.app.drag(name, [0.5, 0.5], [0.8, 0.2])
        } else {
            self.app.click_at(name, [0.4, 0.4])
        }
        if place(&self.app) == before {
            self.check(name, sight);
        } else {
            // It leads to another page, which has its own walk.
            self.app.workspace_mut().view = view;
            *sight = Sight::of(&mut self.app);
        }
    }

    fn work_menu(&mut self, menu: &str, sight: &mut Sight) {
        let outside = self.app.workable();
        self.app.click(menu);
        let items = self.app.workable();
        self.app.press(Key::Escape);
        for (item, _) in items.into_iter().filter(|item| !outside.contains(item)) {
            self.app.choose(menu, &item);
            self.app.press(Key::Escape);
            self.check(&item, sight);
        }
    }

    /// If the control has changed anything, a link must open on the same.
    fn check(&mut self, name: &str, before: &mut Sight) {
        let now = Sight::of(&mut self.app);
        if now != *before {
            self.fresh.open(&format!("{}&{REGIONS}", self.app.share().0));
            let linked = Sight::of(&mut self.fresh);
            assert_eq!(
                (&linked.texts, &linked.formulas, &linked.caption, &linked.numbers),
                (&now.texts, &now.formulas, &now.caption, &now.numbers),
                "after {name}"
            );
            assert!(linked.figure == now.figure, "the link has another figure after {name}");
            self.telling.push(name.into());
        }
        *before = now;
    }

    /// So the walk cannot pass by finding nothing to work.
    #[track_caller]
    fn assert_met(&self, names: &[&str]) {
        for name in names {
            assert!(
                self.telling.iter().any(|telling| telling.starts_with(name)),
                "{name} is not among {:?}",
                self.telling
            );
        }
    }
}

#[test]
fn every_choice_on_the_objective_tab_comes_back_from_its_link() {
    let mut walk = Walk::new();
    for page in Page::VARIANTS {
        walk.open(&format!("data=moons&page={page}")).work_every_control();
    }
    walk.open("data=fashion&page=decoder").work_every_control();
    walk.assert_met(&["β̃ₜ", "Another item", "over log SNR", "A short chain", "T", "Decoded image", "log each term"]);
}

#[test]
fn every_choice_on_the_flows_tab_comes_back_from_its_link() {
    let mut walk = Walk::new();
    for page in FlowsPage::VARIANTS {
        walk.open(&format!("data=moons&flows={page}")).work_every_control();
    }
    walk.open("data=fashion&flows=inversion").work_every_control();
    walk.assert_met(&["second axis", "even in t", "2 steps", "Noise", "log SNR at t", "Undo", "Another pair"]);
}

#[test]
fn every_choice_on_the_explore_and_network_tabs_comes_back_from_its_link() {
    let mut walk = Walk::new();
    // In the walk below, a click on a pane lets go of the image before its tiles are reached.
    walk.open("data=fashion").app.send("sample");
    let mut sight = Sight::of(&mut walk.app);
    let (tile, _) = walk.app.workable().into_iter().find(|(name, _)| name.starts_with("Tile")).unwrap();
    walk.work(&tile, false, &mut sight);
    for data in ["moons", "fashion"] {
        for tab in ["explore", "network"] {
            walk.open(&format!("data={data}&view={tab}"));
            walk.app.send("sample");
            walk.app.session_mut().choices.overlays.true_step = true;

            walk.work_every_control();
        }
    }
    walk.assert_met(&["True density", "Pane 1", "Scrubber", "Tile", "Layer", "Open ", "One block", "log weight"]);
}

#[test]
fn every_choice_on_the_tabs_with_models_of_their_own_comes_back_from_its_link() {
    let mut walk = Walk::new();
    // The last preset has no bound, so after it this is no longer a choice.
    let mut sight = Sight::of(&mut walk.open("data=moons&view=compare").app);
    walk.work("sample quality", false, &mut sight);
    for address in ["view=compare", "slip=no-noise", "lesson=gaussians", "lesson=reverse"] {
        walk.open(&format!("data=moons&{address}")).work_every_control();
    }
    for lesson in ["weights", "algorithms"] {
        walk.open(&format!("data=moons&lesson={lesson}"));
        walk.app.workspace_mut().view.tried = true;
        walk.work_every_control();
    }
    walk.assert_met(&[
        "Chain scrubber",
        "sample quality",
        "Scrubber",
        "Peak 1",
        "Map",
        "Another x₀",
        "min-SNR",
        "One line",
    ]);
}

#[test]
fn a_pin_opens_on_its_own_numbers_and_a_starting_view_on_none_of_the_students_choices() {
    let mut app = TestApp::blank();
    app.memo = Some(JobMemo::default());
    app.open("data=moons&homework=2");
    app.click("Question 4");
    app.click("Open its view");
    let start = pin(&mut app);
    app.click("even in t");
    app.click("log error against a many-step solution");
    let changed = pin(&mut app);
    assert!(changed.numbers != start.numbers && changed.left_out.is_empty(), "{:?}", changed.numbers);
    assert!(changed.link != start.link && changed.caption != start.caption);
    for (pin, error) in [(&start, "0.00126"), (&changed, "0.00769")] {
        assert!(pin.numbers.contains(&("Heun's error, 127 calls".into(), error.into())), "{:?}", pin.numbers);
    }
    app.assert_shows("0.00769 at 127");
    app.click("Open its view");
    assert!(pin(&mut app) == start);
    app.click("Open pin 2");
    assert!(pin(&mut app) == changed);

    app.click("Question 2");
    app.click("Open its view");
    let lesson = pin(&mut app);
    app.click("Try it");
    app.click("Open its view");
    assert!(pin(&mut app) == lesson);
}

#[test]
fn a_question_that_asks_for_a_prediction_does_not_open_on_its_answer() {
    let mut app = TestApp::at("data=moons&homework=1");
    app.click("Question 4");
    app.click("Open its view");
    assert!(app.has("Just show me"));
}

#[test]
fn a_view_that_names_no_model_keeps_the_model_and_replaces_its_choices() {
    let mut app = TestApp::small("moons");
    app.train(3);
    app.session_mut().choices.objective.item = 5;
    app.session_mut().choices.zoom.reach = 9.0;
    let set = r#"{"backstep_homework":1,"title":"A","questions":[{"text":"B","view":"page=schedules"}]}"#;
    app.drop_file("homework.json", set);
    assert_eq!((app.status().step, app.status().view.as_str()), (3, "objective"));
    assert_eq!(app.session().choices, app.session().usual_view().choices);
}
