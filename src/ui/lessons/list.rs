//! The lessons, each with its text and its two demos.

use crate::diffusion::{Sampler, SamplerKind, Variance};
use crate::ui::session::{Direction, Session, Shown};
use crate::ui::view::Page;

/// The panel that a demo shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DemoKind {
    Gaussians { product: bool },
    Stage(Above),
    TrueStep,
    Page(Page),
    Algorithm { sampling: bool },
}

/// The little that a lesson shows above its stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Above {
    Jump,
    Example,
    Guidance,
    Distances,
}

pub struct DemoSpec {
    /// The shipped model that it runs on.
    pub model: Option<&'static str>,
    pub kind: DemoKind,
    /// Sets the session up, once its model is open.
    pub arrange: fn(&mut Session),
}

pub struct Lesson {
    pub source: &'static str,
    /// Before the user tries the prediction, and after.
    pub demos: [DemoSpec; 2],
}

const SPIRAL: Option<&str> = Some("spiral-ddpm");
const MNIST: Option<&str> = Some("mnist");

const fn fixed(model: Option<&'static str>, kind: DemoKind) -> DemoSpec {
    DemoSpec { model, kind, arrange: |_| () }
}

const fn stage(model: Option<&'static str>, above: Above, arrange: fn(&mut Session)) -> DemoSpec {
    DemoSpec { model, kind: DemoKind::Stage(above), arrange }
}

macro_rules! lesson {
    ($file:literal, $before:expr, $after:expr) => {
        Lesson { source: include_str!(concat!("../../../lessons/", $file, ".txt")), demos: [$before, $after] }
    };
}

pub static LESSONS: [Lesson; 10] = [
    lesson!(
        "01-gaussians",
        fixed(None, DemoKind::Gaussians { product: false }),
        fixed(None, DemoKind::Gaussians { product: true })
    ),
    lesson!(
        "02-forward",
        stage(SPIRAL, Above::Jump, |session| noising(session, false)),
        stage(SPIRAL, Above::Jump, |session| noising(session, true))
    ),
    lesson!(
        "03-reverse",
        DemoSpec { model: SPIRAL, kind: DemoKind::TrueStep, arrange: |session| true_step(session, 200) },
        DemoSpec { model: SPIRAL, kind: DemoKind::TrueStep, arrange: |session| true_step(session, 5) }
    ),
    lesson!("04-bound", fixed(SPIRAL, DemoKind::Page(Page::Bound)), fixed(SPIRAL, DemoKind::Page(Page::Likelihood))),
    lesson!("05-terms", fixed(MNIST, DemoKind::Page(Page::Bound)), fixed(MNIST, DemoKind::Page(Page::Decoder))),
    lesson!("06-noise", stage(SPIRAL, Above::Example, training_example), fixed(SPIRAL, DemoKind::Page(Page::Loss))),
    lesson!(
        "07-weights",
        fixed(SPIRAL, DemoKind::Page(Page::Loss)),
        DemoSpec {
            model: SPIRAL,
            kind: DemoKind::Page(Page::Weightings),
            arrange: |session| resample(session, |sampler| sampler.variance = Variance::Beta)
        }
    ),
    lesson!(
        "08-algorithms",
        DemoSpec { model: SPIRAL, kind: DemoKind::Algorithm { sampling: false }, arrange: Session::single_step },
        DemoSpec { model: SPIRAL, kind: DemoKind::Algorithm { sampling: true }, arrange: one_sample }
    ),
    lesson!(
        "09-guidance",
        stage(MNIST, Above::Guidance, |session| guided(session, 0.0)),
        stage(MNIST, Above::Guidance, |session| guided(session, 3.0))
    ),
    lesson!(
        "10-memorising",
        stage(MNIST, Above::Distances, nearest),
        stage(Some("mnist-8"), Above::Distances, nearest)
    ),
];

fn resample(session: &mut Session, change: impl FnOnce(&mut Sampler)) {
    let mut experiment = session.training.experiment.clone();
    change(&mut experiment.sampler);
    session.edit(experiment);
}

fn noising(session: &mut Session, stepwise: bool) {
    session.choices.direction = Direction::Forward;
    session.choices.overlays.stepwise = stepwise;
    session.choices.overlays.density = true;
    session.seek(if stepwise { 100.0 } else { 0.0 });
    if !stepwise && session.autoplay {
        session.restart_playback();
    }
}

fn true_step(session: &mut Session, steps: usize) {
    resample(session, |sampler| sampler.steps = steps);
    session.choices.count = 200;
    session.seek(200.0);
    session.drop_particle(glam::Vec2::new(0.3, 0.2));
}

fn training_example(session: &mut Session) {
    session.set_direction(Direction::Forward);
    session.seek(200.0);
    session.follow(0);
}

fn one_sample(session: &mut Session) {
    session.choices.count = 200;
    session.seek_noise();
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
    session.seek(0.0);
}

fn nearest(session: &mut Session) {
    resample(session, |sampler| {
        sampler.steps = 20;
        sampler.guidance = 1.0;
    });
    session.choices.overlays.neighbours = true;
    session.seek(0.0);
}
