//! The forward chain's measured mean and variance, on top of the closed form's.

use egui::{Ui, vec2};

use crate::ui::draw::chart::{Chart, Mark, Series};
use crate::ui::draw::numbers::number;
use crate::ui::draw::theme::Palette;
use crate::ui::draw::widgets::note;
use crate::ui::state::Session;

const MEASURED_FRAMES: usize = 17;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let (palette, schedule) = (Palette::of(ui), &session.training.schedule);
    let curve = |colour, value: &dyn Fn(usize) -> f64| Series {
        points: (0..=schedule.timesteps()).map(|t| [t as f64, value(t)]).collect(),
        colour,
        mark: Mark::Solid,
    };
    let mut series =
        vec![curve(palette.estimate, &|t| schedule.signal(t)), curve(palette.noise, &|t| schedule.noise_variance(t))];
    let mut here = Vec::new();
    for (slot, mark, name) in
        [(&session.films.forward, Mark::Rings, "one jump"), (&session.films.beside, Mark::Dots, "step by step")]
    {
        let Some(film) = &slot.film else { continue };
        let moments: Vec<_> = (0..film.frames.len())
            .step_by(film.times.len().div_ceil(MEASURED_FRAMES))
            .map(|index| (film.times[index], film.moments(index)))
            .collect();
        series.extend([0, 1].map(|which| Series {
            points: moments.iter().map(|(t, moments)| [*t as f64, moments[which]]).collect(),
            colour: palette.text,
            mark,
        }));
        here.extend(
            film.computed_index_at(session.t())
                .filter(|&index| film.times[index] == session.t())
                .map(|index| (name, film.moments(index))),
        );
    }
    note(
        ui,
        "Predicted: the mean as a multiple of x₀, √ᾱₜ (green), and the variance about it, 1 − ᾱₜ (orange). Measured: by one jump (rings) and step by step (dots).",
    );
    let chart = Chart {
        id: "forward check",
        x_label: "t",
        x_span: [schedule.timesteps() as f64, 0.0],
        log: false,
        series,
        cursor: Some(session.t() as f64),
    };
    let describe = |t: f64| {
        format!(
            "t = {t:.0}\n√ᾱₜ = {}\n1 − ᾱₜ = {}",
            number(schedule.signal(t.round() as usize), 4),
            number(schedule.noise_variance(t.round() as usize), 4)
        )
    };
    let picked = ui.allocate_ui(vec2(ui.available_width(), 170.0), |ui| chart.show(ui, describe)).inner;

    let predicted = ("predicted", [schedule.signal(session.t()), schedule.noise_variance(session.t())]);
    for (name, [mean, variance]) in std::iter::once(predicted).chain(here) {
        note(ui, format!("mean {mean:.3} x₀, variance {variance:.3}: {name}"));
    }
    picked.into_iter().for_each(|t| session.seek(t.round() as usize));
}
