//! Runs a plan, forward or reverse, on any denoiser.

use std::collections::VecDeque;

use futures::FutureExt as _;

use super::denoiser::DenoiserOutputs;
use super::loss_guidance::{PullViews, pull};
use super::{ChainRequest, Frame, Inpainting, Precision, Start};
use crate::compute::random::Purpose;
use crate::compute::{
    BufferContents, BufferView, Kernel, LevelUniforms, LoadedProgram, Op, Operand, Pending, Program, RandomUniforms,
    StepUniforms, Uniforms,
};
use crate::data::{DataInfo, Items};
use crate::diffusion::{Level, Schedule};
use crate::error::{Error, Result};
use crate::lab::device::Device;
use crate::lab::device::pacer::{Pacer, arrived};
use crate::lab::model::frozen::Inputs;

/// No sound sample comes near this, in the model's units.
const DIVERGED: f32 = 1e4;

/// What a chain needs of its model, besides the weights.
#[derive(Clone, Copy)]
pub struct ChainContext<'a> {
    pub schedule: &'a Schedule,
    pub data: &'a DataInfo,
    /// Only the exact denoiser needs it.
    pub training: Option<&'a Items>,
}

/// One transition of a chain: the pass that guidance leads away from, the denoiser's own, any backward pass, z and the update.
pub struct ChainProgram<'a> {
    request: &'a ChainRequest,
    context: ChainContext<'a>,
    pub program: Program,
    pub x: BufferView,
    pub estimate: BufferView,
    pub z: BufferView,
    pub output: BufferView,
    unconditional: Option<BufferView>,
    logits: Option<BufferView>,
    pub pull: Option<PullViews>,
}

impl<'a> ChainProgram<'a> {
    pub fn new(request: &'a ChainRequest, context: ChainContext<'a>) -> Self {
        let len = context.data.shape.len();
        let mut program = Program::new(request.items.len());
        let x = program.batch(len);
        let estimate = program.batch(len);
        let z = program.batch(len);
        let mut words = |labels: &[u32]| program.buffer(BufferContents::Words(labels.into()));
        let own_labels = (!request.labels.is_empty()).then(|| words(&request.labels));
        let is_guided = request.guidance != 1.0;
        let no_labels = (is_guided && request.guide.is_none())
            .then(|| words(&vec![context.data.classes.len() as u32; request.items.len()]));
        let levels = Vec::from_iter(request.plan.transitions.iter().map(|step| step.from));
        let inputs = Inputs { x, levels: &levels, time_rows: None, labels: &[own_labels], d_output: None };
        let guide = request.guide.as_ref().filter(|_| is_guided);
        let earlier = guide.map(|guide| guide.record(&mut program, inputs).0[0].output.view);

        let labels = Vec::from_iter(no_labels.map(Some).into_iter().chain([own_labels]));
        let d_output = request.steering.as_ref().map(|_| program.batch(len));
        let DenoiserOutputs { outputs, logits, d_x } =
            request.denoiser.record(&mut program, Inputs { labels: &labels, d_output, ..inputs }, context.training);
        let output = outputs[outputs.len() - 1];
        let unconditional = earlier.or(no_labels.map(|_| outputs[0]));
        let pull =
            d_output.zip(d_x).map(|(d_output, through)| PullViews { direct: program.batch(len), d_output, through });

        program.push(Op::new(Kernel::Noise { len }).writes(Operand::Y, z));
        let mut update = Op::new(Kernel::ChainStep { len })
            .reads(Operand::Output, output)
            .reads(Operand::Unconditional, unconditional)
            .reads(Operand::Logits, logits)
            .reads(Operand::Z, z)
            .reads(Operand::Direct, pull.map(|pull| pull.direct))
            .reads(Operand::Through, pull.map(|pull| pull.through));
        if let Some(Inpainting { known, mask }) = request.inpainting.clone() {
            update = update
                .reads(Operand::Known, program.buffer(BufferContents::Reals(known)))
                .reads(Operand::Mask, program.buffer(BufferContents::Reals(mask)));
        }
        program.push(update.writes(Operand::X, x).writes(Operand::Estimate, estimate));
        let kept = Vec::from_iter(outputs.iter().copied().chain(unconditional).chain(logits).chain(d_x));
        let program = program.fused(&outputs).planned(&kept);
        Self { request, context, program, x, estimate, z, output, unconditional, logits, pull }
    }

    fn random(&self, purpose: Purpose, draw: usize) -> RandomUniforms {
        let ChainRequest { seed, items, .. } = self.request;
        RandomUniforms { seed: *seed, purpose: purpose as u32, counter: draw as u32, first_item: items.start as u32 }
    }

    /// The numbers of the plan's transition `index`.
    pub fn uniforms(&self, index: usize) -> Uniforms {
        let ChainContext { schedule, data, .. } = self.context;
        let transition = &self.request.plan.transitions[index];
        let purpose = if transition.to.time > transition.from.time { Purpose::Forward } else { Purpose::Reverse };
        let [from_x, from_output] = self.request.denoiser.output().to_estimate(schedule, transition.from);
        Uniforms {
            no_class: data.classes.len() as u32,
            random: self.random(purpose, transition.draw),
            level: LevelUniforms {
                time_row: index as u32,
                signal: transition.from.signal() as f32,
                noise: transition.from.noise() as f32,
                padding: 0,
            },
            step: StepUniforms {
                guidance: self.request.guidance_at(transition.from) as f32,
                estimate_from_x: from_x as f32,
                estimate_from_output: from_output as f32,
                clip: self.request.clip.into(),
                mean_from_x: transition.from_x as f32,
                mean_from_estimate: transition.from_estimate as f32,
                mean_from_previous: transition.from_previous as f32,
                sigma: transition.sigma as f32,
                log_variance_gap: transition.log_variance_gap as f32,
                next_signal: transition.to.signal() as f32,
                next_noise: transition.to.noise() as f32,
                padding: 0,
            },
            ..Uniforms::default()
        }
    }

    /// Puts the chain's first state in place.
    fn start(&self, loaded: &mut dyn LoadedProgram) {
        let level = self.request.plan.transitions[0].from;
        let next_signal = level.signal() as f32;
        let next_noise = level.noise() as f32;
        // An update that ignores the denoiser is the forward jump.
        let mut jump = |clean: &[f32], purpose, mean_from_x, sigma| {
            let step = StepUniforms { mean_from_x, sigma, next_signal, next_noise, ..StepUniforms::default() };
            let last = self.program.ops.len() - 1;
            loaded.write(self.x, clean);
            loaded.set_uniforms(Uniforms { random: self.random(purpose, 0), step, ..Uniforms::default() });
            loaded.run(last - 1..last + 1);
        };
        match &self.request.start {
            Start::Noise => jump(&[], Purpose::Start, 0.0, 1.0),
            Start::Noised(clean) => jump(clean, Purpose::Forward, next_signal, next_noise),
            Start::Given { x, estimate } => {
                loaded.write(self.x, x);
                loaded.write(self.estimate, estimate);
            }
        }
    }

    /// Queues the plan's transition `index`.
    async fn run(&self, loaded: &mut dyn LoadedProgram, pacer: &mut Pacer, index: usize) -> Result<()> {
        let ops = &self.program.ops;
        let uses = |op: &Op, view: BufferView| op.operands().any(|&(_, used)| used == view);
        let level = self.request.plan.transitions[index].from;
        let unused = self.unconditional.filter(|_| self.request.guidance_at(level) == 1.0);
        let last_writer = |view| ops[..ops.len() - 1].iter().rposition(|op| uses(op, view));
        let mut first = unused.and_then(last_writer).map_or(0, |last| last + 1);
        loaded.set_uniforms(self.uniforms(index));
        if let Some((views, steering)) = self.pull.zip(self.request.steering.as_ref()) {
            let backward = ops.iter().position(|op| uses(op, views.d_output)).expect("the backward pass reads it");
            pacer.run_ops(loaded, first..backward).await?;
            let read = loaded.read(&[self.x, self.output]).await?;
            pacer.resume();
            let [from_x, from_output] = self.request.denoiser.output().to_estimate(self.context.schedule, level);
            views.write(
                loaded,
                (steering, self.context.data.shape, level),
                [(from_x, &read[0]), (from_output, &read[1])],
            );
            first = backward;
        }
        pacer.run_from(loaded, first).await
    }

    fn read(&self, loaded: &mut dyn LoadedProgram, level: Level) -> Pending<Frame> {
        let [direct, through] = [self.pull.map(|pull| pull.direct), self.pull.map(|pull| pull.through)];
        let details = [Some(self.z), Some(self.output), self.unconditional, self.logits, direct, through];
        let details = details.map(|view| view.filter(|_| self.request.precision == Precision::Details));
        let views = Vec::from_iter([self.x, self.estimate].into_iter().chain(details.into_iter().flatten()));
        let frame = move |mut values: Vec<Vec<f32>>| {
            let x = values.remove(0);
            let estimate = values.remove(0);
            let [z, output, unconditional, logits, direct, through] =
                details.map(|view| view.map_or_else(Vec::new, |_| values.remove(0)));
            if !x.iter().all(|value| value.abs() < DIVERGED) {
                return Err(Error::Diverged(format!(
                    "the chain diverged: by t = {level} its samples are over {DIVERGED} times the data's spread. \
                     Train for longer, take more steps, or use output v, which does not amplify the network's error"
                )));
            }
            Ok(Frame { level, x, estimate, z, output, unconditional, logits, pull: pull(&direct, &through) })
        };
        loaded.read(&views).map(move |values| frame(values?)).boxed_local()
    }
}

/// Where the chain ends.
pub async fn last_frame(device: &Device, request: &ChainRequest, context: ChainContext<'_>) -> Result<Vec<f32>> {
    let mut end = Vec::new();
    run_chain(device, request, context, |frame| frame == request.plan.transitions.len(), |frame| end = frame.x).await?;
    Ok(end)
}

/// Runs the chain, and delivers each frame whose index is `wanted`, as soon as it has been computed.
pub async fn run_chain(
    device: &Device,
    request: &ChainRequest,
    context: ChainContext<'_>,
    wanted: impl Fn(usize) -> bool,
    mut deliver: impl FnMut(Frame),
) -> Result<()> {
    let chain = ChainProgram::new(request, context);
    let (mut loaded, mut pacer) = device.load(&chain.program)?;
    let loaded = loaded.as_mut();
    let transitions = &request.plan.transitions;
    device.host.compiled().await;
    chain.start(loaded);
    let mut frames = VecDeque::new();
    if wanted(0) {
        frames.push_back(chain.read(loaded, transitions[0].from));
    }
    for (index, transition) in transitions.iter().enumerate() {
        while let Some(frame) = arrived(&mut frames) {
            deliver(frame?);
        }
        chain.run(loaded, &mut pacer, index).await?;
        if wanted(index + 1) {
            frames.push_back(chain.read(loaded, transition.to));
        }
    }
    for frame in frames {
        deliver(frame.await?);
    }
    Ok(())
}
