//! Muon's orthogonalisation, one matrix at a time. `nn/muon.rs` gives the method.

use num_traits::Float as _;

use super::threads::in_parallel;
use super::{Arithmetic, Reads, Real, Writes};
use crate::compute::constants::{MUON_EPSILON, MUON_ITERATIONS, MUON_POLYNOMIAL, MUON_STEP_SIZE};
use crate::compute::{MatMul, Operand};

pub fn orthogonalise<A: Arithmetic>(reads: &Reads<A::Real>, writes: &mut Writes<A::Real>) {
    let x = reads.reals(Operand::X);
    let mut y = writes.reals(Operand::Y);
    let tasks = reads.words(Operand::Shapes).as_chunks::<4>().0.iter().map(|shape| {
        let [start, rows, columns, _] = shape.map(|word| word as usize);
        let own = y.split_off_mut(..rows * columns).expect("the matrices lie end to end");
        (&x[start..][..rows * columns], rows, columns, own)
    });
    in_parallel(tasks.collect(), |(x, rows, columns, y)| direction::<A>(x, rows, columns, y));
}

fn direction<A: Arithmetic>(x: &[A::Real], rows: usize, columns: usize, y: &mut [A::Real]) {
    let rank = rows.min(columns);
    let is_tall = rows >= columns;
    let square = MatMul { batch: 1, rows: rank, depth: rank, columns: rank, ..MatMul::default() };
    let [mut gram, mut factor, mut spare, mut polynomial] = [(); 4].map(|()| vec![A::Real::of(0); rank * rank]);

    let of_x = MatMul { depth: rows.max(columns), transpose_a: is_tall, transpose_b: !is_tall, ..square };
    A::product(&of_x, x, x, &mut gram);
    let trace: A::Real = gram.iter().step_by(rank + 1).copied().sum();
    let scale = (trace.sqrt() + A::Real::of(MUON_EPSILON)).recip();
    gram.iter_mut().for_each(|value| *value = *value * scale * scale);
    factor.iter_mut().step_by(rank + 1).for_each(|value| *value = scale);

    let [constant, linear, quadratic] = MUON_POLYNOMIAL.map(A::Real::of);
    for iteration in 1..=MUON_ITERATIONS {
        A::product(&square, &gram, &gram, &mut polynomial);
        polynomial.iter_mut().zip(&gram).for_each(|(value, &gram)| *value = quadratic * *value + linear * gram);
        polynomial.iter_mut().step_by(rank + 1).for_each(|value| *value += constant);
        A::product(&square, &factor, &polynomial, &mut spare);
        std::mem::swap(&mut factor, &mut spare);
        if iteration < MUON_ITERATIONS {
            A::product(&square, &gram, &polynomial, &mut spare);
            A::product(&MatMul { transpose_a: true, ..square }, &polynomial, &spare, &mut gram);
        }
    }

    // The factor is symmetric but for rounding, and this keeps it on the side it was built for.
    let (a, b) = if is_tall { (x, &factor[..]) } else { (&factor[..], x) };
    A::product(&MatMul { rows, columns, transpose_a: !is_tall, ..square }, a, b, y);
    let size = A::Real::of(MUON_STEP_SIZE * (rows.max(columns) as f64).sqrt());
    y.iter_mut().for_each(|value| *value *= size);
}
