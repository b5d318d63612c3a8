//! The Objective tab: what the model optimises, one page a question.

mod bound;
mod decoder;
mod likelihood;
mod loss;
mod outputs;
mod schedules;
mod variance;
mod weightings;

use std::sync::Arc;

use egui::Ui;

use crate::diffusion::Variance;
use crate::lab::MeasurementKind;
use crate::ui::figure::numbers::count;
use crate::ui::session::{Measurement, Session, Topic};
use crate::ui::view::Page;
use crate::ui::widgets::layout::warning;
use crate::ui::widgets::{Choice, button, note, primary_button, segmented, tabs};

const PAGES: [Choice<Page>; 8] = [
    (Page::Bound, "The bound", "The variational bound, term by term."),
    (Page::Loss, "Loss by t", "Where the network errs, and how little it could."),
    (Page::Weightings, "Weightings", "The five loss weights, and where each puts the loss."),
    (Page::Outputs, "Outputs", "Four things that the network can predict."),
    (Page::Decoder, "Decoder", "The last step, from a Gaussian to pixel levels."),
    (Page::Likelihood, "Likelihood", "How far the bound is from the likelihood itself."),
    (Page::Variance, "Learned variance", "Letting the network choose σₜ²."),
    (Page::Schedules, "Schedules", "Try schedules without touching the model."),
];

#[derive(Default)]
pub struct ObjectiveTab {
    /// The σₜ² to measure with, if the reader has chosen one.
    variance: Option<Variance>,
    /// The held-out item that the decoder and the likelihood look at.
    item: usize,
    pixel: Option<usize>,
    over_snr: bool,
    schedules: schedules::Schedules,
}

impl ObjectiveTab {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, page: &mut Page) {
        tabs(ui, page, &PAGES);
        ui.separator();
        self.page(ui, session, *page);
    }

    pub fn page(&mut self, ui: &mut Ui, session: &mut Session, page: Page) {
        if !session.is_ready() {
            note(ui, format!("Loading {}…", session.training.experiment.data));
            return;
        }
        self.variance.take_if(|variance| session.training.experiment.objective.check_variance(*variance).is_err());
        match page {
            Page::Bound => bound::show(ui, session, self),
            Page::Loss => loss::show(ui, session),
            Page::Weightings => weightings::show(ui, session, &mut self.over_snr),
            Page::Outputs => outputs::show(ui, session),
            Page::Decoder => decoder::show(ui, session, self),
            Page::Likelihood => likelihood::show(ui, session, self),
            Page::Variance => variance::show(ui, session),
            Page::Schedules => self.schedules.show(ui, session),
        }
    }

    fn variance(&self, session: &Session) -> Variance {
        self.variance.unwrap_or(session.training.experiment.bound_variance())
    }

    fn choose_variance(&mut self, ui: &mut Ui, session: &Session) {
        let mut variance = self.variance(session);
        ui.label("σₜ² =");
        if segmented(ui, &mut variance, crate::ui::settings::sampler::variances(&session.training.experiment)) {
            self.variance = Some(variance);
        }
    }
}

/// A long measurement with its button. It starts by itself when the question is new, and on newer
/// weights only when asked.
pub fn job(
    ui: &mut Ui,
    session: &mut Session,
    topic: Topic,
    label: &str,
    (variance, kind): (Variance, MeasurementKind),
) -> Option<Arc<Measurement>> {
    let last = session.measurements.get(topic);
    let mut wanted = last.as_ref().is_none_or(|last| (last.request.variance, &last.request.kind) != (variance, &kind));
    if !last.is_some_and(|last| last.is_running()) {
        wanted |= primary_button(ui, label, 116.0, "Measure again, on the newest weights.");
    } else if button(ui, "Cancel", "Stop, and keep what has been measured.") {
        session.cancel(topic);
    }
    if let Some(request) = session.measurement_request(variance, kind).filter(|_| wanted) {
        session.measure(topic, request);
    }
    session.measurements.get(topic)
}

/// Says how far a measurement has come and whose it is, or why it failed.
pub fn provenance(ui: &mut Ui, session: &Session, measurement: Option<&Measurement>, progress: &str) {
    let Some((measurement, step)) = measurement.and_then(|measurement| Some((measurement, measurement.step()?))) else {
        note(ui, "Fetching the weights…");
        return;
    };
    if let Some(failure) = &measurement.failure {
        return warning(ui, failure);
    }
    let weights =
        if step == 0 { "untrained weights".into() } else { format!("averaged weights of step {}", count(step)) };
    let now = session.training.step();
    let since = if now == step { String::new() } else { format!(" (the model is now at step {})", count(now)) };
    note(ui, format!("{progress}{} · {weights}{since}", if measurement.is_running() { "…" } else { "" }));
}

/// What the items of a measurement are.
fn unseen(session: &Session) -> &'static str {
    if session.data.as_ref().is_some_and(|data| data.held_out > 0) { "held-out" } else { "training" }
}

/// What the bound is on, in TeX. Items are scored with their true class given.
fn likelihood_tex(session: &Session) -> &'static str {
    if session.has_classes() { r"p_\theta(x_0\mid\text{class})" } else { r"p_\theta(x_0)" }
}
