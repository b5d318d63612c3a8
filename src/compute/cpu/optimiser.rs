//! Gradient clipping, Adam, Muon's momentum and the weight average.

use super::threads::{TASK_LEN, in_parallel, vectorised};
use super::{Reads, Real, Writes};
use crate::compute::constants::{ADAM_BETAS, ADAM_EPSILON};
use crate::compute::{ALIGNMENT, Operand, Uniforms, Verdict};

/// The sum of `term` over pairs, in independent lanes so that it vectorises.
#[inline(always)]
pub fn lane_sum<T: Real, B: Copy>(a: &[T], b: &[B], term: impl Fn(T, B) -> T) -> T {
    const LANES: usize = 16;
    let (a_blocks, a_rest) = a.as_chunks::<LANES>();
    let (b_blocks, b_rest) = b.as_chunks::<LANES>();
    let mut lanes = [T::zero(); LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b))).sum()
}

pub fn sum_squares<T: Real>(values: &[T]) -> T {
    vectorised(
        #[inline(always)]
        || lane_sum(values, values, |a, b| a * b),
    )
}

fn halted<T: Real>(verdict: &[T]) -> bool {
    verdict[Verdict::HALTED] != T::zero()
}

pub fn supervise<T: Real>(uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let loss = reads.reals(Operand::Loss);
    let squares: T = reads.reals(Operand::GradientSquares).iter().step_by(ALIGNMENT).copied().sum();
    let verdict = writes.reals(Operand::Verdict);
    let log = writes.reals(Operand::Log);
    if !halted(verdict) && loss[1] <= T::of(uniforms.training.error_limit) && squares <= T::of(1e36) {
        log[uniforms.random.counter as usize % log.len()] = loss[0];
        verdict[Verdict::GRADIENT_SCALE] =
            (T::of(uniforms.training.gradient_limit) / (squares.sqrt() + T::of(1e-6))).min(T::one());
        verdict[Verdict::ACCEPTED] += T::one();
    } else {
        verdict[Verdict::HALTED] = T::one();
    }
}

/// Moments of weights that get no gradient decay into denormal numbers, which are very slow.
#[inline(always)]
fn flushed<T: Real>(value: T) -> T {
    if value.abs() < T::of(1e-36) { T::zero() } else { value }
}

pub fn momentum<T: Real>(uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let verdict = reads.reals(Operand::Verdict);
    if halted(verdict) {
        return;
    }
    let scale = verdict[Verdict::GRADIENT_SCALE];
    let keep = T::of(uniforms.training.momentum);
    for ((&gradient, first), y) in
        reads.reals(Operand::Gradient).iter().zip(writes.reals(Operand::First)).zip(writes.reals(Operand::Y))
    {
        *first = flushed(keep * *first + gradient * scale);
        *y = gradient * scale + keep * *first;
    }
}

pub fn update<T: Real>(orthogonal: usize, uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let weights = writes.reals(Operand::Weights);
    let average = writes.reals(Operand::Average);
    let first = writes.reals(Operand::First);
    let second = writes.reals(Operand::Second);
    let undo = writes.reals(Operand::Undo);
    let (old_weights, old_average) = undo.split_at_mut(weights.len());
    let verdict = reads.reals(Operand::Verdict);
    if halted(verdict) {
        weights.copy_from_slice(old_weights);
        average.copy_from_slice(old_average);
        return;
    }
    let rate = T::of(uniforms.training.rate);
    let first_correction = T::of(uniforms.training.first_correction);
    let second_correction = T::of(uniforms.training.second_correction);
    let share = T::of(uniforms.training.average_share);
    let scale = verdict[Verdict::GRADIENT_SCALE];
    let [keep_first, keep_second] = ADAM_BETAS.map(T::of);
    let [take_first, take_second] = ADAM_BETAS.map(|beta| T::of(1.0 - beta));
    let gradient = reads.reals(Operand::Gradient);
    let direction = reads.maybe(Operand::Direction).unwrap_or_default();

    let len = weights.len();
    let mut buffers =
        [weights, average, first, second, old_weights, old_average].map(|buffer| buffer.chunks_mut(TASK_LEN));
    let tasks = (0..len)
        .step_by(TASK_LEN)
        .map(|start| (start, buffers.each_mut().map(|parts| parts.next().unwrap_or_default())));
    in_parallel(tasks.collect(), |(start, [weights, average, first, second, old_weights, old_average])| {
        old_weights.copy_from_slice(weights);
        old_average.copy_from_slice(average);
        let adam = orthogonal.saturating_sub(start).min(weights.len());
        vectorised(
            #[inline(always)]
            || {
                for (weight, &direction) in weights.iter_mut().zip(direction.get(start..).unwrap_or_default()) {
                    *weight -= rate * direction;
                }
                let moments = first[adam..].iter_mut().zip(&mut second[adam..]);
                for ((weight, &gradient), (m, v)) in
                    weights[adam..].iter_mut().zip(&gradient[start + adam..]).zip(moments)
                {
                    let g = gradient * scale;
                    *m = flushed(keep_first * *m + take_first * g);
                    *v = flushed(keep_second * *v + take_second * g * g);
                    *weight -= rate * *m * first_correction / ((*v * second_correction).sqrt() + T::of(ADAM_EPSILON));
                }
                average
                    .iter_mut()
                    .zip(&*weights)
                    .for_each(|(average, &weight)| *average += share * (weight - *average));
            },
        );
    });
}
