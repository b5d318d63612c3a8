//! What a learned variance has learned.

use egui::Ui;

use super::bound::banded;
use super::{provenance, unseen};
use crate::diffusion::Variance;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::formula;
use crate::ui::session::{Session, Topic};
use crate::ui::widgets::layout::{figures, paragraph};
use crate::ui::widgets::primary_button;
use crate::ui::widgets::theme::Palette;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let palette = Palette::of(ui);
    formula(ui, r"\log\sigma_t^2 = f\,\log\beta_t + (1-f)\,\log\tilde\beta_t", 18.0);
    paragraph(
        ui,
        "β̃ₜ is the right variance when xₜ gives x₀ away, and βₜ when the data is itself noise. A second output can choose f between 0 and 1 for each value, trained on the bound's terms with the mean held fixed (Nichol and Dhariwal, 2021). The two ends differ only in the last few steps, so t is on a log scale here.",
    );
    let learned = session.learned_variance();
    let mut experiment = session.training.experiment.clone();
    if experiment.objective.learned_variance {
        let profile = session.measurements.get(Topic::Loss { exact: false });
        provenance(ui, session, profile.as_deref(), &format!("The mean f on {} data", unseen(session)));
    } else if primary_button(
        ui,
        "Learn the variance",
        150.0,
        "Start a new model that has the second output. Then press Train.",
    ) {
        experiment.set_variance(Variance::Learned);
        session.edit(experiment);
    }
    let times = learned.map_or_else(Vec::new, |scores| scores.times);
    figures(ui, 2, 2, |ui, index| {
        let schedule = &session.training.schedule;
        let last = session.training.schedule.timesteps();
        let value = |t, share| if index == 0 { schedule.variance_between(t, share) } else { share };
        let mut series = vec![
            Series::over_time("βₜ", palette.noise, Mark::Solid, last, |t| value(t, 1.0)),
            Series::over_time("β̃ₜ, with β̃₂ at t = 1", palette.state, Mark::Dashed, last, |t| value(t, 0.0)),
        ];
        if index == 0 && !times.is_empty() {
            series.push(Series::new(
                "learned",
                palette.estimate,
                Mark::Dots,
                times.iter().map(|at| [at.t as f64, value(at.t, at.variance_share.value)]),
            ));
        } else if !times.is_empty() {
            series.extend(banded("learned", palette.estimate, &times, |at| at.variance_share));
        }
        let (title, help) = [
            ("variance σₜ²", "The learned variance at its mean f."),
            ("its place between the two, f", "0 is β̃ₜ and 1 is βₜ. It starts at ½."),
        ][index];
        let x_span = [last as f64, 1.0];
        let cursor = Some(session.t().max(1) as f64);
        let chart = Chart {
            title,
            help,
            x_label: "t",
            x_span,
            x_log: true,
            log: index == 0,
            legend: true,
            series,
            cursor,
            ..Chart::default()
        };
        chart.show(ui).into_iter().for_each(|t| session.seek(t.round() as usize));
    });
}
