//! The sampler's step, and the exact denoiser.

use super::layers::sigmoid;
use super::optimiser::lane_sum;
use super::threads::in_parallel;
use super::training::{fill_normal, pixel_value};
use super::{Reads, Real, Writes};
use crate::compute::constants::LARGEST_PULL;
use crate::compute::random::Stream;
use crate::compute::{Operand, StepUniforms, Uniforms};

/// The distance to a data item of another class.
const FAR: f64 = 1e30;

pub fn noise<T: Real>(len: usize, uniforms: &Uniforms, writes: &mut Writes<T>) {
    let stream =
        Stream { seed: uniforms.random.seed, purpose: uniforms.random.purpose, counter: uniforms.random.counter };
    fill_normal(writes.reals(Operand::Y), stream, uniforms.random.first_item.wrapping_mul(len as u32 / 2));
}

pub fn step<T: Real>(len: usize, step: &StepUniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let output = reads.reals(Operand::Output);
    let unconditional = reads.maybe(Operand::Unconditional).filter(|_| step.guidance != 1.0);
    let pull = reads.maybe(Operand::Direct).zip(reads.maybe(Operand::Through));
    let z = reads.reals(Operand::Z);
    let widening = |logit: T| (T::of(0.5 * step.log_variance_gap) * sigmoid(logit)).exp();
    let logits = reads.maybe(Operand::Logits);
    let inpainting = reads.maybe(Operand::Known).zip(reads.maybe(Operand::Mask));
    for (at, (x, estimate)) in writes.reals(Operand::X).iter_mut().zip(writes.reals(Operand::Estimate)).enumerate() {
        let guided = unconditional.map_or(output[at], |base| base[at] + T::of(step.guidance) * (output[at] - base[at]));
        let mut x0 = T::of(step.estimate_from_x) * *x + T::of(step.estimate_from_output) * guided;
        if let Some((direct, through)) = pull {
            x0 += (direct[at] + through[at]).clamp(T::of(-LARGEST_PULL), T::of(LARGEST_PULL));
        }
        if step.clip != 0 {
            x0 = x0.clamp(-T::one(), T::one());
        }
        let mean = T::of(step.mean_from_x) * *x
            + T::of(step.mean_from_estimate) * x0
            + T::of(step.mean_from_previous) * *estimate;
        *x = match inpainting {
            Some((known, mask)) if mask[at % len] != T::zero() => {
                T::of(step.next_signal) * known[at % len] + T::of(step.next_noise) * z[at]
            }
            _ => mean + T::of(step.sigma) * logits.map_or(T::one(), |logits| widening(logits[at])) * z[at],
        };
        *estimate = x0;
    }
}

/// Sets the distances to data items outside `item`'s class to [`FAR`].
fn exclude_other_classes<T: Real>(distances: &mut [T], item: usize, uniforms: &Uniforms, reads: &Reads<T>) {
    let Some(wanted) =
        reads.maybe_words(Operand::Labels).map(|labels| labels[item]).filter(|&label| label != uniforms.no_class)
    else {
        return;
    };
    for (distance, &label) in distances.iter_mut().zip(reads.words(Operand::DataLabels)) {
        *distance = if label == wanted { *distance } else { T::of(FAR) };
    }
}

/// One item's share of an op that takes a part of the data into its average.
struct RunningAverage<'a, T> {
    /// The least distance and the total weight, before this part and after it.
    earlier: &'a [T],
    softmax: &'a mut [T],
    estimate: &'a mut [T],
}

impl<'a, T: Real> RunningAverage<'a, T> {
    fn of_each(
        len: usize,
        reads: &Reads<'a, T>,
        writes: &mut Writes<'a, T>,
    ) -> impl Iterator<Item = Self> + use<'a, T> {
        let softmaxes =
            reads.reals(Operand::Earlier).chunks_exact(2).zip(writes.reals(Operand::Softmax).chunks_exact_mut(2));
        softmaxes.zip(writes.reals(Operand::Y).chunks_exact_mut(len)).map(|((earlier, softmax), estimate)| Self {
            earlier,
            softmax,
            estimate,
        })
    }

    /// Turns squared distances into softmax weights, and scales the estimate down to the earlier parts' weight.
    /// Weights under e⁻⁶⁰ of the largest become 0.
    fn weigh(&mut self, distances: &mut [T], uniforms: &Uniforms) {
        let before = if self.earlier[1].is_zero() { T::of(FAR) } else { self.earlier[0] };
        let nearest = distances.iter().fold(before, |least, &distance| if distance < least { distance } else { least });
        let sharpness = T::of(0.5 / f64::from(uniforms.level.noise).powi(2));
        let limit = T::of(60);
        let relative_weight = |distance: T| {
            let excess = (distance - nearest) * sharpness;
            let weight = (if excess < limit { -excess } else { -limit }).bounded_exp();
            if excess < limit { weight } else { T::zero() }
        };
        distances.iter_mut().for_each(|distance| *distance = relative_weight(*distance));
        let carried = self.earlier[1] * relative_weight(before);
        let total = carried + lane_sum(distances, distances, |weight, _| weight);
        self.softmax.copy_from_slice(&[nearest, total]);
        let share = total.recip();
        distances.iter_mut().for_each(|weight| *weight *= share);
        for value in self.estimate.iter_mut() {
            *value = if carried.is_zero() { T::zero() } else { *value * carried * share };
        }
    }
}

pub fn exact_points<'a, T: Real>(uniforms: &Uniforms, reads: &Reads<'a, T>, writes: &mut Writes<'a, T>) {
    let [xs, ys] = [0, 1].map(|axis| reads.reals(Operand::Data)[axis..].iter().step_by(2).copied().collect::<Vec<T>>());
    let signal = T::of(uniforms.level.signal);
    let items = reads.reals(Operand::X).chunks_exact(2).zip(RunningAverage::of_each(2, reads, writes)).enumerate();
    in_parallel(items.collect(), |(item, (point, mut average))| {
        let distance = |(&x, &y): (&T, &T)| (point[0] - signal * x).powi(2) + (point[1] - signal * y).powi(2);
        let mut weights: Vec<T> = xs.iter().zip(&ys).map(distance).collect();
        exclude_other_classes(&mut weights, item, uniforms, reads);
        average.weigh(&mut weights, uniforms);
        for (sum, axis) in average.estimate.iter_mut().zip([&xs, &ys]) {
            *sum += lane_sum(&weights, axis, |weight, value| weight * value);
        }
    });
}

pub fn distances<T: Real>(len: usize, uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let data = reads.bytes(Operand::Data);
    let signal = T::of(uniforms.level.signal);
    let items = reads
        .reals(Operand::X)
        .chunks_exact(len)
        .zip(writes.reals(Operand::Y).chunks_exact_mut(data.len() / len))
        .enumerate();
    in_parallel(items.collect(), |(item, (x, distances))| {
        distances.fill(T::zero());
        exclude_other_classes(distances, item, uniforms, reads);
        for (distance, image) in
            distances.iter_mut().zip(data.chunks_exact(len)).filter(|(distance, _)| distance.is_zero())
        {
            *distance = lane_sum(x, image, |x, byte| (x - signal * pixel_value(byte)).powi(2));
        }
    });
}

pub fn blend<'a, T: Real>(
    count: usize,
    len: usize,
    uniforms: &Uniforms,
    reads: &Reads<'a, T>,
    writes: &mut Writes<'a, T>,
) {
    let data = reads.bytes(Operand::Data);
    let items = reads.reals(Operand::Distances).chunks_exact(count).zip(RunningAverage::of_each(len, reads, writes));
    in_parallel(items.collect(), |(distances, mut average)| {
        let mut weights = distances.to_vec();
        average.weigh(&mut weights, uniforms);
        for (&weight, image) in weights.iter().zip(data.chunks_exact(len)).filter(|(weight, _)| !weight.is_zero()) {
            average.estimate.iter_mut().zip(image).for_each(|(sum, &byte)| *sum += weight * pixel_value(byte));
        }
    });
}

pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    match (a, b) {
        ([ax, ay], [bx, by]) => (ax - bx).powi(2) + (ay - by).powi(2),
        _ => lane_sum(a, b, |a, b| (a - b).powi(2)),
    }
}
