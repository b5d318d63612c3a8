//! Muon (Jordan et al., 2024): each hidden matrix moves along its momentum, made nearly orthogonal.
//!
//! A Newton–Schulz step is X ← X P with P = a + bG + cG² and G = XᵀX. We iterate on the small
//! matrix instead, G ← P G P, and collect the product of the Ps. Then X is touched only twice.

use super::parameters::Parameters;
use crate::compute::{BufferContents, BufferView, Kernel, Matrices, Op, Operand, Program};

/// Past this many weights an op takes no further matrix, which bounds its scratch memory.
const WEIGHTS_IN_OP: usize = 2 << 20;

/// Records the orthogonalisation of every hidden matrix in `momentum`, and returns the directions.
pub fn record(program: &mut Program, parameters: &Parameters, momentum: BufferView) -> BufferView {
    let hidden = parameters.iter().filter(|(_, parameter)| parameter.hidden);
    let mut hidden = Vec::from_iter(hidden.map(|(id, it)| (parameters.view(id, momentum).offset, it.stored)));
    hidden.sort_unstable();
    let direction = program.zeros(momentum.len);
    for piece in hidden.chunk_by(|a, b| a.0 / WEIGHTS_IN_OP == b.0 / WEIGHTS_IN_OP) {
        let start = piece[0].0;
        let mut matrices = Matrices::default();
        let shapes = piece.iter().flat_map(|&(_, [rows, columns])| matrices.push(rows, columns)).collect();
        let op = Op::new(Kernel::Orthogonalise(matrices))
            .reads(Operand::X, momentum.slice(start, matrices.len))
            .reads(Operand::Shapes, program.buffer(BufferContents::Words(shapes)));
        program.push(op.writes(Operand::Y, direction.slice(start, matrices.len)));
    }
    direction
}
