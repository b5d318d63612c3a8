use glam::Vec2;

use super::action::Outbox;
use super::chain_requests::ChainRequests;
use super::job_cache::{JobCache, JobRequest};
use super::measurements::Measurements;
use super::playhead::Playhead;
use super::stage::{CHAIN_SLOTS, Stage, Weights};
use super::{
    Action, ChainFrames, Choices, Cursor, Data, DemoView, Denoisers, Direction, Followed, ModelSpec, ModelView, Slip,
    Slot, Topic, Training,
};
use crate::error::{Error, Result};
use crate::lab::measure::profile::Profile;
use crate::lab::model::abilities::Task;
use crate::lab::service::protocol::{RunCommand, RunEvent};
use crate::lab::{Denoiser, Experiment, ExperimentChoices};

/// An open model. Panels read it, and ask for changes with [`Self::send`] and [`Self::choose`].
pub struct Session {
    pub training: Training,
    pub data: Data,
    pub choices: Choices,
    pub jobs: JobCache,
    /// A mistake that the reverse chain makes on purpose.
    pub slip: Option<Slip>,
    /// The corners of the stage, over which a field is measured.
    pub field_area: [Vec2; 2],
    weights: Weights,
    playhead: Playhead,
    outbox: Outbox,
}

impl Session {
    pub(super) fn new(training: Training, data: Data, choices: Choices, cursor: Cursor) -> Self {
        Self {
            jobs: JobCache::new(&training.run.client, training.run.id),
            training,
            data,
            choices,
            slip: None,
            field_area: [Vec2::ZERO; 2],
            weights: Weights::Live,
            playhead: Playhead::paused_at(cursor),
            outbox: Outbox::default(),
        }
    }

    /// Whether the lab can still compute with it.
    pub fn is_ready(&self) -> bool {
        !self.training.run.has_failed()
    }

    pub fn is_busy(&self) -> bool {
        self.is_ready() && (self.training.run.is_busy() || self.jobs.is_busy())
    }

    pub fn stage(&self) -> Stage<'_> {
        let Self { training, data, choices, jobs, weights, playhead, .. } = self;
        Stage { training, data, choices, jobs, weights, playhead }
    }

    pub fn measurements(&self) -> Measurements<'_> {
        let Self { training, data, jobs, outbox, .. } = self;
        Measurements { training, data, jobs, outbox, guide: self.choices.guide(training) }
    }

    pub fn view(&self) -> ModelView {
        ModelView::at(self.stage().cursor(), self.choices.clone())
    }

    pub fn demo_view(&self) -> DemoView {
        DemoView::new(&self.training.experiment, self.view())
    }

    /// The view that it starts with: the data if it has learned nothing, and otherwise its samples.
    pub fn usual_view(&self) -> ModelView {
        let is_untrained = self.training.step() == 0 && self.training.source.is_none();
        let choices = Choices {
            count: self.training.usual_count(),
            direction: if is_untrained { Direction::Forward } else { Direction::Reverse },
            coordinates: self.training.experiment.objective.output.coordinates(),
            ..Choices::usual(self.training.origin.shape)
        };
        ModelView::at(Cursor::default(), choices)
    }

    pub fn send(&self, action: Action) {
        self.outbox.send(action);
    }

    /// Shows controls that may change the choices. A change takes effect after this frame.
    pub fn choose<R>(&self, controls: impl FnOnce(&mut Choices) -> R) -> R {
        self.outbox.choose(&self.choices, controls)
    }

    /// The chain of the time–space view, on the newest weights unless the exact denoiser is chosen.
    pub fn paths(&self, noisy: bool) -> Option<&ChainFrames> {
        let slot = Slot::Paths { noisy };
        let is_exact = self.choices.denoisers == Denoisers::Exact;
        let denoiser = if is_exact { Some(Denoiser::Exact) } else { self.measurements().network() };
        if let Some(denoiser) = denoiser {
            self.measurements().ask(JobRequest::Follow(slot, self.requests().paths(denoiser, noisy).into()));
        }
        self.jobs.chain(slot)
    }

    /// What the newest weights make of this noise in a few of Euler's steps. While that runs, the last such chain.
    pub fn decode(&self, noise: Vec<f32>, steps: usize) -> Option<&ChainFrames> {
        if let Some(denoiser) = self.measurements().network() {
            let chain = self.requests().decoding(denoiser, noise, steps);
            self.measurements().ask(JobRequest::Follow(Slot::Decoded, chain.into()));
        }
        self.jobs.chain(Slot::Decoded)
    }

    /// A finished chain on the newest weights, for a snapshot of training. It takes the place of the stage's.
    pub fn thinned_chain(&self) -> Option<&ChainFrames> {
        let chain = self.requests().thinned(self.measurements().network()?);
        let is_new = self.measurements().ask(JobRequest::Want(Slot::Reverse, chain.into()));
        self.jobs.chain(Slot::Reverse).filter(|_| !is_new && !self.jobs.is_running(Slot::Reverse))
    }

    /// The forward chain, even while the reverse one is on the stage.
    pub fn forward_chain(&self) -> Option<&ChainFrames> {
        self.measurements().ask(JobRequest::Want(Slot::Forward, self.requests().forward_jumps()?.into()));
        self.jobs.chain(Slot::Forward)
    }

    fn requests(&self) -> ChainRequests<'_> {
        let stage = self.stage();
        ChainRequests {
            training: &self.training,
            data: &self.data,
            choices: &self.choices,
            held: self.weights.held(),
            is_live: stage.is_live(),
            cursor: stage.cursor(),
            level: stage.level(),
            field_area: self.field_area,
            slip: self.slip,
        }
    }

    /// Asks the lab for what the stage lacks, and moves playback on by `seconds`.
    pub(super) fn update(&mut self, seconds: f32) {
        if !self.training.experiment.abilities().can(Task::SCORE) {
            self.choices.drop_what_needs_independence();
        }
        for chain in [Slot::Reverse, Slot::OwnSamples].into_iter().filter_map(|slot| self.jobs.chain(slot)) {
            self.data.take_samples(chain);
        }
        if self.is_ready() {
            if self.stage().is_live() {
                self.training.set_preview_classes(self.choices.classes());
            }
            let ChainRequests { is_live, cursor, level, field_area, slip, .. } = self.requests();
            let Self { training, data, choices, weights, jobs, .. } = self;
            let held = weights.held();
            ChainRequests { training, data, choices, held, is_live, cursor, level, field_area, slip }.send(jobs);
        }
        let shape = self.training.origin.shape;
        if let Some(playhead) = self.stage().chain().and_then(|chain| self.playhead.advanced(seconds, chain, shape)) {
            self.playhead = playhead;
        }
    }

    pub(super) fn take_run_event(&mut self, event: RunEvent) {
        match &event {
            RunEvent::Opened(opened) => self.data = Data::of(opened, &self.training.origin),
            RunEvent::Frozen(job, frozen) if matches!(self.weights, Weights::Awaited(awaited) if awaited == *job) => {
                self.weights = Weights::Held(frozen.clone());
            }
            RunEvent::Curve(_) => self.jobs.release(Slot::Measurement(Topic::second::<Profile>())),
            _ => {}
        }
        self.training.take(event);
    }

    /// Takes on the choices that panels have changed. Returns whether there were any, and the actions that they sent.
    pub(super) fn take_sent(&mut self) -> (bool, Vec<Action>) {
        let (choices, actions) = self.outbox.take();
        (choices.map(|choices| self.choices = choices).is_some(), actions)
    }

    /// Returns the new model that the action needs, if any.
    pub(super) fn carry_out(&mut self, action: Action) -> Result<Option<ModelSpec>> {
        if matches!(action, Action::Train | Action::TrainOwn | Action::Step) {
            self.training.experiment.abilities().check(Task::TRAINING)?;
        }
        match action {
            Action::Edit(experiment) => return self.edit(*experiment, None),
            Action::Adopt(other) => {
                let mut own = Experiment {
                    sampler: other.sampler,
                    optimiser: other.optimiser,
                    ..self.training.experiment.clone()
                };
                own.objective.weighting = other.objective.weighting;
                return self.edit(own, None);
            }
            Action::Choose(chosen) => {
                let (experiment, asked) = self.training.after_choosing(&chosen)?;
                return self.edit(experiment, Some(asked));
            }
            Action::ChooseRecipe(recipe) => {
                let Training { asked, origin, .. } = &self.training;
                let asked = asked.by_recipe(recipe);
                return self.edit(asked.resolve(&origin.data, origin.shape)?, Some(asked));
            }
            Action::TrainWith(chosen) => {
                return Ok(Some(ModelSpec { trains: true, ..self.training.afresh_with(&chosen)? }));
            }
            Action::Propose(spec) | Action::Replace(spec) => return spec.checked().map(Some),
            Action::TrainOwn if self.training.is_as_shipped() => {
                return Ok(Some(ModelSpec { trains: true, ..self.training.afresh() }));
            }
            Action::Train | Action::TrainOwn => {
                self.training.start();
                self.watch_training();
            }
            Action::Step => {
                self.training.single_step();
                self.watch_training();
            }
            Action::Pause => self.training.pause(),
            Action::ExtendBudget => self.training.extend_budget(),
            Action::Save(saving) => self.training.run.send(RunCommand::Save(saving)),

            Action::Show(view) => self.show(*view)?,
            Action::ShowUsual => self.show(self.usual_view())?,
            Action::WatchTraining => self.watch_training(),
            Action::ShowPreview(index) => self.show_preview(index),
            Action::HoldWeights => self.hold_weights(),
            Action::Sample => self.sample(),
            Action::SetDirection(direction) => self.set_direction(direction),
            Action::GoTo(cursor) => self.go_to(cursor),
            Action::Seek(time) => self.go_to(Cursor::at(time)),
            Action::MoveBy(frames) => self.move_by(frames),
            Action::TogglePlayback => self.toggle_playback(),
            Action::PlayFromStart => self.play_from_start(),
            Action::StopComputing => {
                self.playhead.pause();
                CHAIN_SLOTS.into_iter().for_each(|slot| self.jobs.stop(slot));
            }
            Action::Follow(item) => {
                self.hold_weights();
                self.choices.followed = Some(Followed::Item(item));
            }
            Action::DropParticle(at) => self.drop_particle(at),
            Action::Intervene(intervention) => {
                self.choices.intervene(*intervention);
                self.play_from_start();
            }
            Action::EndIntervention => self.end_intervention(),

            Action::SetFieldArea(corners) => self.field_area = corners,
            Action::FetchWeights if self.training.run.is_busy() => {}
            Action::FetchWeights => _ = self.training.run.freeze(),
            Action::Job(request) => self.jobs.carry_out(request),
        }
        Ok(None)
    }

    /// Applies edited settings if they keep the weights, and otherwise returns the new model that they need.
    fn edit(&mut self, experiment: Experiment, asked: Option<ExperimentChoices>) -> Result<Option<ModelSpec>> {
        if self.training.source.is_some() && !self.training.experiment.keeps_weights(&experiment) {
            let cause = "that needs a new model, and this one was trained elsewhere. Choose a data set first";
            return Err(Error::Setting(cause.into()));
        }
        experiment.validate(self.training.origin.shape)?;
        if !self.training.experiment.keeps_weights(&experiment) {
            return Ok(Some(ModelSpec { asked, ..self.training.origin.with(experiment) }));
        }
        let behind = || ExperimentChoices::behind(&experiment, self.training.origin.shape);
        self.training.asked = asked.unwrap_or_else(behind);
        let resampled = experiment.sampler != self.training.experiment.sampler;
        self.training.experiment = self.training.experiment.continued_as(experiment.clone());
        self.training.run.send(RunCommand::Configure(Box::new(experiment)));
        if resampled {
            self.hold_weights();
        }
        Ok(None)
    }

    /// Shows all of a view that it can, on the newest weights. The error names the rest.
    fn show(&mut self, mut view: ModelView) -> Result<()> {
        let dropped = view.fit(&self.data.info, &self.training);
        let cursor = view.cursor();
        self.choices = view.choices;
        self.release_weights();
        self.go_to(cursor);
        if dropped.is_empty() {
            return Ok(());
        }
        Err(Error::Setting(format!("this model cannot show the link's {}", dropped.join(" and "))))
    }

    fn watch_training(&mut self) {
        self.release_weights();
        self.playhead = Playhead::default();
        self.training.example = None;
        self.choices.leave_chain();
        self.choices.direction = Direction::Reverse;
        if self.choices.denoisers == Denoisers::Exact {
            self.choices.denoisers = Denoisers::Both;
        }
    }

    fn show_preview(&mut self, index: usize) {
        if !self.stage().is_live() || self.training.example.is_some() {
            self.watch_training();
        }
        self.training.previews.choose(index);
    }

    fn hold_weights(&mut self) {
        self.training.example = None;
        if self.choices.direction == Direction::Reverse && matches!(self.weights, Weights::Live) {
            self.weights = match self.training.previews.chosen_weights() {
                Some(earlier) => Weights::Held(earlier.clone()),
                None => Weights::Awaited(self.training.run.freeze()),
            };
        }
    }

    fn release_weights(&mut self) {
        self.training.previews.show_newest();
        self.weights = Weights::Live;
    }

    fn sample(&mut self) {
        // The first keeps the previews' noise, so it explains the samples just seen.
        self.choices.draws = self.choices.draws.wrapping_add((!matches!(self.weights, Weights::Live)).into());
        self.choices.direction = Direction::Reverse;
        self.choices.intervention = None;
        if matches!(self.choices.followed, Some(Followed::Particle { .. })) {
            self.choices.follow_afresh();
        }
        self.release_weights();
        self.go_to(Cursor::at(self.training.schedule.noisiest().time));
    }

    fn set_direction(&mut self, direction: Direction) {
        if direction != self.choices.direction {
            self.choices.direction = direction;
            self.choices.follow_afresh();
            self.go_to(self.playhead.cursor);
        }
    }

    fn go_to(&mut self, cursor: Cursor) {
        self.hold_weights();
        self.playhead = Playhead::paused_at(cursor);
    }

    fn move_by(&mut self, frames: isize) {
        self.hold_weights();
        let timeline = self.stage().timeline();
        let index = timeline.index_of(self.playhead.cursor).saturating_add_signed(frames);
        self.go_to(timeline.cursor(index.min(timeline.last_index())));
    }

    fn toggle_playback(&mut self) {
        self.hold_weights();
        if self.playhead.is_playing() {
            self.playhead.pause();
        } else if self.stage().level() == self.stage().ends()[1] {
            self.play_from_start();
        } else {
            self.play_from(self.playhead.cursor);
        }
    }

    fn play_from_start(&mut self) {
        self.hold_weights();
        self.play_from(Cursor::at(self.stage().ends()[0].time));
    }

    fn play_from(&mut self, cursor: Cursor) {
        CHAIN_SLOTS.into_iter().for_each(|slot| self.jobs.resume(slot));
        self.playhead = Playhead::playing_from(cursor);
    }

    fn drop_particle(&mut self, at: Vec2) {
        self.hold_weights();
        let [level, _] = self.stage().stride();
        let last = self.stage().timeline().last_index();
        // Of several frames at that level, the one from which the sampler's next step starts.
        let remaining =
            self.training.experiment.sampler.plan_from(&self.training.schedule, None, level).transitions.len();
        self.playhead.cursor = Cursor { time: level.time, frame: last.checked_sub(remaining) };
        self.choices.followed = Some(Followed::Particle { at: at.into(), level });
    }

    fn end_intervention(&mut self) {
        if let Some(intervention) = self.choices.intervention.take() {
            self.choices.follow_afresh();
            self.go_to(Cursor::at(intervention.level.time));
        }
    }
}
