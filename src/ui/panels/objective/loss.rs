//! The loss against t, beside the exact denoiser's.

use egui::Ui;

use super::provenance;
use crate::lab::evaluation::AtTime;
use crate::ui::draw::chart::{Chart, Mark, Series};
use crate::ui::draw::layout::{figures, paragraph};
use crate::ui::draw::theme::Palette;
use crate::ui::panels::schedule_plots::over_time;
use crate::ui::state::Session;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let (palette, images) = (Palette::of(ui), session.is_on_images());
    paragraph(
        ui,
        if images {
            "The exact denoiser of a set of images is a memoriser, and no ideal to aim for. On its training images its loss falls to 0, off a log scale, and on unseen ones it is far worse than the network, which has had to generalise."
        } else {
            "No network can do better on the training points than their exact denoiser, so its loss is the floor. The floor is above 0 because many x₀ could have led to the same xₜ. That is why the loss goes flat while the samples still improve."
        },
    );
    let held_out = session.data.as_ref().is_some_and(|data| data.held_out > 0);
    let curves = [
        (true, false, if images { "memoriser, training" } else { "floor: exact denoiser" }, true),
        (true, true, "memoriser, held-out", images && held_out),
        (false, false, "network, training", true),
        (false, true, "network, held-out", held_out),
    ];
    let profiles: Vec<_> = curves
        .into_iter()
        .filter(|curve| curve.3)
        .map(|(exact, held_out, name, _)| {
            let (colour, mark) = (
                if exact { palette.estimate } else { palette.state },
                if held_out { Mark::Dashed } else { Mark::Solid },
            );
            (name, colour, mark, session.loss_profile(exact, held_out))
        })
        .collect();
    let network = profiles.last().and_then(|profile| profile.3.as_deref());
    let items = network.and_then(|network| network.scores()).map_or(0, |scores| scores.bound.count);
    provenance(ui, session, network, &format!("{items} items at each t, measured again as it trains"));

    figures(ui, 2, 2, |ui, index| {
        let (schedule, experiment) = (&session.training.schedule, &session.training.experiment);
        let weight = |t| {
            if index == 0 {
                1.0
            } else {
                experiment.objective.weighting.weight(schedule, t, experiment.sampler.variance)
            }
        };
        let series = profiles.iter().map(|(name, colour, mark, profile)| {
            let times: &[AtTime] =
                profile.as_ref().and_then(|profile| profile.scores()).map_or(&[], |scores| &scores.times);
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
