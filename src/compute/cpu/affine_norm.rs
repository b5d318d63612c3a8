//! Group norm with any groups, and with a learned weight and bias for each channel.

use super::layers::{Epilogue, by_channel, channel_sums, sum_rows};
use super::threads::{in_parallel, vectorised};
use super::{Reads, Real, Writes};
use crate::compute::{NormShape, Operand, Shape};

impl NormShape {
    fn item(self) -> Shape {
        Shape { height: 1, width: self.pixels, channels: self.stored }
    }

    /// For each group, the mean over its channels and pixels, given each channel's sum.
    fn group_means<T: Real>(self, sums: &[T]) -> Vec<T> {
        let size = self.channels / self.groups;
        let count = T::of((size * self.pixels) as f64);
        sums[..self.channels].chunks_exact(size).map(|group| group.iter().copied().sum::<T>() / count).collect()
    }

    /// Each channel's value, given its group's. The padding's is zero.
    fn spread<T: Real>(self, by_group: impl IntoIterator<Item = T>) -> Vec<T> {
        let size = self.channels / self.groups;
        let mut values = Vec::from_iter(by_group.into_iter().flat_map(|value| std::iter::repeat_n(value, size)));
        values.resize(self.stored, T::zero());
        values
    }

    /// Each channel's mean and 1/deviation.
    fn spread_moments<T: Real>(self, moments: &[T]) -> [Vec<T>; 2] {
        [0, 1].map(|which| self.spread(moments[which..].iter().step_by(2).copied()))
    }

    /// Each item's x and moments.
    fn items<'a, T>(self, reads: &Reads<'a, T>) -> impl Iterator<Item = (&'a [T], &'a [T])> + use<'a, T> {
        let moments = reads.reals(Operand::Moments).chunks_exact(2 * self.groups);
        reads.reals(Operand::X).chunks_exact(self.item().len()).zip(moments)
    }
}

fn products<T: Real>(a: &[T], b: &[T]) -> Vec<T> {
    a.iter().zip(b).map(|(&a, &b)| a * b).collect()
}

/// For each channel, the sum over pixels of `term(x − mean, other)`.
#[inline(always)]
fn centred_sums<T: Real>(x: &[T], means: &[T], other: &[T], term: impl Fn(T, T) -> T) -> Vec<T> {
    let mut sums = vec![T::zero(); means.len()];
    for (x, other) in x.chunks_exact(means.len()).zip(other.chunks_exact(means.len())) {
        for ((sum, &mean), (&x, &other)) in sums.iter_mut().zip(means).zip(x.iter().zip(other)) {
            *sum += term(x - mean, other);
        }
    }
    sums
}

pub fn moments<T: Real>(norm: NormShape, reads: &Reads<T>, writes: &mut Writes<T>) {
    let moments = writes.reals(Operand::Moments).chunks_exact_mut(2 * norm.groups);
    in_parallel(reads.reals(Operand::X).chunks_exact(norm.item().len()).zip(moments).collect(), |(x, moments)| {
        let means = norm.group_means(&vectorised(
            #[inline(always)]
            || channel_sums(norm.item(), x, x, |x, _| x),
        ));
        let spread = norm.spread(means.iter().copied());
        let squares = vectorised(
            #[inline(always)]
            || centred_sums(x, &spread, x, |centred, _| centred * centred),
        );
        for ((pair, mean), variance) in moments.as_chunks_mut().0.iter_mut().zip(means).zip(norm.group_means(&squares))
        {
            *pair = [mean, (variance + T::of(norm.epsilon)).sqrt().recip()];
        }
    });
}

pub fn normalise<'a, T: Real>(norm: NormShape, reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) {
    let weights = reads.reals(Operand::Weight);
    let biases = reads.reals(Operand::Bias);
    let items = norm.items(reads).zip(Epilogue::new(reads, writes).split(norm.item().len()));
    in_parallel(items.collect(), |((x, moments), out)| {
        let [means, factors] = norm.spread_moments(moments);
        out.finish(
            #[inline(always)]
            |y| {
                by_channel(y, x, &means, |_, x, mean| x - mean);
                by_channel(y, x, &products(&factors, weights), |centred, _, gain| centred * gain);
                by_channel(y, x, biases, |y, _, bias| y + bias);
            },
        );
    });
}

pub fn sums<T: Real>(norm: NormShape, reads: &Reads<T>, writes: &mut Writes<T>) {
    let dy = reads.reals(Operand::Dy).chunks_exact(norm.item().len());
    let items = norm.items(reads).zip(dy).zip(writes.reals(Operand::Sums).chunks_exact_mut(2 * norm.stored));
    in_parallel(items.collect(), |(((x, moments), dy), sums)| {
        let [means, factors] = norm.spread_moments(moments);
        let (d_weights, d_biases) = sums.split_at_mut(norm.stored);
        d_weights.copy_from_slice(&products(&centred_sums(x, &means, dy, |centred, dy| centred * dy), &factors));
        sum_rows(dy, d_biases);
    });
}

pub fn input_gradient<'a, T: Real>(norm: NormShape, reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) {
    let weights = reads.reals(Operand::Weight);
    let dy = reads.reals(Operand::Dy).chunks_exact(norm.item().len());
    let sums = reads.reals(Operand::Sums).chunks_exact(2 * norm.stored);
    let items = norm.items(reads).zip(dy.zip(sums)).zip(Epilogue::new(reads, writes).split(norm.item().len()));
    in_parallel(items.collect(), |(((x, moments), (dy, sums)), out)| {
        let [means, factors] = norm.spread_moments(moments);
        let [slopes, offsets] = [&sums[..norm.stored], &sums[norm.stored..]]
            .map(|sums| norm.spread(norm.group_means(&products(sums, weights))));
        out.finish(
            #[inline(always)]
            |dx| {
                by_channel(dx, x, &means, |_, x, mean| x - mean);
                by_channel(dx, x, &products(&slopes, &factors), |centred, _, slope| centred * slope);
                by_channel(dx, dy, weights, |along, dy, weight| dy * weight - along);
                by_channel(dx, dy, &offsets, |dx, _, offset| dx - offset);
                by_channel(dx, dy, &factors, |dx, _, factor| dx * factor);
            },
        );
    });
}

pub fn weight_gradient<T: Real>(stored: usize, reads: &Reads<T>, writes: &mut Writes<T>) {
    let mut both = vec![T::zero(); 2 * stored];
    sum_rows(reads.reals(Operand::Sums), &mut both);
    writes.reals(Operand::DWeight).copy_from_slice(&both[..stored]);
    writes.reals(Operand::DBias).copy_from_slice(&both[stored..]);
}
