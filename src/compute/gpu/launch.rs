//! How each op becomes dispatches.

use std::collections::BTreeMap;

use minijinja::{Value, context};

use super::{Design, Tiles, convolutions};
use crate::compute::constants::{
    ADAM_BETAS, ADAM_EPSILON, ERFC_FIT, FREE_LOGIT, GROUP_CHANNELS, LARGEST_PULL, LOGIT_PENALTY, MUON_EPSILON,
    MUON_ITERATIONS, MUON_POLYNOMIAL, MUON_STEP_SIZE, NORM_EPSILON,
};
use crate::compute::random::Purpose;
use crate::compute::{ALIGNMENT, BufferView, HeadShape, Kernel, Matrices, NormShape, Op, Operand, Shape};

/// One workgroup sums the squares of this many values in about the time of a second dispatch.
const MOST_SQUARES_IN_TEAM: usize = 1 << 16;
/// The same for a batch's loss, if an item has no more values than this.
const MOST_LOSS_VALUES_IN_TEAM: usize = 4;
/// One workgroup takes all of Muon's iteration on a matrix of up to this rank.
const LARGEST_RANK_IN_WORKGROUP: usize = 64;

#[derive(Clone, Copy)]
pub enum BindingSource {
    BufferView(BufferView),
    /// This many words of the program's scratch buffer.
    Scratch(usize),
    /// Words of [`super::lowering::Lowered::table`].
    Table {
        offset: usize,
        len: usize,
    },
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub name: &'static str,
    pub source: BindingSource,
    pub writable: bool,
}

impl Binding {
    pub fn of((name, view): (Operand, BufferView), writable: bool) -> Self {
        Self { name: name.into(), source: BindingSource::BufferView(view), writable }
    }

    pub fn all_of(op: &Op) -> Vec<Self> {
        let reads = op.reads.iter().map(|&operand| Self::of(operand, false));
        reads.chain(op.writes.iter().map(|&operand| Self::of(operand, true))).collect()
    }

    pub fn scratch(name: &'static str, len: usize, writable: bool) -> Self {
        Self { name, source: BindingSource::Scratch(len), writable }
    }
}

/// One dispatch of a template. Its `values` never depend on the batch size.
pub struct Launch {
    pub shader: &'static str,
    pub values: Value,
    pub workgroup: usize,
    pub groups: usize,
    pub bindings: Vec<Binding>,
    /// How many splits of a weight gradient it leaves in scratch memory, and the length of each.
    pub splits: Option<(usize, usize)>,
}

impl Launch {
    pub fn new(shader: &'static str, values: Value, workgroup: usize, threads: usize) -> Self {
        Self { shader, values, workgroup, groups: threads.div_ceil(workgroup), bindings: Vec::new(), splits: None }
    }

    pub fn template_values(&self) -> Value {
        let declare = |(slot, binding): (u32, &Binding)| {
            let access = if binding.writable { "read_write" } else { "read" };
            (binding.name, format!("@group(0) @binding({slot}) var<storage, {access}> {}", binding.name))
        };
        let bind: BTreeMap<_, _> = (1..).zip(&self.bindings).map(declare).collect();
        context! { bind, workgroup => self.workgroup, ..self.values.clone() }
    }

    /// Launches with the same key share a pipeline.
    pub fn key(&self) -> String {
        format!("{} {}", self.shader, self.template_values())
    }

    pub fn binding(self, bindings: Vec<Binding>) -> Self {
        Self { bindings, ..self }
    }

    pub fn scratch_len(&self) -> usize {
        let len = |binding: &Binding| if let BindingSource::Scratch(len) = binding.source { len } else { 0 };
        self.bindings.iter().map(len).max().unwrap_or(0)
    }
}

/// A sum over all of a buffer. Unless it is short, a first dispatch leaves shares of it, which a second adds up.
fn whole_sum(op: &Op, len: usize, is_short: bool, tiles: Tiles) -> Vec<Launch> {
    let workgroup = tiles.workgroup();
    let team = tiles.team();
    let shares = |threads| Launch::new(op.kernel.name(), context! { len, threads, team }, workgroup, threads);
    if is_short && team == workgroup {
        return vec![shares(team).binding(Binding::all_of(op))];
    }
    let threads = 2 * workgroup * team.min(16);
    let (mut later, mut earlier): (Vec<_>, Vec<_>) = Binding::all_of(op).into_iter().partition(|it| it.name == "total");
    earlier.push(Binding::scratch("partials", 2 * threads, true));
    later.push(Binding::scratch("partials", 2 * threads, false));
    let total = Launch::new("sum_shares", context! { team, threads }, workgroup, 1);
    vec![shares(threads).binding(earlier), total.binding(later)]
}

fn orthogonalise(op: &Op, matrices: Matrices, tiles: Tiles) -> Vec<Launch> {
    let workgroup = tiles.workgroup();
    // A thread sums `tile`² blocks of 4×4 values.
    let groups_for = |len: usize, tile: usize| (len / (16 * tile * tile)).div_ceil(workgroup);
    let launch = |shader, groups: usize, values: Value, operands: &[&str]| {
        let own = Binding::all_of(op).into_iter().filter(|it| it.name == "shapes" || operands.contains(&it.name));
        let squares = Binding::scratch("squares", 4 * matrices.squares, !operands.contains(&"y"));
        Launch::new(shader, context! { groups, ..values }, workgroup, matrices.count * groups * workgroup)
            .binding(own.chain([squares]).collect())
    };
    let tile = if tiles == Tiles::LargeRegister && matrices.rank_bits.is_multiple_of(16) { 4 } else { 2 };
    let iterate = |groups, first: usize, last: usize| {
        let values = context! { tile, first, last, polynomial => MUON_POLYNOMIAL, epsilon => MUON_EPSILON };
        launch("muon_iterate", groups, values, &[])
    };
    let square_groups = groups_for(matrices.largest_rank.pow(2), tile);
    let mut launches = vec![launch("muon_gram", square_groups, context! { tile }, &["x"])];
    if matrices.largest_rank <= LARGEST_RANK_IN_WORKGROUP {
        launches.push(iterate(1, 0, Matrices::PRODUCTS));
    } else {
        launches.extend((0..=Matrices::PRODUCTS).map(|stage| iterate(square_groups, stage, stage)));
    }
    let values = context! { tile => 2, iterations => MUON_ITERATIONS, step_size => MUON_STEP_SIZE };
    launches.push(launch("muon_step", groups_for(matrices.largest_len, 2), values, &["x", "y"]));
    launches
}

/// A weight gradient's leave its splits unsummed. See [`super::lowering`].
pub fn launches(op: &Op, items: usize, design: Design) -> Vec<Launch> {
    let tiles = design.tiles;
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
        Kernel::Conv(conv)
        | Kernel::ConvInputGradient(conv)
        | Kernel::ConvWeightGradient(conv)
        | Kernel::ConvBackward(conv) => return convolutions::launches(op, conv, items, design),
        Kernel::Loss { len } => return whole_sum(op, len, len <= MOST_LOSS_VALUES_IN_TEAM, tiles),
        Kernel::SumSquares { len } => return whole_sum(op, len, len <= MOST_SQUARES_IN_TEAM, tiles),
        Kernel::Orthogonalise(matrices) => return orthogonalise(op, matrices, tiles),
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
        Kernel::ItemMatMul(m) => {
            let tile = tiles.matmul_tile(&m);
            let threads = items * m.batch * m.rows * m.columns / (16 * tile * tile);
            Launch::new("matmul", context! { tile, ..Value::from_serialize(m) }, tiles.tiled_workgroup(), threads)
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
    vec![launch.binding(Binding::all_of(op))]
}
