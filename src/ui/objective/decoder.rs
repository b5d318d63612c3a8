//! The last step: one pixel's Gaussian over the 256 bins.

use std::f64::consts::LN_2;

use egui::{Rect, Sense, Ui, Vec2, vec2};

use super::{ObjectiveTab, provenance, unseen};
use crate::lab::measure::likelihood::Decoding;
use crate::lab::{MeasurementKind, MeasurementResult};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::formula;
use crate::ui::figure::numbers::{number, tex_number};
use crate::ui::figure::pictures;
use crate::ui::session::{Session, Topic};
use crate::ui::widgets::layout::{figures, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, Named as _, button, note, segmented};

const SIDE: f32 = 150.0;
/// The map of costs is full at this many bits.
const FULL_BITS: f32 = 4.0;

const CHANNELS: [Choice<usize>; 3] = [(0, "red", ""), (1, "green", ""), (2, "blue", "")];

fn level_value(level: i32) -> f64 {
    f64::from(level) / 127.5 - 1.0
}

pub fn show(ui: &mut Ui, session: &mut Session, objective: &mut ObjectiveTab) {
    paragraph(
        ui,
        if session.is_on_images() {
            "A pixel takes one of 256 levels, so the last step's Gaussian is cut into 256 bins, and the pixel costs −log₂ of its own bin's mass. The bins of black and white reach to infinity, so no mass is lost, and those two levels are the cheapest."
        } else {
            "Points have no levels, so the last step is scored by its Gaussian's density at the true point. These bits are in standardised units; the bound converts them to the data's own. Choose MNIST to see the discrete decoder and its 256 bins."
        },
    );
    let request =
        session.measurement_request(objective.variance(session), MeasurementKind::Decoding { item: objective.item });
    let measurement = session.follow_measurement(Topic::Decoder, request);
    ui.horizontal_wrapped(|ui| {
        objective.item += usize::from(button(ui, "Another item", "Look at the next item."));
        objective.choose_variance(ui, session);
    });
    provenance(ui, session, measurement.as_deref(), &format!("One {} item, noised to t = 1", unseen(session)));
    match measurement.as_ref().and_then(|measurement| measurement.results.last()) {
        Some(MeasurementResult::Decoding(decoding)) if decoding.shape.is_image() => {
            bins(ui, decoding, &mut objective.pixel)
        }
        Some(MeasurementResult::Decoding(decoding)) => figures(ui, 2, 2, |ui, axis| density(ui, decoding, axis)),
        _ => {}
    }
}

fn bins(ui: &mut Ui, decoding: &Decoding, pixel: &mut Option<usize>) {
    let palette = Palette::of(ui);
    let shape = decoding.shape;
    let bits: Vec<f32> =
        (0..shape.len()).map(|at| (-decoding.log_probability(at, decoding.clean[at].into()) / LN_2) as f32).collect();
    let greyest = (0..shape.len()).min_by(|&a, &b| decoding.clean[a].abs().total_cmp(&decoding.clean[b].abs()));
    let at = pixel.filter(|&at| at < shape.len()).or(greyest).unwrap_or(0);
    let level = ((decoding.clean[at] + 1.0) * 127.5).round() as i32;
    let mean = decoding.means[at];
    let deviation = decoding.variances[at].sqrt();
    ui.horizontal_wrapped(|ui| {
        for name in ["Decoded image", "Bits by pixel"] {
            let (rect, response) = ui.allocate_exact_size(Vec2::splat(SIDE), Sense::click_and_drag());
            let rect = pictures::fitted(rect, shape);
            if name == "Decoded image" {
                pictures::image(ui.painter(), rect, shape, &decoding.clean);
            } else {
                pictures::signed_image(ui.painter(), rect, shape, &bits, FULL_BITS, &palette);
            }
            let cell = rect.width() / shape.width as f32;
let place = at / shape.channels;
            let corner = rect.min + cell * vec2((place % shape.width) as f32, (place / shape.width) as f32);
            ui.painter().rect_stroke(rect, 0, (1.0, palette.rule), egui::StrokeKind::Outside);
            ui.painter().rect_stroke(Rect::from_min_size(corner, Vec2::splat(cell)), 0, (2.0, palette.state), egui::StrokeKind::Outside);
            if let Some(pointer) = response.named(name, "Click to choose a pixel.").interact_pointer_pos() {
                *pixel = Some(pictures::pixel_at(rect, shape, pointer) * shape.channels + at % shape.channels);
            }
        }
        ui.allocate_ui_with_layout(vec2(330.0_f32.min(ui.max_rect().width()), SIDE), egui::Layout::top_down(egui::Align::Min), |ui| {
            let mut channel = at % shape.channels;
            if shape.channels == CHANNELS.len() && segmented(ui, &mut channel, &CHANNELS) {
                *pixel = Some(at - at % shape.channels + channel);
            }
            let [low, high] = [(0, r"-\infty", '-'), (255, r"\infty", '+')].map(|(edge, open, sign)| if level == edge { open.into() } else { format!("x_0{sign}1/255") });
            formula(ui, &format!(r"-\log_2 \int_{{{low}}}^{{{high}}} \text{{N}}(x;\,\mu_\theta,\,\sigma_1^2)\,dx = {}", tex_number(bits[at].into(), 4)), 15.0);
            note(ui, format!("Level {level}, x₀ = {}; μ = {}, σ₁ = {}.", number(level_value(level), 4), number(mean, 4), number(deviation, 3)));
            let whole = bits.iter().sum::<f32>() / bits.len() as f32;
            note(ui, format!("The second picture is each pixel's cost, fully orange at {FULL_BITS} bits. Their mean, L₀, is {} bits/dim.", number(whole.into(), 4)));
        });
    });
    figures(ui, 2, 2, |ui, index| {
        let log_mass = |level: i32| decoding.log_probability(at, level_value(level));
        let chart = if index == 0 {
            let centre = ((mean + 1.0) * 127.5).clamp(0.0, 255.0) as i32;
            let reach = (deviation * 127.5 * 4.0).min(255.0) as i32 + 3;
            let levels = (level.min(centre) - reach).max(0)..=(level.max(centre) + reach).min(255);
            let bars = |name, colour, wanted: &dyn Fn(i32) -> bool| {
                Series::new(
                    name,
                    colour,
                    Mark::Bars,
                    levels.clone().filter(|&bin| wanted(bin)).map(|bin| [bin.into(), log_mass(bin).exp()]),
                )
            };
            let x_span = [f64::from(*levels.start()) - 3.5, f64::from(*levels.end()) + 3.5];
            let curve = (0..=300).map(|step| egui::lerp(x_span[0]..=x_span[1], f64::from(step) / 300.0));
            let height = |bin: f64| {
                crate::diffusion::bound::log_gaussian(bin / 127.5 - 1.0, mean, deviation * deviation).exp() / 127.5
            };
            let series = vec![
                bars("other bins", palette.state.gamma_multiply(0.45), &|bin| bin != level && bin % 255 != 0),
                bars("open-ended bin", palette.kick, &|bin| bin != level && bin % 255 == 0),
                bars(if level % 255 == 0 { "true bin, open-ended" } else { "true bin" }, palette.estimate, &|bin| {
                    bin == level
                }),
                Series::new("the Gaussian", palette.mean, Mark::Solid, curve.map(|bin| [bin, height(bin)])),
            ];
            let series = series.into_iter().filter(|series| !series.points.is_empty()).collect();
            Chart {
                title: "mass of the nearest bins",
                help: "An open-ended bin takes all of the Gaussian beyond it.",
                x_span,
                series,
                ..Chart::default()
            }
        } else {
            let cost = |bin: i32| [bin.into(), -log_mass(bin) / LN_2];
            let series = vec![
                Series::new("each level", palette.state, Mark::Solid, (0..256).map(cost)),
                Series::new("true level", palette.estimate, Mark::Rings, [cost(level)]),
            ];
            let help = "Far out the mass is too small for any float, so it is computed as a logarithm throughout.";
            Chart {
                title: "cost of all 256 levels, in bits",
                help,
                x_span: [0.0, 255.0],
                series,
                log: true,
                ..Chart::default()
            }
        };
        Chart { x_label: "pixel level", legend: true, ..chart }.show(ui);
    });
}

fn density(ui: &mut Ui, decoding: &Decoding, axis: usize) {
    let palette = Palette::of(ui);
    let clean = f64::from(decoding.clean[axis]);
    let mean = decoding.means[axis];
    let reach = 4.0 * decoding.variances[axis].sqrt();
    let x_span = [mean.min(clean) - reach, mean.max(clean) + reach];
    let point = |x: f64| [x, decoding.log_probability(axis, x).exp()];
    let truth = format!("true value: {} bits", number(-decoding.log_probability(axis, clean) / LN_2, 4));
    let series = vec![
        Series::new(
            "the Gaussian",
            palette.mean,
            Mark::Solid,
            (0..=200).map(|step| point(egui::lerp(x_span[0]..=x_span[1], f64::from(step) / 200.0))),
        ),
        Series::new(truth, palette.estimate, Mark::Rings, [point(clean)]),
    ];
    let (title, x_label) = [("density of x", "x, standardised"), ("density of y", "y, standardised")][axis];
    Chart {
        title,
        x_label,
        help: "A density above 1 costs a negative number of bits.",
        x_span,
        series,
        legend: true,
        ..Chart::default()
    }
    .show(ui);
}
