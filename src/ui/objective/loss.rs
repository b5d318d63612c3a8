//! The loss against t, beside the exact denoiser's.

use egui::Ui;

use super::provenance;
use crate::lab::Profile;
use crate::lab::measure::evaluation::{AtTime, Scores};
use crate::ui::explore::schedule_plots::over_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::session::{Measurement, Session};
use crate::ui::widgets::layout::{figures, paragraph};
use crate::ui::widgets::theme::Palette;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let palette = Palette::of(ui);
    let images = session.is_on_images();
    paragraph(
        ui,
        if images {
            "The exact denoiser of a set of images is a memoriser, and no ideal to aim for. On its training images its loss falls to 0, off a log scale, and on unseen ones it is far worse than the network, which has had to generalise."
        } else {
            "On average, no network can do better on the training points than their exact denoiser, so its loss is the floor. The floor is above 0 because many x₀ could have led to the same xₜ. That is why the loss goes flat while the samples still improve. Held-out points are other points, so by chance their curve can dip below it."
        },
    );
    let [exact, network] = [true, false].map(|exact| session.loss_profile(exact));
    let mut curves = Vec::new();
    if let Some(Profile { training, held_out }) = exact.as_deref().and_then(Measurement::profile) {
        let name = if images { "memoriser, training" } else { "floor: exact denoiser" };
        curves.extend(training.iter().map(|scores| (name, palette.estimate, Mark::Band, scores)));
        curves.extend(held_out.iter().map(|scores| ("memoriser, held-out", palette.estimate, Mark::Dashed, scores)));
    }
    if let Some(Profile { training, held_out }) = network.as_deref().and_then(Measurement::profile) {
        curves.extend(training.iter().map(|scores| ("network, training", palette.state, Mark::Solid, scores)));
        curves.extend(held_out.iter().map(|scores| ("network, held-out", palette.state, Mark::Dashed, scores)));
    }
    let draws = curves.iter().map(|curve| curve.3.bound.count).min().unwrap_or(0);
    provenance(ui, session, network.as_deref(), &format!("{draws} draws at each t, measured again as it trains"));

    figures(ui, 2, 2, |ui, index| {
        let schedule = &session.training.schedule;
        let experiment = &session.training.experiment;
        let weight = |t| {
            if index == 0 {
                1.0
            } else {
                experiment.objective.weighting.weight(schedule, t, experiment.sampler.variance)
            }
        };
        let series = curves.iter().map(|(name, colour, mark, Scores { times, .. })| {
            // An error within the rounding of f32 is none.
            let error = |at: &AtTime| {
                Some(at.noise_error.value).filter(|error| *error > 1e-12 * schedule.log_snr(at.t).exp()).unwrap_or(0.0)
            };
            Series::new(*name, *colour, *mark, times.iter().map(|at| [at.t as f64, weight(at.t) * error(at)]))
        });
        let (title, help) = [
            ("squared error of the noise", "The mean of (ε − ε̂)², whatever the network outputs."),
            ("weighted loss", "The same error times wₜ. Its mean over t is what training lowers."),
        ][index];
        let chart = Chart {
            title,
            help,
            series: series.collect(),
            log: index == 0 || images,
            legend: true,
            ..Chart::default()
        };
        over_time(ui, session, chart);
    });
}
