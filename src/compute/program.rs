use std::sync::Arc;

use super::{Kernel, Operand};

/// A view starts at a multiple of this many words: WebGPU's 256-byte offsets.
pub const ALIGNMENT: usize = 64;
/// WebGPU's default limit on one binding, 128 MiB.
pub const MAX_BINDING_WORDS: usize = 32 << 20;
/// And on one buffer, 256 MiB.
pub const MAX_BUFFER_WORDS: usize = 64 << 20;

/// A run of 32-bit words in one of a program's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferView {
    pub buffer: usize,
    pub offset: usize,
    pub len: usize,
}

impl BufferView {
    pub fn slice(self, offset: usize, len: usize) -> Self {
        assert!(offset + len <= self.len, "a slice lies inside its view");
        Self { buffer: self.buffer, offset: self.offset + offset, len }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.len
    }
}

/// What a buffer holds when its program is loaded.
#[derive(Clone, Debug)]
pub enum BufferContents {
    Zeros(usize),
    /// One op writes all of it before any reads it, so [`Program::planned`] may give its memory to another.
    Temporary(usize),
    Reals(Arc<[f32]>),
    /// Integers, or bytes packed in fours.
    Words(Arc<[u32]>),
}

impl BufferContents {
    pub fn len(&self) -> usize {
        match self {
            Self::Zeros(len) | Self::Temporary(len) => *len,
            Self::Reals(values) => values.len(),
            Self::Words(words) => words.len(),
        }
    }
}

pub type Operands = Vec<(Operand, BufferView)>;

/// A kernel with its operands. No buffer is among both the reads and the writes, though a
/// kernel may read what it writes.
#[derive(Clone, Debug)]
pub struct Op {
    pub kernel: Kernel,
    pub reads: Operands,
    pub writes: Operands,
    /// How many consecutive recorded ops it does the work of.
    pub fused: usize,
}

impl Op {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, reads: Vec::new(), writes: Vec::new(), fused: 1 }
    }

    /// Adds an operand, unless it is `None`.
    pub fn reads(mut self, name: Operand, view: impl Into<Option<BufferView>>) -> Self {
        self.reads.extend(view.into().map(|view| (name, view)));
        self
    }

    pub fn writes(mut self, name: Operand, view: impl Into<Option<BufferView>>) -> Self {
        self.writes.extend(view.into().map(|view| (name, view)));
        self
    }

    pub fn operands(&self) -> impl Iterator<Item = &(Operand, BufferView)> {
        self.reads.iter().chain(&self.writes)
    }

    pub fn operand(&self, name: Operand) -> Option<BufferView> {
        self.operands().find(|(known, _)| *known == name).map(|&(_, view)| view)
    }

    /// A rough measure of running time, in floating-point operations, for cutting work into slices.
    pub fn cost(&self, items: usize) -> f64 {
        let written: usize = self.writes.iter().map(|(_, view)| view.len).sum();
        self.kernel.flop(items) + 30.0 * written as f64 + 1e5
    }
}

/// Buffers, and the ops that run over them in order on a batch of `items`.
#[derive(Clone, Debug)]
pub struct Program {
    pub items: usize,
    pub buffers: Vec<BufferContents>,
    pub ops: Vec<Op>,
}

impl Program {
    pub fn new(items: usize) -> Self {
        assert!(items > 0, "a batch is not empty");
        Self { items, buffers: Vec::new(), ops: Vec::new() }
    }

    pub fn buffer(&mut self, contents: BufferContents) -> BufferView {
        let view = BufferView { buffer: self.buffers.len(), offset: 0, len: contents.len() };
        self.buffers.push(contents);
        view
    }

    pub fn zeros(&mut self, len: usize) -> BufferView {
        self.buffer(BufferContents::Zeros(len))
    }

    /// A buffer with `len` values for each item.
    pub fn batch(&mut self, len: usize) -> BufferView {
        self.zeros(self.items * len)
    }

    /// A buffer with one integer for each item.
    pub fn integers(&mut self) -> BufferView {
        self.buffer(BufferContents::Words(vec![0; self.items].into()))
    }

    pub fn push(&mut self, op: Op) {
        let clash = op.reads.iter().any(|(_, read)| op.writes.iter().any(|(_, write)| read.buffer == write.buffer));
        assert!(!clash, "{} reads a buffer that it writes", op.kernel.name());
        assert!(op.operands().all(|(_, view)| view.offset.is_multiple_of(ALIGNMENT)), "operands are aligned");
        self.ops.push(op);
    }

    pub fn flop(&self) -> f64 {
        self.ops.iter().map(|op| op.kernel.flop(self.items)).sum()
    }
}
