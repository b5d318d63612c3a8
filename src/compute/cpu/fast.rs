//! The hot ops in f32, as SIMD matrix products. Work is cut by shape alone, so the number of
//! threads never changes the order of a sum.

use std::cell::RefCell;
use std::ops::Range;

use super::{Arithmetic, Epilogue, Real};
use crate::compute::{ConvShape, MatMul};

/// Pixels whose patches are laid out at once: few enough to stay in cache.
const CHUNK_PIXELS: usize = 96;
const MAX_SPLITS: usize = 8;

pub struct Fast;

impl Real for f32 {
    #[inline(always)]
    fn of(value: impl Into<f64>) -> Self {
        value.into() as f32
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

/// Runs `work` on each task, on every core where there are threads.
pub fn in_parallel<T: Send>(tasks: Vec<T>, work: impl Fn(T) + Sync + Send) {
    #[cfg(not(target_arch = "wasm32"))]
    rayon::iter::ParallelIterator::for_each(rayon::iter::IntoParallelIterator::into_par_iter(tasks), work);
    #[cfg(target_arch = "wasm32")]
    tasks.into_iter().for_each(work);
}

/// y = a b, or y += a b if `add`. Matrices are row-major, or column-major if transposed.
fn multiply(m: &MatMul, a: &[f32], b: &[f32], y: &mut [f32], add: bool) {
    assert_eq!([a.len(), b.len(), y.len()], [m.rows * m.depth, m.depth * m.columns, m.rows * m.columns]);
    let strides =
        |transposed, rows: usize, columns: usize| if transposed { (rows as isize, 1) } else { (1, columns as isize) };
    let (a_column, a_row) = strides(m.transpose_a, m.rows, m.depth);
    let (b_column, b_row) = strides(m.transpose_b, m.depth, m.columns);
    // SAFETY: the assertion shows that each slice holds exactly its matrix, and `y` is borrowed alone.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            m.rows, m.columns, m.depth,
            y.as_mut_ptr(), 1, m.columns as isize, add,
            a.as_ptr(), a_column, a_row,
            b.as_ptr(), b_column, b_row,
            1.0, 1.0, false, false, false, gemm::Parallelism::None,
        );
    };
}

/// Calls `work` with a matrix that has a row for each pixel: the values under the filter there.
fn with_patches(conv: ConvShape, x: &[f32], pixels: Range<usize>, work: impl FnOnce(&[f32])) {
    thread_local!(static PATCHES: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) });
    let channels = conv.inputs;
    if conv.size == 1 {
        return work(&x[pixels.start * channels..pixels.end * channels]);
    }
    PATCHES.with_borrow_mut(|patches| {
        let len = pixels.len() * conv.patch_len();
        patches.resize(patches.len().max(len), 0.0);
        for (pixel, patch) in pixels.zip(patches.chunks_exact_mut(conv.patch_len())) {
            let row = pixel / conv.width % conv.height;
            let column = pixel % conv.width;
            let inside = usize::from(column == 0) * channels..(2 + usize::from(column + 1 < conv.width)) * channels;
            for (tap_row, taps) in patch.chunks_exact_mut(3 * channels).enumerate() {
                let row_inside = (row + tap_row).wrapping_sub(1) < conv.height;
                if !row_inside || inside.len() < taps.len() {
                    taps.fill(0.0);
                }
                if row_inside {
                    let start = (pixel + tap_row * conv.width) * channels + inside.start - (conv.width + 1) * channels;
                    taps[inside.clone()].copy_from_slice(&x[start..start + inside.len()]);
                }
            }
        }
        work(&patches[..len]);
    });
}

fn chunks(pixels: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    pixels.clone().step_by(CHUNK_PIXELS).map(move |start| start..pixels.end.min(start + CHUNK_PIXELS))
}

impl Arithmetic for Fast {
    type Real = f32;

    fn conv(conv: ConvShape, x: &[f32], weight: &[f32], bias: Option<&[f32]>, out: Epilogue<f32>) {
        let tasks = chunks(0..x.len() / conv.inputs).zip(out.split(CHUNK_PIXELS * conv.outputs));
        in_parallel(tasks.collect(), |(pixels, out)| {
            let shape =
                MatMul { rows: pixels.len(), depth: conv.patch_len(), columns: conv.outputs, ..MatMul::default() };
            out.finish(|y| {
                if let Some(bias) = bias {
                    y.chunks_exact_mut(conv.outputs).for_each(|pixel| pixel.copy_from_slice(bias));
                }
                with_patches(conv, x, pixels, |patches| multiply(&shape, patches, weight, y, bias.is_some()));
            });
        });
    }

    fn weight_gradient(conv: ConvShape, x: &[f32], dy: &[f32], d_weight: &mut [f32]) {
        thread_local!(static PARTIALS: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) });
        let pixels = x.len() / conv.inputs;
        let split = pixels.div_ceil(MAX_SPLITS).next_multiple_of(CHUNK_PIXELS);
        let spare_len = (pixels.div_ceil(split) - 1) * d_weight.len();
        // Taken, not borrowed: a waiting thread may pick up another op.
        let mut partials = PARTIALS.take();
        partials.resize(partials.len().max(spare_len), 0.0);
        let sums = std::iter::once(&mut *d_weight).chain(partials[..spare_len].chunks_exact_mut(conv.weight_len()));
        in_parallel((0..pixels).step_by(split).zip(sums).collect(), |(start, sum)| {
            for chunk in chunks(start..pixels.min(start + split)) {
                let shape = MatMul {
                    rows: conv.patch_len(),
                    depth: chunk.len(),
                    columns: conv.outputs,
                    transpose_a: true,
                    ..MatMul::default()
                };
                let dy = &dy[chunk.start * conv.outputs..chunk.end * conv.outputs];
                let add = chunk.start > start;
                with_patches(conv, x, chunk, |patches| multiply(&shape, patches, dy, sum, add));
            }
        });
        for partial in partials[..spare_len].chunks_exact(conv.weight_len()) {
            d_weight.iter_mut().zip(partial).for_each(|(sum, value)| *sum += value);
        }
        PARTIALS.set(partials);
    }

    fn product(shape: &MatMul, a: &[f32], b: &[f32], y: &mut [f32]) {
        multiply(shape, a, b, y, false);
    }
}
