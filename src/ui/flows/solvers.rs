//! Every sampler's error against its calls of the network.

use std::sync::Arc;

use egui::{Grid, RichText, ScrollArea, Ui};

use crate::diffusion::{Sampler, SamplerKind};
use crate::lab::measure::race::{FEWEST_CALLS, RACERS, Race, RaceEntry};
use crate::lab::{MeasurementKind, Workload};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::numbers::number;
use crate::ui::figure::panels::figures;
use crate::ui::objective::measuring::{measure_button, progress_note};
use crate::ui::session::{Measurement, Session, Topic};
use crate::ui::settings::sampler::SPACINGS;
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{folded, tabs};

/// Beyond three deviations of the data, a point would only flatten the rest of the plot.
fn has_diverged(entry: &RaceEntry) -> bool {
    entry.distance.is_none_or(|distance| distance > 3.0)
}

fn curves(entries: &[RaceEntry], palette: &Palette, value: fn(&RaceEntry) -> Option<f64>) -> Vec<Series> {
    let curve = |(class, kind): (u32, SamplerKind)| {
        let entries = entries.iter().filter(|entry| entry.sampler == kind && !has_diverged(entry));
        let points = entries.filter_map(|entry| Some([entry.network_calls as f64, value(entry)?]));
        Series::new(kind.rule().label, palette.class(class), Mark::Solid, points)
    };
    (0..).zip(RACERS).map(curve).filter(|series| !series.points.is_empty()).collect()
}

pub fn show(ui: &mut Ui, session: &Session) {
    paragraph(
        ui,
        "Samplers are compared by what they cost, which is calls of the network. On these axes a solver's order is its slope: twice the calls halve Euler's error, and quarter Heun's once its steps are short. A sampler that adds noise has no one right answer, so it is judged only by its samples.",
    );
    let controls = ui.horizontal_wrapped(|ui| {
        let measurement = race_button(ui, session);
        session.choose(|choices| tabs(ui, &mut choices.flows.spacing, &SPACINGS));
        measurement
    });
    let entries = race_of(controls.inner.as_deref()).map_or(&[][..], |race| &race.entries);
    let is_solver = |kind: &SamplerKind| Sampler::plain(*kind, 1).is_deterministic();
    digits(ui, session, "error", entries, RACERS.into_iter().filter(is_solver), |entry| entry.error);
    folded(ui, "The distances in digits", "Every sampler's distance from real items.", |ui| {
        digits(ui, session, "distance", entries, RACERS.into_iter(), |entry| entry.distance);
    });
    plots(ui, session, controls.inner.as_deref(), |_| true);
}

/// A row for each sampler, and a column for each number of calls that it is allowed.
fn digits(
    ui: &mut Ui,
    session: &Session,
    title: &str,
    entries: &[RaceEntry],
    samplers: impl Iterator<Item = SamplerKind>,
    value: fn(&RaceEntry) -> Option<f64>,
) {
    let most = Workload::of(session.training.origin.shape).race_calls;
    let allowed =
        Vec::from_iter(std::iter::successors(Some(FEWEST_CALLS), |&calls| (calls < most).then_some(2 * calls)));
    let cell = |entry: &RaceEntry, allowed: usize| match value(entry) {
        None => "diverges".into(),
        Some(value) if entry.network_calls == allowed => number(value, 3),
        Some(value) => format!("{} at {}", number(value, 3), entry.network_calls),
    };
    let rows = |ui: &mut Ui| {
        ui.label(RichText::new(title).small().weak());
        allowed.iter().for_each(|calls| drop(ui.label(RichText::new(format!("{calls} calls")).small().weak())));
        for kind in samplers {
            ui.end_row();
            ui.label(RichText::new(kind.rule().label).small());
            for &calls in &allowed {
                let entry =
                    entries.iter().find(|it| it.sampler == kind && it.network_calls.next_power_of_two() == calls);
                ui.label(RichText::new(entry.map_or_else(String::new, |entry| cell(entry, calls))).small());
            }
        }
    };
    let grid = Grid::new(title).min_col_width(64.0).min_row_height(15.0).spacing([12.0, 1.0]);
    ScrollArea::horizontal().id_salt(title).show(ui, |ui| grid.show(ui, rows));
}

/// Only the ODE's solvers, with Euler's errors in figures.
pub fn orders(ui: &mut Ui, session: &Session) {
    let controls = ui.horizontal_wrapped(|ui| {
        let measurement = race_button(ui, session);
        let entries = race_of(measurement.as_deref()).into_iter().flat_map(|race| &race.entries);
        let entries = entries.filter(|entry| entry.sampler == SamplerKind::Euler && entry.network_calls >= 32);
        let errors =
            entries.filter_map(|entry| Some(format!("{} with {} steps", number(entry.error?, 2), entry.network_calls)));
        ui.label(format!("Euler's error: {}", Vec::from_iter(errors).join(", ")));
        measurement
    });
    plots(ui, session, controls.inner.as_deref(), |kind| Sampler::plain(kind, 1).is_deterministic());
}

fn race_button(ui: &mut Ui, session: &Session) -> Option<Arc<Measurement>> {
    let own = session.training.experiment.sampler;
    let sampler = Sampler {
        spacing: session.choices.flows.spacing,
        shift: own.shift,
        clip: own.clip,
        ..Sampler::plain(SamplerKind::Euler, 1)
    };
    measure_button(ui, session, Topic::of::<Race>(), "Race again", sampler.variance, MeasurementKind::Race(sampler))
}

fn race_of(measurement: Option<&Measurement>) -> Option<&Race> {
    measurement?.found()
}

fn plots(ui: &mut Ui, session: &Session, measurement: Option<&Measurement>, is_shown: fn(SamplerKind) -> bool) {
    let palette = Palette::of(ui);
    let race = race_of(measurement);
    let entries =
        Vec::from_iter(race.iter().flat_map(|race| &race.entries).filter(|entry| is_shown(entry.sampler)).copied());
    let Workload { race_samples, race_calls, .. } = session.training.workload();
    let diverged = if entries.iter().any(has_diverged) {
        " · a curve leaves out the numbers of calls at which its sampler diverges"
    } else {
        ""
    };
    progress_note(
        ui,
        session,
        measurement,
        &format!("{race_samples} samples each, from the same noise and with no guidance{diverged}"),
    );

    let x_span = [3.0, race_calls as f64 + 1.0];
    let blank = Chart { x_label: "network calls", x_span, x_log: true, log: true, legend: true, ..Chart::default() };
    figures(ui, 2, 2, |ui, index| {
        if index == 0 {
            let help = &format!(
                "The mean absolute gap to Heun's method with {} calls.",
                race.map_or(0, |race| race.solution_calls)
            );
            let series = curves(&entries, &palette, |entry| entry.error);
            Chart { title: "error against a many-step solution", help, series, ..blank.clone() }.show(ui);
        } else {
            let mut series = curves(&entries, &palette, |entry| entry.distance);
            series.extend(race.map(|race| {
                Series::new("real items", palette.muted, Mark::Dashed, x_span.map(|calls| [calls, race.floor]))
            }));
            let help = "Lower is better. Real items have a distance too, since they are only a sample.";
            Chart { title: "the samples' distance from real items", help, series, ..blank.clone() }.show(ui);
        }
    });
}
