//! A small titled chart, with a switch for its scale and a menu that saves it.

use std::collections::BTreeMap;

use egui::{Align, Color32, Context, Id, Layout, Rect, RichText, Sense, Ui, vec2};
use egui_plot::{AxisHints, Bar, BarChart, Line, LineStyle, Plot, PlotUi, Points, VLine};

use super::axis::Axis;
use super::description::{self, Part};
use super::export::{self, PictureFormat, is_offscreen};
use super::formula::formula;
use super::numbers::number;
use super::summary::{self, course, nearest, place};
use crate::lab::model::export::{csv, spreadsheet_text};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, figure_sense, is_touch, offer_file, scrubbed_at, theme};

/// A chart that is lower than this has the name of its x axis beside the first mark, and not in a row of its own.
const COMPACT_HEIGHT: f32 = 170.0;
const SAVED_SIZE: egui::Vec2 = vec2(560.0, 360.0);

/// For each chart whose switch the user has pressed, by its title: whether its y axis is logarithmic.
pub type Scales = BTreeMap<String, bool>;

/// Hands them to every chart that is drawn from now on, on the screen or for a file.
pub fn set_scales(context: &Context, scales: Scales) {
    context.data_mut(|data| data.insert_temp(Id::NULL, scales));
}

/// With any switch that has been pressed since they were set.
pub fn scales(context: &Context) -> Scales {
    context.data(|data| data.get_temp(Id::NULL)).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Solid,
    /// Without a name, the spread about another curve. With one it is for comparison, and widens the frame only so far.
    Faint,
    /// Broad and pale, so that it shows under a curve that follows it.
    Band,
    Dashed,
    Dots,
    Rings,
    /// Of width 1.
    Bars,
}

#[derive(Clone)]
pub struct Series {
    /// Without one, it stays out of the legend.
    pub name: String,
    pub points: Vec<[f64; 2]>,
    pub colour: Color32,
    pub mark: Mark,
}

impl Series {
    pub fn new(
        name: impl Into<String>,
        colour: Color32,
        mark: Mark,
        points: impl IntoIterator<Item = [f64; 2]>,
    ) -> Self {
        Self { name: name.into(), points: points.into_iter().collect(), colour, mark }
    }

    /// A function of t: every step near the ends, where such curves turn sharply, and a few hundred between.
    pub fn over_time(
        name: impl Into<String>,
        colour: Color32,
        mark: Mark,
        last: usize,
        value: impl Fn(usize) -> f64,
    ) -> Self {
        let times = (1..=last).filter(|t| *t <= 20 || last - t <= 20 || t.is_multiple_of(last.div_ceil(200)));
        Self::new(name, colour, mark, times.map(|t| [t as f64, value(t)]))
    }

    /// The points that these axes can show.
    pub fn places(&self, [x, y]: [Axis; 2]) -> Vec<[f64; 2]> {
        self.points
            .iter()
            .map(|point| [x.place(point[0]), y.place(point[1])])
            .filter(|place| place.iter().all(|part| part.is_finite()))
            .collect()
    }
}

#[derive(Clone, Default)]
pub struct Chart<'a> {
    /// What the y axis shows. It also names the chart's files and its switch.
    pub title: &'a str,
    /// LaTeX before the title, and a remark after it.
    pub symbol: &'a str,
    pub remark: &'a str,
    pub help: &'a str,
    pub x_label: &'a str,
    /// From the left edge to the right one, so it may fall.
    pub x_span: [f64; 2],
    pub x_log: bool,
    /// The y axis's scale until the user switches it.
    pub log: bool,
    /// Whether a linear y axis may leave out 0.
    pub floating: bool,
    pub legend: bool,
    pub series: Vec<Series>,
    pub cursor: Option<f64>,
}

impl Chart<'_> {
    fn axes(&self) -> [Axis; 2] {
        let [mut x, mut y] = [self.x_log, self.log].map(|log| Axis { ends: [0.0; 2], log, gaps: 4.5 });
        let [left, right] = self.x_span.map(|end| x.place(end));
        x.ends = [left.min(right), left.max(right).max(left.min(right) + 1e-9)];
        let heights = self.series.iter().flat_map(|series| {
            let places = series.points.iter().map(move |point| y.place(point[1])).filter(|place| place.is_finite());
            places.filter(|place| {
                series.mark != Mark::Faint || series.name.is_empty() || (self.log && (-4.0..3.0).contains(place))
            })
        });
        let mut low = heights.clone().reduce(f64::min).unwrap_or(0.0);
        let mut high = heights.reduce(f64::max).unwrap_or(1.0);
        if !self.log && !self.floating {
            low = low.min(0.0);
            high = high.max(0.0);
        }
        let least = if high == 0.0 && low == 0.0 { 1.0 } else { 1e-12 + 1e-4 * high.abs() };
        let margin = (0.08 * (high - low)).max(if self.log { 0.005 } else { least });
        y.ends = [low - margin, high + margin];
        [x, y]
    }

    fn describe(&self, x: f64) -> String {
        let line = |series: &Series| {
            nearest(&series.points, x).map(|[x, y]| format!("{}: {} at {}", series.name, number(y, 4), place(x)))
        };
        let lines: Vec<String> =
            self.series.iter().filter(|series| !series.name.is_empty()).filter_map(line).take(8).collect();
        if lines.is_empty() { "Nothing yet.".into() } else { lines.join("\n") }
    }

    /// A sentence for each curve, and their table. The spread about a curve is left out.
    fn parts(&self, x: Axis) -> Vec<Part> {
        let is_curve = |series: &&Series| !series.name.is_empty() || series.mark != Mark::Faint;
        let curves = Vec::from_iter(self.series.iter().filter(is_curve).map(|series| {
            (if series.name.is_empty() { self.title } else { series.name.as_str() }, series.points.as_slice())
        }));
        // What follows a comma is a remark on the axis.
        let x_name = self.x_label.split(',').next().unwrap_or_default();
        let scale = if self.log { ". Its heights are on a log scale" } else { "" };
        let mut sentences = vec![format!("A plot of {}{} against {}{scale}.", self.title, self.remark, self.x_label)];
        sentences.extend(curves.iter().map(|(name, points)| format!("{name}: {}.", course(points, x_name))));
        sentences.extend(self.cursor.map(|at| format!("The cursor is at {}.", place(at))));
        sentences.into_iter().map(Part::Sentence).chain(summary::rows(&curves, x_name, x, self.cursor)).collect()
    }

    /// Fills the space that is left, and returns any x that is clicked or dragged.
    pub fn show(mut self, ui: &mut Ui) -> Option<f64> {
        let palette = Palette::of(ui);
        let is_compact = ui.available_height() < COMPACT_HEIGHT;
        let area = ui.available_rect_before_wrap();
        ui.interact(area, ui.scope_id().with(("chart", self.title)), Sense::hover()).named(self.title, "");
        self.header(ui, area);
        let [x, mut y] = self.axes();
        description::add(ui.painter(), area, || self.parts(x));
        y.gaps = f64::from((ui.available_height() - 16.0) / 16.0).clamp(2.4, 5.5);
        let hints = |hints: AxisHints<'static>, axis: Axis| {
            let hints = hints.tick_label_font(egui::FontId::proportional(10.5)).tick_label_color(palette.muted);
            hints.label_spacing(1.0..=2.0).formatter(move |mark, _| axis.label(mark.value))
        };
        let x_label = RichText::new(self.x_label).font(theme::small()).color(palette.muted);
        let mut x_hints = hints(AxisHints::new_x(), x);
        x_hints = if is_compact {
            let marks = x.marks();
            let first =
                if self.x_span[0] > self.x_span[1] { marks.last() } else { marks.first() }.map(|mark| mark.value);
            let name = format!("{} = ", self.x_label.rsplit(' ').next().unwrap_or_default());
            x_hints.formatter(move |mark, _| {
                format!("{}{}", if Some(mark.value) == first { &name } else { "" }, x.label(mark.value))
            })
        } else {
            x_hints.label(x_label)
        };
        let plot = Plot::new(self.title)
            .sense(figure_sense(ui))
            .height(ui.available_height())
            .min_size(egui::Vec2::splat(20.0))
            .invert_x(self.x_span[0] > self.x_span[1])
            .custom_x_axes(vec![x_hints])
            .custom_y_axes(vec![hints(AxisHints::new_y(), y).min_thickness(30.0)])
            .x_grid_spacer(move |_| x.marks())
            .y_grid_spacer(move |_| y.marks())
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
        let pad = (x.ends[1] - x.ends[0])
            * f64::from(if is_compact { 32.0 } else { 24.0 } / ui.available_width()).clamp(0.03, 0.14);
        let shown = plot.show(ui, |plot| {
            plot.set_plot_bounds_x(x.ends[0] - pad..=x.ends[1] + pad);
            plot.set_plot_bounds_y(y.ends[0]..=y.ends[1]);
            self.series.iter().for_each(|series| draw(plot, series, [x, y]));
            self.cursor.into_iter().for_each(|at| plot.vline(VLine::new("", x.place(at)).stroke((1.2, palette.text))));
        });
        let x_at = |position| x.value(shown.transform.value_from_position(position).x.clamp(x.ends[0], x.ends[1]));
        if let Some(at) = shown.response.hover_pos().map(x_at) {
            shown.response.clone().on_hover_text_at_pointer(self.describe(at));
        }
        scrubbed_at(ui, &shown.response).map(x_at)
    }

    fn header(&mut self, ui: &mut Ui, area: Rect) {
        self.log = scales(ui.ctx()).get(self.title).copied().unwrap_or(self.log);
        ui.scope(|ui| {
            ui.spacing_mut().button_padding = vec2(5.0, 0.0);
            ui.spacing_mut().interact_size.y = 18.0;
            ui.spacing_mut().item_spacing = vec2(4.0, 0.0);
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    if !is_offscreen(ui) {
                        ui.scope(|ui| self.buttons(ui, area));
                    }
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        if !self.symbol.is_empty() {
                            formula(ui, self.symbol, 15.0).on_hover_text(self.help);
                        }
                        let title = RichText::new(format!("{}{}", self.title, self.remark)).small();
                        // Where there is no room for the title, its symbol says more than its first letters.
                        if self.symbol.is_empty() || ui.available_width() > 85.0 {
                            ui.add(egui::Label::new(title).truncate()).on_hover_text(self.help);
                        }
                    });
                });
            });
            if self.legend {
                ui.horizontal_wrapped(|ui| {
                    self.series.iter().filter(|series| !series.name.is_empty()).for_each(|series| key(ui, series))
                });
            }
        });
        ui.add_space(-4.0);
    }

    /// They show while the pointer or the focus is in the chart's `area`. A finger cannot hover, so it always has them.
    fn buttons(&mut self, ui: &mut Ui, area: Rect) {
        let focused = ui.memory(|memory| memory.focused()).and_then(|id| ui.ctx().read_response(id));
        let has_focus = focused.is_some_and(|focused| area.contains_rect(focused.rect));
        let has_menu = egui::Popup::is_id_open(ui.ctx(), ui.next_auto_id().with("popup"));
        if !(is_touch(ui) || ui.rect_contains_pointer(area) || has_focus || has_menu) {
            ui.set_opacity(0.0);
        }
        let menu = ui.menu_button(RichText::new("↓").small(), |ui| self.save_menu(ui)).response;
        menu.named(&format!("Save {}", self.title), "Save this plot.");
        let switch = ui.toggle_value(&mut self.log, RichText::new("log").small());
        if switch.named(&format!("log {}", self.title), "Switch between a linear and a logarithmic scale.").changed() {
            let mut scales = scales(ui.ctx());
            scales.insert(self.title.into(), self.log);
            set_scales(ui.ctx(), scales);
        }
    }

    fn save_menu(&self, ui: &mut Ui) {
        for (format, label) in [(PictureFormat::Svg, "Plot as SVG"), (PictureFormat::Png, "Plot as PNG")] {
            if button(ui, label, "The figure with its legend, for slides and papers.") {
                export::save(ui.ctx(), self.title, "", SAVED_SIZE, format, |ui| {
                    _ = Chart { legend: true, ..self.clone() }.show(ui)
                });
            }
        }
        if button(ui, "Plot as CSV", "The plotted numbers.") {
            offer_file(ui.ctx(), export::file_name(self.title, "csv"), self.csv());
        }
    }

    /// A row for each point of each named series.
    pub(super) fn csv(&self) -> Vec<u8> {
        let header = ["series", self.x_label, self.title].map(spreadsheet_text);
        let named = self.series.iter().filter(|series| !series.name.is_empty());
        let rows = named.flat_map(|series| {
            series.points.iter().map(|[x, y]| [spreadsheet_text(&series.name), x.to_string(), y.to_string()])
        });
        csv(std::iter::once(header).chain(rows))
    }
}

/// One entry of a legend, which wraps as a whole.
fn key(ui: &mut Ui, series: &Series) {
    let text =
        ui.painter().layout_no_wrap(series.name.clone(), egui::FontId::proportional(10.5), Palette::of(ui).muted);
    let (rect, _) = ui.allocate_exact_size(vec2(text.size().x + 23.0, 15.0), Sense::hover());
    let painter = ui.painter();
    let middle = rect.left_center() + vec2(7.0, 0.0);
    let colour = series.colour;
    let ends = [-7.0, 7.0].map(|reach| middle + vec2(reach, 0.0));
    painter.extend(match series.mark {
        Mark::Dots => vec![egui::Shape::circle_filled(middle, 2.5, colour)],
        Mark::Rings => vec![egui::Shape::circle_stroke(middle, 4.0, (1.0, colour))],
        Mark::Dashed => egui::Shape::dashed_line(&ends, (1.8, colour), 4.0, 2.0),
        Mark::Faint => vec![egui::Shape::line_segment(ends, (1.0, colour.gamma_multiply(0.35)))],
        Mark::Band => vec![egui::Shape::line_segment(ends, (6.0, colour.gamma_multiply(0.35)))],
        Mark::Solid | Mark::Bars => vec![egui::Shape::line_segment(ends, (2.2, colour))],
    });
    painter.galley(rect.left_center() + vec2(17.0, -text.size().y / 2.0), text, colour);
}

fn draw(plot: &mut PlotUi, series: &Series, axes: [Axis; 2]) {
    let points = series.places(axes);
    let colour = series.colour;
    // As a band, a curve would grow thin where it is steep.
    let line = |points| Line::new("", points).allow_band(false);
    match series.mark {
        Mark::Solid if points.len() > 1 => plot.line(line(points).stroke((1.8, colour))),
        Mark::Faint => plot.line(line(points).stroke((1.0, colour.gamma_multiply(0.35)))),
        Mark::Band => plot.line(line(points).stroke((6.0, colour.gamma_multiply(0.35)))),
        Mark::Dashed => plot.line(line(points).stroke((1.8, colour)).style(LineStyle::Dashed { length: 4.0 })),
        Mark::Solid | Mark::Dots => plot.points(Points::new("", points).color(colour).radius(2.4)),
        Mark::Rings => plot.points(Points::new("", points).color(colour).radius(4.0).filled(false)),
        Mark::Bars => {
            let floor = if axes[1].log { axes[1].ends[0] } else { 0.0 };
            let bar = |&[x, y]: &[f64; 2]| {
                Bar::new(x, y - floor).base_offset(floor).width(0.9).fill(colour).stroke(egui::Stroke::NONE)
            };
            plot.bar_chart(BarChart::new("", points.iter().map(bar).collect()).allow_hover(false));
        }
    }
}
