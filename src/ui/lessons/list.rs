//! The lessons, each with its text and its two demos.

use crate::diffusion::{Coordinates, Region, Sampler, SamplerKind, Spacing, Steering, Target, Variance};
use crate::ui::session::{Denoisers, Direction, Field, Intervention, ModelSpec, Session, Shown, Slip};
use crate::ui::view::{FlowsPage, Page};

/// The panel that a demo shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DemoKind {
    Gaussians { product: bool },
    Stage(Above),
    TrueStep,
    Page(Page),
    Algorithm { sampling: bool },
    Flows(FlowsPage),
    Orders,
    Shares,
    Straightness,
}

/// The little that a lesson shows above its stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Above {
    Jump,
    Example,
    Guidance,
    Distances,
    /// Only which model and sampler it is, under this title.
    Title(&'static str),
}

pub struct DemoSpec {
    pub model: DemoModel,
    pub kind: DemoKind,
    /// Sets the session up, once its model is open.
    pub arrange: fn(&mut Session),
}

pub struct Lesson {
    pub source: &'static str,
    /// Before the user tries the prediction, and after.
    pub demos: [DemoSpec; 2],
}

/// What a demo runs on, if it needs a model.
type DemoModel = Option<fn() -> ModelSpec>;

const SPIRAL: DemoModel = Some(|| ModelSpec::pretrained("spiral-ddpm"));
const TUNED_SPIRAL: DemoModel = Some(|| ModelSpec::pretrained("spiral-epsilon"));
const FLOW: DemoModel = Some(|| ModelSpec::pretrained("spiral-flow"));
const MNIST: DemoModel = Some(|| ModelSpec::pretrained("mnist"));

const fn fixed(model: DemoModel, kind: DemoKind) -> DemoSpec {
    DemoSpec { model, kind, arrange: |_| () }
}

const fn stage(model: DemoModel, above: Above, arrange: fn(&mut Session)) -> DemoSpec {
    DemoSpec { model, kind: DemoKind::Stage(above), arrange }
}

macro_rules! lesson {
    ($file:literal, $before:expr, $after:expr) => {
        Lesson { source: include_str!(concat!("../../../lessons/", $file, ".txt")), demos: [$before, $after] }
    };
}

pub static LESSONS: [Lesson; 16] = [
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
        stage(Some(|| ModelSpec::pretrained("mnist-8")), Above::Distances, nearest)
    ),
    lesson!(
        "11-score",
        stage(TUNED_SPIRAL, Above::Title("The score at low noise"), |session| score(session, 40.0)),
        stage(TUNED_SPIRAL, Above::Title("The score at high noise"), |session| score(session, 580.0))
    ),
    lesson!(
        "12-langevin",
        DemoSpec {
            model: Some(ModelSpec::two_modes),
            kind: DemoKind::Shares,
            arrange: |session| langevin(session, Some(Slip::NoAnnealing))
        },
        DemoSpec {
            model: Some(ModelSpec::two_modes),
            kind: DemoKind::Shares,
            arrange: |session| langevin(session, None)
        }
    ),
    lesson!(
        "13-sde",
        stage(TUNED_SPIRAL, Above::Title("The reverse SDE, with the recent paths of some samples"), noisy_paths),
        DemoSpec {
            model: TUNED_SPIRAL,
            kind: DemoKind::Flows(FlowsPage::Paths),
            arrange: |session| session.choices.coordinates = Coordinates::Exploding
        }
    ),
    lesson!(
        "14-solvers",
        stage(TUNED_SPIRAL, Above::Title("Eight of Euler's steps"), |session| euler(session, 8)),
        fixed(TUNED_SPIRAL, DemoKind::Orders)
    ),
    lesson!(
        "15-flow",
        fixed(FLOW, DemoKind::Flows(FlowsPage::Lines)),
        stage(FLOW, Above::Title("One step of a flow"), |session| euler(session, 1))
    ),
    lesson!(
        "16-straightening",
        fixed(Some(|| ModelSpec::pretrained("spiral-reflow")), DemoKind::Straightness),
        stage(TUNED_SPIRAL, Above::Title("Steered toward the green region"), steered)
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

fn score(session: &mut Session, t: f64) {
    session.choices.direction = Direction::Forward;
    session.choices.count = 200;
    session.choices.overlays.density = true;
    session.choices.overlays.field = Field::Score;
    session.choices.coordinates = Coordinates::Exploding;
    session.seek(t);
}

fn langevin(session: &mut Session, slip: Option<Slip>) {
    session.choices.denoisers = Denoisers::Exact;
    session.set_direction(Direction::Reverse);
    session.slip = slip;
    session.choices.count = 1000;
}

fn noisy_paths(session: &mut Session) {
    resample(session, |sampler| sampler.steps = 200);
    session.choices.count = 200;
    session.choices.shown = Shown::State;
    session.choices.overlays.trails = true;
    session.choices.coordinates = Coordinates::Exploding;
    session.choices.overlays.density = true;
    session.seek(40.0);
}

fn euler(session: &mut Session, steps: usize) {
    resample(session, |sampler| {
        *sampler = Sampler { kind: SamplerKind::Euler, steps, spacing: Spacing::Karras, ..*sampler }
    });
    session.choices.shown = Shown::State;
    session.seek(0.0);
}

fn steered(session: &mut Session) {
    let mut region = Region::default();
    region.paint(glam::Vec2::new(0.7, 0.5), 0.95, true);
    let steering = Steering { target: Target::Region(region), strength: 1.0 };
    session.choices.shown = Shown::State;
    session.intervene(Intervention::steered(steering, &session.training.schedule, None));
    if !session.autoplay {
        session.seek(0.0);
    }
}
