//! The bits that have been sent by each t, and the error of x̂₀ that they buy.

use egui::Ui;

use super::controls;
use crate::lab::MeasurementKind;
use crate::lab::measure::rate_distortion::{RateDistortion, RatePoint};
use crate::ui::explore::over_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::numbers::number;
use crate::ui::figure::panels::captioned_figures;
use crate::ui::objective::measuring::{choose_variance, chosen_variance, measured_split, output_note, progress_note};
use crate::ui::session::Session;
use crate::ui::settings::sampler::variances;
use crate::ui::widgets::label_of;
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::Palette;

const WHAT: &str = "An image is sent as its chain of states, from t = T down. The rate is the bits sent by t, and the distortion is the root mean square error of x̂₀ there, in pixel levels of 0 to 255.";

pub fn show(ui: &mut Ui, session: &Session) {
    paragraph(ui, WHAT);
    let variance = chosen_variance(session);
    let asked = (variance, MeasurementKind::RateDistortion(session.choices.paper.size));
    let measurement =
        controls::show(ui, session, asked, |it: &RateDistortion| it.size, |ui| choose_variance(ui, session));
    let found = measurement.as_deref().and_then(|measurement| measurement.found::<RateDistortion>());
    let how = found.map_or_else(|| "Starting".into(), |found| describe(session, found));
    progress_note(ui, session, measurement.as_deref(), &how);
    output_note(ui, session);
    let Some((measurement, found)) = measurement.as_deref().zip(found) else { return };

    let how = format!("{how} · σₜ² = {}", label_of(variances(&session.training.experiment), &variance));
    let caption = controls::caption(session, measurement, WHAT, &how);
    captioned_figures(ui, "Rate against distortion", &caption, 3, 3, |ui, index| {
        chart(ui, session, &found.points, index)
    });
}

fn describe(session: &Session, RateDistortion { measured, items, points, decoder, .. }: &RateDistortion) -> String {
    let given = if session.data.has_classes() { ", with their classes given" } else { "" };
    let progress = format!("{measured} of {items} {} images{given}", measured_split(&session.data));
    let Some(last) = points.last() else { return progress };
    let times = if points.len() == session.training.schedule.timesteps() {
        "every t".into()
    } else {
        format!("{} values of t, with the rate interpolated between them", points.len())
    };
    format!(
        "{progress}, at {times} · x₁ takes {} bits/dim, and the exact pixels {} more",
        number(last.rate, 3),
        number(*decoder, 3)
    )
}

fn chart(ui: &mut Ui, session: &Session, points: &[RatePoint], index: usize) {
    let palette = Palette::of(ui);
    let curve = |name, colour, mark, place: fn(&RatePoint) -> [f64; 2]| {
        vec![Series::new(name, colour, mark, points.iter().map(place))]
    };
    match index {
        0 => {
            let series = curve("distortion", palette.estimate, Mark::Solid, |at| [at.t as f64, at.distortion]);
            let help = "How far x̂₀ is from the image, once xₜ has arrived.";
            over_time(ui, session, Chart { title: "distortion, in levels", help, series, ..Chart::default() });
        }
        1 => {
            let series = curve("rate", palette.state, Mark::Solid, |at| [at.t as f64, at.rate]);
            let help = "The prior term, and the terms of the steps that lead to xₜ.";
            over_time(ui, session, Chart { title: "rate, in bits/dim", help, series, ..Chart::default() });
        }
        _ => {
            let chart = Chart {
                title: "distortion against rate",
                help: "Each dot is one t.",
                x_label: "rate, in bits/dim",
                x_span: [0.0, points.last().map_or(1.0, |last| last.rate)],
                series: curve("distortion", palette.estimate, Mark::Dots, |at| [at.rate, at.distortion]),
                ..Chart::default()
            };
            chart.show(ui);
        }
    }
}
