//! The lessons, each with its text and its two demos.

use crate::diffusion::{Coordinates, Region, Sampler, SamplerKind, Schedule, Spacing, Steering, Target, Variance};
use crate::ui::session::{
    Denoisers, Direction, Field, Followed, Intervention, ModelSpec, ModelView, PaperFigure, Shown, Slip,
};
use crate::ui::view::{FlowsPage, LessonId, Page};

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
    PaperFigures,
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
    pub arrange: fn(&mut Setup),
}

/// How a demo starts. It comes with its model's own sampler, and a view of the samples and the data alone.
pub struct Setup<'a> {
    pub schedule: &'a Schedule,
    pub sampler: Sampler,
    pub view: ModelView,
    pub slip: Option<Slip>,
    /// Whether it plays its chain, unless the user asks for reduced motion.
    pub plays: bool,
}

pub struct Lesson {
    pub id: LessonId,
    pub source: &'static str,
    /// Before the user tries the prediction, and after.
    pub demos: [DemoSpec; 2],
}

/// What a demo runs on, if it needs a model.
type DemoModel = Option<fn() -> ModelSpec>;

const SPIRAL: DemoModel = Some(|| ModelSpec::pretrained("spiral-ddpm"));
const TUNED_SPIRAL: DemoModel = Some(|| ModelSpec::pretrained("spiral-epsilon"));
const FLOW: DemoModel = Some(|| ModelSpec::pretrained("spiral-flow"));
const MNIST: DemoModel = Some(|| ModelSpec::pretrained("mnist-epsilon"));

const fn fixed(model: DemoModel, kind: DemoKind) -> DemoSpec {
    DemoSpec { model, kind, arrange: |_| () }
}

const fn stage(model: DemoModel, above: Above, arrange: fn(&mut Setup)) -> DemoSpec {
    DemoSpec { model, kind: DemoKind::Stage(above), arrange }
}

macro_rules! lesson {
    ($id:ident, $file:literal, $before:expr, $after:expr) => {
        Lesson {
            id: LessonId::$id,
            source: include_str!(concat!("../../../lessons/", $file, ".txt")),
            demos: [$before, $after],
        }
    };
}

pub static LESSONS: [Lesson; 17] = [
    lesson!(
        Gaussians,
        "01-gaussians",
        fixed(None, DemoKind::Gaussians { product: false }),
        fixed(None, DemoKind::Gaussians { product: true })
    ),
    lesson!(
        Forward,
        "02-forward",
        stage(SPIRAL, Above::Jump, |setup| noising(setup, false)),
        stage(SPIRAL, Above::Jump, |setup| noising(setup, true))
    ),
    lesson!(
        Reverse,
        "03-reverse",
        DemoSpec { model: SPIRAL, kind: DemoKind::TrueStep, arrange: |setup| true_step(setup, 200) },
        DemoSpec { model: SPIRAL, kind: DemoKind::TrueStep, arrange: |setup| true_step(setup, 5) }
    ),
    lesson!(
        Bound,
        "04-bound",
        fixed(SPIRAL, DemoKind::Page(Page::Bound)),
        fixed(SPIRAL, DemoKind::Page(Page::Likelihood))
    ),
    lesson!(Terms, "05-terms", fixed(MNIST, DemoKind::Page(Page::Bound)), fixed(MNIST, DemoKind::Page(Page::Decoder))),
    lesson!(
        Noise,
        "06-noise",
        stage(SPIRAL, Above::Example, training_example),
        fixed(SPIRAL, DemoKind::Page(Page::Loss))
    ),
    lesson!(
        Weights,
        "07-weights",
        fixed(SPIRAL, DemoKind::Page(Page::Loss)),
        DemoSpec {
            model: SPIRAL,
            kind: DemoKind::Page(Page::Weightings),
            arrange: |setup| setup.sampler.variance = Variance::Beta
        }
    ),
    lesson!(
        Algorithms,
        "08-algorithms",
        fixed(SPIRAL, DemoKind::Algorithm { sampling: false }),
        DemoSpec { model: SPIRAL, kind: DemoKind::Algorithm { sampling: true }, arrange: one_sample }
    ),
    lesson!(
        Guidance,
        "09-guidance",
        stage(MNIST, Above::Guidance, |setup| guided(setup, 0.0)),
        stage(MNIST, Above::Guidance, |setup| guided(setup, 3.0))
    ),
    lesson!(
        Memorising,
        "10-memorising",
        stage(MNIST, Above::Distances, nearest),
        stage(Some(|| ModelSpec::pretrained("mnist-8")), Above::Distances, nearest)
    ),
    lesson!(
        Score,
        "11-score",
        stage(TUNED_SPIRAL, Above::Title("The score at low noise"), |setup| score(setup, 40)),
        stage(TUNED_SPIRAL, Above::Title("The score at high noise"), |setup| score(setup, 580))
    ),
    lesson!(
        Langevin,
        "12-langevin",
        DemoSpec {
            model: Some(ModelSpec::two_modes),
            kind: DemoKind::Shares,
            arrange: |setup| langevin(setup, Some(Slip::NoAnnealing))
        },
        DemoSpec { model: Some(ModelSpec::two_modes), kind: DemoKind::Shares, arrange: |setup| langevin(setup, None) }
    ),
    lesson!(
        Sde,
        "13-sde",
        stage(TUNED_SPIRAL, Above::Title("The reverse SDE, with the recent paths of some samples"), noisy_paths),
        DemoSpec {
            model: TUNED_SPIRAL,
            kind: DemoKind::Flows(FlowsPage::Paths),
            arrange: |setup| setup.view.choices.coordinates = Coordinates::Exploding
        }
    ),
    lesson!(
        Solvers,
        "14-solvers",
        stage(TUNED_SPIRAL, Above::Title("Eight of Euler's steps"), |setup| euler(setup, 8)),
        fixed(TUNED_SPIRAL, DemoKind::Orders)
    ),
    lesson!(
        Flow,
        "15-flow",
        fixed(FLOW, DemoKind::Flows(FlowsPage::Lines)),
        stage(FLOW, Above::Title("One step of a flow"), |setup| euler(setup, 1))
    ),
    lesson!(
        Straightening,
        "16-straightening",
        fixed(Some(|| ModelSpec::pretrained("spiral-reflow")), DemoKind::Straightness),
        stage(TUNED_SPIRAL, Above::Title("Steered toward the green region"), steered)
    ),
    lesson!(
        Paper,
        "17-paper",
        DemoSpec {
            model: Some(|| ModelSpec::pretrained("mnist")),
            kind: DemoKind::PaperFigures,
            arrange: |setup| paper(setup, PaperFigure::Progression)
        },
        DemoSpec {
            model: Some(|| ModelSpec::pretrained("mnist")),
            kind: DemoKind::PaperFigures,
            arrange: |setup| paper(setup, PaperFigure::Rate)
        }
    ),
];

/// Its index in [`LESSONS`]. The glossary has none.
pub fn place_of(id: LessonId) -> Option<usize> {
    LESSONS.iter().position(|lesson| lesson.id == id)
}

fn noising(Setup { view, plays, .. }: &mut Setup, stepwise: bool) {
    view.choices.direction = Direction::Forward;
    view.choices.overlays.stepwise = stepwise;
    view.choices.overlays.density = true;
    view.t = if stepwise { 100 } else { 0 };
    *plays = !stepwise;
}

fn true_step(Setup { schedule, sampler, view, .. }: &mut Setup, steps: usize) {
    sampler.steps = steps;
    view.choices.count = 200;
    view.t = 200;
    view.choices.followed = Some(Followed::Particle { at: [0.3, 0.2], level: schedule.level(view.t) });
}

fn training_example(Setup { view, .. }: &mut Setup) {
    view.choices.direction = Direction::Forward;
    view.choices.followed = Some(Followed::Item(0));
    view.t = 200;
}

fn one_sample(Setup { schedule, view, .. }: &mut Setup) {
    view.choices.count = 200;
    view.choices.followed = Some(Followed::Item(0));
    view.t = schedule.timesteps();
}

fn guided(Setup { sampler, view, .. }: &mut Setup, guidance: f64) {
    *sampler = Sampler { kind: SamplerKind::Ddim, steps: 10, guidance, ..*sampler };
    view.choices.class = Some(3);
    view.choices.shown = Shown::State;
}

fn nearest(Setup { sampler, view, .. }: &mut Setup) {
    *sampler = Sampler { steps: 20, guidance: 1.0, ..*sampler };
    view.choices.overlays.neighbours = true;
}

fn score(Setup { view, .. }: &mut Setup, t: usize) {
    view.choices.direction = Direction::Forward;
    view.choices.count = 200;
    view.choices.overlays.density = true;
    view.choices.overlays.field = Field::Score;
    view.choices.coordinates = Coordinates::Exploding;
    view.t = t;
}

fn langevin(setup: &mut Setup, slip: Option<Slip>) {
    setup.slip = slip;
    setup.view.choices.denoisers = Denoisers::Exact;
    setup.view.choices.direction = Direction::Reverse;
    setup.view.choices.count = 1000;
}

fn noisy_paths(Setup { sampler, view, .. }: &mut Setup) {
    *sampler = Sampler { kind: SamplerKind::Sde, steps: 200, spacing: Spacing::Quadratic, ..*sampler };
    view.choices.count = 200;
    view.choices.shown = Shown::State;
    view.choices.overlays.trails = true;
    view.choices.coordinates = Coordinates::Exploding;
    view.choices.overlays.density = true;
    view.t = 40;
}

fn euler(Setup { sampler, view, .. }: &mut Setup, steps: usize) {
    *sampler = Sampler { kind: SamplerKind::Euler, steps, spacing: Spacing::Karras, ..*sampler };
    view.choices.shown = Shown::State;
}

fn steered(Setup { schedule, view, plays, .. }: &mut Setup) {
    let mut region = Region::default();
    region.paint(glam::Vec2::new(0.7, 0.5), 0.95, true);
    let steering = Steering { target: Target::Region(region), strength: 1.0 };
    view.choices.shown = Shown::State;
    view.choices.intervene(Intervention::steered(steering, schedule, None));
    *plays = true;
}

fn paper(Setup { sampler, view, .. }: &mut Setup, figure: PaperFigure) {
    *sampler = Sampler { steps: 20, guidance: 1.0, ..*sampler };
    // The stage is not on show, and its forward chain calls no network.
    view.choices.direction = Direction::Forward;
    view.choices.paper.in_lesson = figure;
}
