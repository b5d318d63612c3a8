//! The choice of a figure, and why a model may not have it.

use egui::Ui;

use super::{branches, interpolation, progression, rate};
use crate::lab::measure::Measure as _;
use crate::lab::measure::branches::Branches;
use crate::lab::measure::interpolation::Interpolation;
use crate::lab::measure::progression::Progression;
use crate::lab::measure::rate_distortion::RateDistortion;
use crate::ui::item_options::ItemOptions;
use crate::ui::session::{PaperFigure, Session};
use crate::ui::widgets::layout::{paragraph, sentence};
use crate::ui::widgets::{Choice, Named as _};

const FIGURES: [Choice<PaperFigure>; 4] = [
    (
        PaperFigure::Progression,
        "Progressive x̂₀",
        "Figure 6 of Ho et al.: the outline comes first, and the details last.",
    ),
    (PaperFigure::Branches, "One xₜ, many samples", "Figure 7 of Ho et al.: what is already decided at each t."),
    (PaperFigure::Interpolation, "Interpolation", "Figure 8 of Ho et al.: two images, mixed at a t of your choice."),
    (PaperFigure::Rate, "Rate and distortion", "Figure 5 of Ho et al.: how much of the image each bit buys."),
];

fn obstacle(figure: PaperFigure, session: &Session) -> Option<String> {
    let training = &session.training;
    if ItemOptions::of(training.origin.shape).lie_on_a_plane {
        return Some("The paper's figures are of images. Choose a set of images, such as mnist.".into());
    }
    let task = match figure {
        PaperFigure::Progression => Progression::TASK,
        PaperFigure::Branches => Branches::TASK,
        PaperFigure::Interpolation => Interpolation::TASK,
        PaperFigure::Rate => RateDistortion::TASK,
    };
    if let Err(error) = training.experiment.abilities().check(task) {
        return Some(sentence(&error.to_string()));
    }
    let data = &session.data;
    let lacks_images = task.needs_items() && data.is_absent() && !data.awaits_samples();
    lacks_images.then(|| data.why_absent("This figure", &training.experiment.data))
}

/// A button for each figure. Returns any that is pressed.
pub fn choose(ui: &mut Ui, session: Option<&Session>, shown: Option<PaperFigure>) -> Option<PaperFigure> {
    let mut pressed = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::Vec2::splat(2.0);
        ui.weak("The paper's figures: ");
        for (figure, label, help) in FIGURES {
            let obstacle = session.and_then(|session| obstacle(figure, session));
            let button = ui.add_enabled(obstacle.is_none(), egui::Button::selectable(shown == Some(figure), label));
            if button.named(label, obstacle.as_deref().unwrap_or(help)).clicked() {
                pressed = Some(figure);
            }
        }
    });
    pressed
}

pub fn show(ui: &mut Ui, session: &Session, figure: PaperFigure) {
    if let Some(obstacle) = obstacle(figure, session) {
        return paragraph(ui, obstacle);
    }
    match figure {
        PaperFigure::Progression => progression::show(ui, session),
        PaperFigure::Branches => branches::show(ui, session),
        PaperFigure::Interpolation => interpolation::show(ui, session),
        PaperFigure::Rate => rate::show(ui, session),
    }
}
