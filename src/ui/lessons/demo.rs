//! The live figure beside a lesson. It runs on a shipped model, in a session of its own.

use super::list::{DemoKind, DemoSpec, LESSONS, Setup, place_of};
use crate::ui::session::client::Client;
use crate::ui::session::{Action, DemoView, ModelSlot, Overlays};
use crate::ui::view::LessonId;

#[derive(Clone, Copy, PartialEq)]
pub struct DemoId {
    pub lesson: LessonId,
    /// Whether the lesson's prediction has been tried.
    pub tried: bool,
}

pub struct LessonDemo {
    pub id: DemoId,
    pub spec: &'static DemoSpec,
    pub model: Option<ModelSlot>,
    pub reduced_motion: bool,
    /// What a link shows of it, in place of how it starts.
    linked: Option<DemoView>,
    arranged: bool,
}

impl LessonDemo {
    /// The glossary has none.
    pub fn open(client: &Client, id: DemoId, linked: Option<DemoView>, reduced_motion: bool) -> Option<Self> {
        let spec = &LESSONS[place_of(id.lesson)?].demos[usize::from(id.tried)];
        let model = spec.model.map(|model| ModelSlot::new(client, model(), false));
        Some(Self { id, spec, model, reduced_motion, linked, arranged: false })
    }

    /// Whether the user has trained its model, beyond the step that a demo may start with.
    pub fn is_trained(&self) -> bool {
        self.model.as_ref().and_then(ModelSlot::session).is_some_and(|session| session.training.own_steps() > 1)
    }

    pub fn update(&mut self, seconds: f32) {
        if !self.arranged {
            self.arranged = self.arrange().is_some();
        }
        self.model.iter_mut().for_each(|model| model.update(seconds));
    }

    /// It waits until the model is open.
    fn arrange(&mut self) -> Option<()> {
        let model = self.model.as_mut()?;
        let session = model.session_mut()?;
        let own = &session.training.experiment;
        let mut setup = Setup {
            schedule: &session.training.schedule,
            sampler: own.sampler,
            view: session.usual_view(),
            slip: None,
            plays: false,
        };
        // A lesson's figure has only what the lesson is about.
        setup.view.choices.overlays = Overlays { data: true, ..Overlays::default() };
        setup.view.choices.followed = None;
        (self.spec.arrange)(&mut setup);
        let Setup { sampler, view, slip, plays, .. } = setup;
        let plays = plays && !self.reduced_motion && self.linked.is_none();
        let shown = self.linked.take().unwrap_or(DemoView { sampler, ..DemoView::new(own, view) });
        let settings = shown.settings(own);
        let steps = self.spec.kind == DemoKind::Algorithm { sampling: false };
        let actions = [
            (settings != *own).then(|| Action::Edit(settings.into())),
            Some(Action::Show(shown.view.into())),
            plays.then_some(Action::PlayFromStart),
            steps.then_some(Action::Step),
        ];
        session.slip = slip;
        actions.into_iter().flatten().for_each(|action| model.carry_out(action));
        Some(())
    }
}
