//! The forward chain's measured mean and variance, on top of the closed form's.

use egui::{Ui, vec2};

use super::schedule_plots::over_time;
use crate::ui::draw::chart::{Chart, Mark, Series};
use crate::ui::draw::theme::Palette;
use crate::ui::draw::widgets::note;
use crate::ui::state::Session;

const MEASURED_FRAMES: usize = 17;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let (palette, schedule, t) = (Palette::of(ui), &session.training.schedule, session.t());
    let mut series = vec![
        Series::over_time("mean ÷ x₀: √ᾱₜ", palette.estimate, Mark::Solid, schedule.timesteps(), |t| {
            schedule.signal(t)
        }),
        Series::over_time("variance: 1 − ᾱₜ", palette.noise, Mark::Solid, schedule.timesteps(), |t| {
            schedule.noise_variance(t)
        }),
    ];
    let mut here = vec![("predicted", [schedule.signal(t), schedule.noise_variance(t)])];
    for (slot, mark, name) in
        [(&session.films.forward, Mark::Rings, "one jump"), (&session.films.beside, Mark::Dots, "step by step")]
    {
        let Some(film) = &slot.film else { continue };
        let measured = (0..film.frames.len()).step_by(film.times.len().div_ceil(MEASURED_FRAMES));
        let points = measured.flat_map(|index| film.moments(index).map(|moment| [film.times[index] as f64, moment]));
        series.push(Series::new(name, palette.text, mark, points));
        here.extend(
            film.computed_index_at(t).filter(|&index| film.times[index] == t).map(|index| (name, film.moments(index))),
        );
    }
    let help = "Lines are the closed form. Marks are measured on the two chains.";
    let chart = Chart { title: "mean and variance of xₜ", help, series, legend: true, ..Chart::default() };
    ui.allocate_ui(vec2(ui.available_width(), 220.0), |ui| over_time(ui, session, chart));
    for (name, [mean, variance]) in here {
        note(ui, format!("mean {mean:.3} x₀, variance {variance:.3}: {name}"));
    }
}
