//! A small line chart with a linear or logarithmic y axis.

use egui::{Color32, RichText, Ui};
use egui_plot::{AxisHints, GridInput, GridMark, Line, LineStyle, Plot, Points, VLine};

use super::numbers::{number, power_of_ten};
use super::theme::{self, Palette};

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Solid,
    Faint,
    Dashed,
    Dots,
    Rings,
}

pub struct Series {
    pub points: Vec<[f64; 2]>,
    pub colour: Color32,
    pub mark: Mark,
}

pub struct Chart<'a> {
    pub id: &'a str,
    pub x_label: &'a str,
    /// From the left edge to the right one, so it may fall.
    pub x_span: [f64; 2],
    pub log: bool,
    pub series: Vec<Series>,
    pub cursor: Option<f64>,
}

/// Evenly spaced marks at 1, 2 or 5 times a power of ten: at most `most` gaps, each at least `least` wide.
fn marks(input: &GridInput, most: f64, least: f64) -> Vec<GridMark> {
    let (low, high) = (input.bounds.0.min(input.bounds.1), input.bounds.0.max(input.bounds.1));
    let rough = ((high - low) / most).max(least);
    let decade = 10_f64.powf(rough.log10().floor());
    let step =
        [1.0, 2.0, 5.0, 10.0].map(|factor| factor * decade).into_iter().find(|&step| step >= rough).unwrap_or(rough);
    ((low / step).ceil() as i64..=(high / step).floor() as i64)
        .map(|index| GridMark { value: index as f64 * step, step_size: step })
        .collect()
}

/// Whole decades; steps of 1, 2 and 5 where there are few; and plain steps within one.
fn log_marks(input: &GridInput) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    if high - low > 1.7 {
        return marks(input, 4.5, 1.0);
    }
    if high - low < 0.75 {
        let plain = GridInput { bounds: (10_f64.powf(low), 10_f64.powf(high)), ..*input };
        return marks(&plain, 4.0, 0.0)
            .iter()
            .map(|mark| GridMark { value: mark.value.log10(), step_size: (high - low) / 4.0 })
            .collect();
    }
    let fine = (low.floor() as i32..=high as i32)
        .flat_map(|decade| [1.0, 2.0, 5.0].map(|factor: f64| f64::from(decade) + factor.log10()));
    fine.filter(|value| (low..=high).contains(value)).map(|value| GridMark { value, step_size: 0.3 }).collect()
}

fn short(value: f64) -> String {
    ((value * 1e6).round() / 1e6).to_string().replace('-', "−")
}

impl Chart<'_> {
    /// Fills the space that is left. `describe` gives the text for a hovered x; a clicked or dragged x is returned.
    pub fn show(self, ui: &mut Ui, describe: impl Fn(f64) -> String) -> Option<f64> {
        let (palette, log) = (Palette::of(ui), self.log);
        let scaled = |series: &Series| -> Vec<[f64; 2]> {
            series
                .points
                .iter()
                .map(|&[x, y]| [x, if log { y.log10() } else { y }])
                .filter(|[_, y]| y.is_finite())
                .collect()
        };
        let lines: Vec<_> = self.series.iter().map(scaled).collect();
        // Faint lines are there for comparison, so they widen the frame only so far.
        let reach = |series: &Series, y: f64| {
            if series.mark != Mark::Faint {
                y
            } else if log {
                y.clamp(-4.0, 3.0)
            } else {
                0.0
            }
        };
        let heights =
            lines.iter().zip(&self.series).flat_map(|(line, series)| line.iter().map(move |[_, y]| reach(series, *y)));
        let (low, high) = heights
            .fold(None, |range, y| {
                range.map_or(Some((y, y)), |(low, high): (f64, f64)| Some((low.min(y), high.max(y))))
            })
            .unwrap_or((-0.5, 0.0));
        let low = if log { low } else { 0.0 };
        let margin = (0.06 * (high - low)).max(if log { 0.005 } else { 1e-12 });
        let [left, right] = self.x_span;
        let (first, last) = (left.min(right), left.max(right));

        fn axis<'a>(hints: AxisHints<'a>, palette: &Palette) -> AxisHints<'a> {
            hints
                .tick_label_font(egui::FontId::proportional(10.5))
                .tick_label_color(palette.muted)
                .label_spacing(1.0..=2.0)
        }
        let y_text = move |mark: GridMark, _: &_| match mark.value {
            value if !log => {
                if value.abs() < 1e5 {
                    short(value)
                } else {
                    number(value, 1)
                }
            }
            power if power.abs() <= 2.01 => short(10_f64.powf(power)),
            power if power.fract() == 0.0 => power_of_ten(power as i32),
            power => number(10_f64.powf(power), 2),
        };
        let x_label = RichText::new(self.x_label).font(theme::small()).color(palette.muted);
        let plot = Plot::new(self.id)
            .height(ui.available_height())
            .min_size(egui::Vec2::splat(20.0))
            .invert_x(left > right)
            .custom_x_axes(vec![axis(AxisHints::new_x(), &palette).label(x_label)])
            .custom_y_axes(vec![axis(AxisHints::new_y(), &palette).formatter(y_text).min_thickness(30.0)])
            .x_grid_spacer(move |input| marks(&GridInput { bounds: (first, last), ..input }, 4.0, 1.0))
            .y_grid_spacer(move |input| if log { log_marks(&input) } else { marks(&input, 4.0, 0.0) })
            .grid_color(palette.rule)
            .grid_spacing(1.0..=30.0)
            .show_x(false)
            .show_y(false)
            .allow_zoom(false)
            .allow_drag(false)
            .allow_scroll(false)
            .allow_axis_zoom_drag(false)
            .allow_boxed_zoom(false)
            .allow_double_click_reset(false);
        let shown = plot.show(ui, |plot| {
            let pad = 0.08 * (last - first);
            plot.set_plot_bounds_x(first - pad..=last + pad);
            plot.set_plot_bounds_y(low - margin..=high + margin);
            for (points, Series { colour, mark, .. }) in lines.into_iter().zip(self.series) {
                match mark {
                    Mark::Solid => plot.line(Line::new("", points).stroke((1.8, colour))),
                    Mark::Faint => plot.line(Line::new("", points).stroke((1.0, colour.gamma_multiply(0.35)))),
                    Mark::Dashed => {
                        plot.line(Line::new("", points).stroke((1.8, colour)).style(LineStyle::Dashed { length: 4.0 }))
                    }
                    Mark::Dots => plot.points(Points::new("", points).color(colour).radius(2.2)),
                    Mark::Rings => plot.points(Points::new("", points).color(colour).radius(4.0).filled(false)),
                }
            }
            self.cursor.into_iter().for_each(|x| plot.vline(VLine::new("", x).stroke((1.2, palette.text))));
        });

        let x_at = |position| shown.transform.value_from_position(position).x.clamp(first, last);
        let picked = shown.response.interact_pointer_pos().map(x_at);
        if let Some(x) = shown.response.hover_pos().map(x_at) {
            shown.response.clone().on_hover_text_at_pointer(describe(x));
        }
        picked
    }
}
