//! Which chains the user's choices need, and the request for each.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec2;

use super::job_cache::JobCache;
use super::{
    ChainFrames, Choices, Cursor, Data, Denoisers, Direction, Followed, Slip, Slot, Timeline, Topic, Training,
};
use crate::diffusion::{Coordinates, Level, Plan, Sampler, SamplerKind, Spacing, strided_times};
use crate::lab::measure::nearest::Neighbours;
use crate::lab::model::abilities::Task;

use crate::lab::service::protocol::KEYFRAME_INTERVAL;
use crate::lab::{
    ChainRequest, Denoiser, Frozen, MeasurementKind, MeasurementRequest, Precision, Quantised, Start, Workload,
};
use crate::ui::item_options::ItemOptions;

pub const FIELD_ROWS: usize = 17;
/// The most that the frames on the stage may take.
const FRAME_BYTES: usize = 128 << 20;
/// Beyond every sample's number, so that a particle's noise is its own.
const PARTICLE_ITEM: usize = 50_000;
const PATH_STEPS: usize = 120;
const PATH_SAMPLES: usize = 600;

/// All that the requests depend on.
pub struct ChainRequests<'a> {
    pub training: &'a Training,
    pub data: &'a Data,
    pub choices: &'a Choices,
    /// The weights of the reverse chain, once it has its own.
    pub held: Option<&'a Arc<Frozen>>,
    /// Whether the stage shows training's previews.
    pub is_live: bool,
    pub cursor: Cursor,
    pub level: Level,
    pub field_area: [Vec2; 2],
    pub slip: Option<Slip>,
}

impl ChainRequests<'_> {
    /// Asks for whatever the stage needs and the cache lacks.
    pub fn send(&self, jobs: &mut JobCache) {
        let overlays = self.choices.overlays;
        // The other direction's chain stays, so that switching back costs nothing.
        if self.choices.direction == Direction::Forward {
            jobs.want(Slot::Forward, self.forward_jumps());
            jobs.want(Slot::Beside, overlays.stepwise.then(|| self.forward_steps()).flatten());
        } else {
            let both = self.choices.denoisers == Denoisers::Both && self.held.is_some();
            jobs.want(Slot::Reverse, self.denoiser().map(|denoiser| self.reverse(denoiser)));
            jobs.want(Slot::Beside, both.then(|| self.reverse(Denoiser::Exact)));
        }
        let is_off_stage = self.choices.direction == Direction::Forward || self.choices.intervention.is_some();
        let network = self.newest_network().filter(|_| self.data.awaits_samples() && is_off_stage);
        jobs.want(Slot::OwnSamples, network.map(|network| self.first_samples(network)));
        let forward = jobs.chain(Slot::Forward).filter(|_| self.choices.direction == Direction::Forward);
        let reverse = jobs.chain(Slot::Reverse).filter(|_| self.choices.direction == Direction::Reverse);
        let example = if self.is_live {
            self.example(0, self.training.telling_level())
        } else {
            forward.and_then(|chain| self.example(self.choices.followed_item(chain)?, self.level))
        };
        let retrace = reverse.filter(|chain| !chain.has_details()).and_then(|chain| self.retrace(chain));
        let neighbours = reverse.and_then(|chain| self.neighbours(chain));
        jobs.want(Slot::Retrace, retrace);
        jobs.follow(Slot::Example, example);
        // The two fields are asked for together, so that their difference is always at one level.
        if !jobs.is_running(Slot::Field) && !jobs.is_running(Slot::ExactField) {
            let network = self.newest_network().filter(|_| self.choices.has_field_at(self.level));
            jobs.follow(Slot::Field, network.and_then(|network| self.field(network)));
            jobs.follow(Slot::ExactField, overlays.field_error.then(|| self.field(Denoiser::Exact)).flatten());
        }
        jobs.want(Slot::Measurement(Topic::of::<Neighbours>()), neighbours);
    }

    fn denoiser(&self) -> Option<Denoiser> {
        if self.choices.denoisers == Denoisers::Exact {
            Some(Denoiser::Exact)
        } else {
            self.held.cloned().map(Denoiser::Network)
        }
    }

    /// The reverse chain's weights while it is on the stage, and otherwise the latest seen.
    fn newest_network(&self) -> Option<Denoiser> {
        let previewed = self.training.newest.as_ref();
        let newest = match self.choices.direction {
            Direction::Reverse => self.held.or(self.training.previews.shown_weights()),
            Direction::Forward => self.held.into_iter().chain(previewed).max_by_key(|frozen| frozen.step),
        };
        newest.cloned().map(Denoiser::Network)
    }

    fn request(&self, denoiser: Denoiser, items: Range<usize>, plan: Plan) -> ChainRequest {
        let experiment = &self.training.experiment;
        let request =
            ChainRequest::new(denoiser, &self.data.info, &experiment.sampler, plan, items, self.choices.classes());
        ChainRequest { seed: experiment.seed, ..request }
    }

    fn within_budget(&self, mut chain: ChainFrames) -> ChainFrames {
        let panes = if self.choices.denoisers == Denoisers::Both || self.choices.overlays.stepwise { 2 } else { 1 };
        let bytes =
            panes * 2 * chain.timeline.visits.len() * chain.count() * Quantised::bytes_for(self.data.info.shape);
        if bytes > FRAME_BYTES {
            let needed = bytes >> 20;
            let allowed = FRAME_BYTES >> 20;
            chain.refuse(format!(
                "these frames would take {needed} MiB, over the budget of {allowed} MiB. Choose fewer steps or samples"
            ));
        }
        chain
    }

    pub fn forward_jumps(&self) -> Option<ChainFrames> {
        let levels = self.training.forward_levels().into_iter().rev().skip(1);
        Some(self.within_budget(ChainFrames::new(self.forward(Plan::forward_jumps(levels))?)))
    }

    /// All T steps run, and the frames kept are those at the jumps' levels.
    fn forward_steps(&self) -> Option<ChainFrames> {
        let schedule = &self.training.schedule;
        let kept = strided_times(schedule.timesteps(), self.training.forward_steps()).into_iter().rev().collect();
        Some(self.within_budget(ChainFrames::only(self.forward(Plan::forward_steps(schedule))?, kept)))
    }

    fn forward(&self, plan: Plan) -> Option<ChainRequest> {
        let shown = Some(&self.data.shown).filter(|_| !self.data.is_absent())?;
        // A small set is shown many times over, each copy with its own noise.
        let items = shown.select((0..self.choices.count).map(|item| item % shown.count()));
        let clean = items.values(0..items.count());
        Some(ChainRequest {
            start: Start::Given { x: clean.clone(), estimate: clean.clone() },
            labels: items.labels.as_deref().unwrap_or_default().to_vec(),
            guidance: 1.0,
            ..self.request(Denoiser::Known(clean.into()), 0..items.count(), plan)
        })
    }

    fn reverse(&self, denoiser: Denoiser) -> ChainFrames {
        let plan = self.choices.reverse_plan(self.training);
        let mut request = match &self.choices.intervention {
            None => self.request(denoiser, 0..self.choices.count, plan),
            Some(intervention) => {
                let count = intervention.count(self.training.workload());
                let first = self.choices.first_future();
                ChainRequest {
                    start: intervention.start.repeated(count),
                    labels: intervention.label.map_or_else(Vec::new, |label| vec![label; count]),
                    inpainting: intervention.inpainting.clone(),
                    steering: intervention.steering.clone(),
                    ..self.request(denoiser, first..first + count, plan)
                }
            }
        };
        request = request.guided_from(self.choices.guide(self.training), &self.training.experiment.sampler);
        request.seed = request.seed.wrapping_add(self.choices.draws);
        if let Some(slip) = self.slip {
            slip.apply_to(&mut request.plan, &self.training.schedule);
        }
        // One sample is cheaper to report in full than to compute again for the inspector.
        if request.items.len() == 1 {
            request.precision = Precision::Details;
        }
        let needs_network = request.steering.is_some() || request.guide.is_some();
        let mut chain = self.within_budget(ChainFrames::new(request));
        if needs_network && chain.request.denoiser == Denoiser::Exact {
            chain.refuse("autoguidance and guidance by a loss need a network, so the exact denoiser cannot run".into());
        }
        let most = self.training.architecture.most_at_once();
        if chain.count() > most && chain.request.denoiser != Denoiser::Exact {
            chain.refuse(format!("this network has room for {most} samples at a time. Choose fewer"));
        }
        chain
    }

    fn first_samples(&self, denoiser: Denoiser) -> ChainFrames {
        let plan = self.training.experiment.sampler.plan(&self.training.schedule);
        let ends = vec![0, plan.transitions.len()];
        ChainFrames::only(self.request(denoiser, 0..self.training.usual_count(), plan), ends)
    }

    /// A few of Euler's steps from this noise, of which only the ends are kept.
    pub fn decoding(&self, denoiser: Denoiser, x: Vec<f32>, steps: usize) -> ChainFrames {
        let plan = Sampler::even_euler(steps, true).plan(&self.training.schedule);
        let items = 0..x.len() / self.data.info.shape.len();
        let request = ChainRequest { guidance: 1.0, ..self.request(denoiser, items, plan) };
        ChainFrames::only(ChainRequest { start: Start::Given { x, estimate: Vec::new() }, ..request }, vec![0, steps])
    }

    /// The whole chain of the model's sampler, of which only some frames are kept, and as many samples as in a preview.
    pub fn thinned(&self, denoiser: Denoiser) -> ChainFrames {
        let Workload { preview_samples, kept_steps, .. } = *Workload::of(self.data.info.shape);
        let plan = self.training.experiment.sampler.plan(&self.training.schedule);
        let states: Vec<usize> = Timeline { visits: plan.visits() }.states().collect();
        let steps = states.len() - 1;
        let kept = strided_times(steps, steps.min(kept_steps)).into_iter().rev().map(|step| states[step]).collect();
        ChainFrames::only(self.request(denoiser, 0..preview_samples, plan), kept)
    }

    /// Samples by the reverse SDE or by the ODE, in steps that are short on the time axis of the chosen coordinates.
    pub fn paths(&self, denoiser: Denoiser, noisy: bool) -> ChainFrames {
        let kind = if noisy { SamplerKind::Ddpm } else { SamplerKind::DpmSolver };
        let spacing = if self.choices.coordinates == Coordinates::Preserving { Spacing::Even } else { Spacing::Flow };
        let plan = Sampler { spacing, ..Sampler::plain(kind, PATH_STEPS) }.plan(&self.training.schedule);
        ChainFrames::new(ChainRequest { guidance: 1.0, ..self.request(denoiser, 0..PATH_SAMPLES, plan) })
    }

    /// Noise depends only on an item's number, so one item alone retraces its path in the batch.
    fn retrace(&self, chain: &ChainFrames) -> Option<ChainFrames> {
        let whole = ChainRequest {
            denoiser: chain.request.denoiser.clone(),
            start: Start::Noise,
            items: PARTICLE_ITEM..PARTICLE_ITEM + 1,
            labels: Vec::new(),
            plan: Plan { transitions: Vec::new() },
            inpainting: chain.request.inpainting.clone(),
            guide: chain.request.guide.clone(),
            steering: chain.request.steering.clone(),
            precision: Precision::Details,
            ..chain.request
        };
        let request = if let Followed::Particle { at, level } = self.choices.followed? {
            ChainRequest {
                start: Start::Given { x: at.into(), estimate: Vec::new() },
                labels: Vec::from_iter(chain.request.labels.first().map(|_| self.class_or_none())),
                plan: self.training.experiment.sampler.plan_from(&self.training.schedule, None, level),
                ..whole
            }
        } else {
            let item = self.choices.followed_item(chain)?;
            let first = chain.timeline.transition_of(self.cursor) / KEYFRAME_INTERVAL * KEYFRAME_INTERVAL;
            let keyframe = chain.exact(first)?;
            let len = self.data.info.shape.len();
            let [x, estimate] = [&keyframe.x, &keyframe.estimate].map(|values| values[item * len..][..len].to_vec());
            let number = chain.request.items.start + item;
            ChainRequest {
                start: Start::Given { x, estimate },
                items: number..number + 1,
                labels: Vec::from_iter(chain.request.labels.get(item).copied()),
                plan: chain.request.plan.transitions.iter().skip(first).take(KEYFRAME_INTERVAL).copied().collect(),
                ..whole
            }
        };
        Some(ChainFrames::new(request))
    }

    fn class_or_none(&self) -> u32 {
        self.choices.class.unwrap_or(self.data.info.classes.len() as u32)
    }

    /// One call of a denoiser at this level, or at the least noisy one in place of the data's.
    fn one_call(&self, denoiser: Denoiser, level: Level, start: Start, items: Range<usize>, label: u32) -> ChainFrames {
        let level = if level.is_data() { self.training.schedule.least_noisy() } else { level };
        let request = self.request(denoiser, items, Plan::one_call(level));
        ChainFrames::new(ChainRequest {
            start,
            labels: vec![label; request.labels.len()],
            guidance: 1.0,
            clip: false,
            precision: Precision::Details,
            ..request
        })
    }

    fn example(&self, item: usize, level: Level) -> Option<ChainFrames> {
        // Its noise is fresh, which a coupled model never trains on.
        self.training.experiment.abilities().check(Task::EXAMPLE).ok()?;
        let shown = Some(&self.data.shown).filter(|_| !self.data.is_absent())?;
        let index = item % shown.count();
        let label = shown.labels.as_ref().map_or(0, |labels| labels[index]);
        Some(self.one_call(self.newest_network()?, level, Start::Noised(shown.item(index)), item..item + 1, label))
    }

    /// Only the plane has a field.
    fn field(&self, denoiser: Denoiser) -> Option<ChainFrames> {
        let [low, high] = self.field_area;
        if !ItemOptions::of(self.data.info.shape).lie_on_a_plane || low == high {
            return None;
        }
        let size = high - low;
        let columns = ((FIELD_ROWS as f32 * size.x / size.y) as usize).clamp(4, 60);
        let pitch = size / Vec2::new(columns as f32, FIELD_ROWS as f32);
        let centre = |cell: usize| low + pitch * (Vec2::new((cell % columns) as f32, (cell / columns) as f32) + 0.5);
        let cells = 0..columns * FIELD_ROWS;
        let x = cells.clone().flat_map(|cell| centre(cell).to_array()).collect();
        Some(self.one_call(denoiser, self.level, Start::Given { x, estimate: Vec::new() }, cells, self.class_or_none()))
    }

    fn neighbours(&self, reverse: &ChainFrames) -> Option<MeasurementRequest> {
        let wanted = self.choices.overlays.neighbours && self.data.is_real();
        let samples = reverse.exact(reverse.timeline.last_index()).filter(|_| wanted)?;
        Some(MeasurementRequest {
            denoiser: reverse.request.denoiser.clone(),
            variance: self.training.experiment.bound_variance(),
            kind: MeasurementKind::Neighbours(samples.x.clone()),
            items: None,
        })
    }
}
