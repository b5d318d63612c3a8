//! What the figures share: how they are sampled, their controls, and the words for both.

use std::sync::Arc;

use egui::Ui;

use crate::data::Classes;
use crate::diffusion::Variance;
use crate::lab::MeasurementKind;
use crate::lab::measure::Listed;
use crate::lab::measure::figure_chains::{FigureChains, FigureSize};
use crate::ui::figure::numbers::{number, steps};
use crate::ui::objective::measuring::{measure_button, weights_name};
use crate::ui::session::{Measurement, Session, Topic};
use crate::ui::widgets::{Choice, button, segmented};

const SIZES: [Choice<Option<FigureSize>>; 2] = [
    (Some(FigureSize::Small), "small", "Few images, for a large network or a slow device."),
    (Some(FigureSize::Full), "full", "More images, which take five to ten times as long."),
];

/// As on the stage.
pub fn usual_chains(session: &Session) -> FigureChains {
    let choices = &session.choices;
    FigureChains {
        sampler: session.training.experiment.sampler,
        classes: choices.classes(),
        guide: choices.guide(&session.training),
        draws: choices.paper.draws,
        size: choices.paper.size,
    }
}

/// With the one class that the user has chosen, or else none, as in the paper. A network that must be told one is told
/// `otherwise`.
pub fn chains_of_one_class(session: &Session, otherwise: u32) -> FigureChains {
    let class = session.choices.class.or(session.training.needs_a_class().then_some(otherwise));
    FigureChains { classes: class.map_or(Classes::None, Classes::Only), ..usual_chains(session) }
}

/// Asks for a figure, with the buttons that cancel it and choose its size. `more` adds the figure's own controls.
pub fn show<M: Listed>(
    ui: &mut Ui,
    session: &Session,
    (variance, kind): (Variance, MeasurementKind),
    size_of: fn(&M) -> FigureSize,
    more: impl FnOnce(&mut Ui),
) -> Option<Arc<Measurement>> {
    let row = ui.horizontal_wrapped(|ui| {
        let measurement = measure_button(ui, session, Topic::of::<M>(), "Draw again", variance, kind);
        let mut size = session.choices.paper.size.or(measurement.as_ref().and_then(|it| it.found()).map(size_of));
        if segmented(ui, &mut size, &SIZES) {
            session.choose(|choices| choices.paper.size = size);
        }
        more(ui);
        measurement
    });
    row.inner
}

pub fn new_noise(ui: &mut Ui, session: &Session) {
    if button(ui, "Other noise", "The same figure, from other random numbers.") {
        session.choose(|choices| choices.paper.draws = choices.paper.draws.wrapping_add(1));
    }
}

/// The sampler, the class and the guidance.
pub fn describe(session: &Session, FigureChains { sampler, classes, guide, .. }: &FigureChains) -> String {
    let names = &session.data.info.classes;
    let class = match *classes {
        _ if names.is_empty() => String::new(),
        Classes::None => ", with no class given".into(),
        Classes::Only(class) => format!(", with class {} given", names[class as usize]),
        Classes::Shares | Classes::InTurn => ", with each sample's class given".into(),
    };
    let is_guided = sampler.guidance != 1.0 && (guide.is_some() || (!names.is_empty() && *classes != Classes::None));
    let guidance = if is_guided { format!(", and guidance {}", number(sampler.guidance, 2)) } else { String::new() };
    format!("{} sampler, {} in a whole chain{class}{guidance}", sampler.kind.rule().label, steps(sampler.steps))
}

/// What a saved figure says under it.
pub fn caption(session: &Session, measurement: &Measurement, what: &str, how: &str) -> String {
    let weights = weights_name(session, measurement.step().unwrap_or(0));
    format!("{what} {how} · {} · {weights}.", session.training.origin.data)
}
