//! Drawing a batch, noising it, and scoring the network's answer.

use super::threads::in_parallel;
use super::{Reads, Real, Writes};
use crate::compute::random::{Purpose, Stream};
use crate::compute::{Operand, TimeRow, Uniforms};

pub fn draw_batch<T: Real>(uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let stream = Stream::new(uniforms.random.seed, Purpose::Batch, uniforms.random.counter);
    let picks = writes.words(Operand::Picks);
    let times = writes.words(Operand::Times);
    let slots = reads.words(Operand::Slots);
    let count = slots.len() as u32;
    for (item, (pick, t)) in (0..).zip(picks.iter_mut().zip(times)) {
        let bits = stream.bits(2 * item);
        let offset = bits[1] % count;
        *pick = bits[0] % uniforms.data_count;
        let slot = if uniforms.training.stratified != 0 { (item * count + offset) / uniforms.items } else { offset };
        *t = slots[slot as usize];
    }
    if let Some(data_labels) = reads.maybe_words(Operand::DataLabels) {
        for (item, (label, &pick)) in (0..).zip(writes.words(Operand::Labels).iter_mut().zip(&*picks)) {
            let hidden = stream.uniform_pair(2 * item + 1)[0] < f64::from(uniforms.training.label_dropout);
            *label = if hidden { uniforms.no_class } else { data_labels[pick as usize] };
        }
    }
}

#[inline(always)]
pub fn pixel_value<T: Real>(byte: u8) -> T {
    T::of(byte) * T::of(1.0 / 127.5) - T::one()
}

/// Fills `values` from the stream's pair `first` on.
pub fn fill_normal<T: Real>(values: &mut [T], stream: Stream, first: u32) {
    const PAIRS_IN_TASK: usize = 512;
    in_parallel((0..).step_by(PAIRS_IN_TASK).zip(values.chunks_mut(2 * PAIRS_IN_TASK)).collect(), |(start, values)| {
        for (index, pair) in (start..).zip(values.chunks_exact_mut(2)) {
            pair.copy_from_slice(&stream.normal_pair(first.wrapping_add(index)).map(T::of));
        }
    });
}

/// The [`TimeRow`] of each item.
pub fn time_rows<'a, T: Real>(reads: &Reads<'a, T>) -> impl Iterator<Item = [T; TimeRow::LEN]> + 'a {
    let (rows, _) = reads.reals(Operand::Rows).as_chunks();
    reads.words(Operand::Times).iter().map(|&t| rows[t as usize])
}

pub fn noising<T: Real>(len: usize, bytes: bool, uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let clean = writes.reals(Operand::Clean);
    let noise = writes.reals(Operand::Noise);
    let noisy = writes.reals(Operand::Noisy);
    fill_normal(noise, Stream::new(uniforms.random.seed, Purpose::TrainingNoise, uniforms.random.counter), 0);
    for (item, (&pick, [signal, noise_scale, ..])) in
        reads.words(Operand::Picks).iter().zip(time_rows(reads)).enumerate()
    {
        let from = pick as usize * len..(pick as usize + 1) * len;
        let to = item * len..(item + 1) * len;
        if bytes {
            clean[to.clone()]
                .iter_mut()
                .zip(&reads.bytes(Operand::Data)[from])
                .for_each(|(value, &byte)| *value = pixel_value(byte));
        } else {
            clean[to.clone()].copy_from_slice(&reads.reals(Operand::Data)[from]);
        }
        to.for_each(|at| noisy[at] = signal * clean[at] + noise_scale * noise[at]);
    }
}

pub fn loss<T: Real>(len: usize, reads: &Reads<T>, writes: &mut Writes<T>) {
    let output = reads.reals(Operand::Output);
    let clean = reads.reals(Operand::Clean);
    let noise = reads.reals(Operand::Noise);
    let d_output = writes.reals(Operand::DOutput);
    let total = writes.reals(Operand::Total);
    let share = T::of(1.0 / output.len() as f64);
    total.fill(T::zero());
    for (item, [_, _, from_clean, from_noise, weight, ..]) in time_rows(reads).enumerate() {
        let mut squares = T::zero();
        for at in item * len..(item + 1) * len {
            let error = output[at] - (from_clean * clean[at] + from_noise * noise[at]);
            d_output[at] = T::of(2) * share * weight * error;
            squares += error * error;
        }
        total[0] += share * weight * squares;
        total[1] += share * squares;
    }
}
