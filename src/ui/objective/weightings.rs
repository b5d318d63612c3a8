//! The five weightings, and the share of the loss that each gives to each t.

use egui::Ui;

use super::{provenance, unseen};
use crate::diffusion::Variance;
use crate::ui::explore::schedule_plots::over_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::session::Session;
use crate::ui::settings::model::WEIGHTINGS;
use crate::ui::widgets::layout::{figures, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{note, segmented, tabs};

pub fn show(ui: &mut Ui, session: &mut Session, over_snr: &mut bool) {
    let palette = Palette::of(ui);
    paragraph(
        ui,
        "Every weighting is a weight wₜ on the same error, ‖ε − ε̂‖². A perfect network would not care which, but a small one spends itself where the loss is. Switch below, even while it trains.",
    );
    let mut experiment = session.training.experiment.clone();
    if tabs(ui, &mut experiment.objective.weighting, &WEIGHTINGS) {
        session.edit(experiment);
    }
    let profile = session.loss_profile(false);
    ui.horizontal_wrapped(|ui| {
        segmented(
            ui,
            over_snr,
            &[
                (false, "over t", ""),
                (true, "over log SNR", "log(ᾱₜ / (1 − ᾱₜ)), which means the same on every schedule."),
            ],
        );
        provenance(ui, session, profile.as_deref(), &format!("Shares use the error on {} data", unseen(session)));
    });
    let variance = match session.training.experiment.sampler.variance {
        Variance::Beta => "βₜ, as the sampler does",
        Variance::Posterior => "β̃ₜ, as the sampler does",
        Variance::Learned => "β̃ₜ, in place of the learned one",
    };
    note(ui, format!("The bound's weight takes σₜ² = {variance}."));
    let errors = profile
        .as_ref()
        .and_then(|profile| profile.profile()?.unseen())
        .map(|scores| scores.noise_errors(&session.training.schedule));

    figures(ui, 2, 2, |ui, index| {
        let schedule = &session.training.schedule;
        let experiment = &session.training.experiment;
        let last = schedule.timesteps();
        let series =
            (0..).zip(WEIGHTINGS).filter(|_| index == 0 || errors.is_some()).map(|(class, (weighting, name, _))| {
                let error = |t: usize| errors.as_ref().filter(|_| index == 1).map_or(1.0, |errors| errors[t - 1]);
                let value = |t| weighting.weight(schedule, t, experiment.sampler.variance) * error(t);
                let scale = if index == 0 { 1.0 } else { 100.0 / (1..=last).map(value).sum::<f64>() };
                let mark = if weighting == experiment.objective.weighting { Mark::Solid } else { Mark::Dashed };
                let mut series = Series::over_time(name, palette.class(class), mark, last, |t| scale * value(t));
                series
                    .points
                    .iter_mut()
                    .filter(|_| *over_snr)
                    .for_each(|point| point[0] = schedule.log_snr(point[0] as usize));
                series
            });
        let (title, help) = [
            ("weight wₜ", "The solid line is the weighting in use."),
            (
                "each step's share of the loss, in %",
                "wₜ times the network's error at t, over the sum of that for all t.",
            ),
        ][index];
        let chart = Chart { title, help, series: series.collect(), log: true, legend: true, ..Chart::default() };
        if !*over_snr {
            return over_time(ui, session, chart);
        }
        let x_span = [last, 1].map(|t| schedule.log_snr(t));
        let cursor = Some(schedule.log_snr(session.t().max(1)));
        if let Some(picked) = (Chart { x_label: "log SNR", x_span, cursor, ..chart }).show(ui) {
            session.seek((1..=last).take_while(|&t| schedule.log_snr(t) >= picked).count());
        }
    });
}
