//! Paths through time: the reverse SDE's, the ODE's, and the lines that a flow is trained on.

use egui::{Color32, Ui};

use super::time_space::TimeSpace;
use crate::compute::random::{Purpose, Stream};
use crate::diffusion::Coordinates;
use crate::ui::explore::coordinates::COORDINATES;
use crate::ui::figure::numbers::count;
use crate::ui::figure::panels::figures;
use crate::ui::figure::pictures;
use crate::ui::session::{ChainFrames, Session, Slot};
use crate::ui::widgets::layout::{paragraph, sentence};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, note, segmented, tabs};

const SDE_PATHS: usize = 7;
const SMOOTH_PATHS: usize = 45;
const LINE_POINTS: usize = 40;

pub fn sde_and_ode(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    paragraph(
        ui,
        "The reverse SDE adds noise as it follows the score. The ODE adds none, and follows the score half as fast. Their paths are nothing alike, yet at every time both have the density of the noised data, which is the shading.",
    );
    controls(ui, session, &[true, false]);
    figures(ui, 2, 2, |ui, index| match index {
        0 => chain(ui, session, true, "reverse SDE", palette.noise),
        _ => chain(ui, session, false, "probability-flow ODE", palette.text),
    });
}

pub fn lines_and_paths(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    paragraph(
        ui,
        "Training joins each item to its own noise, and in a flow's coordinates those joins are straight lines. They cross, so the network can only learn their mean velocity at each place. Its paths therefore bend, and in the whole plane never meet.",
    );
    if session.choices.coordinates != Coordinates::Straight
        && button(ui, "Show them straight", "Switch to a flow's coordinates.")
    {
        session.choose(|choices| choices.coordinates = Coordinates::Straight);
    }
    controls(ui, session, &[false]);
    figures(ui, 2, 2, |ui, index| match index {
        0 => lines(ui, session, palette.noise),
        _ => chain(ui, session, false, "the network's paths (marginal)", palette.text),
    });
}

/// Also asks for the chains, with noise or without.
fn controls(ui: &mut Ui, session: &Session, chains: &[bool]) {
    ui.horizontal_wrapped(|ui| {
        session.choose(|choices| {
            segmented(
                ui,
                &mut choices.flows.axis,
                &[(0, "first axis", "The plane's horizontal axis."), (1, "second axis", "The plane's vertical axis.")],
            );
            if ui.available_size_before_wrap().x > 440.0 {
                segmented(ui, &mut choices.coordinates, &COORDINATES);
            } else {
                ui.end_row();
                tabs(ui, &mut choices.coordinates, &COORDINATES);
            }
        })
    });
    let steps = Vec::from_iter(
        chains.iter().filter_map(|&noisy| session.paths(noisy).map(|chain| (chain.training_step(), chain.count()))),
    );
    let Some(&(step, samples)) = steps.first() else { return drop(note(ui, "Fetching the weights…")) };
    let model = step.map_or("the exact denoiser".into(), |step| format!("the weights of step {}", count(step)));
    note(
        ui,
        format!(
            "Paths are by {model}. At each right edge, the outline is where {samples} of them end, over the data in blue."
        ),
    );
}

fn along_axis(values: &[f32], axis: usize) -> Vec<f64> {
    values.iter().skip(axis).step_by(2).map(|&value| value.into()).collect()
}

fn time_space(session: &Session) -> TimeSpace<'_> {
    let shown = &session.data.shown;
    let class = shown.labels.as_ref().zip(session.choices.class);
    let mut data = along_axis(&shown.values(0..shown.count()), session.choices.flows.axis);
    if let Some((labels, class)) = class {
        data =
            data.into_iter().zip(labels.iter()).filter(|(_, label)| **label == class).map(|(value, _)| value).collect();
    }
    TimeSpace { schedule: &session.training.schedule, coordinates: session.choices.coordinates, data }
}

fn chain(ui: &mut Ui, session: &Session, noisy: bool, title: &str, colour: Color32) {
    let Some(chain) = session.jobs.chain(Slot::Paths { noisy }).filter(|chain| chain.is_complete()) else {
        let failure =
            session.jobs.chain(Slot::Paths { noisy }).and_then(|chain: &ChainFrames| chain.failure.as_deref());
        return match failure {
            Some(failure) => paragraph(ui, sentence(failure)),
            None => pictures::placeholder(ui.painter(), ui.max_rect(), "Computing…", &Palette::of(ui)),
        };
    };
    let figure = time_space(session);
    let ends = along_axis(&chain.frames[chain.frames.len() - 1].x.items(0..chain.count()), session.choices.flows.axis);
    let canvas = figure.draw(ui, title, &ends, colour);
    for item in 0..if noisy { SDE_PATHS } else { SMOOTH_PATHS } {
        let points = chain
            .frames
            .iter()
            .map(|frame| figure.point(frame.level, frame.x.items(item..item + 1)[session.choices.flows.axis].into()));
        canvas.line(points, if item == 0 { (2.0, colour) } else { (1.1, colour.gamma_multiply(0.5)) });
    }
}

fn lines(ui: &mut Ui, session: &Session, colour: Color32) {
    let figure = time_space(session);
    let canvas = figure.draw(ui, "training's lines (conditional paths)", &figure.data, colour);
    let stream = Stream::new(session.training.experiment.seed, Purpose::Forward, 0);
    for (item, clean) in (0..).zip(figure.data.iter().step_by((figure.data.len() / SMOOTH_PATHS) | 1)) {
        let noise = stream.normal_pair(item)[session.choices.flows.axis];
        let levels = (0..=LINE_POINTS).map(|index| figure.level(index as f64 / LINE_POINTS as f64));
        canvas.line(
            levels.map(|level| figure.point(level, level.signal() * clean + level.noise() * noise)),
            (1.1, colour.gamma_multiply(0.6)),
        );
    }
}
