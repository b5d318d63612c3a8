use egui::{Color32, Pos2, Rect, pos2};

use super::*;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::widgets::offered_files;
use crate::ui::widgets::theme::LIGHT;

fn saved(format: PictureFormat, size: Vec2, draw: impl FnMut(&mut Ui)) -> Vec<u8> {
    let context = Context::default();
    context.set_theme(egui::Theme::Light);
    save(&context, "a, <b>", "", size, format, draw);
    let (name, bytes) = offered_files(&context).remove(0);
    assert_eq!(name, format!("a-b.{format}"));
    bytes
}

#[test]
fn a_chart_keeps_its_numbers_and_its_labels_stay_text() {
    let series = vec![Series::new("=1+1 <script>&\u{1}", LIGHT.state, Mark::Solid, [[10.0, 0.01], [0.0, 100.0]])];
    let chart =
        Chart { title: "a, b", x_label: "t", x_span: [10.0, 0.0], log: true, legend: true, series, ..Chart::default() };
    let svg = saved(PictureFormat::Svg, vec2(640.0, 400.0), |ui| _ = chart.clone().show(ui));
    let svg = String::from_utf8(svg).unwrap();
    assert!(svg.contains("=1+1 &lt;script&gt;&amp; ") && !svg.contains("<script") && !svg.contains("<b>"), "{svg}");
    assert!(svg.contains(r#"aria-label="0.01""#) && !svg.contains(r#"aria-label="log""#), "{svg}");
    assert_eq!(chart.csv(), b"\xef\xbb\xbfseries,t,\"a, b\"\n'=1+1 <script>&\x01,10,0.01\n'=1+1 <script>&\x01,0,100\n");
}

#[test]
fn a_curve_with_several_points_to_a_pixel_is_saved_whole() {
    let series = vec![Series::new("", LIGHT.state, Mark::Solid, (0..=2000).map(|x| [f64::from(x); 2]))];
    let chart = Chart { x_span: [0.0, 2000.0], series, ..Chart::default() };
    let svg =
        String::from_utf8(saved(PictureFormat::Svg, vec2(300.0, 200.0), |ui| _ = chart.clone().show(ui))).unwrap();
    let lines = svg.split("<polyline points=\"").skip(1).filter_map(|rest| rest.split('"').next());
    assert_eq!(lines.map(|points| points.matches(',').count()).max(), Some(2001));
}

#[test]
fn a_translucent_shape_is_blended_once_over_its_whole_area() {
    let square = Rect::from_min_max(pos2(10.0, 10.0), pos2(30.0, 30.0));
    let disc = Pos2::new(45.0, 20.0);
    let bytes = saved(PictureFormat::Png, vec2(50.0, 20.0), |ui| {
        ui.painter().rect_filled(square, 0, Color32::from_black_alpha(128));
        ui.painter().circle_filled(disc, 9.0, Color32::BLACK);
    });
    let picture = image::load_from_memory(&bytes).unwrap().into_luma8();
    assert_eq!(picture.dimensions(), (210, 120));
    assert!((31..89).all(|x| (31..89).all(|y| picture[(x, y)].0 == [127])));
    let ink: f32 = picture
        .enumerate_pixels()
        .filter(|(x, ..)| *x > 100)
        .map(|(.., level)| 1.0 - f32::from(level.0[0]) / 255.0)
        .sum();
    assert!((ink / (std::f32::consts::PI * 27.0 * 27.0) - 1.0).abs() < 0.02, "{ink}");
}
