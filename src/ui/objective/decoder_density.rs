//! A point's Gaussian along each axis.

use std::f64::consts::LN_2;

use egui::Ui;

use crate::lab::measure::decoding::Decoding;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::numbers::number;
use crate::ui::figure::panels::figures;
use crate::ui::widgets::theme::Palette;

/// Both coordinates are on show, so there is nothing to pick.
pub fn show(ui: &mut Ui, decoding: &Decoding, _picked: &mut Option<usize>) {
    figures(ui, 2, 2, |ui, axis| density(ui, decoding, axis));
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
