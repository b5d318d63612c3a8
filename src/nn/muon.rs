//! Muon (Jordan et al., 2024): each hidden matrix moves along its momentum, made nearly orthogonal.
//!
//! A Newton–Schulz step is X ← X P with P = a + bG + cG² and G = XᵀX. We iterate on the small
//! matrix instead, G ← P G P, and collect the product of the Ps. Then X is touched only twice, and
//! all matrices of one rank share each dispatch.

use std::collections::BTreeMap;

use super::parameters::Parameters;
use crate::compute::{BufferView, Kernel, MatMul, Op, Program};

const POLYNOMIAL: [f64; 3] = [3.4445, -4.7750, 2.0315];
const ITERATIONS: usize = 5;
/// Gives the step the size of a typical Adam step, so that one rate serves both.
const STEP_SIZE: f64 = 0.2;

fn product(program: &mut Program, shape: MatMul, a: BufferView, b: BufferView, y: BufferView) -> BufferView {
    program.push(Op::new(Kernel::MatMul(shape)).reads("a", a).reads("b", b).writes("y", y));
    y
}

/// Records the orthogonalisation of every hidden matrix in `momentum`, and returns the directions.
pub fn record(program: &mut Program, parameters: &Parameters, momentum: BufferView) -> BufferView {
    let mut by_rank = BTreeMap::<usize, Vec<_>>::new();
    for (id, parameter) in parameters.iter().filter(|(_, parameter)| parameter.hidden) {
        let [rows, columns] = parameter.stored;
        by_rank.entry(rows.min(columns)).or_default().push((id, rows, columns));
    }
    let direction = program.zeros(momentum.len);
    for (rank, matrices) in by_rank {
        let slot = |batch: BufferView, index: usize| batch.slice(index * rank * rank, rank * rank);
        let one = MatMul { batch: 1, rows: rank, depth: rank, columns: rank, scale: 1.0, ..MatMul::default() };
        let grams = program.zeros(matrices.len() * rank * rank);
        for (index, &(id, rows, columns)) in matrices.iter().enumerate() {
            let x = parameters.view(id, momentum);
            let tall = rows >= columns;
            product(
                program,
                MatMul { depth: rows.max(columns), transpose_a: tall, transpose_b: !tall, ..one },
                x,
                x,
                slot(grams, index),
            );
        }
        let factors = orthogonalising_factors(program, MatMul { batch: matrices.len(), ..one }, grams);
        for (index, &(id, rows, columns)) in matrices.iter().enumerate() {
            let x = parameters.view(id, momentum);
            let factor = slot(factors, index);
            let (a, b) = if rows >= columns { (x, factor) } else { (factor, x) };
            // The factor is symmetric but for rounding, and this keeps it on the side it was built for.
            let shape = MatMul {
                rows,
                columns,
                transpose_a: rows < columns,
                scale: STEP_SIZE * (rows.max(columns) as f64).sqrt(),
                ..one
            };
            product(program, shape, a, b, parameters.view(id, direction));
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
    program.push(Op::new(normalise).reads("x", grams).writes("gram", gram).writes("factor", factor));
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
