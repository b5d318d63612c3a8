//! The loss against t, beside the exact denoiser's.

use egui::Ui;

use super::item_pages::ItemPages;
use super::measuring::progress_note;
use crate::lab::Profile;
use crate::lab::training::scores::{AtTime, Scores};
use crate::ui::explore::over_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::panels::figures;
use crate::ui::session::{Measurement, Provenance, Session};
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::Palette;

pub fn show(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let pages = ItemPages::of(&session.data);
    let is_training_data = session.data.provenance == Provenance::Training;
    let without_data = "The network's error at each t. This model came without its training data, so there is no exact denoiser to set beside it.";
    paragraph(ui, if is_training_data { pages.loss_text } else { without_data });
    let exact = is_training_data.then(|| session.measurements().loss_profile(true)).flatten();
    let network = session.measurements().loss_profile(false);
    let [training_name, held_out_name] = match session.data.provenance {
        Provenance::Training => ["network, training", "network, held-out"],
        Provenance::Supplied => ["network, your images", "network, held-out"],
        Provenance::OwnSamples => ["network, its own samples"; 2],
    };
    let mut curves = Vec::new();
    if let Some(Profile { training, held_out }) = exact.as_deref().and_then(Measurement::found) {
        let name = pages.exact_loss_name;
        curves.extend(training.iter().map(|scores| (name, palette.estimate, Mark::Band, scores)));
        curves.extend(held_out.iter().map(|scores| ("memoriser, held-out", palette.estimate, Mark::Dashed, scores)));
    }
    if let Some(Profile { training, held_out }) = network.as_deref().and_then(Measurement::found) {
        curves.extend(training.iter().map(|scores| (training_name, palette.state, Mark::Solid, scores)));
        curves.extend(held_out.iter().map(|scores| (held_out_name, palette.state, Mark::Dashed, scores)));
    }
    let draws = curves.iter().map(|(.., scores)| scores.bound.count).min().unwrap_or(0);
    let again = if session.training.is_as_imported() { "" } else { ", measured again as it trains" };
    progress_note(ui, session, network.as_deref(), &format!("{draws} draws at each t{again}"));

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
                Some(at.noise_error.value)
                    .filter(|error| *error > 1e-12 * schedule.level(at.t).log_snr().exp())
                    .unwrap_or(0.0)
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
            log: index == 0 || pages.weighted_loss_is_log,
            legend: true,
            ..Chart::default()
        };
        over_time(ui, session, chart);
    });
}
