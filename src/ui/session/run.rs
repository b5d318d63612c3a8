use super::ModelSpec;
use super::client::Client;
use crate::lab::service::protocol::{Command, JobId, Origin, RunCommand, RunEvent, RunId};

/// The screen's line to one run in the lab, and how far the lab has come with its commands.
#[derive(Clone)]
pub struct Run {
    pub client: Client,
    pub id: RunId,
    state: State,
    commands_sent: usize,
    /// How many of them the lab had carried out when it last fell idle.
    commands_done: Option<usize>,
    /// Whether the lab may have taken steps that it has not reported yet.
    may_be_ahead: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Asked,
    Served,
    /// The lab could not open it, or has stopped for good. It will carry out nothing.
    Failed,
}

impl Run {
    pub(super) fn open(client: &Client, spec: &ModelSpec, snapshots: bool) -> Self {
        let id = client.fresh_id();
        let ModelSpec { model, data: data_name, own_data, drawing, .. } = spec.clone();
        client.link.send(Command::Open(id, Origin { model, data: own_data, data_name, drawing, snapshots }));
        Self {
            client: client.clone(),
            id,
            state: State::Asked,
            commands_sent: 0,
            commands_done: None,
            may_be_ahead: false,
        }
    }

    pub(super) fn close(&self) {
        self.client.link.send(Command::Close(self.id));
    }

    pub fn is_busy(&self) -> bool {
        !self.has_failed() && self.commands_done != Some(self.commands_sent)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.state == State::Failed
    }

    pub(super) fn may_be_ahead(&self) -> bool {
        self.may_be_ahead && self.is_busy()
    }

    pub fn send(&mut self, command: RunCommand) {
        self.may_be_ahead = self.may_be_ahead() || matches!(command, RunCommand::TrainUntil(_) | RunCommand::Step);
        self.commands_sent += 1;
        self.client.link.send(Command::Run(self.id, command));
    }

    /// Asks for the weights as they are now. The answer carries the number that this returns.
    pub(super) fn freeze(&mut self) -> JobId {
        let job = self.client.fresh_id();
        self.send(RunCommand::Freeze(job));
        job
    }

    pub(super) fn observe(&mut self, event: &RunEvent) {
        match *event {
            RunEvent::Opened(_) if self.state == State::Asked => self.state = State::Served,
            RunEvent::Failed(_) if self.state == State::Asked => self.fail(),
            RunEvent::Idle(commands_done) => self.commands_done = Some(commands_done),
            _ => {}
        }
    }

    pub(super) fn fail(&mut self) {
        self.state = State::Failed;
    }
}
