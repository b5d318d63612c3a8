//! The one matrix kernel behind the CPU's convolutions, their gradients and Muon.
//!
//! The left factor is read in place through two lists of offsets, so a convolution never lays out its patches.

use std::cell::RefCell;

use pulp::Simd;

use super::threads::with_vectors;

/// A·B, where A's entry (i, k) is `a[rows[i] + terms[k]]` and `b` is row-major.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    pub a: &'a [f32],
    pub rows: &'a [usize],
    pub terms: &'a [usize],
    pub b: &'a [f32],
}

/// `count` offsets, `step` apart.
pub fn strided(count: usize, step: usize) -> Vec<usize> {
    (0..count).map(|index| index * step).collect()
}

struct Accumulation<'a> {
    product: Product<'a>,
    y: &'a mut [f32],
    adds: bool,
}

impl pulp::WithSimd for Accumulation<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { product, y, adds } = self;
        // A tile's sums stay in registers. WebAssembly's compilers keep a few of x86's sixteen for themselves.
        match product.columns().div_ceil(S::F32_LANES) {
            1 => product.add_in_tiles::<S, 8, 1>(simd, y, adds),
            _ if cfg!(target_arch = "wasm32") => product.add_in_tiles::<S, 4, 2>(simd, y, adds),
            vectors if S::REGISTER_COUNT >= 32 && vectors % 4 == 0 => product.add_in_tiles::<S, 6, 4>(simd, y, adds),
            _ if S::REGISTER_COUNT >= 32 => product.add_in_tiles::<S, 8, 2>(simd, y, adds),
            _ => product.add_in_tiles::<S, 6, 2>(simd, y, adds),
        }
    }
}

impl Product<'_> {
    pub fn add_to(self, y: &mut [f32]) {
        self.store(y, true);
    }

    /// y += A·B, or else y = A·B. Each entry's terms are added in order, whatever the width of the machine's vectors.
    pub fn store(self, y: &mut [f32], adds: bool) {
        #[cfg(target_arch = "wasm32")]
        if add_with_relaxed_simd(Accumulation { product: self, y, adds }) {
            return;
        }
        with_vectors(Accumulation { product: self, y, adds });
    }

    #[inline(always)]
    fn columns(self) -> usize {
        self.b.len() / self.terms.len()
    }

    #[inline(always)]
    fn add_in_tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(self, simd: S, y: &mut [f32], adds: bool) {
        thread_local!(static PANEL: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) });
        let columns = self.columns();
        let width = VECTORS * S::F32_LANES;
        let last = |offsets: &[usize]| offsets.iter().copied().max().unwrap_or(0);
        assert!(last(self.rows) + last(self.terms) < self.a.len() && y.len() == self.rows.len() * columns);

        let mut memory = PANEL.take();
        memory.resize(memory.len().max((self.terms.len() + 1) * width), 0.0);
        // A vector that straddles two cache lines takes two loads.
        let skipped = memory.as_ptr().align_offset(size_of::<S::f32s>());
        let (vectors, _) = S::as_mut_simd_f32s(&mut memory[skipped..][..self.terms.len() * width]);
        let (panel, _) = vectors.as_chunks_mut::<VECTORS>();
        for left in (0..columns).step_by(width) {
            let span = left..columns.min(left + width);
            // Some columns of B, packed so that they stay in the first cache.
            for (packed, row) in panel.iter_mut().zip(self.b.chunks_exact(columns)) {
                *packed = load(simd, &row[span.clone()]);
            }
            for (rows, y) in self.rows.chunks(ROWS).zip(y.chunks_mut(ROWS * columns)) {
                let sums = self.tile::<S, ROWS, VECTORS>(simd, rows, panel);
                if span.len() < width || rows.len() < ROWS {
                    for (sums, y) in sums.into_iter().zip(y.chunks_exact_mut(columns)) {
                        store_part(simd, &sums, &mut y[span.clone()], adds);
                    }
                    continue;
                }
                // With every bound known, the sums go straight from their registers.
                for (row, sums) in sums.into_iter().enumerate() {
                    let (y, _) = S::as_mut_simd_f32s(&mut y[row * columns + left..][..width]);
                    for vector in 0..VECTORS {
                        y[vector] = if adds { simd.add_f32s(y[vector], sums[vector]) } else { sums[vector] };
                    }
                }
            }
        }
        PANEL.set(memory);
    }

    /// A last, short tile repeats its last row.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        rows: &[usize],
        panel: &[[S::f32s; VECTORS]],
    ) -> [[S::f32s; VECTORS]; ROWS] {
        let mut starts = [self.a; ROWS];
        for (row, start) in starts.iter_mut().enumerate() {
            *start = &self.a[rows[row.min(rows.len() - 1)]..];
        }
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        for (&term, b) in self.terms.iter().zip(panel) {
            for row in 0..ROWS {
                // SAFETY: `add_in_tiles` has asserted that the largest row and term together lie inside `a`.
                let a = simd.splat_f32s(unsafe { *starts[row].get_unchecked(term) });
                for vector in 0..VECTORS {
                    sums[row][vector] = simd.mul_add_e_f32s(a, b[vector], sums[row][vector]);
                }
            }
        }
        sums
    }
}

/// Padded with zeros.
#[inline(always)]
fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32]) -> [S::f32s; VECTORS] {
    let mut vectors = [simd.splat_f32s(0.0); VECTORS];
    if values.len() == VECTORS * S::F32_LANES {
        vectors.copy_from_slice(S::as_simd_f32s(values).0);
    } else {
        for (vector, values) in vectors.iter_mut().zip(values.chunks(S::F32_LANES)) {
            *vector = simd.partial_load_f32s(values);
        }
    }
    vectors
}

#[inline(always)]
fn store_part<S: Simd, const VECTORS: usize>(simd: S, sums: &[S::f32s; VECTORS], y: &mut [f32], adds: bool) {
    if !adds {
        y.fill(0.0);
    }
    let (whole, rest) = S::as_mut_simd_f32s(y);
    for (y, &sum) in whole.iter_mut().zip(sums) {
        *y = simd.add_f32s(*y, sum);
    }
    if let Some(&sum) = sums.get(whole.len()).filter(|_| !rest.is_empty()) {
        simd.partial_store_f32s(rest, simd.add_f32s(simd.partial_load_f32s(rest), sum));
    }
}

/// The module's only function with relaxed SIMD, for its fused multiply-add. A browser without that refuses the whole
/// module, so it gets a second one from `scripts/wasm_modules.py`, in which this body only returns false.
#[cfg(target_arch = "wasm32")]
#[target_feature(enable = "relaxed-simd")]
#[inline(never)]
fn add_with_relaxed_simd(accumulation: Accumulation) -> bool {
    // SAFETY: a browser that has compiled this body has the instructions.
    let simd = unsafe { pulp::wasm::RelaxedSimd::new_unchecked() };
    pulp::WithSimd::with_simd(accumulation, simd);
    // Otherwise the compiler would drop the caller's other branch.
    std::hint::black_box(true)
}
