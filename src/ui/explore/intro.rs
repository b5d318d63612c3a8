//! On a first visit, a pretrained chain plays in place of the user's untrained run.

use crate::lab::runtime::protocol::RunId;
use crate::ui::session::client::Client;
use crate::ui::session::{ModelSpec, Session, Shown};

pub struct Intro {
    pub session: Session,
    /// The user's run, which it stands in for.
    main_run: RunId,
}

impl Intro {
    pub fn open_session(client: &Client, reduced_motion: bool) -> Session {
        let mut session = Session::open(client, ModelSpec::pretrained("spiral"), false);
        session.autoplay = !reduced_motion;
        session.choices.shown = Shown::State;
        session
    }

    pub fn new(session: Session, main: &Session) -> Self {
        Self { session, main_run: main.training.id }
    }

    /// It ends when the user replaces their run or does anything with it.
    pub fn is_over(&self, main: &Session) -> bool {
        self.main_run != main.training.id || main.training.has_been_commanded()
    }
}
