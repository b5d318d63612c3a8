use egui::Ui;

use super::decoder::DecoderPage;
use super::measuring::MeasureChoices;
use super::schedules::SchedulesPage;
use super::{bound, likelihood, loss, outputs, variance, weightings};
use crate::lab::model::abilities::Task;
use crate::ui::session::Session;
use crate::ui::view::Page;
use crate::ui::widgets::layout::{paragraph, sentence};
use crate::ui::widgets::{Choice, note, tabs};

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
    choices: MeasureChoices,
    /// Whether the weightings are plotted over log SNR, in place of t.
    over_snr: bool,
    decoder: DecoderPage,
    schedules: SchedulesPage,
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
        if let Err(error) = session.training.experiment.abilities().check(Task::BOUND_IN_DETAIL)
            && page != Page::Schedules
        {
            return paragraph(ui, sentence(&error.to_string()));
        }
        self.choices.drop_unusable_variance(session);
        match page {
            Page::Bound => bound::show(ui, session, &mut self.choices),
            Page::Loss => loss::show(ui, session),
            Page::Weightings => weightings::show(ui, session, &mut self.over_snr),
            Page::Outputs => outputs::show(ui, session),
            Page::Decoder => self.decoder.show(ui, session, &mut self.choices),
            Page::Likelihood => likelihood::show(ui, session, &mut self.choices),
            Page::Variance => variance::show(ui, session),
            Page::Schedules => self.schedules.show(ui, session),
        }
    }
}
