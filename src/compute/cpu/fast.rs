//! The hot ops in f32, each as matrix [`Product`]s.

use std::cell::RefCell;
use std::sync::Arc;

use super::layers::transposed;
use super::product::{Product, strided};
use super::threads::{in_parallel, vectorised};
use super::{Arithmetic, Epilogue, Real, winograd};
use crate::compute::{ConvShape, MatMul};

/// About this many pixels are convolved at once: enough to repay the packing of the weights.
const CONV_PIXELS: usize = 200;
/// A larger image is cut into bands of this many, so that one alone still spreads over threads.
const BAND_PIXELS: usize = 256;
/// About this many are added into a weight gradient at once: few enough to stay in the first cache.
const GRADIENT_PIXELS: usize = 128;
const MAX_SPLITS: usize = 8;

pub struct Fast;

impl Real for f32 {
    #[inline(always)]
    fn of(value: impl Into<f64>) -> Self {
        value.into() as f32
    }

    fn all_of(values: &Arc<[f32]>) -> Arc<[Self]> {
        values.clone()
    }

    /// 2ⁿ times a Taylor series of the remainder, which vectorises where `exp` does not.
    #[inline(always)]
    fn bounded_exp(self) -> Self {
        // Adding 1.5 · 2²³ rounds to an integer and leaves it in the low bits.
        const ROUNDER: f32 = 12_582_912.0;
        let shifted = self * std::f32::consts::LOG2_E + ROUNDER;
        let n = shifted - ROUNDER;
        // ln 2 in two parts, the first exact when multiplied by n.
        let r = self - n * (355.0 / 512.0) + n * 2.121_944_4e-4;
        let series = 1.0
            + r * (1.0 + r * (1.0 / 2.0 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
        f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
    }
}

/// Some items with a border of zeros, and where each pixel's patch lies among them.
struct Patches {
    conv: ConvShape,
    /// How many pixels are taken at once.
    chunk: usize,
    /// Of each pixel's patch.
    corners: Vec<usize>,
    /// Of each value in a patch, from its corner.
    offsets: Vec<usize>,
}

impl Patches {
    /// For at most `wanted` pixels at once, or else one whole image.
    fn new(conv: ConvShape, wanted: usize) -> Self {
        let ConvShape { height, width, size, inputs, .. } = conv;
        if size == 1 {
            return Self { conv, chunk: wanted, corners: strided(wanted, inputs), offsets: strided(inputs, 1) };
        }
        let items = (wanted / conv.pixels()).max(1);
        let line = (width + 2) * inputs;
        let rows = (0..items).flat_map(|item| (0..height).map(move |row| (item * (height + 2) + row) * line));
        Self {
            conv,
            chunk: items * conv.pixels(),
            corners: rows.flat_map(|start| (0..width).map(move |column| start + column * inputs)).collect(),
            offsets: (0..size).flat_map(|row| row * line..row * line + size * inputs).collect(),
        }
    }

    /// Calls `work` with one chunk's padded values, and its corners.
    fn with(&self, x: &[f32], work: impl FnOnce(&[f32], &[usize])) {
        thread_local!(static PADDED: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) });
        let ConvShape { height, width, size, inputs, .. } = self.conv;
        let corners = &self.corners[..x.len() / inputs];
        if size == 1 {
            return work(x, corners);
        }
        // Taken, not borrowed: a waiting thread may pick up another chunk.
        let mut padded = PADDED.take();
        let line = (width + 2) * inputs;
        padded.clear();
        padded.resize(corners.len() / self.conv.pixels() * (height + 2) * line, 0.0);
        for (row, corner) in x.chunks_exact(width * inputs).zip(corners.iter().step_by(width)) {
            padded[corner + line + inputs..][..row.len()].copy_from_slice(row);
        }
        work(&padded, corners);
        PADDED.set(padded);
    }
}

impl Arithmetic for Fast {
    type Real = f32;

    fn conv(conv: ConvShape, x: &[f32], weight: &[f32], bias: Option<&[f32]>, out: Epilogue<f32>) {
        if winograd::suits(conv) {
            return winograd::conv(conv, x, weight, bias, out);
        }
        // A small batch is still shared between two threads.
        let patches = Patches::new(conv, CONV_PIXELS.min((x.len() / conv.inputs / 2).max(32)));
        let tasks = x.chunks(patches.chunk * conv.inputs).zip(out.split(patches.chunk * conv.outputs));
        in_parallel(tasks.collect(), |(x, out)| {
            out.finish(|y| {
                match bias {
                    Some(bias) => y.chunks_exact_mut(conv.outputs).for_each(|pixel| pixel.copy_from_slice(bias)),
                    None => y.fill(0.0),
                }
                patches.with(x, |a, rows| {
                    let bands = rows.chunks(BAND_PIXELS).zip(y.chunks_mut(BAND_PIXELS * conv.outputs));
                    in_parallel(bands.collect(), |(rows, y)| {
                        Product { a, rows, terms: &patches.offsets, b: weight }.add_to(y);
                    });
                });
            });
        });
    }

    fn weight_gradient(conv: ConvShape, x: &[f32], dy: &[f32], d_weight: &mut [f32], d_bias: Option<&mut [f32]>) {
        if winograd::suits(conv) {
            let line = conv.width * conv.outputs;
            return sum_splits(conv, &winograd::chunks(conv, x), d_weight, d_bias, |chunks, weights, biases| {
                winograd::weight_gradient(chunks, x, dy, weights);
                add_rows(&dy[chunks[0].rows.start * line..chunks[chunks.len() - 1].rows.end * line], biases);
            });
        }
        let patches = Patches::new(conv, GRADIENT_PIXELS);
        let chunks = Vec::from_iter(x.chunks(patches.chunk * conv.inputs).zip(dy.chunks(patches.chunk * conv.outputs)));
        sum_splits(conv, &chunks, d_weight, d_bias, |chunks, weights, biases| {
            for &(x, dy) in chunks {
                patches.with(x, |a, terms| Product { a, rows: &patches.offsets, terms, b: dy }.add_to(weights));
                add_rows(dy, biases);
            }
        });
    }

    fn product(m: &MatMul, a: &[f32], b: &[f32], y: &mut [f32]) {
        let [row_step, term_step] = if m.transpose_a { [1, m.rows] } else { [m.depth, 1] };
        let by_rows = m.transpose_b.then(|| transposed(b, m.depth));
        let b = by_rows.as_deref().unwrap_or(b);
        Product { a, rows: &strided(m.rows, row_step), terms: &strided(m.depth, term_step), b }.store(y, false);
    }
}

/// Shares the chunks of a batch between threads. `gradient` puts that of some chunks into weights and biases of zeros.
fn sum_splits<C: Sync>(
    conv: ConvShape,
    chunks: &[C],
    d_weight: &mut [f32],
    d_bias: Option<&mut [f32]>,
    gradient: impl Fn(&[C], &mut [f32], &mut [f32]) + Sync + Send,
) {
    thread_local!(static PARTIALS: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) });
    // A browser's threads each take a shard of the batch instead.
    let splits = chunks.chunks(chunks.len().div_ceil(if cfg!(target_arch = "wasm32") { 1 } else { MAX_SPLITS }));
    let len = d_weight.len() + conv.outputs;
    // Taken, not borrowed: a waiting thread may pick up another op.
    let mut memory = PARTIALS.take();
    memory.resize(memory.len().max(splits.len() * len), 0.0);
    let partials = &mut memory[..splits.len() * len];
    in_parallel(splits.zip(partials.chunks_exact_mut(len)).collect(), |(chunks, partial)| {
        partial.fill(0.0);
        let (weights, biases) = partial.split_at_mut(conv.weight_len());
        gradient(chunks, weights, biases);
    });
    let (total, others) = partials.split_at_mut(len);
    add_rows(others, total);
    let (weights, biases) = total.split_at(d_weight.len());
    d_weight.copy_from_slice(weights);
    d_bias.into_iter().for_each(|d_bias| d_bias.copy_from_slice(biases));
    PARTIALS.set(memory);
}

/// Adds each row of a matrix into `sums`.
fn add_rows(matrix: &[f32], sums: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for row in matrix.chunks_exact(sums.len()) {
                sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
            }
        },
    );
}
