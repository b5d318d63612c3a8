//! What a learned variance has learned.

use egui::Ui;

use super::measuring::{measured_split, progress_note, with_error_band};
use crate::diffusion::Variance;
use crate::lab::Chosen;
use crate::lab::measure::profile::Profile;
use crate::lab::training::scores::AtTime;
use crate::ui::explore::over_log_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::formula;
use crate::ui::figure::panels::figures;
use crate::ui::session::{Action, Session, Topic};
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::primary_button;
use crate::ui::widgets::theme::Palette;

pub fn show(ui: &mut Ui, session: &Session) {
    formula(ui, r"\log\sigma_t^2 = f\,\log\beta_t + (1-f)\,\log\tilde\beta_t", 18.0);
    paragraph(
        ui,
        "β̃ₜ is the right variance when xₜ gives x₀ away, and βₜ when the data is itself noise. A second output can choose f between 0 and 1 for each value, trained on the bound's terms with the mean held fixed (Nichol and Dhariwal, 2021). The two ends differ only in the last few steps, so t is on a log scale here.",
    );
    let learned = session.measurements().learned_variance();
    let mut experiment = session.training.experiment.clone();
    if experiment.objective.learned_variance {
        let profile = session.jobs.measurement(Topic::of::<Profile>()).cloned();
        progress_note(
            ui,
            session,
            profile.as_deref(),
            &format!("The mean f on {} data", measured_split(&session.data)),
        );
    } else if primary_button(
        ui,
        "Learn the variance",
        150.0,
        "Start a new model that has the second output. Then press Train.",
    ) {
        experiment.set_variance(Variance::Learned);
        session.send(Action::Choose(Chosen::between(&session.training.experiment, &experiment)));
    }
    let times = learned.map_or_else(Vec::new, |scores| scores.times);
    figures(ui, 2, 2, |ui, index| [variances, shares][index](ui, session, &times));
}

/// The two fixed variances. `value` is what to plot at a t for a share f.
fn ends(session: &Session, palette: &Palette, value: impl Fn(usize, f64) -> f64) -> Vec<Series> {
    let last = session.training.schedule.timesteps();
    vec![
        Series::over_time("βₜ", palette.noise, Mark::Solid, last, |t| value(t, 1.0)),
        Series::over_time("β̃ₜ, with β̃₂ at t = 1", palette.state, Mark::Dashed, last, |t| value(t, 0.0)),
    ]
}

fn variances(ui: &mut Ui, session: &Session, times: &[AtTime]) {
    let palette = Palette::of(ui);
    let variance = |t, share| session.training.schedule.variance_between(t, share);
    let mut series = ends(session, &palette, variance);
    if !times.is_empty() {
        let points = times.iter().map(|at| [at.t as f64, variance(at.t, at.variance_share.value)]);
        series.push(Series::new("learned", palette.estimate, Mark::Dots, points));
    }
    let help = "The learned variance at its mean f.";
    over_log_time(ui, session, Chart { title: "variance σₜ²", help, series, log: true, ..Chart::default() });
}

fn shares(ui: &mut Ui, session: &Session, times: &[AtTime]) {
    let palette = Palette::of(ui);
    let mut series = ends(session, &palette, |_, share| share);
    if !times.is_empty() {
        series.extend(with_error_band("learned", palette.estimate, times, |at| at.variance_share));
    }
    let help = "0 is β̃ₜ and 1 is βₜ. It starts at ½.";
    over_log_time(ui, session, Chart { title: "its place between the two, f", help, series, ..Chart::default() });
}
