//! Two runs that train in step with each other, with a snapshot of both at widening intervals.

use super::Pairing;
use crate::compute::Shape;
use crate::diffusion::{Level, Mean, Variance};
use crate::lab::measure::bound::{BoundSettings, Scores};
use crate::lab::measure::quality::Quality;
use crate::lab::service::protocol::RunCommand;
use crate::lab::{Experiment, MeasurementKind, Quantised, Workload};
use crate::ui::item_options::ItemOptions;
use crate::ui::session::{ChainFrames, ModelSlot, ModelSpec, Topic, Training};

/// The most that the snapshots of both runs can take.
pub const SNAPSHOT_MIB: usize = 64;

/// A run at one step: some frames of its chain from fixed noise, its bound and its samples' quality.
pub struct Snapshot {
    pub step: u32,
    /// From noise to data, as far as the chain came before any divergence.
    pub frames: Vec<SnapshotFrame>,
    pub labels: Vec<u32>,
    pub count: usize,
    pub bound: Option<Mean>,
    pub quality: Option<Quality>,
}

#[derive(PartialEq)]
pub struct SnapshotFrame {
    pub level: Level,
    pub x: Quantised,
}

pub struct Side {
    pub model: ModelSlot,
    pub snapshots: Vec<Snapshot>,
}

pub struct Comparison {
    pub sides: [Side; 2],
    /// The same two with other seeds. Their snapshots have only scores.
    pub repeats: Vec<[Side; 2]>,
    /// With the first seed.
    pub pairing: Pairing,
    pub names: [String; 2],
    pub running: bool,
    /// A pair that would replace this trained one, until the user decides.
    pub proposed: Option<Pairing>,
    /// The step of the next snapshot.
    goal: u32,
    /// The step up to which it trains again as a pin's runs did. That training is nobody's work.
    replayed_step: Option<u32>,
}

/// Any closer, and the snapshots would take longer than the training between them.
fn next_goal(step: u32, last: u32) -> u32 {
    (step + step / 2 + 1).next_multiple_of(last / 200).min(last)
}

impl Side {
    /// The snapshots after the first.
    pub fn trained(&self) -> impl Iterator<Item = &Snapshot> {
        self.snapshots.iter().filter(|snapshot| snapshot.step > 0)
    }

    fn has_reached(&self, goal: u32) -> bool {
        self.snapshots.last().is_some_and(|snapshot| snapshot.step == goal)
    }

    /// Trains, measures or takes the snapshot, whichever is next.
    fn approach(&mut self, goal: u32, may_train: bool, keeps_frames: bool, variance: Variance) {
        let is_free = self.model.is_ready() && !self.model.is_busy() && self.model.error.is_none();
        let Some(session) = self.model.session_mut().filter(|_| is_free) else { return };
        if session.training.step() < goal {
            if may_train {
                session.training.run.send(RunCommand::TrainUntil(goal));
            }
            return;
        }
        let count = ItemOptions::of(session.training.origin.shape).comparison_items;
        let times = (1..=session.training.schedule.timesteps()).rev().collect();
        let measured = session
            .measurements()
            .follow(Topic::of::<Scores>(), variance, MeasurementKind::Scores(BoundSettings { count, times }))
            .filter(|measured| !measured.is_running() && measured.step() == Some(goal));
        let Some(judged) =
            session.measurements().quality().filter(|judged| !judged.is_running() && judged.step() == Some(goal))
        else {
            return;
        };
        let Some(measured) = measured else { return };
        let chain = keeps_frames.then(|| session.thinned_chain()).flatten();
        if keeps_frames && chain.is_none() {
            return;
        }
        let states = chain.into_iter().flat_map(ChainFrames::states);
        self.snapshots.push(Snapshot {
            step: goal,
            frames: states.map(|frame| SnapshotFrame { level: frame.level, x: frame.x.clone() }).collect(),
            labels: chain.map_or_else(Vec::new, |chain| chain.request.labels.clone()),
            count: chain.map_or(0, ChainFrames::count),
            bound: measured.found::<Scores>().map(|scores| scores.bound).filter(|_| measured.failure.is_none()),
            quality: judged.found().copied(),
        });
    }
}

impl Comparison {
    /// Sets two valid experiments up on the data of the user's run.
    pub fn open(main: &Training, pairing: Pairing) -> Self {
        let pair = |later: u32| {
            pairing.experiments.clone().map(|experiment| {
                let model = main.origin.with(Experiment { seed: experiment.seed.wrapping_add(later), ..experiment });
                Side { model: ModelSlot::new(&main.run.client, model, true), snapshots: Vec::new() }
            })
        };
        let sides = pair(0);
        let repeats = if pairing.three_seeds { vec![pair(1), pair(2)] } else { Vec::new() };
        let names = pairing.names(main);
        Self { sides, repeats, names, pairing, running: false, proposed: None, goal: 0, replayed_step: None }
    }

    /// Trains up to the snapshot of this step, and pauses there.
    pub fn replay(&mut self, step: u32) {
        self.replayed_step = Some(step);
        self.running = true;
    }

    /// The runs of one side, a seed each.
    pub fn seeds(&self, side: usize) -> impl Iterator<Item = &Side> {
        std::iter::once(&self.sides).chain(&self.repeats).map(move |pair| &pair[side])
    }

    fn runs(&self) -> impl Iterator<Item = &Side> {
        self.sides.iter().chain(self.repeats.iter().flatten())
    }

    fn runs_mut(&mut self) -> impl Iterator<Item = &mut Side> {
        self.sides.iter_mut().chain(self.repeats.iter_mut().flatten())
    }

    pub fn models(&mut self) -> impl Iterator<Item = &mut ModelSlot> {
        self.runs_mut().map(|side| &mut side.model)
    }

    pub fn holds_work(&self) -> bool {
        let is_replay = self.replayed_step.is_some_and(|step| self.runs().all(|side| side.model.step() <= step));
        !is_replay && (self.running || self.runs().any(|side| side.model.holds_work() || side.snapshots.len() > 1))
    }

    pub fn is_on_data_of(&self, main: &ModelSpec) -> bool {
        self.sides[0].model.origin().has_data_of(main)
    }

    /// Of the items that both are trained on.
    pub fn shape(&self) -> Shape {
        self.sides[0].model.origin().shape
    }

    pub fn first_step(&self) -> u32 {
        next_goal(0, self.last_step())
    }

    pub fn last_step(&self) -> u32 {
        Workload::of(self.shape()).training_budget
    }

    /// The steps at which every run has a snapshot.
    pub fn steps(&self) -> Vec<u32> {
        let fewest = self.runs().map(|side| side.snapshots.len()).min().unwrap_or(0);
        self.sides[0].snapshots[..fewest].iter().map(|snapshot| snapshot.step).collect()
    }

    /// Each with the name of its run.
    pub fn errors(&self) -> impl Iterator<Item = String> {
        let named = self.runs().zip(self.names.iter().cycle());
        named.filter_map(|(side, name)| Some(format!("the run “{name}”: {}", side.model.error.as_ref()?)))
    }

    pub fn is_over(&self) -> bool {
        self.errors().next().is_some() || self.steps().last() == Some(&self.last_step())
    }

    pub fn is_busy(&self) -> bool {
        !self.is_over() && (self.running || self.steps().is_empty())
    }

    pub fn pause(&mut self) {
        self.running = false;
        let goal = self.goal;
        for session in self.models().filter_map(ModelSlot::session_mut).filter(|session| session.training.step() < goal)
        {
            session.training.run.send(RunCommand::Pause);
        }
    }

    pub fn update(&mut self) {
        self.running &= !self.is_over();
        let variances = self.pairing.bound_variances();
        for _ in 0..2 {
            let Self { goal, running, .. } = *self;
            for (index, side) in self.runs_mut().enumerate().filter(|(_, side)| !side.has_reached(goal)) {
                side.approach(goal, running, index < 2, variances[index % 2]);
                side.model.carry_out_sent();
            }
            if self.runs().all(|side| side.has_reached(self.goal)) {
                self.running &= self.replayed_step != Some(self.goal);
                self.goal = next_goal(self.goal, self.last_step());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_snapshots_fit_their_budget() {
        for shape in [Shape::POINT, Shape::LARGEST_IMAGE] {
            let Workload { training_budget: last, preview_samples: items, kept_steps, .. } = *Workload::of(shape);
            let frames = kept_steps + 1;
            let snapshots =
                std::iter::successors(Some(0), |&step| (step < last).then(|| next_goal(step, last))).count();
            assert!(2 * snapshots * frames * items * Quantised::bytes_for(shape) < SNAPSHOT_MIB << 20);
        }
    }
}
