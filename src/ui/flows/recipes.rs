//! Every recipe's schedule and weight, in DDPM's terms.

use egui::{Color32, Ui};

use crate::lab::Experiment;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::panels::figures;
use crate::ui::session::Training;
use crate::ui::settings::model::RECIPES;
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::Palette;

const LOG_SNR_REACH: f64 = 11.0;
const MOST_POINTS: usize = 80;

/// ᾱ over t/T, and the weight on the noise's error for each unit of log SNR.
fn curves(name: &str, colour: Color32, mark: Mark, experiment: &Experiment) -> [Series; 2] {
    let schedule = experiment.build_schedule().expect("recipes and open models are sound");
    let last = schedule.timesteps();
    let slots = experiment.time_slots(&schedule);
    let weight =
        |t| experiment.objective.weighting.weight(&schedule, t, experiment.sampler.variance) * slots.emphasis(t);
    let density = |t: usize| {
        let [before, after] = [-0.5, 0.5].map(|offset| (t as f64 + offset).clamp(1.0, last as f64));
        let width = (schedule.at_time(before).log_snr() - schedule.at_time(after).log_snr()) / (after - before);
        [schedule.level(t).log_snr(), weight(t) / last as f64 / width]
    };
    let mark = if last <= MOST_POINTS && mark == Mark::Solid { Mark::Dots } else { mark };
    let signal = Series::over_time(name, colour, mark, last, |t| schedule.alpha_bar(t));
    let densities =
        signal.points.iter().map(|point| density(point[0] as usize)).filter(|point| point[0].abs() < LOG_SNR_REACH);
    [
        Series::new(name, colour, mark, signal.points.iter().map(|&[t, alpha_bar]| [t / last as f64, alpha_bar])),
        Series::new(name, colour, mark, densities),
    ]
}

pub fn show(ui: &mut Ui, training: &Training) {
    let palette = Palette::of(ui);
    paragraph(
        ui,
        "Every recipe mixes data with Gaussian noise, and trains a network whose output fixes a guess at that noise. So each can be written as DDPM is: a curve ᾱ, and a weight on the noise's squared error. What sets them apart is which noise levels they spend their effort on.",
    );
    let own = &training.experiment;
    let mut all = vec![curves("your model", palette.muted, Mark::Band, own)];
    for (class, (recipe, name, _)) in (0..).zip(RECIPES) {
        let experiment = recipe.map(|recipe| Experiment::for_shape(&own.data, training.origin.shape, recipe));
        all.extend(experiment.map(|experiment| curves(name, palette.class(class), Mark::Solid, &experiment)));
    }
    figures(ui, 2, 2, |ui, index| {
        let series = all.iter().map(|both| both[index].clone()).collect();
        let chart = if index == 0 {
            Chart {
                title: "signal left, ᾱ",
                help: "ᾱ = 1/(1 + σ²), and a flow has σ = τ/(1 − τ).",
                x_label: "t/T",
                x_span: [1.0, 0.0],
                ..Chart::default()
            }
        } else {
            let help = "The weight wₜ, times how often t is drawn, for each unit of log SNR. It does not depend on how a schedule numbers its steps. Training rounds each t's chance to a whole number of slots, which is not drawn.";
            Chart {
                title: "weight on the noise's error",
                help,
                x_label: "log SNR, from noise to data",
                x_span: [-LOG_SNR_REACH, LOG_SNR_REACH],
                log: true,
                ..Chart::default()
            }
        };
        Chart { series, legend: true, ..chart }.show(ui);
    });
}
