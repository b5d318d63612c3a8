//! What panels ask of a model. It is carried out after the frame, so every panel of a frame sees the same session.

use std::cell::RefCell;

use glam::Vec2;

use super::job_cache::JobRequest;
use super::{Choices, Cursor, Direction, Intervention, ModelSpec, ModelView};
use crate::lab::service::protocol::Saving;
use crate::lab::{Chosen, Experiment, Recipe};

pub enum Action {
    /// Applies these settings as they are, proposes a new model if they need one, or says what is wrong with them.
    Edit(Box<Experiment>),
    /// The same for a few settings that the user has chosen, which the others follow.
    Choose(Chosen),
    /// Takes over those of these settings that keep the weights.
    Adopt(Box<Experiment>),
    /// Like `Choose`, for a recipe, in place of the earlier choices.
    ChooseRecipe(Recipe),
    /// Proposes a new model with these settings chosen, which trains once it is open.
    TrainWith(Chosen),
    /// Opens this model, or asks first if that would lose training.
    Propose(Box<ModelSpec>),
    /// Opens this model without a question.
    Replace(Box<ModelSpec>),
    Train,
    /// Trains on, or from random weights if the model is a shipped one that the user has not trained.
    TrainOwn,
    /// Takes one training step, and shows an example from its batch.
    Step,
    Pause,
    ExtendBudget,
    /// Asks the lab to put the model's file in the blob store.
    Save(Saving),

    /// Replaces every choice and the cursor.
    Show(Box<ModelView>),
    /// The same, with those that this model starts with.
    ShowUsual,
    /// Shows the finished samples of each new preview.
    WatchTraining,
    /// Shows those of the preview with this index.
    ShowPreview(usize),
    /// Gives the reverse chain weights of its own, so that training cannot change frames already seen.
    HoldWeights,
    /// Starts a new chain on the newest weights, paused at its noisiest frame.
    Sample,
    SetDirection(Direction),
    GoTo(Cursor),
    /// Goes to the frame that is nearest to this t.
    Seek(f64),
    /// Moves by whole frames; positive is toward the data.
    MoveBy(isize),
    TogglePlayback,
    PlayFromStart,
    StopComputing,
    Follow(usize),
    /// Starts a particle at the cursor's level, or one step before the end if the cursor is there.
    DropParticle(Vec2),
    Intervene(Box<Intervention>),
    EndIntervention,

    /// The corners of the stage, over which a field is measured.
    SetFieldArea([Vec2; 2]),
    FetchWeights,
    Job(JobRequest),
}

/// What the panels of a frame have sent.
#[derive(Default)]
pub struct Outbox {
    choices: RefCell<Option<Choices>>,
    actions: RefCell<Vec<Action>>,
}

impl Outbox {
    pub fn send(&self, action: Action) {
        self.actions.borrow_mut().push(action);
    }

    /// Lets `change` work on a copy of the choices, which has the frame's earlier changes, and keeps it if it differs.
    pub fn choose<R>(&self, current: &Choices, change: impl FnOnce(&mut Choices) -> R) -> R {
        let before = self.choices.borrow().as_ref().unwrap_or(current).clone();
        let mut chosen = before.clone();
        let result = change(&mut chosen);
        if chosen != before {
            self.choices.replace(Some(chosen));
        }
        result
    }

    pub fn take(&self) -> (Option<Choices>, Vec<Action>) {
        (self.choices.take(), self.actions.take())
    }
}
