//! Muon (Jordan et al., 2024): each hidden matrix moves along its momentum, made nearly orthogonal.
//!
//! A Newton–Schulz step is X ← X P with P = a + bG + cG² and G = XᵀX. We iterate on the small
//! matrix instead, G ← P G P, and collect the product of the Ps. Then X is touched only twice, and
//! all matrices of one rank share each dispatch.

use std::collections::BTreeMap;

use super::parameters::{ParameterId, Parameters};
use crate::compute::{BufferView, Kernel, MatMul, Op, Operand, Program};

const POLYNOMIAL: [f64; 3] = [3.4445, -4.7750, 2.0315];
const ITERATIONS: usize = 5;
/// Gives the step the size of a typical Adam step, so that one rate serves both (Liu et al., 2025).
const STEP_SIZE: f64 = 0.2;

fn product(program: &mut Program, shape: MatMul, a: BufferView, b: BufferView, y: BufferView) -> BufferView {
    program.push(Op::new(Kernel::MatMul(shape)).reads(Operand::A, a).reads(Operand::B, b).writes(Operand::Y, y));
    y
}

/// Records the orthogonalisation of every hidden matrix in `momentum`, and returns the directions.
pub fn record(program: &mut Program, parameters: &Parameters, momentum: BufferView) -> BufferView {
    let mut by_rank = BTreeMap::<usize, BTreeMap<[usize; 2], Vec<ParameterId>>>::new();
    for (id, parameter) in parameters.iter().filter(|(_, parameter)| parameter.hidden) {
        let [rows, columns] = parameter.stored;
        by_rank.entry(rows.min(columns)).or_default().entry(parameter.stored).or_default().push(id);
    }
    let direction = program.zeros(momentum.len);
    for (rank, shapes) in by_rank {
        let square = MatMul {
            batch: shapes.values().map(Vec::len).sum(),
            rows: rank,
            depth: rank,
            columns: rank,
            scale: 1.0,
            ..MatMul::default()
        };
        let grams = program.zeros(square.batch * rank * rank);
        // The matrices of one shape, and their place among those of this rank.
        let matrices = |ids: &[ParameterId], buffer: BufferView| {
            let first = parameters.view(ids[0], buffer);
            buffer.slice(first.offset - buffer.offset, ids.len() * first.len)
        };
        let squares = |shape: [usize; 2], buffer: BufferView| {
            let earlier: usize = shapes.range(..shape).map(|(_, ids)| ids.len()).sum();
            buffer.slice(earlier * rank * rank, shapes[&shape].len() * rank * rank)
        };
        for (&shape @ [rows, columns], ids) in &shapes {
            let x = matrices(ids, momentum);
            let tall = rows >= columns;
            let gram =
                MatMul { batch: ids.len(), depth: rows.max(columns), transpose_a: tall, transpose_b: !tall, ..square };
            product(program, gram, x, x, squares(shape, grams));
        }
        let factors = orthogonalising_factors(program, square, grams);
        for (&shape @ [rows, columns], ids) in &shapes {
            let x = matrices(ids, momentum);
            let factor = squares(shape, factors);
            let (a, b) = if rows >= columns { (x, factor) } else { (factor, x) };
            let scale = STEP_SIZE * (rows.max(columns) as f64).sqrt();
            // The factor is symmetric but for rounding, and this keeps it on the side it was built for.
            let step = MatMul { batch: ids.len(), rows, columns, transpose_a: rows < columns, scale, ..square };
            product(program, step, a, b, matrices(ids, direction));
        }
    }
    direction
}

fn orthogonalising_factors(program: &mut Program, square: MatMul, grams: BufferView) -> BufferView {
    let gram = program.zeros(grams.len);
    let mut factor = program.zeros(grams.len);
    let mut spare = program.zeros(grams.len);
    let polynomial = program.zeros(grams.len);
    let normalise = Kernel::NormaliseGram { batch: square.batch, rank: square.rows };
    program
        .push(Op::new(normalise).reads(Operand::X, grams).writes(Operand::Gram, gram).writes(Operand::Factor, factor));
    let [diagonal, b_scale, scale] = POLYNOMIAL;
    for iteration in 1..=ITERATIONS {
        product(program, MatMul { scale, b_scale, diagonal, ..square }, gram, gram, polynomial);
        let next = product(program, square, factor, polynomial, spare);
        spare = std::mem::replace(&mut factor, next);
        if iteration < ITERATIONS {
            product(program, square, gram, polynomial, spare);
            product(program, MatMul { transpose_a: true, ..square }, polynomial, spare, gram);
        }
    }
    factor
}
