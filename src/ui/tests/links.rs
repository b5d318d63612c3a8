//! The links that Share makes.

use std::collections::BTreeSet;

use rand::RngExt as _;
use serde::Deserialize;
use strum::VariantArray as _;

use super::*;
use crate::compute::random::{Purpose, Stream};
use crate::compute::testing::assert_close;
use crate::data::Drawing;
use crate::diffusion::{SamplerKind, ScheduleKind, Spacing};
use crate::ui::lessons::LESSONS;
use crate::ui::packed::{pack, unpack};
use crate::ui::session::{Denoisers, ModelView, Shown, Zoom};
use crate::ui::view::{LessonId, Page};

#[test]
fn a_link_of_format_1_opens_whole() {
    let mut app = TestApp::at(&format!("s={FORMAT_1}"));
    let status = app.status();
    assert_eq!((status.error, status.view.as_str(), status.t), (None, "objective", 120.0));
    assert!(app.is_selected("Schedules"));
    let experiment = app.experiment();
    assert_eq!(
        (experiment.seed, experiment.width, experiment.schedule.kind, experiment.schedule.timesteps),
        (77, 16, ScheduleKind::Sigmoid, 300)
    );
    let drawing = app.workspace().files.importer.own_data.as_ref().unwrap().drawing.clone();
    assert_eq!(drawing, Some(Drawing(vec![[0, 255, 0], [10, 20, 2], [200, 100, 2]])));
    assert_eq!(app.data().classes, ["1", "3"]);
}

#[test]
fn a_released_link_to_a_pretrained_chain_opens_on_the_same_frame() {
    #[derive(Deserialize)]
    struct Released {
        link: String,
        /// The first four samples on the stage.
        on_stage: [f32; 8],
    }
    let released: Released = serde_json::from_str(include_str!("../../../tests/fixtures/released/link.json")).unwrap();
    let mut app = TestApp::at(&released.link);
    let status = app.status();
    assert_eq!((status.error, status.data.as_str(), status.step, status.t), (None, "spiral", 20_000, 350.0));
    let sampler = app.experiment().sampler;
    assert_eq!((sampler.kind, sampler.steps, sampler.eta), (SamplerKind::Ddim, 20, 0.5));
    assert!(app.is_selected("Reverse") && app.is_selected("xₜ"));
    let on_stage: Vec<f32> = (0..4).flat_map(|item| app.on_stage(item)).collect();
    assert_close(&on_stage, &released.on_stage, 1e-3, "the frame at the cursor");
}

#[test]
fn any_settings_come_back_from_their_link() {
    fn in_turn<T: Copy>(choices: &[T], turn: usize) -> T {
        choices[turn % choices.len()]
    }
    let state = |app: &TestApp| {
        let view = app.workspace().view.clone();
        (app.experiment(), view, app.status().t, app.direction(), app.on_stage(3))
    };
    let mut random = Stream::new(0, Purpose::Data, 0).in_order();
    let mut app = TestApp::blank();
    // Enough turns for each sampler in each direction, and for each page.
    for turn in 0..(2 * SamplerKind::VARIANTS.len()).max(Page::VARIANTS.len()) {
        let data = in_turn(&["spiral", "rings", "labelled-pinwheel", "gaussians"], turn);
        app.open_with(&format!("data={data}"), |experiment| {
            experiment.seed = random.random();
            experiment.width = 8 * random.random_range(1..5);
            experiment.optimiser.rate = random.random_range(1e-5..1e-2);
            experiment.schedule.timesteps = random.random_range(60..4000);
            experiment.sampler.kind = in_turn(SamplerKind::VARIANTS, turn / 2);
            experiment.sampler.spacing = in_turn(Spacing::VARIANTS, turn / 3);
        });
        app.idle();
        app.carry_out(Action::SetDirection(in_turn(&[Direction::Forward, Direction::Reverse], turn)));
        app.seek(random.random_range(0..60).into());
        app.workspace_mut().view.page = in_turn(Page::VARIANTS, turn);
        app.idle();
        let before = state(&app);
        let (link, _) = app.share();
        app.open(&link);
        app.idle();
        assert_eq!(state(&app), before);
    }
}

#[test]
fn a_link_carries_a_pretrained_chain_and_says_what_it_cannot() {
    let mut app = TestApp::pretrained("spiral", 8);
    app.seek(375.0);
    let pretrained = app.idle().step;
    let (link, left_out) = app.share();
    assert_eq!(left_out, [""; 0]);
    app.open(&link);
    let again = app.idle();
    assert_eq!((again.t, again.step), (375.0, pretrained));

    app.send("train");
    app.until(|status| status.step > pretrained);
    app.send("pause");
    app.idle();
    let (link, left_out) = app.share();
    assert!(left_out[0].contains("weights"));
    app.open(&link);
    assert_eq!(app.idle().step, 0);
}

#[test]
fn a_mangled_link_is_reported_and_the_page_still_opens() {
    let mut random = Stream::new(1, Purpose::Data, 0).in_order();
    let mut app = TestApp::blank();
    for turn in 0..16 {
        let at = random.random_range(0..FORMAT_1.len() - 8);
        let mangled = if turn % 2 == 0 {
            FORMAT_1[..at].into()
        } else {
            format!("{}{}{}", &FORMAT_1[..at], ["%", "AAAA", "é"][turn % 3], &FORMAT_1[at + 4..])
        };
        app.open(&format!("s={mangled}"));
        let status = app.until(|status| status.ready);
        let message =
            "the link is mangled or cut short, so the page has opened without it. Copy all of it, and try again";
        assert_eq!((status.error.as_deref(), status.data.as_str()), (Some(message), "spiral"), "{mangled}");
    }
}

#[test]
fn every_choice_on_the_stage_comes_back_from_its_link() {
    let mut app = TestApp::small("labelled-pinwheel");
    app.edit(|experiment| experiment.sampler.steps = 4);
    (0..3).for_each(|_| app.send("sample"));
    app.choose("Intervene", "Noise or inpaint…");
    app.click("Inpaint");
    app.idle();
    app.follow(2);
    app.seek(500.0);
    {
        let choices = &mut app.session_mut().choices;
        choices.shown = Shown::Estimate;
        choices.denoisers = Denoisers::Both;
        choices.count = 200;
        choices.class = Some(1);
        choices.dealing = crate::data::Dealing::None;
        choices.coordinates = crate::diffusion::Coordinates::Straight;
        choices.zoom = Zoom { centre: [0.25, -0.5], reach: 1.5 };
    }
    explore::switch_on_every_overlay(&mut app.session_mut());
    app.idle();
    let stage = |app: &TestApp| serde_json::to_value(app.session().view()).unwrap();
    let before = (stage(&app), app.on_stage(2));
    // So a new field fails this test until the test changes it. A guide is trained weights, which no link holds.
    let usual = serde_json::to_value(ModelView::default()).unwrap();
    for (changed, usual) in [(&before.0, &usual), (&before.0["overlays"], &usual["overlays"])] {
        usual
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, _)| *name != "guide")
            .for_each(|(name, value)| assert_ne!(&changed[name], value, "{name}"));
    }
    let (link, _) = app.share();
    app.open(&link);
    assert_eq!(app.idle().error, None);
    assert_eq!((stage(&app), app.on_stage(2)), before);
}

#[test]
fn a_link_to_a_file_keeps_its_view_until_the_file_is_opened() {
    let open_table = |app: &mut TestApp| {
        app.drop_file("mine.csv", kept_work::TABLE);
        app.click("Use it");
        app.idle();
    };
    let mut app = TestApp::small("moons");
    open_table(&mut app);
    app.edit(shrink);
    app.idle();
    app.seek(340.0);
    app.session_mut().choices.overlays.density = true;
    let state = |app: &TestApp| (app.experiment(), app.session().view());
    let before = state(&app);
    let (link, left_out) = app.share();
    assert!(left_out[0].contains("mine.csv"));
    app.open(&link);
    app.idle();
    open_table(&mut app);
    assert_eq!((state(&app), app.status().t), (before, 340.0));
}

#[test]
fn the_address_follows_the_view_once_the_user_acts() {
    let mut app = TestApp::small("moons");
    app.settle();
    assert_eq!(app.host.followed.take(), None);
    for label in ["rings", "Next", "To noise", "Lessons"] {
        app.click(label);
        app.settle();
        assert_eq!(format!("s={}", app.host.followed.borrow().as_ref().unwrap()), app.share().0, "{label}");
    }
    app.click("Try it");
    app.settle();
    let own = format!("s={}", app.host.followed.take().unwrap());
    for (address, done) in [(app.share().0, "· 0 done"), (own, "· 1 done")] {
        app.open(&address);
        app.idle();
        assert!(app.workspace().view.tried && app.shows(done));
    }
    let (link, _) = app.share();
    app.open(&link);
    app.settle();
    assert!(app.has("Back to the first view"));
}

#[test]
fn what_a_link_asks_of_the_wrong_model_is_dropped_by_name() {
    let mut app = TestApp::small("moons");
    {
        let choices = &mut app.session_mut().choices;
        choices.class = Some(7);
        choices.zoom.reach = 1e9;
        choices.flows.axis = 2;
    }
    let (link, _) = app.share();
    app.open(&link);
    assert_eq!(
        app.settle().error.as_deref(),
        Some("this model cannot show the link's zoom and class and choices on the Flows tab")
    );
}

#[test]
fn a_lesson_is_linked_by_its_name_and_still_by_its_number() {
    let mut app = TestApp::small("moons");
    app.click("Lessons");
    app.click("Copy its link");
    assert!(app.clipboard.ends_with("?lesson=gaussians"), "{}", app.clipboard);
    let mut stored: serde_json::Value = serde_json::from_slice(&unpack(&app.share().0[2..], 1 << 20).unwrap()).unwrap();
    assert_eq!(stored["view"]["lesson"], "gaussians");

    let listed = BTreeSet::from_iter(LESSONS.iter().map(|lesson| lesson.id).chain([LessonId::Glossary]));
    assert_eq!((listed.len(), LESSONS.len() + 1), (LessonId::VARIANTS.len(), LessonId::VARIANTS.len()));
    stored["format"] = 1.into();
    // The name, the parameter's number and that in a fragment of format 1.
    for (name, number, in_fragment) in [
        ("gaussians", "1", 0),
        ("memorising", "10", 9),
        ("glossary", "glossary", 10),
        ("score", "11", 11),
        ("straightening", "16", 16),
    ] {
        stored["view"]["lesson"] = in_fragment.into();
        for address in
            [format!("lesson={name}"), format!("lesson={number}"), format!("s={}", pack(stored.to_string().as_bytes()))]
        {
            app.open_without_lab(&address);
            assert_eq!(app.status().error, None);
            assert_eq!(app.workspace().view.lesson.to_string(), name);
        }
    }
}

#[test]
fn the_pins_and_addresses_of_a_release_open_on_their_numbers() {
    #[derive(Deserialize)]
    struct Released {
        caption: String,
        numbers: Vec<(String, String)>,
        link: String,
        /// What else the screen said.
        shows: String,
    }
    let pins: Vec<Released> = serde_json::from_str(include_str!("../../../tests/fixtures/released/pins.json")).unwrap();
    let mut app = TestApp::blank();
    for released in pins {
        app.open(&format!("homework=1&{}", released.link));
        let pin = super::homework::pin(&mut app);
        // A pin may have come to say more.
        assert!(pin.caption.starts_with(&released.caption), "{}", pin.caption);
        assert_eq!(pin.numbers[pin.numbers.len() - released.numbers.len()..], released.numbers);
        // That release had 16 lessons.
        app.assert_shows(&released.shows.replace(" of 16", &format!(" of {}", crate::ui::lessons::LESSONS.len())));
        app.assert_complete();
    }
}
