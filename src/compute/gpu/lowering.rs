//! A whole program as dispatches. The splits of many weight gradients wait for one dispatch that sums them all.

use bytemuck::{Pod, Zeroable};
use minijinja::context;

use super::launch::{Binding, BindingSource, Launch, launches};
use super::{Design, Tiles};
use crate::compute::{ALIGNMENT, BufferView, MAX_BINDING_WORDS, Op, Operand, Program};

/// No further layer's splits wait once they would take more than this.
const MOST_WAITING_WORDS: usize = 8 << 20;

/// One layer in a dispatch of `shaders/sum_splits.wgsl`. Lengths and places count in fours.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SplitLayer {
    /// The workgroups that sum it.
    groups: u32,
    splits: u32,
    split_len: u32,
    /// In the scratch buffer.
    first_partial: u32,
    weights: u32,
    first_weight: u32,
    biases: u32,
    first_bias: u32,
}

pub struct LoweredOp {
    pub launches: Vec<Launch>,
    /// Where its part of the scratch buffer starts.
    pub scratch_offset: usize,
    /// Sums its splits. With their workgroups added, it also sums those of the ops that come next.
    pub sum: Option<Launch>,
    /// Whether no more splits may wait after this op's.
    pub ends_wait: bool,
}

pub struct Lowered {
    pub ops: Vec<LoweredOp>,
    /// Each [`SplitLayer`] is padded, so that a binding can start at any.
    pub table: Vec<u32>,
    pub scratch_len: usize,
}

/// Ops whose splits are summed together.
#[derive(Default)]
struct Waiting {
    ops: Vec<usize>,
    words: usize,
    /// The buffer of all their gradients, if it can be bound whole.
    gradients: Option<BufferView>,
}

impl Lowered {
    pub fn new(program: &Program, design: impl Fn(&Op) -> Design) -> Self {
        let mut lowered = Self { ops: Vec::new(), table: Vec::new(), scratch_len: 0 };
        let mut waiting = Waiting::default();
        for (index, op) in program.ops.iter().enumerate() {
            let launches = launches(op, program.items, design(op));
            let words = launches.iter().map(Launch::scratch_len).max().unwrap_or(0).next_multiple_of(ALIGNMENT);
            let has_splits = op.operand(Operand::DWeight).is_some() && words > 0;
            let gradients = whole_gradients(program, op);
            let joins = gradients.is_some() && gradients == waiting.gradients;
            let can_wait = words == 0 || (joins && waiting.words + words <= MOST_WAITING_WORDS);
            let is_read = |all: BufferView| op.reads.iter().any(|(_, view)| view.buffer == all.buffer);
            if !can_wait || waiting.gradients.is_none_or(is_read) {
                lowered.sum(program, std::mem::take(&mut waiting), design(op).tiles);
            }
            lowered.ops.push(LoweredOp { launches, scratch_offset: waiting.words, sum: None, ends_wait: false });
            lowered.scratch_len = lowered.scratch_len.max(waiting.words + words);
            if has_splits {
                waiting.ops.push(index);
                waiting.words += words;
                waiting.gradients = gradients;
            }
        }
        if let Some(last) = program.ops.last() {
            lowered.sum(program, waiting, design(last).tiles);
        }
        lowered
    }

    fn sum(&mut self, program: &Program, waiting: Waiting, tiles: Tiles) {
        for (number, &index) in waiting.ops.iter().enumerate() {
            let lowered = &mut self.ops[index];
            let weight = program.ops[index].operand(Operand::DWeight).expect("only a weight gradient has splits");
            let bias = program.ops[index].operand(Operand::DBias);
            let (splits, split_len) = lowered.launches.iter().find_map(|launch| launch.splits).expect("it has splits");
            let place = |view: BufferView| if waiting.gradients.is_some() { view.offset } else { 0 };
            let biases = bias.map_or(0, |bias| bias.len);
            let fours = |words: usize| (words / 4) as u32;
            let layer = SplitLayer {
                groups: fours(weight.len + biases).div_ceil(tiles.workgroup() as u32),
                splits: splits as u32,
                split_len: fours(split_len),
                first_partial: fours(lowered.scratch_offset),
                weights: fours(weight.len),
                first_weight: fours(place(weight)),
                biases: fours(biases),
                first_bias: fours(bias.map_or(0, place)),
            };
            let layers = self.table.len()..self.table.len() + (waiting.ops.len() - number) * ALIGNMENT;
            self.table.extend(bytemuck::cast::<_, [u32; 8]>(layer));
            self.table.resize(layers.start + ALIGNMENT, 0);

            let mut sum = sum_splits(tiles, waiting.gradients.unwrap_or(weight), layers, waiting.words);
            sum.groups = layer.groups as usize;
            let own_bias = bias.filter(|_| waiting.gradients.is_none());
            sum.bindings.extend(own_bias.map(|view| Binding::of((Operand::DBias, view), true)));
            lowered.sum = Some(sum);
            lowered.ends_wait = number + 1 == waiting.ops.len();
        }
    }

    /// The dispatches of one run of the whole program.
    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.ops.iter().flat_map(|op| op.launches.iter().chain(op.sum.iter().filter(|_| op.ends_wait)))
    }
}

/// `layers` are words of the table.
pub fn sum_splits(tiles: Tiles, gradients: BufferView, layers: std::ops::Range<usize>, partials: usize) -> Launch {
    let layers = BindingSource::Table { offset: layers.start, len: layers.len() };
    Launch::new("sum_splits", context! {}, tiles.workgroup(), 0).binding(vec![
        Binding { name: "layers", source: layers, writable: false },
        Binding::scratch("partials", partials, false),
        Binding::of((Operand::DWeight, gradients), true),
    ])
}

fn whole_gradients(program: &Program, op: &Op) -> Option<BufferView> {
    let buffer = op.operand(Operand::DWeight)?.buffer;
    let len = program.buffers[buffer].len();
    let holds_bias = op.operand(Operand::DBias).is_none_or(|bias| bias.buffer == buffer);
    (holds_bias && len <= MAX_BINDING_WORDS).then_some(BufferView { buffer, offset: 0, len })
}
