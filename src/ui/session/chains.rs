//! Which chains the stage needs, and the requests for them.

use std::sync::Arc;

use super::chain_jobs::Search;
use super::{ChainFrames, Data, Denoisers, Direction, Field, Session, Weights};
use crate::diffusion::Transition;
use crate::lab::runtime::protocol::{Command, Job};
use crate::lab::{ChainRequest, Denoiser, Frozen, Quantised, Start};

/// The most that the frames on the stage may take.
const FRAME_BYTES: usize = 128 << 20;

impl Session {
    /// Asks the lab for whatever the choices need and it lacks.
    pub fn request_chains(&mut self) {
        if !self.is_ready() {
            return;
        }
        let run = self.training.id;
        let forward = self.choices.direction == Direction::Forward;
        // The other direction's chain stays, so that switching back costs nothing.
        let main = if forward { self.forward_chain(false) } else { self.reverse_chain(self.denoiser()) };
        if forward { &mut self.chains.forward } else { &mut self.chains.reverse }.want(&self.client, run, main);
        let beside = match (forward, self.choices.denoisers) {
            (true, _) if self.choices.overlays.stepwise => self.forward_chain(true),
            (false, Denoisers::Both) => self.reverse_chain(self.denoiser().map(|_| Denoiser::Exact)),
            _ => None,
        };
        let trace = self.trace_chain().filter(|_| !forward);
        let example = self.example_chain().filter(|_| forward);
        let overlays = self.choices.overlays;
        let network = || self.newest_weights().map(Denoiser::Network);
        let field = (overlays.field != Field::Off || overlays.field_error)
            .then(network)
            .flatten()
            .and_then(|network| self.field_chain(network));
        let exact_field = overlays.field_error.then(|| self.field_chain(Denoiser::Exact)).flatten();

        let chains = &mut self.chains;
        let client = &self.client;
        chains.beside.want(client, run, beside);
        chains.trace.want(client, run, trace);
        chains.example.want_next(client, run, example);
        // The two fields are asked for together, so that their difference is always at one t.
        if !chains.field.is_busy() && !chains.exact_field.is_busy() {
            chains.field.want_next(client, run, field);
            chains.exact_field.want_next(client, run, exact_field);
        }
        self.request_neighbours();
    }

    /// Keeps the forward chain at hand while the reverse one is on the stage.
    pub fn request_forward_chain(&mut self) {
        let chain = self.forward_chain(false);
        self.chains.forward.want(&self.client, self.training.id, chain);
    }

    pub fn stop_computing(&mut self) {
        for slot in [&mut self.chains.forward, &mut self.chains.reverse, &mut self.chains.beside] {
            slot.cancel(&self.client);
        }
    }

    fn denoiser(&self) -> Option<Denoiser> {
        match (&self.weights, self.choices.denoisers) {
            (_, Denoisers::Exact) => Some(Denoiser::Exact),
            (Weights::Held(frozen), _) => Some(Denoiser::Network(frozen.clone())),
            _ => None,
        }
    }

    /// The reverse chain's weights while it is on the stage, and otherwise the latest seen.
    pub fn newest_weights(&self) -> Option<Arc<Frozen>> {
        let held = if let Weights::Held(frozen) = &self.weights { Some(frozen) } else { None };
        let previewed = self.training.newest.as_ref();
        match self.choices.direction {
            Direction::Reverse => held.or(previewed).cloned(),
            Direction::Forward => held.into_iter().chain(previewed).max_by_key(|frozen| frozen.step).cloned(),
        }
    }

    pub fn request(
        &self,
        data: &Data,
        denoiser: Denoiser,
        items: std::ops::Range<usize>,
        transitions: Vec<Transition>,
    ) -> ChainRequest {
        let experiment = &self.training.experiment;
        ChainRequest {
            seed: experiment.seed,
            ..ChainRequest::new(denoiser, &data.info, &experiment.sampler, transitions, items, self.choices.class)
        }
    }

    fn within_budget(&self, data: &Data, mut chain: ChainFrames) -> ChainFrames {
        let sides = if self.choices.denoisers == Denoisers::Both || self.choices.overlays.stepwise { 2 } else { 1 };
        let bytes = sides * 2 * chain.times.len() * chain.count() * Quantised::bytes_for(data.info.shape);
        if bytes > FRAME_BYTES {
            let needed = bytes >> 20;
            let allowed = FRAME_BYTES >> 20;
            chain.failure = Some(format!(
                "these frames would take {needed} MiB, over the budget of {allowed} MiB. Choose fewer steps or samples"
            ));
        }
        chain
    }

    fn forward_chain(&self, stepwise: bool) -> Option<ChainFrames> {
        let data = self.data.as_ref().filter(|_| !self.lacks_data())?;
        let schedule = &self.training.schedule;
        let times: Vec<usize> = self.times().into_iter().rev().collect();
        let transitions = if stepwise {
            (1..=schedule.timesteps()).map(|t| Transition::forward_step(schedule, t)).collect()
        } else {
            times[1..].iter().map(|&t| Transition::forward_jump(schedule, t)).collect()
        };
        // A small set is shown many times over, each copy with its own noise.
        let items = data.shown.select((0..self.choices.count).map(|item| item % data.shown.count()));
        let clean = items.values(0..items.count());
        let request = ChainRequest {
            start: Start::Given { x: clean.clone(), estimate: clean.clone() },
            labels: items.labels.as_deref().unwrap_or_default().to_vec(),
            guidance: 1.0,
            ..self.request(data, Denoiser::Known(clean.into()), 0..items.count(), transitions)
        };
        Some(self.within_budget(data, ChainFrames { times, ..ChainFrames::of(request) }))
    }

    fn reverse_chain(&self, denoiser: Option<Denoiser>) -> Option<ChainFrames> {
        let data = self.data.as_ref()?;
        let denoiser = denoiser?;
        let sampler = &self.training.experiment.sampler;
        let schedule = &self.training.schedule;
        let mut request = match &self.choices.intervention {
            None => self.request(data, denoiser, 0..self.choices.count, sampler.chain(schedule)),
            Some(intervention) => {
                let times: Vec<usize> = intervention.before.into_iter().chain(self.times()).collect();
                let transitions = sampler.through(schedule, &times).split_off(intervention.before.iter().len());
                let count = if data.info.shape.is_image() { 16 } else { 300 };
                let start = match &intervention.start {
                    Start::Noise => Start::Noise,
                    Start::Given { x, estimate } => {
                        Start::Given { x: x.repeat(count), estimate: estimate.repeat(count) }
                    }
                    Start::Noised(clean) => Start::Noised(clean.repeat(count)),
                };
                ChainRequest {
                    start,
                    labels: intervention.label.map_or_else(Vec::new, |label| vec![label; count]),
                    inpainting: intervention.inpainting.clone(),
                    ..self.request(
                        data,
                        denoiser,
                        intervention.first_item..intervention.first_item + count,
                        transitions,
                    )
                }
            }
        };
        request.seed = request.seed.wrapping_add(self.choices.draws);
        if let Some(slip) = self.choices.slip {
            request.transitions.iter_mut().for_each(|step| slip.apply_to(step, schedule));
        }
        Some(self.within_budget(data, ChainFrames::of(request)))
    }

    fn request_neighbours(&mut self) {
        let wanted = self.choices.overlays.neighbours
            && !self.lacks_data()
            && self.choices.direction == Direction::Reverse
            && !self.is_live();
        let samples = self
            .chains
            .reverse
            .chain
            .as_ref()
            .filter(|_| wanted)
            .and_then(|chain| chain.exact(chain.times.len() - 1))
            .map(|frame| &frame.x);
        if samples == self.chains.search.as_ref().map(|search| &search.samples) {
            return;
        }
        self.chains.search.iter().for_each(|search| self.client.link.send(Command::Cancel(search.job)));
        self.chains.search = samples.cloned().map(|samples| {
            let job = self.client.fresh_id();
            self.client.link.send(Command::Job(self.training.id, job, Job::Neighbours(samples.clone())));
            Search { job, samples, found: None }
        });
    }
}
