//! A chart as SVG or CSV.

use egui::Color32;
use minijinja::{Environment, Value, context};

use super::axis::Axis;
use super::chart::Chart;
use crate::lab::model::export::spreadsheet_text;
use crate::ui::widgets::theme::Palette;

fn hex(colour: Color32) -> String {
    colour.to_hex()[..7].into()
}

impl Chart<'_> {
    pub fn svg(&self, palette: &Palette) -> String {
        let axes @ [x, y] = self.axes();
        let onto = |axis: Axis, [from, to]: [f64; 2]| {
            move |place: f64| {
                (100.0 * (from + (to - from) * (place - axis.ends[0]) / (axis.ends[1] - axis.ends[0]))).round() / 100.0
            }
        };
        let across = onto(x, if self.x_span[0] > self.x_span[1] { [620.0, 70.0] } else { [70.0, 620.0] });
        let up = onto(y, [350.0, 40.0]);
        let marks = |axis: Axis, place: &dyn Fn(f64) -> f64| -> Vec<(f64, String)> {
            axis.marks().iter().map(|mark| (place(mark.value), axis.label(mark.value))).collect()
        };
        let series: Vec<Value> = self
            .series
            .iter()
            .map(|series| {
                let points: Vec<[f64; 2]> = series.places(axes).iter().map(|&[x, y]| [across(x), up(y)]).collect();
                context! { name => series.name, colour => hex(series.colour), mark => series.mark, points }
            })
            .collect();
        let legend: Vec<&Value> = series
            .iter()
            .zip(&self.series)
            .filter(|(_, series)| !series.name.is_empty())
            .map(|(value, _)| value)
            .collect();
        let values = context! {
            title => self.title,
            x_label => self.x_label,
            x_marks => marks(x, &across),
            y_marks => marks(y, &up),
            series,
            legend,
            unit => (across(1.0) - across(0.0)).abs(),
            floor => if y.log { 350.0 } else { up(0.0) },
            ink => hex(palette.text),
            page => hex(palette.page),
            rule => hex(palette.rule),
        };
        // The name's ending turns escaping on.
        Environment::new()
            .render_named_str("chart.xml", include_str!("chart.svg.jinja"), values)
            .expect("the template renders")
    }

    /// A row for each point of each named series.
    pub fn csv(&self) -> Vec<u8> {
        let header = ["series", self.x_label, self.title].map(spreadsheet_text);
        let named = self.series.iter().filter(|series| !series.name.is_empty());
        let rows = named.flat_map(|series| {
            series.points.iter().map(|[x, y]| [spreadsheet_text(&series.name), x.to_string(), y.to_string()])
        });
        crate::lab::model::export::csv(std::iter::once(header).chain(rows))
    }
}

#[cfg(test)]
mod tests {
    use super::super::chart::{Mark, Series};
    use super::*;
    use crate::ui::widgets::theme::LIGHT;

    #[test]
    fn a_chart_keeps_its_numbers_and_its_labels_stay_text() {
        let series = vec![Series::new("=1+1 <script>&", LIGHT.state, Mark::Solid, [[10.0, 0.01], [0.0, 100.0]])];
        let chart = Chart { title: "a, b", x_label: "t", x_span: [10.0, 0.0], log: true, series, ..Chart::default() };
        let svg = chart.svg(&LIGHT);
        assert!(svg.contains("=1+1 &lt;script&gt;&amp;") && !svg.contains("<script"), "{svg}");
        assert!(svg.contains(r#"points="70.0,333.39 620.0,56.61 ""#), "{svg}");
        assert_eq!(chart.csv(), b"series,t,\"a, b\"\n'=1+1 <script>&,10,0.01\n'=1+1 <script>&,0,100\n");
    }
}
