//! The five weightings, and the share of the loss that each gives to each t.

use egui::Ui;

use super::measuring::{measured_split, progress_note};
use crate::diffusion::Variance;
use crate::lab::Chosen;
use crate::lab::measure::profile::Profile;
use crate::ui::explore::over_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::panels::figures;
use crate::ui::session::{Action, Session};
use crate::ui::settings::model::weightings;
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{note, segmented, tabs};

pub fn show(ui: &mut Ui, session: &Session) {
    paragraph(
        ui,
        "Every weighting is a weight wₜ on the same error, ‖ε − ε̂‖². A perfect network would not care which, but a small one spends itself where the loss is. Switch below, even while it trains.",
    );
    let mut experiment = session.training.experiment.clone();
    let offered = weightings(&experiment);
    if tabs(ui, &mut experiment.objective.weighting, &offered) {
        session.send(Action::Choose(Chosen::between(&session.training.experiment, &experiment)));
    }
    let profile = session.measurements().loss_profile(false);
    ui.horizontal_wrapped(|ui| {
        let mut over_snr = session.choices.objective.over_snr;
        segmented(
            ui,
            &mut over_snr,
            &[
                (false, "over t", ""),
                (true, "over log SNR", "log(ᾱₜ / (1 − ᾱₜ)), which means the same on every schedule."),
            ],
        );
        session.choose(|choices| choices.objective.over_snr = over_snr);
        progress_note(
            ui,
            session,
            profile.as_deref(),
            &format!("Shares use the error on {} data", measured_split(&session.data)),
        );
    });
    let variance = match session.training.experiment.sampler.variance {
        Variance::Beta => "βₜ, as the sampler does",
        Variance::Posterior => "β̃ₜ, as the sampler does",
        Variance::Learned => "β̃ₜ, in place of the learned one",
    };
    note(ui, format!("The bound's weight takes σₜ² = {variance}."));
    let errors = profile
        .as_ref()
        .and_then(|profile| profile.found::<Profile>()?.unseen())
        .map(|scores| scores.noise_errors(&session.training.schedule));

    figures(ui, 2, 2, |ui, index| {
        let palette = Palette::of(ui);
        let chart = if index == 0 {
            let help = "The solid line is the weighting in use.";
            Chart { title: "weight wₜ", help, series: curves(session, None, &palette), ..Chart::default() }
        } else {
            let help = "wₜ times the network's error at t, over the sum of that for all t.";
            let series = errors.as_ref().map_or_else(Vec::new, |errors| curves(session, Some(errors), &palette));
            Chart { title: "each step's share of the loss, in %", help, series, ..Chart::default() }
        };
        let chart = Chart { log: true, legend: true, ..chart };
        if session.choices.objective.over_snr {
            over_log_snr(ui, session, chart)
        } else {
            over_time(ui, session, chart)
        }
    });
}

/// Each weighting over t. Given the network's error at each t, it is that t's percentage of the loss instead.
fn curves(session: &Session, errors: Option<&[f64]>, palette: &Palette) -> Vec<Series> {
    let schedule = &session.training.schedule;
    let experiment = &session.training.experiment;
    let last = schedule.timesteps();
    let series = (0..).zip(weightings(experiment)).map(|(class, (weighting, name, _))| {
        let error = |t: usize| errors.map_or(1.0, |errors| errors[t - 1]);
        let value = |t| weighting.weight(schedule, t, experiment.sampler.variance) * error(t);
        let scale = if errors.is_some() { 100.0 / (1..=last).map(value).sum::<f64>() } else { 1.0 };
        let mark = if weighting == experiment.objective.weighting { Mark::Solid } else { Mark::Dashed };
        Series::over_time(name, palette.class(class), mark, last, |t| scale * value(t))
    });
    series.collect()
}

/// Shows a chart of functions of t with log SNR along its x axis.
fn over_log_snr(ui: &mut Ui, session: &Session, mut chart: Chart) {
    let schedule = &session.training.schedule;
    let last = schedule.timesteps();
    let log_snr = |t: usize| schedule.level(t).log_snr();
    for point in chart.series.iter_mut().flat_map(|series| &mut series.points) {
        point[0] = log_snr(point[0] as usize);
    }
    let cursor = Some(session.stage().level().log_snr().min(log_snr(1)));
    if let Some(picked) = (Chart { x_label: "log SNR", x_span: [last, 1].map(log_snr), cursor, ..chart }).show(ui) {
        session.send(Action::Seek((1..=last).take_while(|&t| log_snr(t) >= picked).count() as f64));
    }
}
