//! A view saved as a file is the view on the screen.

use image::AnimationDecoder as _;

use super::*;
use crate::ui::session::{Field, Overlays};
use crate::ui::widgets::theme::LIGHT;

#[test]
fn the_stage_is_saved_with_its_overlays_labels_and_legend() {
    let mut app = TestApp::pretrained("spiral", 5);
    app.context().set_theme(egui::Theme::Light);
    app.resize(Vec2::new(500.0, 600.0));
    let overlays = Overlays { data: true, trails: true, density: true, field: Field::Score, ..Overlays::default() };
    app.session_mut().choices.overlays = overlays;
    app.seek(200.0);
    app.settle();
    let (name, svg) = app.download("Save", "This view as SVG");
    let svg = String::from_utf8(svg).unwrap();
    assert_eq!(name, "stage.svg");
    for label in ["the samples xₜ", "training data", "learned pull", "both axes standardised", "weights of step 20,000"]
    {
        assert!(svg.contains(label), "{label}");
    }
    assert_eq!([svg.matches("h.01").count(), svg.matches("<image").count()], [4000 + 4, 1], "the dots and the density");

    let screen = app.picture_of("Stage");
    let (_, png) = app.download("Save", "This view as PNG");
    let saved = image::load_from_memory(&png).unwrap().crop_imm(30, 30, 3 * screen.width(), 3 * screen.height());
    let small = [saved, screen.into()].map(|picture| picture.thumbnail_exact(40, 30).into_luma8());
    let worst = small[0].iter().zip(small[1].iter()).map(|(a, b)| a.abs_diff(*b)).max();
    assert!(worst < Some(40), "{worst:?}");

    app.choose("Save", "This view as an animation");
    app.wait(|app| app.has("Save") && app.host.download.borrow().is_some());
    let (_, gif) = app.host.download.take().unwrap();
    let frames =
        image::codecs::gif::GifDecoder::new(std::io::Cursor::new(gif)).unwrap().into_frames().collect_frames().unwrap();
    assert!(frames.len() == 6 && frames[0].buffer() != frames[5].buffer());
    for frame in &frames {
        let has_green = frame.buffer().pixels().any(|pixel| pixel.0 == LIGHT.estimate.to_array());
        assert!(has_green, "the one green marker keeps its colour");
    }
    assert_eq!(app.idle().t, 200.0, "the cursor is back");
}

#[test]
fn a_saved_view_gives_t_and_has_no_selection_box() {
    let mut app = TestApp::small("mnist");
    app.seek(300.0);
    app.session_mut().choices.followed = None;
    app.settle();
    let plain = app.main_figure().unwrap();
    assert!(plain.contains("t = 300 · "));
    app.follow(1);
    app.settle();
    assert!(app.main_figure().unwrap() == plain);
}

#[test]
fn the_saved_legend_of_a_narrow_pane_is_clear_of_its_label() {
    let mut app = TestApp::pretrained("spiral", 4);
    app.session_mut().choices.denoisers = crate::ui::session::Denoisers::Both;
    app.settle();
    app.session_mut().choices.overlays.density = true;
    app.settle();
    let svg = app.main_figure().unwrap();
    let top = |words: &str| {
        let (_, place) = svg.rsplit_once(&format!(r#"aria-label="{words}" transform="translate("#)).unwrap();
        place.split([' ', ')']).nth(1).unwrap().parse::<f32>().unwrap()
    };
    assert!(top("the samples xₜ") > top("exact denoiser") + 18.0, "its first line is below the label");
}
