//! The network's ops, apart from the convolutions' products.

use super::threads::{TASK_LEN, in_parallel, vectorised};
use super::{Reads, Real, Writes};
use crate::compute::constants::{GROUP_CHANNELS, NORM_EPSILON, POINT_FEATURES, POINT_WAVES, TIME_FEATURES};
use crate::compute::{ConvShape, Operand, Shape, Uniforms};

/// Where a kernel's result goes. See [`crate::compute::Kernel::has_epilogue`].
pub struct Epilogue<'a, T> {
    gate: Option<&'a [T]>,
    addend: Option<&'a [T]>,
    y: Option<&'a mut [T]>,
    activated: Option<&'a mut [T]>,
}

#[inline(always)]
pub fn sigmoid<T: Real>(z: T) -> T {
    // Comparisons, since `min` and `max` do not vectorise on every target.
    let limit = T::of(60);
    let z = if z > limit { limit } else { z };
    let z = if z < -limit { -limit } else { z };
    T::one() / (T::one() + (-z).bounded_exp())
}

impl<'a, T: Real> Epilogue<'a, T> {
    pub fn new(reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) -> Self {
        Self {
            gate: reads.maybe(Operand::Gate),
            addend: reads.maybe(Operand::Addend),
            y: writes.maybe(Operand::Y),
            activated: writes.maybe(Operand::Activated),
        }
    }

    /// The epilogues of consecutive runs of `len` values.
    pub fn split(self, len: usize) -> impl Iterator<Item = Self> {
        let [mut gate, mut addend] = [self.gate, self.addend].map(|values| values.map(|values| values.chunks(len)));
        let [mut y, mut activated] = [self.y, self.activated].map(|values| values.map(|values| values.chunks_mut(len)));
        std::iter::from_fn(move || {
            let part = Self {
                gate: gate.as_mut().and_then(Iterator::next),
                addend: addend.as_mut().and_then(Iterator::next),
                y: y.as_mut().and_then(Iterator::next),
                activated: activated.as_mut().and_then(Iterator::next),
            };
            (part.y.is_some() || part.activated.is_some()).then_some(part)
        })
    }

    /// Has `compute` write the kernel's result, then takes it through the stages.
    pub fn finish(mut self, compute: impl FnOnce(&mut [T])) {
        vectorised(
            #[inline(always)]
            || {
                compute(self.result());
                self.run_stages();
            },
        );
    }

    fn result(&mut self) -> &mut [T] {
        self.y.as_deref_mut().or(self.activated.as_deref_mut()).expect("an epilogue writes something")
    }

    #[inline(always)]
    fn run_stages(mut self) {
        let gate = self.gate.unwrap_or_default();
        let addend = self.addend.unwrap_or_default();
        for (value, &z) in self.result().iter_mut().zip(gate) {
            let s = sigmoid(z);
            *value *= s * (T::one() + z * (T::one() - s));
        }
        for (value, &other) in self.result().iter_mut().zip(addend) {
            *value += other;
        }
        if let Some(activated) = self.activated {
            if let Some(y) = self.y {
                activated.copy_from_slice(y);
            }
            for value in activated {
                *value *= sigmoid(*value);
            }
        }
    }
}

pub fn pointwise<'a, T: Real>(reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) {
    let tasks = reads.reals(Operand::X).chunks(TASK_LEN).zip(Epilogue::new(reads, writes).split(TASK_LEN));
    in_parallel(tasks.collect(), |(x, out)| {
        out.finish(
            #[inline(always)]
            |y| y.copy_from_slice(x),
        )
    });
}

/// Of a row-major matrix with this many columns. Both sides are multiples of 4.
pub fn transposed<T: Real>(matrix: &[T], columns: usize) -> Vec<T> {
    let mut result = vec![T::zero(); matrix.len()];
    transpose(matrix, columns, &mut result);
    result
}

fn transpose<T: Real>(matrix: &[T], columns: usize, result: &mut [T]) {
    let (result, _) = result.as_chunks_mut::<4>();
    let line = result.len() / columns;
    for (block, rows) in matrix.chunks_exact(4 * columns).enumerate() {
        let rows = [0, 1, 2, 3].map(|row| &rows[row * columns..][..columns]);
        for (column, line) in (0..columns).zip(result.chunks_exact_mut(line)) {
            line[block] = [rows[0][column], rows[1][column], rows[2][column], rows[3][column]];
        }
    }
}

/// The weights of the convolution that carries gradients back: taps reversed, channels swapped.
pub fn reversed_weight<T: Real>(conv: ConvShape, weight: &[T]) -> Vec<T> {
    let mut reversed = vec![T::zero(); weight.len()];
    let len = conv.inputs * conv.outputs;
    for (tap, result) in weight.chunks_exact(len).rev().zip(reversed.chunks_exact_mut(len)) {
        transpose(tap, conv.outputs, result);
    }
    reversed
}

#[inline(always)]
pub fn sum_rows<T: Real>(matrix: &[T], sums: &mut [T]) {
    sums.fill(T::zero());
    for row in matrix.chunks_exact(sums.len()) {
        sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += value);
    }
}

/// For each channel, the sum over an item's pixels of `term(a, b)`.
#[inline(always)]
pub fn channel_sums<T: Real>(shape: Shape, a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> Vec<T> {
    let mut sums = vec![T::zero(); shape.channels];
    for (a, b) in a.chunks_exact(shape.channels).zip(b.chunks_exact(shape.channels)) {
        sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (&a, &b))| *sum += term(a, b));
    }
    sums
}

/// For each channel, the mean of `term(a, b)` over its group.
#[inline(always)]
fn group_means<T: Real>(shape: Shape, a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> Vec<T> {
    let mut means = channel_sums(shape, a, b, term);
    for group in means.chunks_exact_mut(GROUP_CHANNELS) {
        group.fill(group.iter().copied().sum::<T>() / T::of((GROUP_CHANNELS * shape.pixels()) as f64));
    }
    means
}

/// Calls `change(value, a, factor)` on each of an item's values, with its channel's factor.
#[inline(always)]
pub fn by_channel<T: Real>(values: &mut [T], a: &[T], factors: &[T], change: impl Fn(T, T, T) -> T) {
    for (pixel, a) in values.chunks_exact_mut(factors.len()).zip(a.chunks_exact(factors.len())) {
        pixel
            .iter_mut()
            .zip(a.iter().zip(factors))
            .for_each(|(value, (&a, &factor))| *value = change(*value, a, factor));
    }
}

pub fn group_norm<'a, T: Real>(shape: Shape, reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) {
    let scales = writes.reals(Operand::Scale).chunks_exact_mut(shape.channels / GROUP_CHANNELS);
    let items = reads
        .reals(Operand::X)
        .chunks_exact(shape.len())
        .zip(scales)
        .zip(Epilogue::new(reads, writes).split(shape.len()));
    in_parallel(items.collect(), |((x, scales), out)| {
        out.finish(
            #[inline(always)]
            |y| {
                by_channel(y, x, &group_means(shape, x, x, |x, _| x), |_, x, mean| x - mean);
                let mut factors = group_means(shape, y, y, |a, b| a * b);
                factors.iter_mut().for_each(|variance| *variance = (*variance + T::of(NORM_EPSILON)).sqrt().recip());
                by_channel(y, x, &factors, |centred, _, factor| centred * factor);
                scales
                    .iter_mut()
                    .zip(factors.iter().step_by(GROUP_CHANNELS))
                    .for_each(|(scale, &factor)| *scale = factor);
            },
        );
    });
}

pub fn group_norm_backward<'a, T: Real>(shape: Shape, reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) {
    let dy = reads.reals(Operand::Dy).chunks_exact(shape.len());
    let normalised = reads.reals(Operand::Normalised).chunks_exact(shape.len());
    let scales = reads.reals(Operand::Scale).chunks_exact(shape.channels / GROUP_CHANNELS);
    let items = dy.zip(normalised).zip(scales).zip(Epilogue::new(reads, writes).split(shape.len()));
    in_parallel(items.collect(), |(((dy, normalised), scales), out)| {
        let factors: Vec<T> = scales.iter().flat_map(|&scale| [scale; GROUP_CHANNELS]).collect();
        out.finish(
            #[inline(always)]
            |dx| {
                by_channel(dx, dy, &group_means(shape, dy, dy, |dy, _| dy), |_, dy, mean| dy - mean);
                by_channel(dx, normalised, &group_means(shape, dy, normalised, |dy, n| dy * n), |dx, n, mean| {
                    dx - n * mean
                });
                by_channel(dx, dy, &factors, |dx, _, factor| dx * factor);
            },
        );
    });
}

pub fn modulate<'a, T: Real>(shape: Shape, reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) {
    let modulations = reads.reals(Operand::Modulation).chunks_exact(2 * shape.channels);
    let items = reads
        .reals(Operand::X)
        .chunks_exact(shape.len())
        .zip(modulations)
        .zip(Epilogue::new(reads, writes).split(shape.len()));
    in_parallel(items.collect(), |((x, modulation), out)| {
        let (gains, shifts) = modulation.split_at(shape.channels);
        out.finish(
            #[inline(always)]
            |y| {
                by_channel(y, x, gains, |_, x, gain| x * (T::one() + gain));
                by_channel(y, x, shifts, |y, _, shift| y + shift);
            },
        );
    });
}

pub fn modulate_backward<T: Real>(shape: Shape, reads: &Reads<T>, writes: &mut Writes<T>) {
    let x = reads.reals(Operand::X).chunks_exact(shape.len());
    let dy = reads.reals(Operand::Dy).chunks_exact(shape.len());
    let inputs = x.zip(dy).zip(reads.reals(Operand::Modulation).chunks_exact(2 * shape.channels));
    let outputs = writes
        .reals(Operand::Dx)
        .chunks_exact_mut(shape.len())
        .zip(writes.reals(Operand::DModulation).chunks_exact_mut(2 * shape.channels));
    in_parallel(inputs.zip(outputs).collect(), |(((x, dy), modulation), (dx, d_modulation))| {
        let (d_gains, d_shifts) = d_modulation.split_at_mut(shape.channels);
        vectorised(
            #[inline(always)]
            || {
                by_channel(dx, dy, &modulation[..shape.channels], |_, dy, gain| dy * (T::one() + gain));
                d_gains.copy_from_slice(&channel_sums(shape, dy, x, |dy, x| dy * x));
                sum_rows(dy, d_shifts);
            },
        );
    });
}

pub fn shift<'a, T: Real>(shape: Shape, reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) {
    let x = reads.reals(Operand::X).chunks_exact(shape.len());
    let biases = reads.reals(Operand::Bias).chunks_exact(shape.channels);
    let items = x.zip(biases).zip(Epilogue::new(reads, writes).split(shape.len()));
    in_parallel(items.collect(), |((x, biases), out)| {
        out.finish(
            #[inline(always)]
            |y| by_channel(y, x, biases, |_, x, bias| x + bias),
        )
    });
}

pub fn sum_pixels<T: Real>(shape: Shape, reads: &Reads<T>, writes: &mut Writes<T>) {
    let x = reads.reals(Operand::X).chunks_exact(shape.len());
    x.zip(writes.reals(Operand::Y).chunks_exact_mut(shape.channels)).for_each(|(x, y)| sum_rows(x, y));
}

/// Calls `rearrange` on each two rows of pixels, and their place in the result.
fn by_row_pairs<T: Real>(
    shape: Shape,
    reads: &Reads<T>,
    writes: &mut Writes<T>,
    rearrange: impl Fn(&[T], &mut [T]) + Sync + Send,
) {
    let pair = 2 * shape.width * shape.channels;
    let items =
        reads.reals(Operand::X).chunks_exact(shape.len()).zip(writes.reals(Operand::Y).chunks_exact_mut(shape.len()));
    in_parallel(items.collect(), |(x, y)| {
        x.chunks_exact(pair).zip(y.chunks_exact_mut(pair)).for_each(|(x, y)| rearrange(x, y))
    });
}

pub fn fold<T: Real>(shape: Shape, reads: &Reads<T>, writes: &mut Writes<T>) {
    let line = shape.width * shape.channels;
    let channels = shape.channels;
    by_row_pairs(shape, reads, writes, |x, y| {
        let (upper, lower) = x.split_at(line);
        let blocks = upper.chunks_exact(2 * channels).zip(lower.chunks_exact(2 * channels));
        for ((upper, lower), y) in blocks.zip(y.chunks_exact_mut(4 * channels)) {
            let left = upper.iter().zip(lower);
            let right = upper[channels..].iter().zip(&lower[channels..]);
            for (y, ((&a, &c), (&b, &d))) in y.as_chunks_mut::<4>().0.iter_mut().zip(left.zip(right)) {
                *y = [a, b, c, d];
            }
        }
    });
}

pub fn unfold<T: Real>(shape: Shape, reads: &Reads<T>, writes: &mut Writes<T>) {
    let line = shape.width * shape.channels;
    let channels = shape.channels;
    by_row_pairs(shape, reads, writes, |x, y| {
        for (block, x) in x.chunks_exact(4 * channels).enumerate() {
            for (corner, offset) in [0, channels, line, line + channels].into_iter().enumerate() {
                let pixel = &mut y[2 * block * channels + offset..][..channels];
                pixel.iter_mut().zip(x.chunks_exact(4)).for_each(|(y, x)| *y = x[corner]);
            }
        }
    });
}

pub fn resize<T: Real>(old: usize, new: usize, reads: &Reads<T>, writes: &mut Writes<T>) {
    for (x, y) in reads.reals(Operand::X).chunks_exact(old).zip(writes.reals(Operand::Y).chunks_exact_mut(new)) {
        y.iter_mut().enumerate().for_each(|(i, y)| *y = x.get(i).copied().unwrap_or_default());
    }
}

pub fn features<T: Real>(uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let table = reads.reals(Operand::TimeTable);
    let times = reads.maybe_words(Operand::Times);
    let points = reads.maybe(Operand::X).zip(reads.maybe(Operand::Frequencies));
    let own = if points.is_some() { POINT_FEATURES } else { 0 };
    for (item, y) in writes.reals(Operand::Y).chunks_exact_mut(own + TIME_FEATURES).enumerate() {
        let t = times.map_or(uniforms.level.time_row, |times| times[item]) as usize;
        y[own..].copy_from_slice(&table[t * TIME_FEATURES..][..TIME_FEATURES]);
        if let Some((points, frequencies)) = points {
            y[..2].copy_from_slice(&points[2 * item..][..2]);
            for wave in 0..POINT_WAVES {
                let angle = y[0] * frequencies[wave] + y[1] * frequencies[POINT_WAVES + wave];
                (y[2 + wave], y[2 + POINT_WAVES + wave]) = angle.sin_cos();
            }
        }
    }
}

pub fn features_backward<T: Real>(reads: &Reads<T>, writes: &mut Writes<T>) {
    const LEN: usize = POINT_FEATURES + TIME_FEATURES;
    let items = reads.reals(Operand::Features).chunks_exact(LEN).zip(reads.reals(Operand::Dy).chunks_exact(LEN));
    for ((y, dy), dx) in items.zip(writes.reals(Operand::Dx).chunks_exact_mut(2)) {
        for (axis, frequencies) in reads.reals(Operand::Frequencies).chunks_exact(POINT_WAVES).take(2).enumerate() {
            let slope = |(sine, &frequency): (usize, &T)| {
                frequency * (dy[sine] * y[sine + POINT_WAVES] - dy[sine + POINT_WAVES] * y[sine])
            };
            dx[axis] = dy[axis] + (2..).zip(frequencies).map(slope).sum();
        }
    }
}

pub fn one_hot<T: Real>(len: usize, reads: &Reads<T>, writes: &mut Writes<T>) {
    for (&label, y) in reads.words(Operand::Labels).iter().zip(writes.reals(Operand::Y).chunks_exact_mut(len)) {
        y.fill(T::zero());
        y[label as usize] = T::one();
    }
}
