//! A typed line's coefficients at each t, over those of the nearest known rule.

use egui::Ui;

use super::writing::texts;
use crate::diffusion::formula::{Line, Verdict};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::tinted;
use crate::ui::figure::formula_field::checked;
use crate::ui::view::Lines;
use crate::ui::widgets::theme::Palette;

/// Past this, the gap between two values could overflow.
const LARGEST_PLOTTED: f64 = 1e30;

/// The check of the first line that is no known rule, or else of the last that the user has changed, or else of the update.
pub fn telling_check(ui: &Ui, lines: &Lines) -> Option<(Line, Verdict)> {
    let check = |(line, text)| Some((line, (*checked(ui, line, text, None)).clone().ok()?));
    let all = Vec::from_iter(texts(lines).filter_map(check));
    let differing = all.iter().find(|(_, verdict)| !verdict.is_equal());
    let changed = || all.iter().rfind(|(line, _)| lines.contains_key(line));
    let update = || all.iter().find(|(line, _)| *line == Line::Update);
    differing.or_else(changed).or_else(update).cloned()
}

/// One term's, in the space that is left.
pub fn chart(ui: &mut Ui, (line, verdict): &(Line, Verdict), term: usize) {
    let palette = Palette::of(ui);
    let curve = &verdict.curves[term];
    let (title, symbol) = match curve.term {
        "beta" => ("βₜ".into(), String::new()),
        "weight" => ("wₜ".into(), String::new()),
        term => {
            let (colour, tex) = match term {
                "x" => (palette.state, "x_t"),
                "x0" => (palette.estimate, "x_0"),
                "eps" => (palette.noise, r"\varepsilon"),
                _ => (palette.kick, "z"),
            };
            (format!("factor on {term}"), tinted(colour, tex))
        }
    };
    let last = curve.typed.len();
    let series = |name, colour, mark, values: &[f64]| {
        Series::over_time(name, colour, mark, last, |t| values[t - 1].clamp(-LARGEST_PLOTTED, LARGEST_PLOTTED))
    };
    let help =
        format!("In the line “{}”, on single steps: as typed, and by {}.", line.label(), verdict.reference.title);
    Chart {
        title: &title,
        symbol: &symbol,
        help: &help,
        x_label: "t",
        x_span: [last as f64, 0.0],
        floating: true,
        legend: true,
        series: vec![
            series("known", palette.estimate, Mark::Band, &curve.reference),
            series("typed", palette.noise, Mark::Solid, &curve.typed),
        ],
        ..Chart::default()
    }
    .show(ui);
}
