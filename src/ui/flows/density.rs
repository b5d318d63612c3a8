//! The model's exact density, and its likelihood beside the bound.

use egui::{RichText, Ui};

use crate::diffusion::{Mean, Variance};
use crate::lab::measure::bound::{BoundSettings, Scores};
use crate::lab::measure::ode_density::OdeDensity;
use crate::lab::measure::ode_likelihood::OdeLikelihood;
use crate::lab::model::abilities::Task;
use crate::lab::{MeasurementKind, MeasurementRequest, MeasurementResult};
use crate::ui::figure::formula::formula;
use crate::ui::figure::panels::figures;
use crate::ui::objective::measuring::{measure_button, measured_split, progress_note, with_error};
use crate::ui::objective::{density_map, training_data};
use crate::ui::session::{Measurement, Session, Topic};
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::{self, Palette};

const ITEMS: usize = 200;

/// −log p and its bound, for the weights of `map`.
fn likelihoods(session: &Session, map: &Measurement, count: usize) -> [Option<Mean>; 2] {
    let times = (1..=session.training.schedule.timesteps()).rev().collect();
    let variance = session.training.experiment.bound_variance();
    let kinds = [
        (Topic::of::<OdeLikelihood>(), MeasurementKind::OdeLikelihood(count)),
        (Topic::second::<Scores>(), MeasurementKind::Scores(BoundSettings { count, times })),
    ];
    kinds.map(|(topic, kind)| {
        let request = MeasurementRequest { variance, kind, ..map.request.clone() };
        let measurement = session.measurements().beside(topic, request, map.is_cancelled())?;
        match measurement.result.as_ref().filter(|_| !measurement.is_cancelled())? {
            MeasurementResult::OdeLikelihood(OdeLikelihood(bits)) => Some(*bits),
            _ => measurement.found::<Scores>().map(|scores| scores.bound).filter(|_| !measurement.is_running()),
        }
    })
}

pub fn show(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    formula(
        ui,
        r"\log p(y_{\text{min}}) = \log N(y_{\text{max}}) + \textstyle\int \nabla\cdot\frac{y - \hat x_0}{\sigma}\,d\sigma",
        17.0,
    );
    paragraph(
        ui,
        "The ODE leaves nothing to chance, so the density at a moving point changes only as its neighbours spread out or crowd together. Adding that up from data to noise gives a density itself, and not a bound. The bound is on the chain with fresh noise, which is the same model only if the network is perfect.",
    );
    let split = measured_split(&session.data);
    let count = session.data.measurable().min(ITEMS);
    let obstacle = session.training.experiment.abilities().check(Task::BOUND).err();
    let controls = ui.horizontal_wrapped(|ui| {
        let map = measure_button(
            ui,
            session,
            Topic::of::<OdeDensity>(),
            "Measure",
            Variance::Beta,
            MeasurementKind::OdeDensity(()),
        );
        let means = map.as_ref().map_or([None; 2], |map| likelihoods(session, map, count));
        let is_cancelled = map.as_deref().is_some_and(Measurement::is_cancelled);
        let given = if session.data.has_classes() { "−log p(x₀ | class)" } else { "−log p(x₀)" };
        for ((name, colour), mean) in [(given, palette.state), ("the bound", palette.text)]
            .into_iter()
            .zip(means)
            .take(1 + usize::from(obstacle.is_none()))
        {
            let value = match mean {
                None if is_cancelled => "not measured".into(),
                mean => with_error(&mean.unwrap_or_default()),
            };
            let text = RichText::new(format!("{name} {value}"));
            ui.add(egui::Label::new(text.font(theme::bold(14.0)).color(colour)).extend());
        }
        ui.label("bits/dim");
        map
    });
    progress_note(
        ui,
        session,
        controls.inner.as_deref(),
        &obstacle.map_or_else(
            || format!("Both on the same {count} {split} items"),
            |error| format!("On {count} {split} items; {error}"),
        ),
    );
    figures(ui, 2, 2, |ui, index| {
        if index == 0 { density_map(ui, controls.inner.as_deref()) } else { training_data(ui, &session.data) }
    });
}
