use egui::Ui;

use super::{bound, decoder, likelihood, loss, outputs, paper, schedules, variance, weightings};
use crate::lab::model::abilities::Task;
use crate::ui::banner::session_or_note;
use crate::ui::session::{ModelSlot, PaperFigure, Session};
use crate::ui::view::Page;
use crate::ui::widgets::layout::{paragraph, sentence};
use crate::ui::widgets::{Choice, tabs};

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

const PAPER_PAGES: [(Page, PaperFigure); 4] = [
    (Page::Progressive, PaperFigure::Progression),
    (Page::Branches, PaperFigure::Branches),
    (Page::Interpolation, PaperFigure::Interpolation),
    (Page::Rate, PaperFigure::Rate),
];

fn paper_figure(page: Page) -> Option<PaperFigure> {
    PAPER_PAGES.into_iter().find(|(own, _)| *own == page).map(|(_, figure)| figure)
}

pub fn show(ui: &mut Ui, model: &ModelSlot, chosen: &mut Page) {
    tabs(ui, chosen, &PAGES);
    let pressed = paper::choose(ui, model.session(), paper_figure(*chosen));
    *chosen = PAPER_PAGES.into_iter().find(|(_, figure)| Some(*figure) == pressed).map_or(*chosen, |(page, _)| page);
    ui.separator();
    if let Some(session) = session_or_note(ui, model) {
        page(ui, session, *chosen);
    }
}

pub fn page(ui: &mut Ui, session: &Session, page: Page) {
    if let Some(figure) = paper_figure(page) {
        return paper::show(ui, session, figure);
    }
    if let Err(error) = session.training.experiment.abilities().check(Task::BOUND_IN_DETAIL)
        && page != Page::Schedules
    {
        return paragraph(ui, sentence(&error.to_string()));
    }

    match page {
        Page::Bound => bound::show(ui, session),
        Page::Loss => loss::show(ui, session),
        Page::Weightings => weightings::show(ui, session),
        Page::Outputs => outputs::show(ui, session),
        Page::Decoder => decoder::show(ui, session),
        Page::Likelihood => likelihood::show(ui, session),
        Page::Variance => variance::show(ui, session),
        Page::Progressive | Page::Branches | Page::Interpolation | Page::Rate => {}
        Page::Schedules => {
            session.choose(|choices| schedules::show(ui, &session.data, &mut choices.objective.schedule))
        }
    }
}
