//! The variational bound, term by term.

use egui::{RichText, Ui};

use super::{ObjectiveTab, job, likelihood_tex, provenance, unseen};
use crate::lab::MeasurementKind;
use crate::lab::measure::evaluation::{AtTime, Mean, Scores};
use crate::ui::explore::schedule_plots::over_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::{formula, tinted};
use crate::ui::figure::numbers::number;
use crate::ui::session::{Session, Topic};
use crate::ui::widgets::layout::{figures, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{note, theme};

pub fn show(ui: &mut Ui, session: &mut Session, objective: &mut ObjectiveTab) {
    let palette = Palette::of(ui);
    let images = session.is_on_images();
    let parts = [(palette.kick, "L_T"), (palette.state, r"\textstyle\sum_{t=2}^T L_{t-1}"), (palette.estimate, "L_0")]
        .map(|(colour, tex)| tinted(colour, tex));
    formula(ui, &format!(r"-\log {} \le {}", likelihood_tex(session), parts.join(" + ")), 18.0);
    let given = if session.has_classes() { " once each item's class is known" } else { "" };
    paragraph(
        ui,
        format!(
            "The cost of describing unseen data with this model{given}, from above. The prior term pays for starting from pure noise, each step term for the model's step differing from the true posterior, and the decoder for the last step onto the data."
        ),
    );
    let count = session.data.as_ref().map_or(0, |data| data.measurable().min(if images { 16 } else { 400 }));
    let times = (1..=session.training.schedule.timesteps()).rev().collect();
    let measurement = ui
        .horizontal_wrapped(|ui| {
            let kind = (objective.variance(session), MeasurementKind::Scores { count, times });
            let measurement = job(ui, session, Topic::Bound, "Measure", kind);
            objective.choose_variance(ui, session);
            measurement
        })
        .inner;
    let nothing = Scores::default();
    let scores = measurement.as_ref().and_then(|measurement| measurement.scores()).unwrap_or(&nothing);
    provenance(
        ui,
        session,
        measurement.as_deref(),
        &format!("{} of {count} {} items, each at every t", scores.bound.count, unseen(session)),
    );

    ui.horizontal_wrapped(|ui| {
        let named = [
            ("prior", scores.prior, palette.kick),
            ("+  steps", scores.steps, palette.state),
            ("+  decoder", scores.decoder, palette.estimate),
            ("=  bound", scores.bound, palette.text),
        ];
        for (name, mean, colour) in named {
            let text = RichText::new(format!("{name} {}", with_error(&mean))).font(theme::bold(14.0)).color(colour);
            ui.add(egui::Label::new(text).extend()).on_hover_text("The mean over items, and its standard error.");
        }
        ui.label("bits/dim");
    });
    if !images {
        note(
            ui,
            "For points the decoder is a density in the data's own units, so its term can be negative, and is then off a log scale.",
        );
    }
    figures(ui, 2, 2, |ui, index| {
        let last = session.training.schedule.timesteps() as f64;
        let steps = &scores.times[..scores.times.len().saturating_sub(1)];
        let chart = if index == 0 {
            let mut series = banded("step terms", palette.state, steps, |at| at.term);
            let ends =
                [("prior", palette.kick, last, scores.prior), ("decoder", palette.estimate, 1.0, scores.decoder)];
            series.extend(ends.map(|(name, colour, t, mean)| {
                Series::new(name, colour, Mark::Rings, (mean.count > 0).then_some([t, mean.value]))
            }));
            Chart {
                title: "each term, in bits/dim",
                help: "Faint lines lie one standard error to either side.",
                series,
                log: true,
                ..Chart::default()
            }
        } else {
            let series = banded("prior and all terms down to t", palette.text, &scores.times, |at| at.running_sum);
            Chart {
                title: "running sum, in bits/dim",
                help: "It ends at the bound. Where it climbs is where the bits are spent.",
                series,
                ..Chart::default()
            }
        };
        over_time(ui, session, Chart { legend: true, ..chart });
    });
}

fn with_error(mean: &Mean) -> String {
    match mean.error() {
        _ if mean.count == 0 => "…".into(),
        Some(error) => format!("{} ± {}", number(mean.value, 4), number(error, 2)),
        None => number(mean.value, 4),
    }
}

/// A mean over t, between faint lines at one standard error.
pub fn banded(name: &str, colour: egui::Color32, times: &[AtTime], mean: impl Fn(&AtTime) -> Mean) -> Vec<Series> {
    let line = |(name, mark, errors): (&str, Mark, f64)| {
        let points = times.iter().map(|at| [at.t as f64, mean(at).value + errors * mean(at).error().unwrap_or(0.0)]);
        Series::new(name, colour, mark, points)
    };
    [("", Mark::Faint, -1.0), ("", Mark::Faint, 1.0), (name, Mark::Solid, 0.0)].map(line).into()
}
