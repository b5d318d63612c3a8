//! Close looks at the stage: the followed item's exact step, a training example, and the field.

use glam::Vec2;

use super::timeline::times_from;
use super::{ChainFrames, Data, Direction, Followed, Session};
use crate::lab::runtime::protocol::KEYFRAME_INTERVAL;
use crate::lab::{ChainRequest, Denoiser, Example, Inspection, Precision, Start};

pub const FIELD_ROWS: usize = 17;
/// Beyond every sample's number, so that a particle's noise is its own.
const PARTICLE_ITEM: usize = 50_000;

impl Session {
    /// The followed item, if the chain on the stage has it.
    pub fn followed_item(&self) -> Option<usize> {
        let Followed::Item(item) = self.choices.followed? else { return None };
        (item < self.main_chain()?.count()).then_some(item)
    }

    /// Noise depends only on an item's number, so one item alone retraces its path in the batch.
    pub fn trace_chain(&self) -> Option<ChainFrames> {
        let data = self.data.as_ref()?;
        let main = self.chains.reverse.chain.as_ref()?;
        let whole = &main.request;
        let len = data.info.shape.len();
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
        let denoiser = whole.denoiser.clone();
        let inpainting = whole.inpainting.clone();
        let items = item..item + 1;
        let labels = Vec::from_iter(label);
        let precision = Precision::Details;
        Some(ChainFrames::of(ChainRequest {
            denoiser,
            start,
            items,
            labels,
            transitions,
            inpainting,
            precision,
            ..*whole
        }))
    }

    /// xₜ, t and the label of whatever is followed, or else of the first sample on the stage.
    pub fn followed_state(&self) -> Option<(Vec<f32>, usize, u32)> {
        if let Some((step, trace)) = self.inspection().zip(self.chains.trace.chain.as_ref()) {
            return Some((step.x, step.step.from, trace.request.labels.first().copied().unwrap_or(0)));
        }
        let chain = self.main_chain()?;
        let item = self.followed_item().unwrap_or(0);
        let frame = &chain.frames[chain.computed_index_at(self.stride().0)?];
        Some((frame.x.items(item..item + 1), frame.t.max(1), chain.request.labels.get(item).copied().unwrap_or(0)))
    }

    fn class_or_none(&self, data: &Data) -> u32 {
        self.choices.class.unwrap_or(data.info.classes.len() as u32)
    }

    /// The reverse step at the cursor, for whatever is followed.
    pub fn inspection(&self) -> Option<Inspection> {
        let trace = self.chains.trace.chain.as_ref().filter(|_| self.choices.direction == Direction::Reverse)?;
        let stride = self.stride();
        let index = trace.request.transitions.iter().position(|step| (step.from, step.to) == stride)?;
        self.inspect(trace, index)
    }

    pub fn inspect(&self, chain: &ChainFrames, index: usize) -> Option<Inspection> {
        Some(Inspection::new(
            &chain.request,
            &self.training.schedule,
            chain.request.transitions[index],
            chain.exact(index)?,
            chain.exact(index + 1)?,
        ))
    }

    /// One look at a denoiser at the cursor's t, or at t = 1 if the cursor is on the data.
    fn probe(
        &self,
        data: &Data,
        denoiser: Denoiser,
        start: Start,
        items: std::ops::Range<usize>,
        label: u32,
    ) -> ChainFrames {
        let t = self.t().max(1);
        let transitions = self.training.experiment.sampler.through(&self.training.schedule, &[t, t - 1]);
        let request = self.request(data, denoiser, items, transitions);
        ChainFrames::of(ChainRequest {
            start,
            labels: vec![label; request.labels.len()],
            guidance: 1.0,
            clip: false,
            precision: Precision::Details,
            ..request
        })
    }

    pub fn example_chain(&self) -> Option<ChainFrames> {
        let data = self.data.as_ref()?;
        let item = self.followed_item()?;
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
        let chain = self.chains.example.finished.as_ref()?;
        let Start::Noised(clean) = &chain.request.start else { return None };
        let noised = chain.exact(0)?;
        let parts = [clean.clone(), noised.z.clone(), noised.x.clone()];
        Some((
            Example::new(&self.training.experiment, &self.training.schedule, noised.t, parts, &chain.exact(1)?.output),
            chain.training_step()?,
        ))
    }

    pub fn field_chain(&self, denoiser: Denoiser) -> Option<ChainFrames> {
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
}
