//! One training example's way through the network and back, a block at a time.

use egui::Ui;

use super::nodes::{Phase, Scene};
use crate::compute::random::{Purpose, Stream};
use crate::lab::measure::passes::PassRequest;
use crate::lab::sampling::inspection::combine;
use crate::nn::Anatomy;
use crate::ui::figure::numbers::number;
use crate::ui::session::Session;
use crate::ui::widgets::{button, primary_button};

pub const SECONDS_A_PHASE: f64 = 1.1;

pub struct SlowMotion {
    pub request: PassRequest,
    phases: Vec<Phase>,
    reached: usize,
}

impl SlowMotion {
    /// The one that the user has chosen to see, on one of the session's items, noised to the cursor's level.
    pub fn of(session: &Session, anatomy: &Anatomy) -> Option<Self> {
        let reached = session.choices.network.slow_motion.filter(|_| !session.data.is_absent())?;
        let shown = &session.data.shown;
        let item = session.stage().followed_item().unwrap_or(0) % shown.count();
        let clean = shown.item(item);
        let stream = Stream::new(session.training.experiment.seed, Purpose::Forward, item as u32);
        let noise = Vec::from_iter(
            (0..clean.len() as u32 / 2).flat_map(|pair| stream.normal_pair(pair)).map(|value| value as f32),
        );
        let schedule = &session.training.schedule;
        let level =
            if session.stage().level().is_data() { session.training.telling_level() } else { session.stage().level() };
        let [from_clean, from_noise] = session.training.experiment.objective.raw_output().target(schedule, level);
        let request = PassRequest {
            x: combine(&[(level.signal(), &clean), (level.noise(), &noise)]),
            level,
            label: shown.labels.as_ref().map_or(0, |labels| labels[item]),
            target: Some(combine(&[(from_clean, &clean), (from_noise, &noise)])),
            layers: None,
            weighed: None,
        };
        let blocks = 0..anatomy.blocks.len();
        let is_reached = |block: usize| anatomy.carries_x(block) || !session.training.is_large();
        let has_gradient = |&block: &usize| anatomy.ops[anatomy.blocks[block].result].has_gradient && is_reached(block);
        let backward = blocks.clone().filter(has_gradient).rev().map(Phase::Backward);
        let phases: Vec<_> = blocks.map(Phase::Forward).chain([Phase::Loss]).chain(backward).collect();
        Some(Self { request, reached: reached.min(phases.len() - 1), phases })
    }

    pub fn phase(&self) -> Phase {
        self.phases[self.reached]
    }

    /// `due` is when the next phase is, if it runs by itself. Returns how many have passed, unless it has been closed.
    pub fn controls(&self, ui: &mut Ui, due: &mut Option<f64>) -> Option<usize> {
        let mut reached = self.reached;
        let now = ui.input(|input| input.time);
        let is_over = reached + 1 == self.phases.len();
        let label = if due.is_some() {
            "Hold"
        } else if is_over {
            "Again"
        } else {
            "Run"
        };
        if primary_button(ui, label, 64.0, "Go through the blocks in slow motion.") {
            *due = due.xor(Some(now + SECONDS_A_PHASE));
            reached *= usize::from(!is_over);
        }
        if ui.add_enabled_ui(!is_over, |ui| button(ui, "One block", "Go on by one block.")).inner {
            *due = None;
            reached += 1;
        } else if !is_over && due.is_some_and(|due| now >= due) {
            reached += 1;
            *due = (reached + 1 < self.phases.len()).then_some(now + SECONDS_A_PHASE);
        }
        due.iter().for_each(|due| ui.ctx().request_repaint_after_secs((due - now).max(0.1) as f32));
        (!button(ui, "Close", "Back to the live picture.")).then_some(reached)
    }

    pub fn caption(&self, scene: &Scene) -> String {
        match self.phase() {
Phase::Forward(block) => format!("Forward, to {}: a noised item goes in, and each block works on what came before.", scene.anatomy.blocks[block].title),
Phase::Loss => {
let target = self.request.target.as_deref().unwrap_or_default();
let squares: f32 = scene.output().iter().zip(target).map(|(output, target)| (output - target).powi(2)).sum();
format!("The loss: the output misses its target, with a mean square of {} for each value.", number(f64::from(squares) / target.len() as f64, 3))
}
Phase::Backward(_) if self.reached + 1 == self.phases.len() => "Backward, done. Training averages such gradients over a batch, and moves each weight a little against its own.".into(),
Phase::Backward(block) => format!("Backward, to {}: the gradient says how the loss would change with each value there.", scene.anatomy.blocks[block].title),
}
    }
}
