//! The bound's terms and their gradient. `shaders/bound_terms.wgsl` explains the arithmetic.

use super::layers::sigmoid;
use super::threads::in_parallel;
use super::training::time_rows;
use super::{Reads, Real, Writes};
use crate::compute::constants::{ERFC_FIT, FREE_LOGIT, LOGIT_PENALTY};
use crate::compute::{Operand, Term, Uniforms};

const ROOT_TAU: f64 = 2.506_628_274_631_000_2;

/// The KL from the posterior to the model's step, and its derivative by log σ². `miss` is the difference of their
/// means, and `above` the model's log variance less the posterior's.
fn step_term<T: Real>(miss: T, log_variance: T, above: T) -> [T; 2] {
    let squares = miss * miss * (-log_variance).exp();
    let mismatch = above + (-above).exp_m1();
    [mismatch + squares, above - mismatch - squares].map(|twice| T::of(0.5) * twice)
}

fn mills_ratio<T: Real>(z: T) -> T {
    let u = (T::one() + z.abs() / T::of(8_f64.sqrt())).recip();
    let upper = T::of(0.5 * ROOT_TAU) * u * ERFC_FIT.iter().fold(T::zero(), |fit, &next| fit * u + T::of(next)).exp();
    if z < T::zero() { T::of(ROOT_TAU) * (T::of(0.5) * z * z).exp() - upper } else { upper }
}

fn pixel_term<T: Real>(pixel: T, miss: T, log_variance: T) -> [T; 2] {
    let half = T::of(0.5);
    let open = pixel.abs() > T::of(0.999);
    let scale = (-half * log_variance).exp();
    let offset = if open { -pixel * miss } else { miss.abs() } * scale;
    let near = (offset - scale / T::of(255)).max(T::of(-8));
    let far = offset + scale / T::of(255);
    let fall = if open { T::zero() } else { (half * (near - far) * (near + far)).exp() };
    let mass = mills_ratio(near) - fall * mills_ratio(far.abs());
    [half * near * near + (T::of(ROOT_TAU) / mass).ln(), half * (far * fall - near) / mass]
}

fn point_term<T: Real>(miss: T, log_variance: T) -> [T; 2] {
    let squares = miss * miss * (-log_variance).exp();
    [T::of(2.0 * ROOT_TAU.ln()) + log_variance + squares, T::one() - squares].map(|twice| T::of(0.5) * twice)
}

pub fn terms<T: Real>(len: usize, pixels: bool, uniforms: &Uniforms, reads: &Reads<T>, writes: &mut Writes<T>) {
    let output = reads.reals(Operand::Output);
    let clean = reads.reals(Operand::Clean);
    let noise = reads.reals(Operand::Noise);
    let logits = reads.maybe(Operand::Logits);
    let times = reads.words(Operand::Times);
    let weight = T::of(f64::from(uniforms.training.variance_weight) / output.len() as f64);
    let mut gradients = writes.maybe(Operand::DLogits).unwrap_or_default().chunks_exact_mut(len);
    let items = writes.reals(Operand::Terms).chunks_exact_mut(Term::LEN).zip(time_rows(reads)).enumerate();
    in_parallel(items.map(|item| (item, gradients.next())).collect(), |((item, (terms, row)), mut d_logits)| {
        let [_, _, from_clean, from_noise, _, mean_from_error, log_posterior_variance, gap] = row;
        terms.fill(T::zero());
        for (i, at) in (item * len..(item + 1) * len).enumerate() {
            let error = output[at] - (from_clean * clean[at] + from_noise * noise[at]);
            let share = logits.map_or(T::of(uniforms.variance_share), |logits| sigmoid(logits[at]));
            let miss = mean_from_error * error;
            let above = share * gap;
            let [nats, slope] = match times[item] {
                1 if pixels => pixel_term(clean[at], miss, log_posterior_variance + above),
                1 => point_term(miss, log_posterior_variance + above),
                _ => step_term(miss, log_posterior_variance + above, above),
            };
            terms[Term::ERROR] += error * error;
            terms[Term::NATS] += nats;
            terms[Term::SHARE] += share;
            if let Some((d_logits, logits)) = d_logits.as_mut().zip(logits) {
                let excess = logits[at] - logits[at].clamp(T::of(-FREE_LOGIT), T::of(FREE_LOGIT));
                terms[Term::PENALTY] += T::of(0.5 * LOGIT_PENALTY) * excess * excess;
                d_logits[i] = weight * (slope * above * (T::one() - share) + T::of(LOGIT_PENALTY) * excess);
            }
        }
        terms.iter_mut().for_each(|sum| *sum /= T::of(len as f64));
    });
}
