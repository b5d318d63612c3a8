//! The forward chain's measured mean and variance, on top of the closed form's.

use egui::{Ui, vec2};

use super::schedule_plots::over_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::session::{Session, Slot};
use crate::ui::widgets::note;
use crate::ui::widgets::theme::Palette;

const MEASURED_FRAMES: usize = 17;

pub fn show(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let schedule = &session.training.schedule;
    let level = session.stage().level();
    let mut series = vec![
        Series::over_time("mean ÷ x₀: √ᾱₜ", palette.estimate, Mark::Solid, schedule.timesteps(), |t| {
            schedule.level(t).signal()
        }),
        Series::over_time("variance: 1 − ᾱₜ", palette.noise, Mark::Solid, schedule.timesteps(), |t| {
            schedule.level(t).noise_variance()
        }),
    ];
    let mut here = vec![("predicted", [level.signal(), level.noise_variance()])];
    for (slot, mark, name) in [(Slot::Forward, Mark::Rings, "one jump"), (Slot::Beside, Mark::Dots, "step by step")] {
        let Some(chain) = session.jobs.chain(slot) else { continue };
        let measured = (0..chain.frames.len()).step_by(chain.timeline.visits.len().div_ceil(MEASURED_FRAMES));
        let points =
            measured.flat_map(|index| chain.moments(index).map(|moment| [chain.frames[index].level.time, moment]));
        series.push(Series::new(name, palette.text, mark, points));
        here.extend(
            chain
                .computed_index(session.stage().cursor())
                .filter(|&index| chain.frames[index].level == level)
                .map(|index| (name, chain.moments(index))),
        );
    }
    let help = "Lines are the closed form. Marks are measured on the two chains.";
    let chart = Chart { title: "mean and variance of xₜ", help, series, legend: true, ..Chart::default() };
    ui.allocate_ui(vec2(ui.available_width(), 172.0), |ui| over_time(ui, session, chart));
    for (name, [mean, variance]) in here {
        note(ui, format!("mean {mean:.3} x₀, variance {variance:.3}: {name}"));
    }
}
