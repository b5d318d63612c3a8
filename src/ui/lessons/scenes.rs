//! The lessons' live views. Each runs on a shipped model in a session of its own.

use crate::diffusion::{Sampler, SamplerKind, Variance};
use crate::ui::session::client::Client;
use crate::ui::session::{Direction, ModelSpec, Session, Shown};
use crate::ui::shell::Page;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Live {
    Gaussians { product: bool },
    Stage,
    Page(Page),
    Algorithm { sampling: bool },
}

pub struct Scene {
    model: Option<&'static str>,
    pub live: Live,
    /// Sets the session up, once its model is open.
    arrange: fn(&mut Session),
}

pub struct Lesson {
    pub source: &'static str,
    /// Before the learner tries the prediction, and after.
    pub scenes: [Scene; 2],
}

const SPIRAL: Option<&str> = Some("spiral-ddpm");
const MNIST: Option<&str> = Some("mnist");

const fn still(model: Option<&'static str>, live: Live) -> Scene {
    Scene { model, live, arrange: |_| () }
}

const fn stage(model: Option<&'static str>, arrange: fn(&mut Session)) -> Scene {
    Scene { model, live: Live::Stage, arrange }
}

macro_rules! lesson {
    ($file:literal, $before:expr, $after:expr) => {
        Lesson { source: include_str!(concat!("../../../lessons/", $file, ".txt")), scenes: [$before, $after] }
    };
}

pub static LESSONS: [Lesson; 10] = [
    lesson!(
        "01-gaussians",
        still(None, Live::Gaussians { product: false }),
        still(None, Live::Gaussians { product: true })
    ),
    lesson!(
        "02-forward",
        stage(SPIRAL, |session| noising(session, false)),
        stage(SPIRAL, |session| noising(session, true))
    ),
    lesson!(
        "03-reverse",
        stage(SPIRAL, |session| true_step(session, 200)),
        stage(SPIRAL, |session| true_step(session, 5))
    ),
    lesson!("04-bound", still(SPIRAL, Live::Page(Page::Bound)), still(SPIRAL, Live::Page(Page::Likelihood))),
    lesson!("05-terms", still(MNIST, Live::Page(Page::Bound)), still(MNIST, Live::Page(Page::Decoder))),
    lesson!("06-noise", stage(SPIRAL, training_example), still(SPIRAL, Live::Page(Page::Loss))),
    lesson!(
        "07-weights",
        still(SPIRAL, Live::Page(Page::Loss)),
        Scene {
            model: SPIRAL,
            live: Live::Page(Page::Weightings),
            arrange: |session| resample(session, |sampler| sampler.variance = Variance::Beta)
        }
    ),
    lesson!(
        "08-algorithms",
        Scene { model: SPIRAL, live: Live::Algorithm { sampling: false }, arrange: Session::single_step },
        Scene { model: SPIRAL, live: Live::Algorithm { sampling: true }, arrange: one_sample }
    ),
    lesson!("09-guidance", stage(MNIST, |session| guided(session, 0.0)), stage(MNIST, |session| guided(session, 3.0))),
    lesson!("10-memorising", stage(MNIST, nearest), stage(Some("mnist-8"), nearest)),
];

fn resample(session: &mut Session, change: impl FnOnce(&mut Sampler)) {
    let mut experiment = session.training.experiment.clone();
    change(&mut experiment.sampler);
    session.edit(experiment);
}

fn noising(session: &mut Session, stepwise: bool) {
    session.choices.direction = Direction::Forward;
    session.choices.overlays.stepwise = stepwise;
    session.choices.count = 2000;
    session.seek(if stepwise { 100 } else { 0 });
    if !stepwise && session.autoplay {
        session.restart_playback();
    }
}

fn true_step(session: &mut Session, steps: usize) {
    resample(session, |sampler| sampler.steps = steps);
    let choices = &mut session.choices;
    choices.overlays.true_step = true;
    choices.overlays.data = true;
    choices.shown = Shown::State;
    choices.count = 200;
    session.seek(200);
    session.drop_particle(glam::Vec2::new(0.3, 0.2));
}

fn training_example(session: &mut Session) {
    session.set_direction(Direction::Forward);
    session.seek(200);
    session.follow(0);
}

fn one_sample(session: &mut Session) {
    session.choices.count = 200;
    session.seek(session.training.schedule.timesteps());
    session.follow(0);
}

fn guided(session: &mut Session, guidance: f64) {
    resample(session, |sampler| {
        sampler.kind = SamplerKind::Ddim;
        sampler.steps = 10;
        sampler.guidance = guidance;
    });
    session.choices.class = Some(3);
    session.choices.shown = Shown::State;
    session.seek(0);
}

fn nearest(session: &mut Session) {
    resample(session, |sampler| {
        sampler.steps = 20;
        sampler.guidance = 1.0;
    });
    session.choices.overlays.neighbours = true;
    session.seek(0);
}

pub struct Classroom {
    /// The lesson's number from 0, and whether its prediction has been tried.
    pub place: (usize, bool),
    pub scene: &'static Scene,
    pub session: Option<Session>,
    calm: bool,
    arranged: bool,
}

impl Classroom {
    pub fn open(client: &Client, place: (usize, bool), calm: bool) -> Option<Self> {
        let scene = &LESSONS.get(place.0)?.scenes[usize::from(place.1)];
        let session = scene.model.map(|name| Session::open(client, ModelSpec::pretrained(name), false));
        Some(Self { place, scene, session, calm, arranged: false })
    }

    pub fn update(&mut self) {
        if let Some(session) = self.session.as_mut().filter(|session| session.is_ready() && !self.arranged) {
            self.arranged = true;
            session.autoplay = !self.calm;
            (self.scene.arrange)(session);
        }
    }
}
