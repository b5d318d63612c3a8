//! One pixel's Gaussian over the 256 bins.

use std::f64::consts::LN_2;

use egui::{Align, Layout, Sense, StrokeKind, Ui, Vec2, vec2};

use crate::diffusion::bound::log_gaussian;
use crate::lab::measure::decoding::Decoding;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::formula;
use crate::ui::figure::numbers::{number, tex_number};
use crate::ui::figure::panels::figures;
use crate::ui::figure::pictures;
use crate::ui::widgets::crosshair::pick_at;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, Named as _, note, segmented};

const SIDE: f32 = 150.0;
/// The map of costs is full at this many bits.
const FULL_BITS: f32 = 4.0;

const CHANNELS: [Choice<usize>; 3] = [(0, "red", ""), (1, "green", ""), (2, "blue", "")];

fn level_value(level: i32) -> f64 {
    f64::from(level) / 127.5 - 1.0
}

/// One channel of one pixel, and the Gaussian that the last step puts on it.
struct PixelValue<'a> {
    decoding: &'a Decoding,
    /// Among the image's values.
    index: usize,
    /// The true one, from 0 to 255.
    level: i32,
    mean: f64,
    deviation: f64,
}

impl<'a> PixelValue<'a> {
    fn new(decoding: &'a Decoding, index: usize) -> Self {
        Self {
            decoding,
            index,
            level: ((decoding.clean[index] + 1.0) * 127.5).round() as i32,
            mean: decoding.means[index],
            deviation: decoding.variances[index].sqrt(),
        }
    }

    fn log_mass(&self, level: i32) -> f64 {
        self.decoding.log_probability(self.index, level_value(level))
    }
}

pub fn show(ui: &mut Ui, decoding: &Decoding, picked: &mut Option<usize>) {
    let shape = decoding.shape;
    let bits: Vec<f32> =
        (0..shape.len()).map(|at| (-decoding.log_probability(at, decoding.clean[at].into()) / LN_2) as f32).collect();
    let greyest = (0..shape.len()).min_by(|&a, &b| decoding.clean[a].abs().total_cmp(&decoding.clean[b].abs()));
    let value = PixelValue::new(decoding, picked.filter(|&index| index < shape.len()).or(greyest).unwrap_or(0));
    ui.horizontal_wrapped(|ui| {
        pickable_image(ui, "Decoded image", &value, picked, |ui, rect| {
            pictures::image(ui.painter(), rect, shape, &decoding.clean)
        });
        pickable_image(ui, "Bits by pixel", &value, picked, |ui, rect| {
            pictures::signed_image(ui.painter(), rect, shape, &bits, FULL_BITS, &Palette::of(ui))
        });
        let size = vec2(330.0_f32.min(ui.max_rect().width()), SIDE);
        ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), |ui| {
            let mut channel = value.index % shape.channels;
            if shape.channels == CHANNELS.len() && segmented(ui, &mut channel, &CHANNELS) {
                *picked = Some(value.index / shape.channels * shape.channels + channel);
            }
            describe(ui, &value, &bits);
        });
    });
    figures(ui, 2, 2, |ui, index| {
        let chart = [nearest_bins, all_costs][index](&value, &Palette::of(ui));
        Chart { x_label: "pixel level", legend: true, ..chart }.show(ui);
    });
}

fn pickable_image(
    ui: &mut Ui,
    name: &str,
    value: &PixelValue,
    picked: &mut Option<usize>,
    paint: impl FnOnce(&Ui, egui::Rect),
) {
    let palette = Palette::of(ui);
    let shape = value.decoding.shape;
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(SIDE), Sense::click_and_drag());
    let rect = pictures::fitted(rect, shape);
    paint(ui, rect);
    let pixel = pictures::pixel_rect(rect, shape, value.index / shape.channels);
    ui.painter().rect_stroke(rect, 0, (1.0, palette.rule), StrokeKind::Outside);
    ui.painter().rect_stroke(pixel, 0, (2.0, palette.state), StrokeKind::Outside);
    if let Some(pointer) = pick_at(
        &response.named(name, "Choose a pixel.").with_new_rect(rect),
        pixel.center(),
        [shape.width, shape.height],
    ) {
        *picked = Some(pictures::pixel_at(rect, shape, pointer) * shape.channels + value.index % shape.channels);
    }
}

/// `bits` is the cost of each of the image's values.
fn describe(ui: &mut Ui, value: &PixelValue, bits: &[f32]) {
    let &PixelValue { index, level, mean, deviation, .. } = value;
    let low = if level == 0 { r"-\infty" } else { "x_0-1/255" };
    let high = if level == 255 { r"\infty" } else { "x_0+1/255" };
    let cost = tex_number(bits[index].into(), 4);
    formula(
        ui,
        &format!(r"-\log_2 \int_{{{low}}}^{{{high}}} \text{{N}}(x;\,\mu_\theta,\,\sigma_1^2)\,dx = {cost}"),
        15.0,
    );
    let clean = number(level_value(level), 4);
    note(ui, format!("Level {level}, x₀ = {clean}; μ = {}, σ₁ = {}.", number(mean, 4), number(deviation, 3)));
    let whole = number((bits.iter().sum::<f32>() / bits.len() as f32).into(), 4);
    let scale = format!("The second picture is each pixel's cost, fully orange at {FULL_BITS} bits.");
    note(ui, format!("{scale} Their mean, L₀, is {whole} bits/dim."));
}

fn nearest_bins(value: &PixelValue, palette: &Palette) -> Chart<'static> {
    let &PixelValue { level, mean, deviation, .. } = value;
    let centre = ((mean + 1.0) * 127.5).clamp(0.0, 255.0) as i32;
    let reach = (deviation * 127.5 * 4.0).min(255.0) as i32 + 3;
    let levels = (level.min(centre) - reach).max(0)..=(level.max(centre) + reach).min(255);
    let bars = |name, colour, wanted: &dyn Fn(i32) -> bool| {
        Series::new(
            name,
            colour,
            Mark::Bars,
            levels.clone().filter(|&bin| wanted(bin)).map(|bin| [bin.into(), value.log_mass(bin).exp()]),
        )
    };
    let x_span = [f64::from(*levels.start()) - 3.5, f64::from(*levels.end()) + 3.5];
    let curve = (0..=300).map(|step| egui::lerp(x_span[0]..=x_span[1], f64::from(step) / 300.0));
    let height = |bin: f64| log_gaussian(bin / 127.5 - 1.0, mean, deviation * deviation).exp() / 127.5;
    let series = vec![
        bars("other bins", palette.state.gamma_multiply(0.45), &|bin| bin != level && bin % 255 != 0),
        bars("open-ended bin", palette.kick, &|bin| bin != level && bin % 255 == 0),
        bars(if level % 255 == 0 { "true bin, open-ended" } else { "true bin" }, palette.estimate, &|bin| bin == level),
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
}

fn all_costs(value: &PixelValue, palette: &Palette) -> Chart<'static> {
    let cost = |bin: i32| [bin.into(), -value.log_mass(bin) / LN_2];
    let series = vec![
        Series::new("each level", palette.state, Mark::Solid, (0..256).map(cost)),
        Series::new("true level", palette.estimate, Mark::Rings, [cost(value.level)]),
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
}
