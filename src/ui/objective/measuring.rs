//! What the pages share to ask for a measurement, and to say what it is of.

use std::sync::Arc;

use egui::{Color32, Ui};

use crate::diffusion::{Mean, Output, Variance};
use crate::lab::MeasurementKind;
use crate::lab::training::scores::AtTime;
use crate::ui::figure::chart::{Mark, Series};
use crate::ui::figure::numbers::{count, number};
use crate::ui::session::{Data, Measurement, Provenance, Session, Topic};
use crate::ui::settings::sampler::variances;
use crate::ui::widgets::layout::warning;
use crate::ui::widgets::{button, note, primary_button, segmented};

/// The σₜ² to measure with. The user's choice may be of an earlier model, which learned its variance.
pub fn chosen_variance(session: &Session) -> Variance {
    let experiment = &session.training.experiment;
    let chosen = session.choices.objective.variance;
    chosen
        .filter(|&variance| experiment.objective.check_variance(variance).is_ok())
        .unwrap_or(experiment.bound_variance())
}

pub fn choose_variance(ui: &mut Ui, session: &Session) {
    let mut variance = chosen_variance(session);
    ui.label("σₜ² =");
    if segmented(ui, &mut variance, variances(&session.training.experiment)) {
        session.choose(|choices| choices.objective.variance = Some(variance));
    }
}

pub fn choose_item(ui: &mut Ui, session: &Session) {
    if button(ui, "Another item", "Look at the next item.") {
        session.choose(|choices| choices.objective.item += 1);
    }
}

/// A long measurement with its button. It starts by itself when what is asked for changes, and on newer weights
/// only when the button is pressed.
pub fn measure_button(
    ui: &mut Ui,
    session: &Session,
    topic: Topic,
    label: &str,
    variance: Variance,
    kind: MeasurementKind,
) -> Option<Arc<Measurement>> {
    let last = session.jobs.measurement(topic).cloned();
    let mut wanted = last.as_ref().is_none_or(|last| (last.request.variance, &last.request.kind) != (variance, &kind));
    // These two call the network at every t, which takes a large one many minutes.
    wanted &=
        !(session.training.is_large() && matches!(kind, MeasurementKind::Scores(_) | MeasurementKind::LogWeights(_)));
    if !last.is_some_and(|last| last.is_running()) {
        wanted |= primary_button(ui, label, 116.0, "Measure again, on the newest weights.");
    } else if button(ui, "Cancel", "Stop, and keep what has been measured.") {
        session.measurements().stop(topic);
    }
    if let Some(request) = session.measurements().request(variance, kind).filter(|_| wanted) {
        session.measurements().start(topic, request);
    }
    session.jobs.measurement(topic).cloned()
}

/// Says how far a measurement has come and which weights it is of, or why it failed.
pub fn progress_note(ui: &mut Ui, session: &Session, measurement: Option<&Measurement>, progress: &str) {
    let Some((measurement, step)) = measurement.and_then(|measurement| Some((measurement, measurement.step()?))) else {
        note(ui, why_unmeasured(session));
        return;
    };
    if let Some(failure) = &measurement.failure {
        return warning(ui, failure);
    }
    let weights = weights_name(session, step);
    let now = session.training.step();
    let since = if now == step { String::new() } else { format!(" (the model is now at step {})", count(now)) };
    let cancelled = if measurement.is_cancelled() { "Cancelled · " } else { "" };
    let running = if measurement.is_running() { "…" } else { "" };
    note(ui, format!("{cancelled}{progress}{running} · {weights}{since}"));
}

pub fn weights_name(session: &Session, step: u32) -> String {
    session.training.first_weights(step).map_or(format!("averaged weights of step {}", count(step)), Into::into)
}

fn why_unmeasured(session: &Session) -> String {
    let training = &session.training;
    if session.data.awaits_samples() {
        session.data.why_absent("This", "")
    } else if training.is_large() && training.newest.is_some() {
        let calls = count(training.schedule.timesteps() as u64);
        format!(
            "Each image takes {calls} calls of this large network, as long as a chain of all T steps. So this waits for its button."
        )
    } else {
        "Fetching the weights…".into()
    }
}

/// Says why a network that gives x₀ itself has so large a bound.
pub fn output_note(ui: &mut Ui, session: &Session) {
    if session.training.experiment.objective.raw_output() == Output::X0 {
        note(
            ui,
            "This network gives x₀ itself, and cannot copy xₜ as closely as the last steps ask. So those cost many bits. Output v costs far fewer.",
        );
    }
}

/// Which items a measurement is made on.
pub fn measured_split(data: &Data) -> &'static str {
    match data.provenance {
        Provenance::OwnSamples => "self-sampled",
        _ if data.held_out > 0 => "held-out",
        Provenance::Supplied => "supplied",
        Provenance::Training => "training",
    }
}

/// What the bound is on, in TeX. Items are scored with their true class given.
pub fn likelihood_tex(data: &Data) -> &'static str {
    if data.has_classes() { r"p_\theta(x_0\mid\text{class})" } else { r"p_\theta(x_0)" }
}

/// A mean over t, between faint lines at one standard error.
pub fn with_error_band(name: &str, colour: Color32, times: &[AtTime], mean: impl Fn(&AtTime) -> Mean) -> Vec<Series> {
    let line = |name: &str, mark: Mark, errors: f64| {
        let points = times.iter().map(|at| [at.t as f64, mean(at).value + errors * mean(at).error().unwrap_or(0.0)]);
        Series::new(name, colour, mark, points)
    };
    vec![line("", Mark::Faint, -1.0), line("", Mark::Faint, 1.0), line(name, Mark::Solid, 0.0)]
}

pub fn with_error(mean: &Mean) -> String {
    match mean.error() {
        _ if mean.count == 0 => "…".into(),
        Some(error) => format!("{} ± {}", number(mean.value, 4), number(error, 2)),
        None => number(mean.value, 4),
    }
}
