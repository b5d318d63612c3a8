//! Attention's ops.

use super::optimiser::lane_sum;
use super::threads::{TASK_LEN, in_parallel, vectorised};
use super::{Arithmetic, Reads, Real, Writes};
use crate::compute::{HeadShape, MatMul, Operand};

/// Where each head's channels start, for each pixel of a batch: among the pixel's channels, and in the head's matrix.
fn places(shape: HeadShape, merged_len: usize) -> impl Iterator<Item = [usize; 2]> {
    let HeadShape { pixels, stored, heads, depth } = shape;
    let split = shape.split();
    (0..merged_len / stored).flat_map(move |pixel| {
        (0..heads).map(move |head| {
            let row = (pixel / pixels * heads + head) * split.width + pixel % pixels;
            [pixel * stored + head * depth, row * split.channels]
        })
    })
}

pub fn split_heads<T: Real>(shape: HeadShape, reads: &Reads<T>, writes: &mut Writes<T>) {
    let x = reads.reals(Operand::X);
    let y = writes.reals(Operand::Y);
    y.fill(T::zero());
    for [merged, split] in places(shape, x.len()) {
        y[split..][..shape.depth].copy_from_slice(&x[merged..][..shape.depth]);
    }
}

pub fn merge_heads<T: Real>(shape: HeadShape, reads: &Reads<T>, writes: &mut Writes<T>) {
    let x = reads.reals(Operand::X);
    let y = writes.reals(Operand::Y);
    y.fill(T::zero());
    for [merged, split] in places(shape, y.len()) {
        y[merged..][..shape.depth].copy_from_slice(&x[split..][..shape.depth]);
    }
}

pub fn matmul<A: Arithmetic>(m: &MatMul, reads: &Reads<A::Real>, writes: &mut Writes<A::Real>) {
    let a = reads.reals(Operand::A).chunks_exact(m.rows * m.depth);
    let b = reads.reals(Operand::B).chunks_exact(m.depth * m.columns);
    let y = writes.reals(Operand::Y).chunks_exact_mut(m.rows * m.columns);
    let scale = A::Real::of(m.scale);
    in_parallel(a.zip(b).zip(y).collect(), |((a, b), y)| {
        A::product(m, a, b, y);
        y.iter_mut().for_each(|y| *y *= scale);
    });
}

pub fn softmax<T: Real>(len: usize, reads: &Reads<T>, writes: &mut Writes<T>) {
    let padded = len.next_multiple_of(4);
    let task = TASK_LEN.next_multiple_of(padded);
    let tasks = reads.reals(Operand::X).chunks(task).zip(writes.reals(Operand::Y).chunks_mut(task));
    in_parallel(tasks.collect(), |(x, y)| {
        vectorised(
            #[inline(always)]
            || {
                for (x, y) in x.chunks_exact(padded).zip(y.chunks_exact_mut(padded)) {
                    let (y, padding) = y.split_at_mut(len);
                    let largest = x[..len].iter().copied().fold(T::neg_infinity(), T::max);
                    let least = T::of(-60);
                    for (y, &x) in y.iter_mut().zip(x) {
                        let below = x - largest;
                        *y = if below < least { least } else { below }.bounded_exp();
                    }
                    let factor = lane_sum(y, y, |value, _| value).recip();
                    y.iter_mut().for_each(|y| *y *= factor);
                    padding.fill(T::zero());
                }
            },
        );
    });
}

pub fn softmax_backward<T: Real>(len: usize, reads: &Reads<T>, writes: &mut Writes<T>) {
    let padded = len.next_multiple_of(4);
    let [y, dy] = [Operand::Softmax, Operand::Dy].map(|name| reads.reals(name).chunks_exact(padded));
    for ((y, dy), dx) in y.zip(dy).zip(writes.reals(Operand::Dx).chunks_exact_mut(padded)) {
        let mean = lane_sum(y, dy, |y, dy| y * dy);
        dx.iter_mut().zip(y.iter().zip(dy)).for_each(|(dx, (&y, &dy))| *dx = y * (dy - mean));
    }
}
