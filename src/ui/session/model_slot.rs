use super::client::Client;
use super::opening::{Handover, Opening};
use super::run::Run;
use super::training_log::TrainingLog;
use super::{Action, Direction, ModelSpec, Provenance, Session};
use crate::data::DataInfo;
use crate::lab::Experiment;
use crate::lab::service::protocol::{Opened, RunEvent, RunId, snapshot_key};
use crate::nn::Network;

/// A place on the screen for one model after another.
pub struct ModelSlot {
    state: State,
    pub error: Option<String>,
    /// A model that would replace a trained one, until the user decides.
    pub proposed: Option<ModelSpec>,
    /// Whether a stored model plays its chain once it is open, and each of training's previews has its turn.
    pub autoplay: bool,
    snapshots: bool,
}

enum State {
    Opening(Box<Opening>),
    Open(Box<Session>),
}

impl ModelSlot {
    /// `snapshots` is for a run that must survive a fault.
    pub fn new(client: &Client, spec: ModelSpec, snapshots: bool) -> Self {
        let handover = Handover::usual(&spec);
        let state = State::Opening(Opening::new(client, spec, snapshots, handover).into());
        Self { state, error: None, proposed: None, autoplay: false, snapshots }
    }

    /// The model, once it is open.
    pub fn session(&self) -> Option<&Session> {
        if let State::Open(session) = &self.state { Some(session) } else { None }
    }

    pub fn session_mut(&mut self) -> Option<&mut Session> {
        if let State::Open(session) = &mut self.state { Some(session) } else { None }
    }

    pub fn origin(&self) -> &ModelSpec {
        match &self.state {
            State::Opening(opening) => &opening.origin,
            State::Open(session) => &session.training.origin,
        }
    }

    /// Those of a stored model are known only once it is open.
    pub fn settings(&self) -> Option<&Experiment> {
        self.session().map(|session| &session.training.experiment).or(self.origin().settings())
    }

    /// What the open model was trained on, if it was opened without that.
    pub fn lacking_data(&self) -> Option<&DataInfo> {
        let data = &self.session()?.data;
        (data.is_absent() && data.provenance == Provenance::Training).then_some(&data.info)
    }

    /// The data that the user's files would be given to the open model as. One as it was imported takes any of its shape.
    pub fn wanted_data(&self) -> Option<DataInfo> {
        let imported = self.session().filter(|session| session.training.is_as_imported());
        let any = |info: &DataInfo| DataInfo::new(info.shape, 0, info.classes.clone(), None, 0);
        imported.map(|session| any(&session.data.info)).or_else(|| self.lacking_data().cloned())
    }

    fn run(&self) -> &Run {
        match &self.state {
            State::Opening(opening) => &opening.run,
            State::Open(session) => &session.training.run,
        }
    }

    pub fn run_id(&self) -> RunId {
        self.run().id
    }

    /// Whether it is open, and the lab can compute with it.
    pub fn is_ready(&self) -> bool {
        self.session().is_some_and(Session::is_ready)
    }

    pub fn is_busy(&self) -> bool {
        self.session().map_or(self.run().is_busy(), Session::is_busy)
    }

    pub fn is_playing(&self) -> bool {
        self.session().is_some_and(|session| session.stage().is_playing())
    }

    /// 0 until the model is open.
    pub fn step(&self) -> u32 {
        self.session().map_or(0, |session| session.training.step())
    }

    /// Whether replacing the model would lose any of the user's training.
    pub fn holds_work(&self) -> bool {
        match &self.state {
            State::Opening(opening) => opening.holds_work(),
            State::Open(session) => session.training.holds_work(),
        }
    }

    /// The keys that the model and its snapshot need in the blob store, and those of any proposed model.
    pub fn blobs(&self) -> impl Iterator<Item = String> {
        let models = self.proposed.iter().chain([self.origin()]);
        models.flat_map(ModelSpec::keys).cloned().chain([snapshot_key(self.run_id())])
    }

    /// At once, or as soon as the model is open.
    pub fn carry_out(&mut self, action: Action) {
        let session = match &mut self.state {
            State::Opening(opening) => return opening.actions.push(action),
            State::Open(session) => session,
        };
        let trains = matches!(action, Action::Train | Action::TrainOwn);
        let asks = !matches!(action, Action::Replace(_));
        if trains
            || matches!(
                action,
                Action::Edit(_) | Action::Choose(_) | Action::ChooseRecipe(_) | Action::Step | Action::WatchTraining
            )
        {
            self.error = None;
        }
        match session.carry_out(action) {
            Ok(Some(spec)) if asks => self.propose(spec),
            Ok(Some(spec)) => self.replace(spec),
            Ok(None) if trains && self.autoplay => session.training.previews.show_each(session.training.step()),
            Ok(None) => {}
            Err(error) => self.error = Some(error.to_string()),
        }
    }

    /// Carries out what panels have sent. Returns whether there was anything.
    pub fn carry_out_sent(&mut self) -> bool {
        let Some((has_chosen, actions)) = self.session_mut().map(Session::take_sent) else { return false };
        let has_acted = !actions.is_empty();
        let run = self.run_id();
        for action in actions {
            // The rest were meant for a model that has just been replaced.
            if self.run_id() == run {
                self.carry_out(action);
            }
        }
        has_chosen || has_acted
    }

    /// Asks the lab for what the stage lacks, and moves playback on by `seconds`.
    pub fn update(&mut self, seconds: f32) {
        self.session_mut().into_iter().for_each(|session| session.update(seconds));
    }

    /// Opens this model, or asks first if that would lose training.
    pub fn propose(&mut self, spec: ModelSpec) {
        if self.holds_work() {
            self.proposed = Some(spec);
        } else {
            self.replace(spec);
        }
    }

    /// Opens this model in place of the present one.
    pub fn replace(&mut self, spec: ModelSpec) {
        let opening = self.next(spec);
        self.start(opening);
    }

    /// Opens the last snapshot again, on the same view, and trains on if it was training.
    pub fn reopen(&mut self) {
        self.reopen_on(&self.origin().clone());
    }

    /// The same, with the data of `other`.
    pub fn reopen_on(&mut self, other: &ModelSpec) {
        let (spec, budget, actions) = match &mut self.state {
            State::Opening(opening) => (
                ModelSpec { trains: false, ..opening.origin.clone() },
                opening.budget,
                std::mem::take(&mut opening.actions),
            ),
            State::Open(session) => {
                let keeps_view = !session.stage().is_live() && !session.training.running;
                let view = keeps_view.then(|| Action::Show(session.view().into()));
                let training = &session.training;
                let settings = training.is_as_imported().then(|| Action::Adopt(training.experiment.clone().into()));
                (training.last_snapshot(), training.budget, Vec::from_iter(settings.into_iter().chain(view)))
            }
        };
        let data = if spec.source.is_some() { &other.data } else { &spec.data }.clone();
        let mut opening =
            self.next(ModelSpec { data, own_data: other.own_data.clone(), drawing: other.drawing.clone(), ..spec });
        opening.budget = budget;
        opening.actions.extend(actions);
        self.start(opening);
    }

    fn next(&self, spec: ModelSpec) -> Opening {
        let mut handover = match &self.state {
            State::Opening(opening) => opening.handover.clone(),
            State::Open(session) => Handover::of(session),
        };
        handover.fit(self.origin(), &spec);
        Opening::new(&self.run().client, spec, self.snapshots, handover)
    }

    fn start(&mut self, opening: Opening) {
        let foreseen = self.session().and_then(|session| foresee(session, &opening.origin));
        let session = foreseen.map(|opened| opening.session(&opened, TrainingLog::default()));
        self.run().close();
        self.state = State::Opening(opening.into());
        self.error = None;
        self.proposed = None;
        session.into_iter().for_each(|session| self.finish_opening(session));
    }

    fn finish_opening(&mut self, mut session: Session) {
        let State::Opening(opening) = &mut self.state else { return };
        let mut actions = std::mem::take(&mut opening.actions);
        let sets_stage = |action: &Action| matches!(action, Action::Show(_) | Action::Train);
        if opening.origin.settings().is_none() && !actions.iter().any(sets_stage) {
            session.choices.direction = Direction::Reverse;
            actions.insert(0, if self.autoplay { Action::PlayFromStart } else { Action::HoldWeights });
        }
        actions.splice(0..0, session.training.short_chain().map(Action::Choose));
        if session.training.is_large() {
            // No preview will bring its weights.
            session.training.run.freeze();
        }
        self.state = State::Open(session.into());
        // What was wrong with an address stays on show.
        let error = self.error.take();
        actions.into_iter().for_each(|action| self.carry_out(action));
        self.error = self.error.take().or(error);
    }

    pub fn take_run_event(&mut self, event: RunEvent) {
        if let RunEvent::Failed(error) = &event {
            self.error = Some(error.clone());
        }
        match &mut self.state {
            State::Opening(opening) => opening.take(event).into_iter().for_each(|session| self.finish_opening(session)),
            State::Open(session) => session.take_run_event(event),
        }
    }

    /// The lab has stopped for good, so nothing more will come.
    pub fn abandon(&mut self) {
        match &mut self.state {
            State::Opening(opening) => opening.run.fail(),
            State::Open(session) => {
                session.training.run.fail();
                session.training.running = false;
            }
        }
    }
}

impl Drop for ModelSlot {
    fn drop(&mut self) {
        self.run().close();
    }
}

/// What the lab will say of random weights on the items that are open. So a change of settings waits for nothing.
fn foresee(session: &Session, spec: &ModelSpec) -> Option<Opened> {
    let experiment = spec.settings()?;
    let Session { training, data, .. } = session;
    let split = |experiment: &Experiment| (experiment.training_items, experiment.hold_out);
    let has_same_items = spec.has_data_of(&training.origin)
        && split(experiment) == split(&training.experiment)
        && data.is_real()
        && training.source.is_none();
    has_same_items.then(|| Opened {
        experiment: experiment.clone(),
        data: data.info.clone(),
        parameters: Network::new(&experiment.architecture(&data.info)).parameters.count(),
        shown: data.shown.clone(),
        held_out: data.held_out,
        teacher: None,
        source: None,
    })
}
