//! A lesson's stage, with only the formula or the controls that the lesson is about.

use egui::{RichText, Ui};

use super::list::Above;
use crate::ui::explore::{ExploreTab, forward_check, forward_formula, subtitle};
use crate::ui::figure::numbers::number;
use crate::ui::session::{Action, Session};
use crate::ui::view::{Region, Tab, View};
use crate::ui::widgets::{Choice, note, segmented, theme};

/// The forward chain's measured mean and variance.
const CHECK_HEIGHT: f32 = 230.0;

/// In `height` in all, where there is width for that.
pub fn stage(ui: &mut Ui, explore: &mut ExploreTab, session: &Session, above: Above, height: f32) {
    let top = ui.cursor().top();
    let is_stepwise = session.choices.overlays.stepwise;
    let title = |ui: &mut Ui, text: &str| drop(ui.label(RichText::new(text).font(theme::bold(14.0))));
    match above {
        Above::Jump => {
            title(ui, "Forward: data dissolves into noise");
            forward_formula::show(ui, session, session.stage().level(), None);
        }
        Above::Example => {
            title(ui, "A training example. Orange is its noise, and purple the network's guess");
            let example = session.stage().example().map(|(example, _)| example);
            let level =
                example.as_ref().map_or(session.stage().level(), |example| session.training.schedule.level(example.t));
            forward_formula::show(ui, session, level, example.as_ref().map(|example| (example, 0)));
        }
        Above::Title(text) => {
            let level = session.stage().level();
            title(ui, &if level.is_data() { text.into() } else { format!("{text}: σ = {}", number(level.sigma(), 2)) });
            note(ui, subtitle(session));
        }
        Above::Guidance => guidance(ui, session),
        Above::Distances => explore.memorisation(ui, session),
    }
    let mut regions = vec![Region::Transport];
    regions.extend((above == Above::Jump && !is_stepwise).then_some(Region::Filmstrip));
    let view = View { tab: Tab::Lessons, embedded: Some(regions), ..View::default() };
    let room = height - (ui.cursor().top() - top) - if is_stepwise { CHECK_HEIGHT } else { 0.0 };
    explore.stage(ui, session, &view, room.clamp(260.0, (ui.available_width() + 130.0).max(260.0)), false);
    if is_stepwise {
        forward_check::show(ui, session);
    }
}

fn guidance(ui: &mut Ui, session: &Session) {
    const WEIGHTS: [Choice<f64>; 5] = [(0.0, "0", ""), (1.0, "1", ""), (2.0, "2", ""), (3.0, "3", ""), (6.0, "6", "")];
    const STEPS: [Choice<usize>; 3] = [(4, "4", ""), (10, "10", ""), (25, "25", "")];
    let mut experiment = session.training.experiment.clone();
    ui.horizontal_wrapped(|ui| {
        ui.label("g =");
        segmented(ui, &mut experiment.sampler.guidance, &WEIGHTS);
        ui.label("steps");
        segmented(ui, &mut experiment.sampler.steps, &STEPS);
    });
    note(ui, subtitle(session));
    if experiment != session.training.experiment {
        session.send(Action::Edit(experiment.into()));
    }
}
