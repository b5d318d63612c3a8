//! How each op becomes one or two dispatches.

use std::collections::BTreeMap;

use minijinja::{Value, context};

use super::Tiles;
use crate::compute::constants::{
    ADAM_BETAS, ADAM_EPSILON, ERFC_FIT, FREE_LOGIT, GROUP_CHANNELS, LARGEST_PULL, LOGIT_PENALTY, MUON_EPSILON,
    NORM_EPSILON,
};
use crate::compute::random::Purpose;
use crate::compute::{
    ALIGNMENT, BufferView, ConvShape, HeadShape, Kernel, MatMul, NormShape, Op, Operand, Program, Shape,
};

#[derive(Clone, Copy)]
pub enum BindingSource {
    BufferView(BufferView),
    /// This many words of the program's scratch buffer.
    Scratch(usize),
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub name: &'static str,
    pub source: BindingSource,
    pub writable: bool,
}

/// One dispatch of a template. Its `values` never depend on the batch size.
pub struct Launch {
    pub shader: &'static str,
    pub values: Value,
    pub workgroup: usize,
    pub groups: usize,
    pub bindings: Vec<Binding>,
}

impl Launch {
    pub fn new(shader: &'static str, values: Value, workgroup: usize, threads: usize) -> Self {
        Self { shader, values, workgroup, groups: threads.div_ceil(workgroup), bindings: Vec::new() }
    }

    pub fn template_values(&self) -> Value {
        let declare = |(slot, binding): (u32, &Binding)| {
            let access = if binding.writable { "read_write" } else { "read" };
            (binding.name, format!("@group(0) @binding({slot}) var<storage, {access}> {}", binding.name))
        };
        let bind: BTreeMap<_, _> = (1..).zip(&self.bindings).map(declare).collect();
        context! { bind, workgroup => self.workgroup, ..self.values.clone() }
    }

    fn binding(self, bindings: Vec<Binding>) -> Self {
        Self { bindings, ..self }
    }
}

pub fn conv_values(conv: ConvShape) -> Value {
    context! { height => conv.height, width => conv.width, size => conv.size, inputs => conv.inputs / 4, outputs => conv.outputs / 4 }
}

/// The words of scratch memory that a program needs. Its ops take turns with them.
pub fn scratch_len(program: &Program, tiles: Tiles) -> usize {
    let all = program.ops.iter().flat_map(|op| launches(op, program.items, tiles));
    all.flat_map(|launch| launch.bindings)
        .map(|binding| if let BindingSource::Scratch(len) = binding.source { len } else { 0 })
        .max()
        .unwrap_or(0)
}

pub fn launches(op: &Op, items: usize, tiles: Tiles) -> Vec<Launch> {
    let bound = |operands: &[(Operand, BufferView)], writable| {
        operands
            .iter()
            .map(|&(name, view)| Binding { name: name.into(), source: BindingSource::BufferView(view), writable })
            .collect::<Vec<_>>()
    };
    let bindings = [bound(&op.reads, false), bound(&op.writes, true)].concat();
    // The first dispatch leaves partial sums, which the second adds into `totals`.
    let split = |first: Launch, partials: usize, second: Launch, totals: &[Operand]| {
        let (mut later, mut earlier): (Vec<_>, Vec<_>) =
            bindings.iter().partition(|binding| totals.iter().any(|&total| binding.name == <&str>::from(total)));
        earlier.push(Binding { name: "partials", source: BindingSource::Scratch(partials), writable: true });
        later.push(Binding { name: "partials", source: BindingSource::Scratch(partials), writable: false });
        vec![first.binding(earlier), second.binding(later)]
    };
    let workgroup = tiles.workgroup();
    let team = tiles.team();
    let name = op.kernel.name();
    let plain = |values, threads| Launch::new(name, values, workgroup, threads);
    let in_teams = |shape: Shape, teams: usize| {
        let values = context! { team, pixels => shape.pixels(), channels => shape.channels, epsilon => NORM_EPSILON };
        plain(values, items * teams * team)
    };
    let folding = |shape: Shape, forward: bool| {
        Launch::new("fold", context! { forward, ..Value::from_serialize(shape) }, workgroup, items * shape.len() / 4)
    };
    let norming =
        |norm: NormShape, threads: usize| plain(context! { team, ..Value::from_serialize(norm) }, items * threads);
    let heads = |shape: HeadShape, split: bool, len: usize| {
        Launch::new("heads", context! { split, ..Value::from_serialize(shape) }, workgroup, items * len)
    };

    let launch = match op.kernel {
        Kernel::Conv(conv) => tiles.conv(conv, items, false),
        Kernel::ConvInputGradient(conv) => tiles.conv(conv.reversed(), items, true),
        Kernel::ConvWeightGradient(conv) => {
            let (first, cut) = tiles.weight_gradient(conv, items);
            let len = conv.weight_len() + conv.outputs;
            let values = context! { units_in_item => cut.units_in_item, units_in_split => cut.units_in_split, ..conv_values(conv) };
            let second = Launch::new("sum_splits", values, workgroup, len / 4);
            return split(first, cut.splits(items) * len, second, &[Operand::DWeight, Operand::DBias]);
        }
        Kernel::Loss { len } | Kernel::SumSquares { len } => {
            let threads = 2 * workgroup * team.min(16);
            let second = Launch::new("sum_shares", context! { team, threads }, workgroup, 1);
            return split(plain(context! { len, threads }, threads), 2 * threads, second, &[Operand::Total]);
        }
        Kernel::DrawBatch => plain(context! { purpose => Purpose::Batch as u32 }, items),
        Kernel::Noising { len, bytes } => {
            plain(context! { len, bytes, purpose => Purpose::TrainingNoise as u32 }, items * len / 2)
        }
        Kernel::BoundTerms { len, pixels } => plain(
            context! { len, pixels, team, fit => ERFC_FIT, free_logit => FREE_LOGIT, penalty => LOGIT_PENALTY },
            items * team,
        ),
        Kernel::Features => plain(context! {}, op.writes[0].1.len / 4),
        Kernel::OneHot { len } => plain(context! { len }, items * len),
        Kernel::GroupNorm(shape) | Kernel::GroupNormBackward(shape) => in_teams(shape, shape.channels / GROUP_CHANNELS),
        Kernel::Modulate(shape) | Kernel::ModulateBackward(shape) => in_teams(shape, shape.channels / 4),
        Kernel::Pointwise { len } => plain(context! { len }, items * len / 4),
        Kernel::Fold(shape) => folding(shape, true),
        Kernel::Unfold(shape) => folding(shape, false),
        Kernel::Resize { old, new } => plain(context! { old, new }, items * new),
        Kernel::TimeFeatures { len } => plain(context! { len }, items * len / 4),
        Kernel::Moments(norm) => norming(norm, norm.groups * team),
        Kernel::Normalise(norm) => norming(norm, norm.pixels * norm.stored / 4),
        Kernel::NormSums(norm) | Kernel::NormInputGradient(norm) => norming(norm, norm.stored / 4 * team),
        Kernel::NormWeightGradient { stored } => plain(context! { stored }, stored / 4),
        Kernel::Shift(shape) => plain(Value::from_serialize(shape), items * shape.len() / 4),
        Kernel::SumPixels(shape) => in_teams(shape, shape.channels / 4),
        Kernel::JoinChannels { pixels, a, b, stored } => {
            plain(context! { pixels, a, b, stored }, items * pixels * stored)
        }
        Kernel::Halve { shape, corner } => {
            plain(context! { corner, ..Value::from_serialize(shape) }, items * shape.len() / 4)
        }
        Kernel::Double { shape, corner } => {
            plain(context! { corner, ..Value::from_serialize(shape) }, items * shape.len())
        }
        Kernel::SplitHeads(shape) => heads(shape, true, shape.split().len()),
        Kernel::MergeHeads(shape) => heads(shape, false, shape.pixels * shape.stored),
        Kernel::Softmax { rows, len } | Kernel::SoftmaxBackward { rows, len } => {
            plain(context! { rows, len }, items * rows)
        }
        Kernel::Supervise => plain(context! { alignment => ALIGNMENT }, 1),
        Kernel::Momentum { len } => plain(context! { len }, len / 4),
        Kernel::NormaliseGram { batch, rank } => plain(context! { batch, rank, epsilon => MUON_EPSILON }, batch * rank),
        Kernel::MatMul(m) | Kernel::ItemMatMul(m) => {
            let per_item = matches!(op.kernel, Kernel::ItemMatMul(_));
            let MatMul { batch, rows, depth, columns, transpose_a, transpose_b, scale, b_scale, diagonal } = m;
            let tile = tiles.matmul_tile(&m);
            let values = context! { batch, rows, depth, columns, transpose_a, transpose_b, scale, b_scale, diagonal, tile, per_item, square => m.is_square() };
            let matrices = if per_item { items * batch } else { batch };
            Launch::new("matmul", values, tiles.tiled_workgroup(), matrices * rows * columns / (16 * tile * tile))
        }
        Kernel::Update { len, orthogonal } => {
            let [beta_1, beta_2] = ADAM_BETAS;
            plain(context! { len, orthogonal, beta_1, beta_2, epsilon => ADAM_EPSILON }, len / 4)
        }
        Kernel::Noise { len } => plain(context! { len }, items * len / 2),
        Kernel::ChainStep { len } => plain(context! { len, largest_pull => LARGEST_PULL }, items * len / 2),
        Kernel::FeaturesBackward | Kernel::ExactPoints { .. } => plain(context! {}, items),
        Kernel::Distances { count, len } => plain(context! { len }, items * count),
        Kernel::Blend { len, .. } => plain(context! { len }, items * len / 4),
    };
    vec![launch.binding(bindings)]
}
