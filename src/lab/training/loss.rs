//! How far the network's outputs are from their targets, and the gradient of that.

use super::pairs::Pairs;
use crate::compute::{BufferView, Kernel, Op, Operand, Term};
use crate::diffusion::bound::Decoder;
use crate::nn::{Graph, Outputs};

#[derive(Clone, Copy)]
pub struct Loss {
    /// The weighted mean squared error, then the plain one.
    pub total: BufferView,
    /// The bound's terms, which train a learned variance.
    pub terms: Option<BufferView>,
    /// The gradients of the outputs, where the backward pass starts.
    pub gradients: Outputs,
}

impl Loss {
    /// The squared error is `shaders/loss.wgsl`.
    pub fn record(graph: &mut Graph, pairs: &Pairs, outputs: Outputs) -> Self {
        let total = graph.program.zeros(2);
        let squared_error = comparison(Kernel::Loss { len: pairs.shape.len() }, pairs, outputs.output.view);
        let output = graph.emit_as(Operand::DOutput, squared_error.writes(Operand::Total, total), pairs.shape);
        let terms = outputs.logits.map(|_| graph.program.batch(Term::LEN));
        let logits = outputs.logits.zip(terms).map(|(logits, terms)| {
            graph.emit_as(
                Operand::DLogits,
                bound_terms(pairs, outputs.output.view, Some(logits.view), terms),
                pairs.shape,
            )
        });
        Self { total, terms, gradients: Outputs { output, logits } }
    }
}

/// The op that leaves each pair's term of the bound in `terms`: `shaders/bound_terms.wgsl`.
pub fn bound_terms(pairs: &Pairs, output: BufferView, logits: Option<BufferView>, terms: BufferView) -> Op {
    let kernel = Kernel::BoundTerms { len: pairs.shape.len(), pixels: pairs.decoder == Decoder::Discrete };
    comparison(kernel, pairs, output).reads(Operand::Logits, logits).writes(Operand::Terms, terms)
}

fn comparison(kernel: Kernel, pairs: &Pairs, output: BufferView) -> Op {
    Op::new(kernel)
        .reads(Operand::Output, output)
        .reads(Operand::Clean, pairs.clean)
        .reads(Operand::Noise, pairs.noise)
        .reads(Operand::Times, pairs.times)
        .reads(Operand::Rows, pairs.rows)
}
