//! The four outputs, and how much each amplifies the network's error.

use egui::{RichText, Ui};

use crate::diffusion::{Level, Output, Schedule};
use crate::ui::explore::over_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::panels::figures;
use crate::ui::session::{Action, Session};
use crate::ui::settings::model::{outputs, weightings};
use crate::ui::widgets::layout::{paragraph, sentence};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note, selectable};

type Conversion = fn(Output, &Schedule, Level) -> [f64; 2];

const CONVERSIONS: [(&str, Conversion); 3] = [
    ("error in x̂₀ ÷ error in the output", Output::to_estimate),
    ("error in ε̂ ÷ error in the output", Output::to_noise),
    ("error in μ ÷ error in the output", Output::to_mean),
];

pub fn show(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    paragraph(
        ui,
        "Given xₜ, any one of ε, v, x₀ and μ fixes the other three, so all four outputs describe the same model. They differ in what a small mistake costs. Any weighting goes with any output; choose a pair to train it.",
    );
    egui::ScrollArea::horizontal().show(ui, |ui| pairs(ui, session));
    figures(ui, 3, 3, |ui, index| {
        let schedule = &session.training.schedule;
        let (title, convert) = CONVERSIONS[index];
        let series = (0..).zip(outputs(&session.training.experiment)).map(|(class, (output, name, _))| {
            let mark =
                if output == session.training.experiment.objective.raw_output() { Mark::Solid } else { Mark::Dashed };
            Series::over_time(name, palette.class(class), mark, schedule.timesteps(), |t| {
                convert(output, schedule, schedule.level(t))[1].abs()
            })
        });
        let help = "The factor on the network's output in this quantity. The solid line is what the last layer gives, which under a skip connection is v.";
        let chart = Chart { title, help, series: series.collect(), log: true, legend: true, ..Chart::default() };
        over_time(ui, session, chart);
    });
}

fn pairs(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let mut chosen = None;
    let schedule = &session.training.schedule;
    let experiment = &session.training.experiment;
    let narrow = ui.ctx().content_rect().width() < 620.0;
    let fault = if narrow { "poor" } else { "ill-conditioned" };
    let gap = if narrow { 4.0 } else { 8.0 };
    let width = if narrow { 48.0 } else { 84.0 };
    egui::Grid::new("pairs").spacing([gap, 1.0]).min_col_width(width).show(ui, |ui| {
        for name in std::iter::once("").chain(weightings(experiment).into_iter().map(|(_, name, _)| name)) {
            note(ui, name);
        }
        ui.end_row();
        for (output, output_name, help) in outputs(experiment) {
            ui.label(output_name).on_hover_text(help);
            for (weighting, name, _) in weightings(experiment) {
                // With a skip connection every row would be v's, so only ε and the model's own output keep theirs.
                let own = experiment.objective;
                let skip = own.has_skip() && (output == own.output || output == crate::diffusion::Output::Epsilon);
                let objective = crate::diffusion::Objective { output, weighting, skip, ..own };
                let warning = objective.warning(schedule, experiment.sampler.variance);
                let text = if warning.is_some() { fault } else { "sound" };
                let colour = if warning.is_some() { palette.noise } else { palette.estimate };
                let cell = selectable(
                    ui,
                    (output, weighting) == (own.output, own.weighting),
                    RichText::new(text).small().color(colour),
                );
                let help = warning
                    .map_or("Neither the weights nor the conversion is extreme.".into(), |warning| sentence(&warning));
                if cell.named(&format!("{output_name} with {name}"), &help).clicked() {
                    chosen = Some(crate::lab::Experiment { objective, ..experiment.clone() });
                }
            }
            ui.end_row();
        }
    });
    chosen.into_iter().for_each(|experiment| session.send(Action::Edit(experiment.into())));
}
