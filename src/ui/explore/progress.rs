//! How training is going: the samples' quality, and the loss over its floor.

use egui::{Ui, vec2};

use super::quality;
use crate::lab::model::abilities::Task;
use crate::lab::recent_loss;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::numbers::number;
use crate::ui::session::{Action, Session};
use crate::ui::widgets::theme::Palette;

/// Each point of the curve is the mean of some steps: this share of those before it, or up to eight.
const SMOOTHING: f64 = 0.15;

/// In `height` in all, unless that leaves the plot too little.
pub fn show(ui: &mut Ui, session: &Session, height: f32) {
    let top = ui.cursor().top();
    quality::show(ui, session);
    let height = (height - (ui.cursor().top() - top)).clamp(125.0, 300.0);
    ui.allocate_ui(vec2(ui.available_width(), height), |ui| loss(ui, session));
}

fn smoothed(losses: &[f32]) -> Vec<[f64; 2]> {
    let mut points = Vec::new();
    let mut start = 0;
    loop {
        let end = start + (1 + (SMOOTHING * start as f64) as usize).max((losses.len() / 30).min(8));
        let Some(span) = losses.get(start..end) else { return points };
        points.push([
            (start + 1 + end) as f64 / 2.0,
            span.iter().copied().map(f64::from).sum::<f64>() / span.len() as f64,
        ]);
        start = end;
    }
}

fn loss(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let has_floor = session.data.is_real() && session.training.experiment.abilities().can(Task::EXACT_DENOISER);
    let floor = (has_floor && session.training.step() > 0).then(|| session.measurements().loss_floor()).flatten();
    let training = &session.training;
    let x_span = [1.0, training.log.losses.len().max(10) as f64];
    let mut series = vec![Series::new("training", palette.text, Mark::Solid, smoothed(&training.log.losses))];
    if let Some(floor) = floor {
        series.push(Series::new(
            format!("floor, about {}", number(floor, 2)),
            palette.estimate,
            Mark::Dashed,
            x_span.map(|step| [step, floor]),
        ));
    }
    let remark = &recent_loss(&training.log.losses)
        .map_or(if training.running { "" } else { ": press Train" }.into(), |loss| format!(" {}", number(loss, 3)));
    let help = "The network's weighted squared error, averaged over recent steps. No network can stay below the floor, because xₜ never fully determines its noise. To reach it, one would have to memorise the training set.";
    let steps = training.previews.steps();
    let cursor = steps
        .get(training.previews.index())
        .filter(|&&step| session.stage().is_live() && step > 0)
        .map(|&step| step.into());
    let chart = Chart {
        title: "loss",
        remark,
        help,
        x_label: "training step",
        x_span,
        x_log: true,
        log: true,
        legend: true,
        series,
        cursor,
        ..Chart::default()
    };
    if let Some(step) = chart.show(ui).filter(|_| steps.len() > 1) {
        session
            .send(Action::ShowPreview(steps.iter().rposition(|&taken| f64::from(taken) <= 1.25 * step).unwrap_or(0)));
    }
}
