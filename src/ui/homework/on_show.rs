//! What a pin is of: the tab on show, with the models behind it.

use std::sync::Arc;

use crate::lab::Frozen;
use crate::lab::measure::bound::Scores;
use crate::lab::measure::branches::Branches;
use crate::lab::measure::interpolation::Interpolation;
use crate::lab::measure::inversion::Inversion;
use crate::lab::measure::likelihood::LogWeights;
use crate::lab::measure::ode_likelihood::OdeLikelihood;
use crate::lab::measure::progression::Progression;
use crate::lab::measure::race::Race;
use crate::lab::measure::rate_distortion::RateDistortion;
use crate::ui::break_it::OpenDemo;
use crate::ui::compare::{Comparison, snapshot_index};
use crate::ui::lessons::DemoKind;
use crate::ui::session::{Action, Direction, PaperFigure, Session, Topic};
use crate::ui::view::{FlowsPage, Page, Tab, View};

#[derive(Clone, Copy)]
pub struct OnShow<'a> {
    pub view: &'a View,
    /// The user's own.
    pub main: &'a Session,
    /// That of the lesson or the slip in view.
    pub demo: Option<&'a Session>,
    pub break_it: Option<OpenDemo<'a>>,
    pub lesson: Option<DemoKind>,
    pub comparison: Option<&'a Comparison>,
}

/// The panel that is on show, on its own tab or in a lesson.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Stage,
    Objective(Page),
    Flows(FlowsPage),
    Other,
}

impl<'a> OnShow<'a> {
    pub(super) fn subject(self) -> Subject {
        match (self.view.tab, self.lesson) {
            (Tab::Explore, _) => Subject::Stage,
            (Tab::Objective, _) => Subject::Objective(self.view.page),
            (Tab::Flows, _) => Subject::Flows(self.view.flows),
            (_, Some(DemoKind::Stage(_) | DemoKind::TrueStep | DemoKind::Algorithm { sampling: true })) => {
                Subject::Stage
            }
            (_, Some(DemoKind::Page(page))) => Subject::Objective(page),
            (_, Some(DemoKind::Flows(page))) => Subject::Flows(page),
            (_, Some(DemoKind::Orders)) => Subject::Flows(FlowsPage::Solvers),
            (_, Some(DemoKind::Straightness)) => Subject::Flows(FlowsPage::Straighten),
            (_, Some(DemoKind::PaperFigures))
                if self.demo.is_some_and(|demo| demo.choices.paper.in_lesson == PaperFigure::Rate) =>
            {
                Subject::Objective(Page::Rate)
            }
            _ => Subject::Other,
        }
    }

    /// The other tabs have models of their own.
    pub fn is_of_main(self) -> bool {
        self.view.tab.shows_users_model() && self.view.tab != Tab::Compare
    }

    /// Of the user's model. The stage can be on earlier weights than the newest.
    pub fn weights(self) -> Option<&'a Arc<Frozen>> {
        let is_on_stage = self.view.tab == Tab::Explore && self.main.choices.direction == Direction::Reverse;
        let held = self.main.stage().chain().filter(|_| is_on_stage).and_then(|chain| chain.request.denoiser.frozen());
        held.or(self.main.training.newest.as_ref())
    }

    pub fn shows_weights_before(self) -> bool {
        self.subject() == Subject::Flows(FlowsPage::Straighten)
    }

    /// That of the comparison's snapshot on show.
    pub fn compared_step(self) -> Option<u32> {
        let steps = self.comparison.filter(|_| self.view.tab == Tab::Compare)?.steps();
        steps.get(snapshot_index(&self.view.compare, &steps)).copied()
    }

    /// The measurements of this page that start again only when their button is pressed.
    pub(super) fn long_measurements(self) -> Vec<Topic> {
        match self.subject() {
            Subject::Objective(Page::Bound) => vec![Topic::of::<Scores>()],
            Subject::Objective(Page::Likelihood) => vec![Topic::of::<LogWeights>()],
            Subject::Objective(Page::Progressive) => vec![Topic::of::<Progression>()],
            Subject::Objective(Page::Branches) => vec![Topic::of::<Branches>()],
            Subject::Objective(Page::Interpolation) => vec![Topic::of::<Interpolation>()],
            Subject::Objective(Page::Rate) => vec![Topic::of::<RateDistortion>()],
            Subject::Flows(FlowsPage::Solvers) => vec![Topic::of::<Race>()],
            Subject::Flows(FlowsPage::Density) => vec![Topic::of::<OdeLikelihood>(), Topic::second::<Scores>()],
            Subject::Flows(FlowsPage::Inversion) => vec![Topic::of::<Inversion>()],
            _ => Vec::new(),
        }
    }

    /// Asks for what a link to this view would open on: a whole chain in place of training's short preview, and
    /// measurements of the newest weights.
    pub fn bring_up_to_date(self) {
        if !self.is_of_main() {
            return;
        }
        let main = self.main;
        let stage = main.stage();
        let newest = Some(main.training.step());
        let is_behind = stage.chain().and_then(|chain| chain.training_step()).is_some_and(|step| Some(step) != newest);
        match self.view.tab {
            Tab::Explore if stage.is_live() => main.send(Action::HoldWeights),
            Tab::Network if stage.is_live() || is_behind => main.send(Action::Show(main.view().into())),
            _ => {}
        }
        let Some(network) = main.measurements().network() else { return };
        for topic in self.long_measurements() {
            let stale = main.jobs.measurement(topic).filter(|measurement| measurement.step() != newest);
            if let Some(mut request) = stale.map(|measurement| measurement.request.clone()) {
                request.denoiser = network.clone();
                main.measurements().start(topic, request);
            }
        }
    }
}
