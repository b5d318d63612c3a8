//! Moves pointwise ops into the epilogue of the op before them, and joins a convolution's two gradients.

use super::{BufferContents, BufferView, Kernel, Op, Operand, Program};

impl Program {
    /// The same computation with fewer trips through memory. Values that only a fused op read
    /// are no longer stored, unless they are in `keep`.
    pub fn fused(mut self, keep: &[BufferView]) -> Self {
        let mut ops = std::mem::take(&mut self.ops).into_iter();
        while let Some(op) = ops.next() {
            if let Some(both) = self.ops.last().and_then(|earlier| join_gradients(earlier, &op)) {
                self.ops.pop();
                self.push(both);
                continue;
            }
            let needed_later = |view: BufferView| {
                keep.iter()
                    .chain(ops.as_slice().iter().flat_map(Op::operands).map(|(_, view)| view))
                    .any(|used| used.buffer == view.buffer)
            };
            let Some(merged) = self.ops.last().and_then(|producer| merge(producer, &op, needed_later)) else {
                self.ops.push(op);
                continue;
            };
            let between = op.operand(Operand::X).expect("a pointwise op has an input");
            if merged.operand(Operand::Y) != Some(between) {
                self.buffers[between.buffer] = BufferContents::Zeros(0);
            }
            self.ops.pop();
            self.push(merged);
        }
        self
    }
}

/// Neither waits for the other, so a GPU can take both in one dispatch.
fn join_gradients(of_weight: &Op, of_input: &Op) -> Option<Op> {
    let Kernel::ConvWeightGradient(conv) = of_weight.kernel else { return None };
    let dy = of_weight.operand(Operand::Dy);
    (of_input.kernel == Kernel::ConvInputGradient(conv) && of_input.operand(Operand::Dy) == dy).then(|| {
        let fused = of_weight.fused + of_input.fused;
        let mut both = Op { kernel: Kernel::ConvBackward(conv), fused, ..of_weight.clone() };
        both.reads.extend(of_input.reads.iter().filter(|(name, _)| *name != Operand::Dy));
        both.writes.extend(&of_input.writes);
        both
    })
}

/// The epilogue's stages, in the order in which they run.
const STAGES: [Operand; 3] = [Operand::Gate, Operand::Addend, Operand::Activated];

fn merge(producer: &Op, pointwise: &Op, needed_later: impl Fn(BufferView) -> bool) -> Option<Op> {
    if !producer.kernel.has_epilogue() || !matches!(pointwise.kernel, Kernel::Pointwise { .. }) {
        return None;
    }
    let between = producer.operand(Operand::Y).filter(|&y| pointwise.operand(Operand::X) == Some(y))?;
    let last_taken = STAGES.iter().rposition(|&stage| producer.operand(stage).is_some());
    let first_wanted = STAGES.iter().position(|&stage| pointwise.operand(stage).is_some());
    let extra_reads = || pointwise.reads.iter().filter(|(name, _)| *name != Operand::X);
    let changes_value = extra_reads().next().is_some();
    let reads_a_result =
        extra_reads().any(|(_, read)| producer.writes.iter().any(|(_, write)| write.buffer == read.buffer));
    if last_taken >= first_wanted || reads_a_result || (changes_value && needed_later(between)) {
        return None;
    }
    let mut merged = Op { fused: producer.fused + pointwise.fused, ..producer.clone() };
    if !needed_later(between) {
        merged.writes.retain(|(name, _)| *name != Operand::Y);
    }
    merged.reads.extend(extra_reads());
    merged.writes.extend(&pointwise.writes);
    Some(merged)
}
