//! The chains and probes behind the stage, the inspector and the overlays.

use std::sync::Arc;

use glam::Vec2;

use super::client::Client;
use super::film::Slot;
use super::session::{Data, Weights};
use super::timeline::times_from;
use super::{Denoisers, Direction, Field, Film, Followed, Session};
use crate::diffusion::Transition;
use crate::lab::protocol::{Command, Job, JobEvent, JobId, KEYFRAME_INTERVAL};
use crate::lab::{ChainRequest, Denoiser, Example, Frozen, Inspection, Neighbours, Precision, Quantised, Start};

/// The most that the frames on the stage may take.
const FILM_BYTES: usize = 128 << 20;
pub const FIELD_ROWS: usize = 17;
/// Beyond every sample's number, so that a particle's noise is its own.
const PARTICLE_ITEM: usize = 50_000;

#[derive(Default)]
pub struct Films {
    pub forward: Slot,
    pub reverse: Slot,
    /// The exact denoiser's chain, or the forward chain step by step.
    pub beside: Slot,
    /// The followed item again, in full detail, from the keyframe before the cursor.
    pub trace: Slot,
    pub example: Slot,
    pub field: Slot,
    pub exact_field: Slot,
    search: Option<Search>,
}

struct Search {
    job: JobId,
    samples: Vec<f32>,
    found: Option<Neighbours>,
}

impl Films {
    fn slots(&mut self) -> [&mut Slot; 7] {
        [
            &mut self.forward,
            &mut self.reverse,
            &mut self.beside,
            &mut self.trace,
            &mut self.example,
            &mut self.field,
            &mut self.exact_field,
        ]
    }

    fn all(&self) -> [&Slot; 7] {
        [&self.forward, &self.reverse, &self.beside, &self.trace, &self.example, &self.field, &self.exact_field]
    }

    pub(super) fn owns(&self, job: JobId) -> bool {
        self.all().iter().any(|slot| slot.is_for(job)) || self.search.as_ref().is_some_and(|search| search.job == job)
    }

    pub fn is_busy(&self) -> bool {
        self.all().iter().any(|slot| slot.is_busy())
            || self.search.as_ref().is_some_and(|search| search.found.is_none())
    }

    pub fn neighbours(&self) -> Option<&Neighbours> {
        self.search.as_ref()?.found.as_ref()
    }

    pub(super) fn take(&mut self, job: JobId, event: JobEvent) {
        match (event, self.search.as_mut().filter(|search| search.job == job)) {
            (JobEvent::Neighbours(found), Some(search)) => search.found = Some(found),
            (event, _) => self.slots().into_iter().find(|slot| slot.is_for(job)).map_or((), |slot| slot.take(event)),
        }
    }

    pub(super) fn clear(&mut self, client: &Client) {
        self.slots().into_iter().for_each(|slot| slot.cancel(client));
        self.search.iter().for_each(|search| client.link.send(Command::Cancel(search.job)));
        *self = Self::default();
    }
}

impl Session {
    /// Asks the lab for whatever the choices need and it lacks.
    pub(super) fn request_films(&mut self) {
        if !self.is_ready() {
            return;
        }
        let (run, forward) = (self.training.id, self.choices.direction == Direction::Forward);
        // The other direction's film stays, so that switching back costs nothing.
        let main = if forward { self.forward_film(false) } else { self.reverse_film(self.denoiser()) };
        if forward { &mut self.films.forward } else { &mut self.films.reverse }.want(&self.client, run, main);
        let beside = match (forward, self.choices.denoisers) {
            (true, _) if self.choices.overlays.stepwise => self.forward_film(true),
            (false, Denoisers::Both) => self.reverse_film(self.denoiser().map(|_| Denoiser::Exact)),
            _ => None,
        };
        let trace = self.trace_film().filter(|_| !forward);
        let example = self.example_film().filter(|_| forward);
        let overlays = self.choices.overlays;
        let network = || self.newest_weights().map(Denoiser::Network);
        let field = (overlays.field != Field::Off || overlays.field_error)
            .then(network)
            .flatten()
            .and_then(|network| self.field_film(network));
        let exact_field = overlays.field_error.then(|| self.field_film(Denoiser::Exact)).flatten();

        let (films, client) = (&mut self.films, &self.client);
        films.beside.want(client, run, beside);
        films.trace.want(client, run, trace);
        films.example.want_next(client, run, example);
        // The two fields are asked for together, so that their difference is always at one t.
        if !films.field.is_busy() && !films.exact_field.is_busy() {
            films.field.want_next(client, run, field);
            films.exact_field.want_next(client, run, exact_field);
        }
        self.request_neighbours();
    }

    /// Keeps the forward chain at hand while the reverse one is on the stage.
    pub(super) fn request_forward_film(&mut self) {
        let film = self.forward_film(false);
        self.films.forward.want(&self.client, self.training.id, film);
    }

    pub fn stop_computing(&mut self) {
        for slot in [&mut self.films.forward, &mut self.films.reverse, &mut self.films.beside] {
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
    fn newest_weights(&self) -> Option<Arc<Frozen>> {
        let held = if let Weights::Held(frozen) = &self.weights { Some(frozen) } else { None };
        let previewed = self.training.newest.as_ref();
        match self.choices.direction {
            Direction::Reverse => held.or(previewed).cloned(),
            Direction::Forward => held.into_iter().chain(previewed).max_by_key(|frozen| frozen.step).cloned(),
        }
    }

    fn request(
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

    fn within_budget(&self, data: &Data, mut film: Film) -> Film {
        let sides = if self.choices.denoisers == Denoisers::Both || self.choices.overlays.stepwise { 2 } else { 1 };
        let bytes = sides * 2 * film.times.len() * film.count() * Quantised::bytes_for(data.info.shape);
        if bytes > FILM_BYTES {
            let (needed, allowed) = (bytes >> 20, FILM_BYTES >> 20);
            film.failure = Some(format!(
                "these frames would take {needed} MiB, over the budget of {allowed} MiB. Choose fewer steps or samples"
            ));
        }
        film
    }

    fn forward_film(&self, stepwise: bool) -> Option<Film> {
        let (data, schedule) = (self.data.as_ref().filter(|_| !self.lacks_data())?, &self.training.schedule);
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
        Some(self.within_budget(data, Film { times, ..Film::of(request) }))
    }

    fn reverse_film(&self, denoiser: Option<Denoiser>) -> Option<Film> {
        let (data, denoiser) = (self.data.as_ref()?, denoiser?);
        let (sampler, schedule) = (&self.training.experiment.sampler, &self.training.schedule);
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
            request.transitions.iter_mut().for_each(|step| slip.spoil(step, schedule));
        }
        Some(self.within_budget(data, Film::of(request)))
    }

    /// The followed item, if the film on the stage has it.
    pub fn followed_item(&self) -> Option<usize> {
        let Followed::Item(item) = self.choices.followed? else { return None };
        (item < self.main_film()?.count()).then_some(item)
    }

    /// Noise depends only on an item's number, so one item alone retraces its path in the batch.
    fn trace_film(&self) -> Option<Film> {
        let (data, main) = (self.data.as_ref()?, self.films.reverse.film.as_ref()?);
        let (whole, len) = (&main.request, data.info.shape.len());
        let (start, item, label, transitions) = if let Followed::Particle { at, t } = self.choices.followed? {
            let transitions =
                self.training.experiment.sampler.through(&self.training.schedule, &times_from(t, &main.times));
            let label = whole.labels.first().map(|_| self.class_or_none(data));
            (Start::Given { x: at.to_array().into(), estimate: Vec::new() }, PARTICLE_ITEM, label, transitions)
        } else {
            let item = self.followed_item()?;
            let first = main.index_at(self.stride().0) / KEYFRAME_INTERVAL * KEYFRAME_INTERVAL;
            let keyframe = main.exact(first)?;
            let [x, estimate] = [&keyframe.x, &keyframe.estimate].map(|values| values[item * len..][..len].to_vec());
            let transitions = whole.transitions.iter().skip(first).take(KEYFRAME_INTERVAL).copied().collect();
            (Start::Given { x, estimate }, whole.items.start + item, whole.labels.get(item).copied(), transitions)
        };
        let (denoiser, inpainting) = (whole.denoiser.clone(), whole.inpainting.clone());
        let (items, labels, precision) = (item..item + 1, Vec::from_iter(label), Precision::Details);
        Some(Film::of(ChainRequest { denoiser, start, items, labels, transitions, inpainting, precision, ..*whole }))
    }

    /// xₜ, t and the label of whatever is followed, or else of the first sample on the stage.
    pub fn followed_state(&self) -> Option<(Vec<f32>, usize, u32)> {
        if let Some((step, trace)) = self.inspection().zip(self.films.trace.film.as_ref()) {
            return Some((step.x, step.step.from, trace.request.labels.first().copied().unwrap_or(0)));
        }
        let (film, item) = (self.main_film()?, self.followed_item().unwrap_or(0));
        let frame = &film.frames[film.computed_index_at(self.stride().0)?];
        Some((frame.x.items(item..item + 1), frame.t.max(1), film.request.labels.get(item).copied().unwrap_or(0)))
    }

    fn class_or_none(&self, data: &Data) -> u32 {
        self.choices.class.unwrap_or(data.info.classes.len() as u32)
    }

    /// The reverse step at the cursor, for whatever is followed.
    pub fn inspection(&self) -> Option<Inspection> {
        let trace = self.films.trace.film.as_ref().filter(|_| self.choices.direction == Direction::Reverse)?;
        let stride = self.stride();
        let index = trace.request.transitions.iter().position(|step| (step.from, step.to) == stride)?;
        self.inspect(trace, index)
    }

    pub fn inspect(&self, film: &Film, index: usize) -> Option<Inspection> {
        Some(Inspection::new(
            &film.request,
            &self.training.schedule,
            film.request.transitions[index],
            film.exact(index)?,
            film.exact(index + 1)?,
        ))
    }

    /// One look at a denoiser at the cursor's t, or at t = 1 if the cursor is on the data.
    fn probe(&self, data: &Data, denoiser: Denoiser, start: Start, items: std::ops::Range<usize>, label: u32) -> Film {
        let t = self.t().max(1);
        let transitions = self.training.experiment.sampler.through(&self.training.schedule, &[t, t - 1]);
        let request = self.request(data, denoiser, items, transitions);
        Film::of(ChainRequest {
            start,
            labels: vec![label; request.labels.len()],
            guidance: 1.0,
            clip: false,
            precision: Precision::Details,
            ..request
        })
    }

    fn example_film(&self) -> Option<Film> {
        let (data, item) = (self.data.as_ref()?, self.followed_item()?);
        let index = item % data.shown.count();
        let label = data.shown.labels.as_ref().map_or(0, |labels| labels[index]);
        Some(self.probe(
            data,
            Denoiser::Network(self.newest_weights()?),
            Start::Noised(data.shown.item(index)),
            item..item + 1,
            label,
        ))
    }

    /// The followed data item as a training example, and the step of the weights that judged it.
    pub fn example(&self) -> Option<(Example, u32)> {
        let film = self.films.example.finished.as_ref()?;
        let (Start::Noised(clean), noised) = (&film.request.start, film.exact(0)?) else { return None };
        let parts = [clean.clone(), noised.z.clone(), noised.x.clone()];
        Some((
            Example::new(&self.training.experiment, &self.training.schedule, noised.t, parts, &film.exact(1)?.output),
            film.training_step()?,
        ))
    }

    fn field_film(&self, denoiser: Denoiser) -> Option<Film> {
        let data = self.data.as_ref().filter(|data| !data.info.shape.is_image())?;
        let [low, high] = self.choices.field_area;
        let size = high - low;
        let columns = ((FIELD_ROWS as f32 * size.x / size.y) as usize).clamp(4, 60);
        let pitch = size / Vec2::new(columns as f32, FIELD_ROWS as f32);
        let centre = |cell: usize| low + pitch * (Vec2::new((cell % columns) as f32, (cell / columns) as f32) + 0.5);
        let cells = 0..columns * FIELD_ROWS;
        let start =
            Start::Given { x: cells.clone().flat_map(|cell| centre(cell).to_array()).collect(), estimate: Vec::new() };
        Some(self.probe(data, denoiser, start, cells, self.class_or_none(data)))
    }

    fn request_neighbours(&mut self) {
        let wanted = self.choices.overlays.neighbours
            && !self.lacks_data()
            && self.choices.direction == Direction::Reverse
            && !self.is_live();
        let samples = self
            .films
            .reverse
            .film
            .as_ref()
            .filter(|_| wanted)
            .and_then(|film| film.exact(film.times.len() - 1))
            .map(|frame| &frame.x);
        if samples == self.films.search.as_ref().map(|search| &search.samples) {
            return;
        }
        self.films.search.iter().for_each(|search| self.client.link.send(Command::Cancel(search.job)));
        self.films.search = samples.cloned().map(|samples| {
            let job = self.client.fresh_id();
            self.client.link.send(Command::Job(self.training.id, job, Job::Neighbours(samples.clone())));
            Search { job, samples, found: None }
        });
    }
}
