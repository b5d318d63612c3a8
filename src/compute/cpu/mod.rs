//! The CPU executor. In f64 with plain loops it is the reference that WGSL is tested against;
//! [`Fast`] runs the same code in f32 with the hot ops replaced.

mod affine_norm;
mod attention;
mod bound;
mod chain;
mod fast;
mod layers;
mod muon;
mod operands;
mod optimiser;
mod product;
mod rearrange;
mod reference;
mod threads;
mod training;
mod winograd;

use std::ops::Range;
use std::sync::Arc;

use futures::FutureExt as _;
use num_traits::{AsPrimitive, Float, NumAssign};

pub use chain::squared_distance;
pub use fast::Fast;
use layers::Epilogue;
use operands::{Buffer, Reads, Writes};
pub use reference::Reference;

use super::{BufferContents, BufferView, ConvShape, Kernel, LoadedProgram, MatMul, Op, Pending, Program, Uniforms};
use crate::compute::Operand;

pub trait Real: Float + NumAssign + std::iter::Sum + AsPrimitive<f32> + Default + Send + Sync {
    fn of(value: impl Into<f64>) -> Self;

    fn all_of(values: &Arc<[f32]>) -> Arc<[Self]> {
        values.iter().map(|&value| Self::of(value)).collect()
    }

    /// eˣ for x in [−60, 60].
    fn bounded_exp(self) -> Self;
}

/// The ops that take nearly all the time.
pub trait Arithmetic {
    type Real: Real;

    fn conv(
        conv: ConvShape,
        x: &[Self::Real],
        weight: &[Self::Real],
        bias: Option<&[Self::Real]>,
        out: Epilogue<Self::Real>,
    );
    fn weight_gradient(
        conv: ConvShape,
        x: &[Self::Real],
        dy: &[Self::Real],
        d_weight: &mut [Self::Real],
        d_bias: Option<&mut [Self::Real]>,
    );
    /// y = a b, for one matrix of the batch, and with no scale.
    fn product(shape: &MatMul, a: &[Self::Real], b: &[Self::Real], y: &mut [Self::Real]);
}

pub struct CpuProgram<A: Arithmetic> {
    buffers: Vec<Buffer<A::Real>>,
    ops: Vec<Op>,
    uniforms: Uniforms,
}

impl<A: Arithmetic> CpuProgram<A> {
    pub fn new(program: &Program) -> Self {
        let buffers = program.buffers.iter().map(|contents| match contents {
            BufferContents::Zeros(len) | BufferContents::Temporary(len) => {
                Buffer::Reals(std::iter::repeat_n(A::Real::default(), *len).collect())
            }
            BufferContents::Reals(values) => Buffer::Reals(Real::all_of(values)),
            BufferContents::Words(words) => Buffer::Words(words.clone()),
        });
        let uniforms = Uniforms { items: program.items as u32, ..Uniforms::default() };
        Self { buffers: buffers.collect(), ops: program.ops.clone(), uniforms }
    }

    pub fn values(&mut self, view: BufferView) -> &mut [A::Real] {
        &mut self.buffers[view.buffer].reals_mut()[view.range()]
    }
}

impl<A: Arithmetic> LoadedProgram for CpuProgram<A> {
    fn set_uniforms(&mut self, uniforms: Uniforms) {
        self.uniforms = Uniforms { items: self.uniforms.items, ..uniforms };
    }

    fn write(&mut self, view: BufferView, values: &[f32]) {
        let range = view.slice(0, values.len()).range();
        match &mut self.buffers[view.buffer] {
            Buffer::Reals(reals) => {
                Arc::make_mut(reals)[range].iter_mut().zip(values).for_each(|(slot, &value)| *slot = Real::of(value))
            }
            Buffer::Words(words) => {
                Arc::make_mut(words)[range].iter_mut().zip(values).for_each(|(slot, &value)| *slot = value as u32)
            }
        }
    }

    fn run(&mut self, ops: Range<usize>) {
        let Self { buffers, ops: all, uniforms } = self;
        threads::in_pool(|| {
            for op in &all[ops] {
                let (reads, writes) = operands::borrow(op, buffers);
                run_kernel::<A>(op.kernel, uniforms, &reads, writes);
            }
        });
    }

    fn read(&mut self, views: &[BufferView]) -> Pending<Vec<Vec<f32>>> {
        let values = views.iter().map(|view| match &self.buffers[view.buffer] {
            Buffer::Reals(values) => values[view.range()].iter().map(|value| value.as_()).collect(),
            Buffer::Words(words) => words[view.range()].iter().map(|&word| word as f32).collect(),
        });
        std::future::ready(Ok(values.collect())).boxed_local()
    }
}

fn input_gradient<'a, A: Arithmetic>(conv: ConvShape, reads: &Reads<'a, A::Real>, writes: &mut Writes<'a, A::Real>) {
    let weight = layers::reversed_weight(conv, reads.reals(Operand::Weight));
    A::conv(conv.reversed(), reads.reals(Operand::Dy), &weight, None, Epilogue::new(reads, writes));
}

fn weight_gradient<A: Arithmetic>(conv: ConvShape, reads: &Reads<A::Real>, writes: &mut Writes<A::Real>) {
    let [x, dy] = [Operand::X, Operand::Dy].map(|name| reads.reals(name));
    A::weight_gradient(conv, x, dy, writes.reals(Operand::DWeight), writes.maybe(Operand::DBias));
}

fn run_kernel<'a, A: Arithmetic>(
    kernel: Kernel,
    uniforms: &Uniforms,
    reads: &Reads<'a, A::Real>,
    mut writes: Writes<'a, A::Real>,
) {
    let writes = &mut writes;
    match kernel {
        Kernel::DrawBatch => training::draw_batch(uniforms, reads, writes),
        Kernel::Noising { len, bytes } => training::noising(len, bytes, uniforms, reads, writes),
        Kernel::Loss { len } => training::loss(len, reads, writes),
        Kernel::BoundTerms { len, pixels } => bound::terms(len, pixels, uniforms, reads, writes),
        Kernel::Features => layers::features(uniforms, reads, writes),
        Kernel::FeaturesBackward => layers::features_backward(reads, writes),
        Kernel::OneHot { len } => layers::one_hot(len, reads, writes),
        Kernel::Conv(conv) => {
            A::conv(
                conv,
                reads.reals(Operand::X),
                reads.reals(Operand::Weight),
                reads.maybe(Operand::Bias),
                Epilogue::new(reads, writes),
            );
        }
        Kernel::ConvInputGradient(conv) => input_gradient::<A>(conv, reads, writes),
        Kernel::ConvWeightGradient(conv) => weight_gradient::<A>(conv, reads, writes),
        Kernel::ConvBackward(conv) => {
            weight_gradient::<A>(conv, reads, writes);
            input_gradient::<A>(conv, reads, writes);
        }
        Kernel::GroupNorm(shape) => layers::group_norm(shape, reads, writes),
        Kernel::GroupNormBackward(shape) => layers::group_norm_backward(shape, reads, writes),
        Kernel::Modulate(shape) => layers::modulate(shape, reads, writes),
        Kernel::ModulateBackward(shape) => layers::modulate_backward(shape, reads, writes),
        Kernel::Pointwise { .. } => layers::pointwise(reads, writes),
        Kernel::Fold(shape) => layers::fold(shape, reads, writes),
        Kernel::Unfold(shape) => layers::unfold(shape, reads, writes),
        Kernel::Resize { old, new } => layers::resize(old, new, reads, writes),
        Kernel::TimeFeatures { len } => rearrange::time_features(len, uniforms, reads, writes),
        Kernel::Moments(norm) => affine_norm::moments(norm, reads, writes),
        Kernel::Normalise(norm) => affine_norm::normalise(norm, reads, writes),
        Kernel::NormSums(norm) => affine_norm::sums(norm, reads, writes),
        Kernel::NormInputGradient(norm) => affine_norm::input_gradient(norm, reads, writes),
        Kernel::NormWeightGradient { stored } => affine_norm::weight_gradient(stored, reads, writes),
        Kernel::Shift(shape) => layers::shift(shape, reads, writes),
        Kernel::SumPixels(shape) => layers::sum_pixels(shape, reads, writes),
        Kernel::JoinChannels { a, b, stored, .. } => rearrange::join_channels([a, b], stored, reads, writes),
        Kernel::Halve { shape, corner } => rearrange::halve(shape, corner, reads, writes),
        Kernel::Double { shape, corner } => rearrange::double(shape, corner, reads, writes),
        Kernel::SplitHeads(heads) => attention::split_heads(heads, reads, writes),
        Kernel::MergeHeads(heads) => attention::merge_heads(heads, reads, writes),
        Kernel::ItemMatMul(shape) => attention::matmul::<A>(&shape, reads, writes),
        Kernel::Softmax { len, .. } => attention::softmax(len, reads, writes),
        Kernel::SoftmaxBackward { len, .. } => attention::softmax_backward(len, reads, writes),
        Kernel::SumSquares { .. } => writes.reals(Operand::Total)[0] = optimiser::sum_squares(reads.reals(Operand::X)),
        Kernel::Supervise => optimiser::supervise(uniforms, reads, writes),
        Kernel::Momentum { .. } => optimiser::momentum(uniforms, reads, writes),
        Kernel::Orthogonalise(_) => muon::orthogonalise::<A>(reads, writes),
        Kernel::Update { orthogonal, .. } => optimiser::update(orthogonal, uniforms, reads, writes),
        Kernel::Noise { len } => chain::noise(len, uniforms, writes),
        Kernel::ChainStep { len } => chain::step(len, &uniforms.step, reads, writes),
        Kernel::ExactPoints { .. } => chain::exact_points(uniforms, reads, writes),
        Kernel::Distances { len, .. } => chain::distances(len, uniforms, reads, writes),
        Kernel::Blend { count, len } => chain::blend(count, len, uniforms, reads, writes),
    }
}
