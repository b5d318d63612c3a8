//! The links that Share makes.

use rand::RngExt as _;
use serde::Deserialize;
use strum::VariantArray as _;

use super::*;
use crate::compute::random::{Purpose, Stream};
use crate::compute::testing::assert_close;
use crate::diffusion::{SamplerKind, ScheduleKind, Spacing};
use crate::ui::files::Drawing;
use crate::ui::view::Page;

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
        app.session_mut().set_direction(in_turn(&[Direction::Forward, Direction::Reverse], turn));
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
        assert!(status.error.unwrap().contains("mangled") && status.data == "spiral", "{mangled}");
    }
}
