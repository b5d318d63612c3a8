//! The live figure beside a lesson. It runs on a shipped model, in a session of its own.

use super::list::{DemoSpec, LESSONS};
use crate::ui::session::client::Client;
use crate::ui::session::{Overlays, Session};

#[derive(Clone, Copy, PartialEq)]
pub struct DemoId {
    /// From 0.
    pub lesson: usize,
    /// Whether the lesson's prediction has been tried.
    pub tried: bool,
}

pub struct LessonDemo {
    pub id: DemoId,
    pub spec: &'static DemoSpec,
    pub session: Option<Session>,
    pub reduced_motion: bool,
    arranged: bool,
}

impl LessonDemo {
    /// The glossary has none.
    pub fn open(client: &Client, id: DemoId, reduced_motion: bool) -> Option<Self> {
        let spec = &LESSONS.get(id.lesson)?.demos[usize::from(id.tried)];
        let mut session = spec.model.map(|model| Session::open(client, model(), false));
        // A lesson's figure has only what the lesson is about.
        for Session { choices, .. } in session.iter_mut() {
            choices.overlays = Overlays { data: true, ..Overlays::default() };
            choices.followed = None;
        }
        Some(Self { id, spec, session, reduced_motion, arranged: false })
    }

    pub fn update(&mut self, seconds: f32) {
        let Some(session) = &mut self.session else { return };
        if session.is_ready() && !self.arranged {
            self.arranged = true;
            session.autoplay = !self.reduced_motion;
            (self.spec.arrange)(session);
        }
        session.update(seconds);
    }
}
