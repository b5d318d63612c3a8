use egui::Ui;

use super::schedule::SchedulePage;
use crate::ui::banner::session_or_note;

use super::{density, inversion, noise, paths, recipes, solvers, straighten};
use crate::diffusion::Coordinates;
use crate::lab::measure::Measure as _;
use crate::lab::measure::ode_likelihood::OdeLikelihood;
use crate::lab::model::abilities::Task;
use crate::ui::item_options::ItemOptions;
use crate::ui::session::{ModelSlot, Provenance, Session};
use crate::ui::view::FlowsPage;
use crate::ui::widgets::layout::{paragraph, sentence};
use crate::ui::widgets::{Choice, Named as _};

const PAGES: [Choice<FlowsPage>; 9] = [
    (FlowsPage::Paths, "SDE and ODE", "Two kinds of path with the same density at every time."),
    (FlowsPage::Lines, "Lines and paths", "What a flow is trained on, and what it then does."),
    (FlowsPage::Straighten, "Straighten", "Reflow and optimal transport: straighter paths need fewer steps."),
    (FlowsPage::Noise, "Drag the noise", "Move the noise, and watch its sample follow."),
    (FlowsPage::Solvers, "Solvers", "Every sampler's error against its calls of the network."),
    (FlowsPage::Density, "Exact density", "The model's own density, and its likelihood beside the bound."),
    (FlowsPage::Inversion, "Inversion", "From data to noise and back."),
    (FlowsPage::Recipes, "Recipes", "DDPM, score matching, EDM and flow matching on the same axes."),
    (FlowsPage::Schedule, "Your schedule", "Draw a schedule and train on it, or have it learned."),
];

#[derive(Default)]
pub struct FlowsTab {
    schedule: SchedulePage,
}

/// Why the page has nothing to show of this model, if so.
fn obstacle(page: FlowsPage, session: &Session) -> Option<String> {
    let abilities = session.training.experiment.abilities().on_shape(session.training.origin.shape);
    let task = match page {
        FlowsPage::Paths => Some(Task::REVERSE_SDE),
        FlowsPage::Lines => Some(Task::TRAINING_LINES),
        _ => None,
    };
    if let Some(error) = task.and_then(|task| abilities.check(task).err()) {
        return Some(sentence(&format!("{error}. Straighten shows its paths")));
    }
    match page {
        FlowsPage::Paths | FlowsPage::Lines if !ItemOptions::of(session.training.origin.shape).lie_on_a_plane => {
            Some("This view has one axis for the state, so it is for points only. Choose a set of points.".into())
        }
        FlowsPage::Density if let Err(error) = abilities.check(OdeLikelihood::TASK) => {
            Some(sentence(&error.to_string()))
        }
        FlowsPage::Recipes if session.training.source.is_some() => Some(
            "This model's files do not say how it was trained, so it has no recipe to set beside the others.".into(),
        ),
        FlowsPage::Schedule | FlowsPage::Straighten if session.training.source.is_some() => Some(
            "This page trains a new model from the open one's recipe, and this model was trained elsewhere.".into(),
        ),
        FlowsPage::Recipes | FlowsPage::Schedule | FlowsPage::Straighten | FlowsPage::Noise => None,
        FlowsPage::Solvers if session.data.provenance == Provenance::OwnSamples => {
            Some("This page compares samples with real images, and this model came without data. Open some.".into())
        }
        _ => session.data.is_absent().then(|| session.data.why_absent("This page", &session.training.experiment.data)),
    }
}

impl FlowsTab {
    pub fn show(&mut self, ui: &mut Ui, model: &ModelSlot, page: &mut FlowsPage) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = egui::Vec2::splat(2.0);
            for (choice, label, help) in PAGES {
                let obstacle = model.session().and_then(|session| obstacle(choice, session));
                let button = ui.add_enabled(obstacle.is_none(), egui::Button::selectable(*page == choice, label));
                if button.named(label, obstacle.as_deref().unwrap_or(help)).clicked() {
                    *page = choice;
                    if let Some(session) = model.session().filter(|_| choice == FlowsPage::Lines) {
                        session.choose(|choices| choices.coordinates = Coordinates::Straight);
                    }
                }
            }
        });
        ui.separator();
        if let Some(session) = session_or_note(ui, model) {
            self.page(ui, session, *page);
        }
    }

    pub fn page(&mut self, ui: &mut Ui, session: &Session, page: FlowsPage) {
        if let Some(obstacle) = obstacle(page, session) {
            return paragraph(ui, obstacle);
        }
        match page {
            FlowsPage::Straighten => straighten::show(ui, session),
            FlowsPage::Noise => noise::show(ui, session),
            FlowsPage::Paths => paths::sde_and_ode(ui, session),
            FlowsPage::Lines => paths::lines_and_paths(ui, session),
            FlowsPage::Solvers => solvers::show(ui, session),
            FlowsPage::Density => density::show(ui, session),
            FlowsPage::Inversion => inversion::show(ui, session),
            FlowsPage::Recipes => recipes::show(ui, &session.training),
            FlowsPage::Schedule => self.schedule.show(ui, session),
        }
    }
}
