//! Ops that pick, repeat and join values.

use super::{Reads, Real, Writes};
use crate::compute::{ChannelRange, Operand, Shape, Uniforms};

pub fn time_features<T: Real>(len: usize, uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let table = reads.reals(Operand::TimeTable);
    let times = reads.maybe_words(Operand::Times);
    for (item, y) in writes.reals(Operand::Y).chunks_exact_mut(len).enumerate() {
        let row = times.map_or(uniforms.level.time_row, |times| times[item]) as usize;
        y.copy_from_slice(&table[row * len..][..len]);
    }
}

pub fn join_channels<T: Real>(parts: [ChannelRange; 2], stored: usize, reads: &Reads<T>, writes: &mut Writes<T>) {
    let sources = [Operand::A, Operand::B].map(|name| reads.maybe(name).unwrap_or_default());
    for (pixel, mut rest) in writes.reals(Operand::Y).chunks_exact_mut(stored).enumerate() {
        for (part, source) in parts.into_iter().zip(sources) {
            let (own, later) = rest.split_at_mut(part.count);
            own.copy_from_slice(&source[pixel * part.stored + part.first..][..part.count]);
            rest = later;
        }
        rest.fill(T::zero());
    }
}

/// Where the chosen pixels of a 2×2 start in the large images, given the number of a pixel of the small ones.
fn block(small: Shape, corner: Option<usize>, pixel: usize) -> impl Iterator<Item = usize> {
    let first = 4 * (pixel - pixel % small.width) + 2 * (pixel % small.width);
    let chosen =
        [[0, 0], [0, 1], [1, 0], [1, 1]].into_iter().filter(move |&at| corner.is_none_or(|only| at == [only; 2]));
    chosen.map(move |[down, across]| (first + down * 2 * small.width + across) * small.channels)
}

pub fn halve<T: Real>(small: Shape, corner: Option<usize>, reads: &Reads<T>, writes: &mut Writes<T>) {
    let x = reads.reals(Operand::X);
    for (pixel, y) in writes.reals(Operand::Y).chunks_exact_mut(small.channels).enumerate() {
        y.fill(T::zero());
        for start in block(small, corner, pixel) {
            y.iter_mut().zip(&x[start..]).for_each(|(y, &x)| *y += x);
        }
    }
}

pub fn double<T: Real>(small: Shape, corner: Option<usize>, reads: &Reads<T>, writes: &mut Writes<T>) {
    let y = writes.reals(Operand::Y);
    y.fill(T::zero());
    for (pixel, x) in reads.reals(Operand::X).chunks_exact(small.channels).enumerate() {
        block(small, corner, pixel).for_each(|start| y[start..][..x.len()].copy_from_slice(x));
    }
}
