//! Two Gaussians to drag, with their convolution or their product.

use std::ops::RangeInclusive;

use egui::{Align2, Color32, Painter, Pos2, Rect, Sense, Stroke, Ui, pos2, remap, vec2};

use crate::diffusion::Gaussian;
use crate::ui::figure::description;
use crate::ui::figure::export::main_figure;
use crate::ui::figure::formula::{formula, tinted};
use crate::ui::figure::numbers::fixed;
use crate::ui::view::GaussianPair;
use crate::ui::widgets::layout::height_in_view;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note, theme};

const REACH: f32 = 5.0;
const TOP: f32 = 1.5;
const DEVIATIONS: RangeInclusive<f64> = GaussianPair::DEVIATIONS;
const MEANS: RangeInclusive<f64> = GaussianPair::MEANS;

pub fn show(ui: &mut Ui, GaussianPair(pair): &mut GaussianPair, product: bool) {
    let palette = Palette::of(ui);
    let colours = [palette.state, palette.noise, palette.estimate];
    let [first, second] = *pair;
    let result = if product { first.times(second) } else { first.convolved(second) };
    let tex = |index: usize, Gaussian { mean, variance }| {
        tinted(colours[index], &format!(r"\text{{N}}({mean:.2},\,{:.2}^2)", variance.sqrt()))
    };
    let [operator, relation] = if product { [r"\cdot", r"\propto"] } else { ["*", "="] };
    formula(ui, &format!("{} {operator} {} {relation} {}", tex(0, first), tex(1, second), tex(2, result)), 20.0);
    note(
        ui,
        format!(
            "Green is their {}. Drag a peak sideways to move it, and up or down to change its width.",
            if product { "product, normalised" } else { "convolution" }
        ),
    );
    let height = (height_in_view(ui) - 70.0).clamp(240.0, (0.8 * ui.available_width()).max(240.0));
    let legend = format!(
        "Blue and orange are two Gaussians, and green is their {}.",
        if product { "product, normalised" } else { "convolution" }
    );
    main_figure(ui, "Gaussians", &legend, height, |ui| {
        let plot = DensityPlot::new(ui);
        plot.axes(&palette);
        for (gaussian, colour) in [first, second, result].into_iter().zip(colours) {
            plot.curve(gaussian, colour);
        }
        for (index, gaussian) in pair.iter_mut().enumerate() {
            plot.drag_peak(ui, index, gaussian, colours[index]);
        }
    });
    for (gaussian, subscript) in pair.iter_mut().zip(['₁', '₂']) {
        ui.horizontal_wrapped(|ui| {
            let mut deviation = gaussian.variance.sqrt();
            ui.add(egui::Slider::new(&mut gaussian.mean, MEANS).show_value(false).text(format!("μ{subscript}")));
            let slider = egui::Slider::new(&mut deviation, DEVIATIONS).show_value(false).text(format!("σ{subscript}"));
            if ui.add(slider).changed() {
                gaussian.variance = deviation * deviation;
            }
        });
    }
}

struct DensityPlot {
    painter: Painter,
    /// With the labels.
    area: Rect,
    /// Inside the axes.
    rect: Rect,
}

impl DensityPlot {
    fn new(ui: &Ui) -> Self {
        let area = ui.max_rect();
        let rect = Rect::from_min_max(area.min + vec2(30.0, 20.0), area.max - vec2(10.0, 34.0));
        Self { painter: ui.painter_at(area), area, rect }
    }

    fn place(&self, x: f64, density: f64) -> Pos2 {
        let rect = self.rect;
        pos2(remap(x as f32, -REACH..=REACH, rect.x_range()), remap(density as f32, TOP..=0.0, rect.y_range()))
    }

    fn axes(&self, palette: &Palette) {
        let Self { painter, area, rect } = self;
        let rule = Stroke::new(1.0, palette.rule);
        let label = |at, anchor, text: String| painter.text(at, anchor, text, theme::small(), palette.muted);
        for x in (-2..=2).map(|mark| f64::from(2 * mark)) {
            painter.line_segment([self.place(x, 0.0), self.place(x, TOP.into())], rule);
            label(self.place(x, 0.0) + vec2(0.0, 3.0), Align2::CENTER_TOP, fixed(x, 0));
        }
        for density in [0.0, 0.5, 1.0, 1.5] {
            painter.hline(rect.x_range(), self.place(0.0, density).y, rule);
            label(pos2(rect.left() - 5.0, self.place(0.0, density).y), Align2::RIGHT_CENTER, fixed(density, 1));
        }
        label(area.left_top(), Align2::LEFT_TOP, "density".into());
        label(pos2(rect.center().x, area.bottom()), Align2::CENTER_BOTTOM, "x".into());
    }

    fn curve(&self, gaussian: Gaussian, colour: Color32) {
        description::note(&self.painter, self.rect, || {
            format!("A Gaussian of mean {} and variance {}.", fixed(gaussian.mean, 2), fixed(gaussian.variance, 3))
        });
        let curve = (-200..=200)
            .map(|step| f64::from(step) * f64::from(REACH) / 200.0)
            .map(|x| self.place(x, gaussian.density(x)));
        self.painter.line(curve.collect(), Stroke::new(2.4, colour));
    }

    fn drag_peak(&self, ui: &Ui, index: usize, gaussian: &mut Gaussian, colour: Color32) {
        let Self { painter, rect, .. } = self;
        let peak = self.place(gaussian.mean, gaussian.density(gaussian.mean));
        let handle =
            ui.interact(Rect::from_center_size(peak, vec2(36.0, 36.0)), ui.scope_id().with(index), Sense::DRAG);
        painter.circle(peak, if handle.hovered() { 8.5 } else { 7.0 }, colour, (2.0, Palette::of(ui).page));
        if let Some(pointer) = handle.named(&format!("Peak {}", index + 1), "").interact_pointer_pos() {
            let height = f64::from(remap(pointer.y, rect.y_range(), TOP..=0.0)).max(0.01);
            let deviation =
                (1.0 / (height * std::f64::consts::TAU.sqrt())).clamp(*DEVIATIONS.start(), *DEVIATIONS.end());
            let mean = f64::from(remap(pointer.x, rect.x_range(), -REACH..=REACH)).clamp(*MEANS.start(), *MEANS.end());
            *gaussian = Gaussian { mean, variance: deviation * deviation };
        }
    }
}
