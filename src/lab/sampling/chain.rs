//! A chain of steps, forward or reverse, on any denoiser.

use std::collections::VecDeque;
use std::sync::Arc;

use futures::FutureExt as _;
use serde::{Deserialize, Serialize};

use super::denoiser::Answers;
use crate::compute::random::Purpose;
use crate::compute::{BufferContents, BufferView, Kernel, LoadedProgram, Op, Pending, Program, Uniforms};
use crate::data::{DataInfo, Items};
use crate::diffusion::{Sampler, Schedule, Transition};
use crate::error::{Error, Result};
use crate::lab::runtime::devices::Device;
use crate::lab::runtime::pacer::arrived;
use crate::lab::{Denoiser, Frame, Precision};

/// No sound sample comes near this, in the model's units.
const DIVERGED: f32 = 1e4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Start {
    /// x_T ~ N(0, I).
    Noise,
    /// These values, with the x̂₀ of the step before them if there was one.
    Given { x: Vec<f32>, estimate: Vec<f32> },
    /// These clean values, noised to the first t by the forward jump, with that jump's own ε.
    Noised(Vec<f32>),
}

/// Where `mask` is not 0, every item keeps `known`, noised to each t.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inpainting {
    pub known: Arc<[f32]>,
    pub mask: Arc<[f32]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChainRequest {
    pub denoiser: Denoiser,
    pub start: Start,
    /// The items' numbers, which decide their noise.
    pub items: std::ops::Range<usize>,
    pub seed: u32,
    /// Each item's class. Empty for data without labels.
    pub labels: Vec<u32>,
    /// At least one.
    pub transitions: Vec<Transition>,
    pub guidance: f64,
    pub clip: bool,
    pub inpainting: Option<Inpainting>,
    pub precision: Precision,
}

impl ChainRequest {
    /// A chain from noise. Item i has class i mod the class count, unless `class` is given.
    pub fn new(
        denoiser: Denoiser,
        data: &DataInfo,
        sampler: &Sampler,
        transitions: Vec<Transition>,
        items: std::ops::Range<usize>,
        class: Option<u32>,
    ) -> Self {
        let classes = data.classes.len();
        Self {
            denoiser,
            start: Start::Noise,
            labels: data.labels_in_turn(items.clone(), class),
            items,
            seed: 0,
            transitions,
            guidance: if classes > 0 { sampler.guidance } else { 1.0 },
            clip: sampler.clip && data.shape.is_image(),
            inpainting: None,
            precision: Precision::Frames,
        }
    }

    pub fn uniforms(&self, schedule: &Schedule, data: &DataInfo, step: &Transition) -> Uniforms {
        let [estimate_from_x, estimate_from_output] =
            self.denoiser.output().to_estimate(schedule, step.from).map(|factor| factor as f32);
        Uniforms {
            first_item: self.items.start as u32,
            seed: self.seed,
            purpose: if step.to > step.from { Purpose::Forward } else { Purpose::Reverse } as u32,
            counter: step.draw as u32,
            t: step.from as u32,
            data_count: data.count as u32,
            no_class: data.classes.len() as u32,
            guidance: self.guidance as f32,
            estimate_from_x,
            estimate_from_output,
            clip: self.clip.into(),
            mean_from_x: step.from_x as f32,
            mean_from_estimate: step.from_estimate as f32,
            mean_from_previous: step.from_previous as f32,
            sigma: step.sigma as f32,
            log_variance_gap: step.log_variance_gap as f32,
            signal: schedule.signal(step.from) as f32,
            spread: schedule.spread(step.from) as f32,
            target_signal: schedule.signal(step.to) as f32,
            target_spread: schedule.spread(step.to) as f32,
            ..Uniforms::default()
        }
    }
}

/// One step of a chain. Its first op draws z and its last takes the step.
pub struct ChainProgram {
    pub program: Program,
    pub x: BufferView,
    pub estimate: BufferView,
    pub z: BufferView,
    pub output: BufferView,
    unconditional: Option<BufferView>,
    logits: Option<BufferView>,
}

impl ChainProgram {
    /// `training` is needed only by the exact denoiser.
    pub fn new(request: &ChainRequest, schedule: &Schedule, data: &DataInfo, training: Option<&Items>) -> Self {
        let len = data.shape.len();
        let mut program = Program::new(request.items.len());
        let [x, estimate, z] = [(); 3].map(|()| program.batch(len));
        program.push(Op::new(Kernel::Noise { len }).writes("y", z));

        let mut passes = vec![
            (!request.labels.is_empty())
                .then(|| program.buffer(BufferContents::Words(request.labels.as_slice().into()))),
        ];
        if request.guidance != 1.0 {
            passes.push(Some(
                program.buffer(BufferContents::Words(vec![data.classes.len() as u32; program.items].into())),
            ));
        }
        let Answers { outputs, logits } =
            request.denoiser.record(&mut program, (schedule.timesteps(), training), x, None, &passes);
        let output = outputs[0];
        let unconditional = outputs.get(1).copied();
        let mut step = Op::new(Kernel::ChainStep { len })
            .reads("output", output)
            .reads("unconditional", unconditional)
            .reads("logits", logits)
            .reads("z", z);
        if let Some(Inpainting { known, mask }) = request.inpainting.clone() {
            step = step
                .reads("known", program.buffer(BufferContents::Reals(known)))
                .reads("mask", program.buffer(BufferContents::Reals(mask)));
        }
        program.push(step.writes("x", x).writes("estimate", estimate));
        Self { program: program.fused(&outputs), x, estimate, z, output, unconditional, logits }
    }

    fn read(&self, loaded: &mut dyn LoadedProgram, t: usize, precision: Precision) -> Pending<Frame> {
        let views: Vec<BufferView> = match precision {
            Precision::Frames => vec![self.x, self.estimate],
            Precision::Details => [self.x, self.estimate, self.z, self.output]
                .into_iter()
                .chain(self.unconditional)
                .chain(self.logits)
                .collect(),
        };
        let guided = self.unconditional.is_some();
        let frame = move |values: Vec<Vec<f32>>| {
            let mut values = values.into_iter();
            let [x, estimate, z, output, unconditional, logits] = [true, true, true, true, guided, true]
                .map(|read| read.then(|| values.next()).flatten().unwrap_or_default());
            if !x.iter().all(|value| value.abs() < DIVERGED) {
                return Err(Error::Diverged(format!(
                    "the chain diverged: by t = {t} its samples are over {DIVERGED} times the data's spread. \
                     Train for longer, or use output v, which does not amplify the network's error"
                )));
            }
            Ok(Frame { t, x, estimate, z, output, unconditional, logits })
        };
        loaded.read(&views).map(move |values| frame(values?)).boxed_local()
    }

    /// Puts the chain's first state in place.
    fn start(&self, loaded: &mut dyn LoadedProgram, request: &ChainRequest, first: Uniforms) {
        let (clean, signal, spread, purpose) = match &request.start {
            Start::Given { x, estimate } => {
                loaded.write(self.x, x);
                return loaded.write(self.estimate, estimate);
            }
            Start::Noise => (&Vec::new(), 0.0, 1.0, Purpose::Start),
            Start::Noised(clean) => (clean, first.signal, first.spread, Purpose::Forward),
        };
        // A step that ignores the denoiser is the forward jump.
        loaded.write(self.x, clean);
        let Uniforms { first_item, seed, signal: target_signal, spread: target_spread, .. } = first;
        let noise = Uniforms { first_item, seed, purpose: purpose as u32, ..Uniforms::default() };
        loaded.set_uniforms(Uniforms { mean_from_x: signal, sigma: spread, target_signal, target_spread, ..noise });
        let last = self.program.ops.len() - 1;
        loaded.run(0..1);
        loaded.run(last..last + 1);
    }
}

/// Runs the chain, and hands over its start and then each frame whose t is `shown`, as they are computed.
pub async fn run_chain(
    device: &Device,
    request: &ChainRequest,
    (schedule, data, training): (&Schedule, &DataInfo, Option<&Items>),
    shown: impl Fn(usize) -> bool,
    mut deliver: impl FnMut(Frame),
) -> Result<()> {
    let recording = ChainProgram::new(request, schedule, data, training);
    let (mut loaded, mut pacer) = device.load(&recording.program)?;
    let loaded = loaded.as_mut();
    let first = &request.transitions[0];
    recording.start(loaded, request, request.uniforms(schedule, data, first));
    let mut frames = VecDeque::new();
    if shown(first.from) {
        frames.push_back(recording.read(loaded, first.from, request.precision));
    }
    for step in &request.transitions {
        while let Some(frame) = arrived(&mut frames) {
            deliver(frame?);
        }
        loaded.set_uniforms(request.uniforms(schedule, data, step));
        pacer.run(loaded).await?;
        if shown(step.to) {
            frames.push_back(recording.read(loaded, step.to, request.precision));
        }
    }
    for frame in frames {
        deliver(frame.await?);
    }
    Ok(())
}
