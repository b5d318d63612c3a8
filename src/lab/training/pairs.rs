//! Where a batch's pairs of data and noise come from. Here each item meets fresh noise, and `coupled_pairs` has the other ways.

use crate::compute::{BufferContents, BufferView, Kernel, Op, Operand, Program, Shape};
use crate::data::Items;
use crate::diffusion::TimeSlots;
use crate::diffusion::bound::Decoder;

/// The buffers of a batch: each example's x₀, its ε, its t, and the xₜ that they make.
#[derive(Clone, Copy)]
pub struct Pairs {
    pub shape: Shape,
    pub decoder: Decoder,
    /// From [`super::target::time_rows`].
    pub rows: BufferView,
    /// Each example's item in the data set.
    pub picks: BufferView,
    pub times: BufferView,
    pub clean: BufferView,
    pub noise: BufferView,
    pub noisy: BufferView,
}

impl Pairs {
    fn new(program: &mut Program, data: &Items, rows: BufferContents) -> Self {
        let len = data.shape.len();
        Self {
            shape: data.shape,
            decoder: data.decoder(),
            clean: program.batch(len),
            noise: program.batch(len),
            noisy: program.batch(len),
            rows: program.buffer(rows),
            picks: program.integers(),
            times: program.integers(),
        }
    }

    /// Records a random choice of items and times, and their noising. Also returns their labels, some of them hidden.
    pub fn drawn(
        program: &mut Program,
        data: &Items,
        rows: BufferContents,
        slots: &TimeSlots,
    ) -> (Self, Option<BufferView>) {
        let pairs = Self::new(program, data, rows);
        let data_labels = data.labels.clone().map(|labels| program.buffer(BufferContents::Words(labels)));
        let labels = data_labels.map(|_| program.integers());
        let slots = program.buffer(BufferContents::Words(slots.times().collect()));
        let draw = Op::new(Kernel::DrawBatch)
            .reads(Operand::Slots, slots)
            .reads(Operand::DataLabels, data_labels)
            .writes(Operand::Labels, labels);
        program.push(draw.writes(Operand::Picks, pairs.picks).writes(Operand::Times, pairs.times));
        pairs.record_noising(program, data);
        (pairs, labels)
    }

    /// Records only the noising. The caller writes the picks and the times.
    pub fn chosen(program: &mut Program, data: &Items, rows: BufferContents) -> Self {
        let pairs = Self::new(program, data, rows);
        pairs.record_noising(program, data);
        pairs
    }

    /// The forward jump, in `shaders/noising.wgsl`.
    fn record_noising(&self, program: &mut Program, data: &Items) {
        let contents = data.contents();
        let bytes = matches!(contents, BufferContents::Words(_));
        let op = Op::new(Kernel::Noising { len: self.shape.len(), bytes })
            .reads(Operand::Data, program.buffer(contents))
            .reads(Operand::Picks, self.picks)
            .reads(Operand::Times, self.times)
            .reads(Operand::Rows, self.rows);
        program.push(
            op.writes(Operand::Clean, self.clean).writes(Operand::Noise, self.noise).writes(Operand::Noisy, self.noisy),
        );
    }
}
