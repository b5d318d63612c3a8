//! ᾱₜ, the variances and the loss weights, over the same t as the stage.

use egui::Ui;

use super::coordinates::letters;
use crate::diffusion::{Coordinates, Stride, TimeDraw};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::tinted;
use crate::ui::session::{Action, Direction, Session};
use crate::ui::settings::model::weightings;
use crate::ui::widgets::label_of;
use crate::ui::widgets::theme::Palette;

pub const PLOTS: [fn(&mut Ui, &Session); 3] = [signal, variances, weights];

/// A chart over the session's t, which moves the cursor when dragged.
pub fn over_time(ui: &mut Ui, session: &Session, chart: Chart) {
    let last = session.training.schedule.timesteps() as f64;
    let cursor = Some(session.stage().level().time);
    if let Some(t) = (Chart { x_label: "t", x_span: [last, 0.0], cursor, ..chart }).show(ui) {
        session.send(Action::Seek(t));
    }
}

/// The same with t on a logarithmic axis, which gives the last steps room.
pub fn over_log_time(ui: &mut Ui, session: &Session, chart: Chart) {
    let x_span = [session.training.schedule.timesteps() as f64, 1.0];
    let cursor = Some(session.stage().level().time).filter(|&t| t >= 1.0);
    if let Some(t) =
        (Chart { x_label: "t, on a log scale", x_span, x_log: true, legend: true, cursor, ..chart }).show(ui)
    {
        session.send(Action::Seek(t));
    }
}

fn signal(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let schedule = &session.training.schedule;
    let last = schedule.timesteps();
    let mut series = vec![Series::over_time("ᾱₜ", palette.estimate, Mark::Solid, last, |t| schedule.alpha_bar(t))];
    let mut symbol = tinted(palette.estimate, r"\bar\alpha_t");
    let coordinates = session.choices.coordinates;
    let (title, tex, help) = match coordinates {
        Coordinates::Preserving => {
            ("signal left", "", "The share of the data's variance that is left at t. The rest is noise.")
        }
        Coordinates::Exploding => {
            ("signal left, and noise", r"\sigma_t", "σ is the noise in y = x₀ + σε. The same level has ᾱ = 1/(1 + σ²).")
        }
        Coordinates::Straight => (
            "signal left, and flow time",
            r"\tau_t",
            "τ is the place on the line z = (1 − τ)x₀ + τε. The same level has ᾱ = (1 − τ)²/((1 − τ)² + τ²).",
        ),
    };
    if coordinates != Coordinates::Preserving {
        series.push(Series::over_time(letters(coordinates)[1], palette.noise, Mark::Solid, last, |t| {
            coordinates.clock(schedule.level(t))
        }));
        symbol += &format!(r",\,{}", tinted(palette.noise, tex));
    }
    let log = coordinates == Coordinates::Exploding;
    over_time(ui, session, Chart { title, symbol: &symbol, help, series, log, ..Chart::default() });
}

fn variances(ui: &mut Ui, session: &Session) {
    let learned = session.measurements().learned_variance();
    let palette = Palette::of(ui);
    let schedule = &session.training.schedule;
    let [t, s] = session.stage().stride();
    let mut series = vec![
        Series::over_time("βₜ", palette.noise, Mark::Solid, schedule.timesteps(), |t| schedule.beta(t)),
        Series::over_time("β̃ₜ", palette.state, Mark::Dashed, schedule.timesteps(), |t| {
            schedule.posterior_variance(t)
        }),
    ];
    let mut symbol = format!(r"{},\,{}", tinted(palette.noise, r"\beta_t"), tinted(palette.state, r"\tilde\beta_t"));
    if let Some(scores) = learned {
        let points =
            scores.times.iter().map(|at| [at.t as f64, schedule.variance_between(at.t, at.variance_share.value)]);
        series.push(Series::new("learned σₜ²", palette.estimate, Mark::Dots, points));
        symbol += &format!(r",\,{}", tinted(palette.estimate, r"\sigma_t^2"));
    }
    if t.time - s.time > 1.0 && session.choices.direction == Direction::Reverse {
        let stride = Stride::between(t, s);
        series.push(Series::new(
            format!("β of the stride to {s}"),
            palette.noise,
            Mark::Rings,
            [[t.time, stride.beta]],
        ));
        series.push(Series::new(
            format!("β̃ of the stride to {s}"),
            palette.state,
            Mark::Dots,
            [[t.time, stride.posterior_variance]],
        ));
    }
    let help = "βₜ is the variance that forward step t adds, and β̃ₜ that of the step back when x₀ is known. Marks show the same two for the current stride.";
    over_time(
        ui,
        session,
        Chart { title: "step variances", symbol: &symbol, help, series, log: true, ..Chart::default() },
    );
}

fn weights(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let schedule = &session.training.schedule;
    let experiment = &session.training.experiment;
    let mut series = Vec::from_iter(weightings(experiment).into_iter().map(|(weighting, name, _)| {
        let in_use = weighting == experiment.objective.weighting;
        let colour = if in_use { palette.mean } else { palette.muted };
        let mark = if in_use { Mark::Solid } else { Mark::Faint };
        Series::over_time(name, colour, mark, schedule.timesteps(), |t| {
            weighting.weight(schedule, t, experiment.sampler.variance)
        })
    }));
    let is_uneven = matches!(experiment.optimiser.times, TimeDraw::Rising | TimeDraw::LogNormal);
    if is_uneven {
        let slots = experiment.time_slots(schedule);
        let weight =
            |t| slots.emphasis(t) * experiment.objective.weighting.weight(schedule, t, experiment.sampler.variance);
        series.push(Series::over_time(
            "times how often t is drawn",
            palette.mean,
            Mark::Dashed,
            schedule.timesteps(),
            weight,
        ));
    }
    let help = "The weight on ‖ε − ε̂‖² at each t, whatever the network outputs. The other weightings are in grey.";
    let symbol = &tinted(palette.mean, "w_t");
    let remark = &format!(
        "{}: {}{}",
        if session.training.source.is_some() { " in fine-tuning" } else { "" },
        label_of(&weightings(experiment), &experiment.objective.weighting),
        if is_uneven { format!(", {}", experiment.optimiser.times) } else { String::new() }
    );
    over_time(ui, session, Chart { title: "weight", symbol, remark, help, series, log: true, ..Chart::default() });
}
