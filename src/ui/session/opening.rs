use super::client::Client;
use super::run::Run;
use super::training_log::TrainingLog;
use super::{Action, Choices, Cursor, Data, Denoisers, Direction, ModelSpec, Session, Training};
use crate::data::Dealing;
use crate::diffusion::Coordinates;
use crate::lab::Workload;
use crate::lab::service::protocol::{ModelSource, Opened, RunEvent};

/// A model that the lab has been asked to open.
pub struct Opening {
    pub run: Run,
    pub origin: ModelSpec,
    pub budget: u32,
    pub handover: Handover,
    /// To be carried out once it is open.
    pub actions: Vec<Action>,
    /// The first half of the lab's answer. The losses so far are the second.
    opened: Option<Box<Opened>>,
}

/// What a model takes over from the one that it replaces.
#[derive(Clone)]
pub struct Handover {
    pub choices: Choices,
    pub cursor: Cursor,
    /// Those in which the earlier model's family is written.
    pub own_coordinates: Coordinates,
}

impl Handover {
    /// For a model that replaces none.
    pub fn usual(spec: &ModelSpec) -> Self {
        let choices = Choices::usual(spec.shape);
        Self { own_coordinates: choices.coordinates, choices, cursor: Cursor::default() }
    }

    pub fn of(session: &Session) -> Self {
        let mut choices = session.choices.clone();
        if session.training.is_large() {
            choices.count = Choices::usual(session.training.origin.shape).count;
        }
        Self {
            choices,
            cursor: session.stage().cursor(),
            own_coordinates: session.training.experiment.objective.output.coordinates(),
        }
    }

    /// Drops what belongs to the earlier model alone, or to its data.
    pub fn fit(&mut self, earlier: &ModelSpec, next: &ModelSpec) {
        if next.shape != earlier.shape {
            let Choices { interventions, coordinates, objective, flows, .. } = self.choices.clone();
            self.choices = Choices { interventions, coordinates, objective, flows, ..Choices::usual(next.shape) };
        }
        if !next.has_data_of(earlier) {
            self.choices.direction = Direction::Forward;
            self.cursor = Cursor::default();
        }
        self.choices.leave_chain();
        self.choices.guide = None;
        self.choices.network.slow_motion = None;
    }
}

impl Opening {
    pub fn new(client: &Client, origin: ModelSpec, snapshots: bool, handover: Handover) -> Self {
        let workload = Workload::of(origin.shape);
        let budget = match (&origin.model, &origin.before) {
            (ModelSource::Reflow(_), Some(teacher)) => teacher.step + workload.reflow_budget,
            (_, Some(other)) => other.step.min(workload.training_budget),
            _ => workload.training_budget,
        };
        let actions = Vec::from_iter(origin.trains.then_some(Action::Train));
        Self { run: Run::open(client, &origin, snapshots), origin, budget, handover, actions, opened: None }
    }

    /// Whether it is a checkpoint of the user's.
    pub fn holds_work(&self) -> bool {
        let ModelSpec { model, pretrained, source, .. } = &self.origin;
        model.key().is_some() && pretrained.is_none() && source.is_none() && self.run.is_busy()
    }

    /// Returns the open model, once the lab has said all about it.
    pub fn take(&mut self, event: RunEvent) -> Option<Session> {
        self.run.observe(&event);
        match event {
            RunEvent::Opened(opened) => self.opened = Some(opened),
            RunEvent::Progress(progress) => {
                let mut log = TrainingLog::default();
                log.take(progress);
                return self.opened.as_ref().map(|opened| self.session(opened, log));
            }
            _ => {}
        }
        None
    }

    pub fn session(&self, opened: &Opened, log: TrainingLog) -> Session {
        let Handover { mut choices, cursor, own_coordinates } = self.handover.clone();
        choices.class = choices.class.filter(|&class| (class as usize) < opened.data.classes.len());
        // A model of another family is shown in its own coordinates. Within a family the user's choice stays.
        let coordinates = opened.experiment.objective.output.coordinates();
        if coordinates != own_coordinates {
            choices.coordinates = coordinates;
        }
        let training = Training::new(self.run.clone(), self.origin.clone(), opened, log, self.budget);
        if training.is_large() || choices.count > training.architecture.most_at_once() {
            choices.count = training.usual_count();
        }
        if training.needs_a_class() && choices.dealing == Dealing::None {
            choices.dealing = Dealing::default();
        }
        let data = Data::of(opened, &self.origin);
        if !data.is_real() && training.source.is_some() {
            choices.denoisers = Denoisers::Network;
        }
        Session::new(training, data, choices, cursor)
    }
}
