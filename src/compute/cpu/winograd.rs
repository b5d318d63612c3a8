//! 3×3 convolutions by Winograd's F(2×2, 3×3) (Lavin and Gray, 2016), in 16 products where the definition has 36.
//!
//! A tile of 2×2 outputs is Aᵀ[(G g Gᵀ) ⊙ (Bᵀ d B)]A, for the 4×4 inputs d under it and the filter g. Over all tiles and
//! channels, each of the 16 places in the brackets is one matrix product.

use std::cell::RefCell;
use std::ops::Range;

use pulp::Simd;

use super::Epilogue;
use super::product::{Product, strided};
use super::threads::{in_parallel, with_vectors};
use crate::compute::ConvShape;

/// The most values in any machine's vector, and in a line of its cache.
const LINE: usize = 16;
/// About this many tiles are taken at once: enough to repay packing the filters, and few enough for the second cache.
const CHUNK_TILES: usize = 100;
/// A product takes the filters of this many inputs at a time, which then stay in the first cache.
const BLOCK_INPUTS: usize = 128;

/// Whether the products that it saves outweigh its transforms. The batch has no say, so an item's result is its own.
pub fn suits(conv: ConvShape) -> bool {
    let is_wide = |channels: usize| channels >= 2 * LINE && channels.is_multiple_of(LINE);
    conv.size == 3 && conv.height.min(conv.width) >= 6 && is_wide(conv.inputs) && is_wide(conv.outputs)
}

pub fn conv(conv: ConvShape, x: &[f32], weight: &[f32], bias: Option<&[f32]>, out: Epilogue<f32>) {
    let blocks = Vec::from_iter(ranges(conv.inputs, BLOCK_INPUTS));
    let mut filters = Vec::from_iter(blocks.iter().map(|block| Places::new(block.len(), conv.outputs)));
    in_parallel(blocks.iter().zip(&mut filters).collect(), |(block, places)| {
        with_vectors(Filters { conv, weight, first_input: block.start, places });
    });
    let no_bias = vec![0.0; conv.outputs];
    let chunks = chunks(conv, x);
    let parts = out.split(chunks[0].rows.len() * conv.width * conv.outputs);
    in_parallel(chunks.into_iter().zip(parts).collect(), |(chunk, out)| {
        let inputs = chunk.inputs(x);
        let mut sums = Places::new(inputs.rows, conv.outputs);
        let rows = strided(inputs.rows, conv.inputs);
        let terms = strided(conv.inputs, 1);
        let multiply = |(place, sums): (usize, &mut [f32])| {
            for (block, filters) in blocks.iter().zip(&filters) {
                let terms = &terms[block.clone()];
                let product = Product { a: inputs.matrix(place), rows: &rows, terms, b: filters.matrix(place) };
                product.store(sums, block.start > 0);
            }
        };
        // One image of a wide layer may be a single chunk, which must still spread over threads.
        if conv.inputs >= BLOCK_INPUTS {
            in_parallel(sums.matrices().enumerate().collect(), multiply);
        } else {
            sums.matrices().enumerate().for_each(multiply);
        }
        out.finish(|y| with_vectors(Outputs { chunk: &chunk, sums: &sums, bias: bias.unwrap_or(&no_bias), y }));
    });
}

/// The weights' gradient over some chunks of the batch.
pub fn weight_gradient(chunks: &[Chunk], x: &[f32], dy: &[f32], d_weight: &mut [f32]) {
    let conv = chunks[0].conv;
    let mut sums = Places::new(conv.inputs, conv.outputs);
    let rows = strided(conv.inputs, 1);
    for (number, chunk) in chunks.iter().enumerate() {
        let inputs = chunk.inputs(x);
        let mut gradients = Places::new(inputs.rows, conv.outputs);
        with_vectors(OutputGradients { chunk, dy, places: &mut gradients });
        let terms = strided(inputs.rows, conv.inputs);
        for (place, sums) in sums.matrices().enumerate() {
            let product = Product { a: inputs.matrix(place), rows: &rows, terms: &terms, b: gradients.matrix(place) };
            product.store(sums, number > 0);
        }
    }
    with_vectors(FilterGradients { sums: &sums, d_weight });
}

fn ranges(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}

/// Some rows of pixels, counted through the batch, which no tile straddles.
pub struct Chunk {
    conv: ConvShape,
    pub rows: Range<usize>,
}

pub fn chunks(conv: ConvShape, x: &[f32]) -> Vec<Chunk> {
    let rows_of_tiles = (CHUNK_TILES / conv.width.div_ceil(2)).max(1);
    let rows = match rows_of_tiles / conv.height.div_ceil(2) {
        0 if conv.height.is_multiple_of(2) => 2 << rows_of_tiles.ilog2(),
        items => conv.height << items.max(1).ilog2(),
    };
    ranges(x.len() / (conv.width * conv.inputs), rows).map(|rows| Chunk { conv, rows }).collect()
}

impl Chunk {
    /// Each tile's first row in the batch, that row's place in its image, and its first column.
    fn tiles(&self) -> Vec<[usize; 3]> {
        let ConvShape { height, width, .. } = self.conv;
        let tops = self.rows.clone().filter(|row| (row % height).is_multiple_of(2));
        tops.flat_map(|row| (0..width).step_by(2).map(move |left| [row, row % height, left])).collect()
    }

    fn inputs(&self, x: &[f32]) -> Places {
        let tiles = self.tiles();
        let mut places = Places::new(tiles.len(), self.conv.inputs);
        with_vectors(Inputs { conv: self.conv, tiles: &tiles, x, places: &mut places });
        places
    }
}

/// A matrix for each of the 16 places, in memory that is used again.
struct Places {
    memory: Vec<f32>,
    rows: usize,
    columns: usize,
}

thread_local!(static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) });

impl Places {
    /// It holds whatever its memory last did.
    fn new(rows: usize, columns: usize) -> Self {
        let mut places = Self { memory: SPARE.with_borrow_mut(Vec::pop).unwrap_or_default(), rows, columns };
        let len = 16 * places.stride() + LINE;
        places.memory.resize(places.memory.len().max(len), 0.0);
        places
    }

    /// With a line between them, the matrices do not compete for one set of the cache.
    fn stride(&self) -> usize {
        self.rows * self.columns + LINE
    }

    fn aligned(&self) -> Range<usize> {
        let start = self.memory.as_ptr().align_offset(4 * LINE);
        start..start + 16 * self.stride()
    }

    fn values(&self) -> &[f32] {
        &self.memory[self.aligned()]
    }

    fn values_mut(&mut self) -> &mut [f32] {
        let range = self.aligned();
        &mut self.memory[range]
    }

    fn matrix(&self, place: usize) -> &[f32] {
        &self.values()[place * self.stride()..][..self.rows * self.columns]
    }

    fn matrices(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let stride = self.stride();
        self.values_mut().chunks_exact_mut(stride).map(move |matrix| &mut matrix[..stride - LINE])
    }
}

impl Drop for Places {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.memory)));
    }
}

/// A loop of up to four turns, written out. The compiler would leave it rolled, and a tile's values on the stack.
macro_rules! unrolled {
    ($index:ident < $end:expr, $body:block) => {
        unrolled!(@ $index, $end, $body, 0 1 2 3)
    };
    (@ $index:ident, $end:expr, $body:block, $($turn:literal)*) => {
        $(if let Some($index) = ($turn < $end).then_some($turn) $body)*
    };
}

/// M t Mᵀ for a square t, where `times` multiplies a column by M. `load` and `store` take a row and a column.
#[inline(always)]
fn transform<S: Simd, const FROM: usize, const TO: usize>(
    simd: S,
    times: impl Fn([S::f32s; FROM]) -> [S::f32s; TO],
    load: impl Fn(usize, usize) -> S::f32s,
    mut store: impl FnMut(usize, usize, S::f32s),
) {
    let zero = simd.splat_f32s(0.0);
    let mut halfway = [[zero; FROM]; TO];
    unrolled!(column < FROM, {
        let mut values = [zero; FROM];
        unrolled!(row < FROM, { values[row] = load(row, column) });
        let product = times(values);
        unrolled!(row < TO, { halfway[row][column] = product[row] });
    });
    unrolled!(row < TO, {
        let product = times(halfway[row]);
        unrolled!(column < TO, { store(row, column, product[column]) });
    });
}

/// G g Gᵀ, for some of the inputs.
struct Filters<'a> {
    conv: ConvShape,
    weight: &'a [f32],
    first_input: usize,
    places: &'a mut Places,
}

impl pulp::WithSimd for Filters<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let tap_len = self.conv.inputs * self.conv.outputs / S::F32_LANES;
        let len = self.places.rows * self.places.columns / S::F32_LANES;
        let stride = self.places.stride() / S::F32_LANES;
        let (weight, _) = S::as_simd_f32s(&self.weight[self.first_input * self.conv.outputs..]);
        let (places, _) = S::as_mut_simd_f32s(self.places.values_mut());
        let half = simd.splat_f32s(0.5);
        for at in 0..len {
            transform(
                simd,
                #[inline(always)]
                |[a, b, c]| {
                    let ends = simd.add_f32s(a, c);
                    [a, simd.mul_f32s(half, simd.add_f32s(ends, b)), simd.mul_f32s(half, simd.sub_f32s(ends, b)), c]
                },
                #[inline(always)]
                |row, column| weight[(3 * row + column) * tap_len + at],
                #[inline(always)]
                |row, column, value| places[(4 * row + column) * stride + at] = value,
            );
        }
    }
}

/// Gᵀ s G, which takes a gradient back through [`Filters`].
struct FilterGradients<'a> {
    sums: &'a Places,
    d_weight: &'a mut [f32],
}

impl pulp::WithSimd for FilterGradients<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let stride = self.sums.stride() / S::F32_LANES;
        let (sums, _) = S::as_simd_f32s(self.sums.values());
        let (d_weight, _) = S::as_mut_simd_f32s(self.d_weight);
        let tap_len = d_weight.len() / 9;
        let half = simd.splat_f32s(0.5);
        for at in 0..tap_len {
            transform(
                simd,
                #[inline(always)]
                |[a, b, c, d]| {
                    let mean = simd.mul_f32s(half, simd.add_f32s(b, c));
                    [simd.add_f32s(a, mean), simd.mul_f32s(half, simd.sub_f32s(b, c)), simd.add_f32s(mean, d)]
                },
                #[inline(always)]
                |row, column| sums[(4 * row + column) * stride + at],
                #[inline(always)]
                |row, column, value| d_weight[(3 * row + column) * tap_len + at] = value,
            );
        }
    }
}

/// Bᵀ d B, with zeros around the image.
struct Inputs<'a> {
    conv: ConvShape,
    tiles: &'a [[usize; 3]],
    x: &'a [f32],
    places: &'a mut Places,
}

impl pulp::WithSimd for Inputs<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let ConvShape { height, width, inputs, .. } = self.conv;
        let vectors = inputs / S::F32_LANES;
        let stride = self.places.stride() / S::F32_LANES;
        let (x, _) = S::as_simd_f32s(self.x);
        let (places, _) = S::as_mut_simd_f32s(self.places.values_mut());
        let zeros = vec![simd.splat_f32s(0.0); vectors];
        for (tile, &[batch_row, top, left]) in self.tiles.iter().enumerate() {
            let mut pixels = [[&zeros[..vectors]; 4]; 4];
            for (row, pixels) in pixels.iter_mut().enumerate() {
                for (column, pixel) in pixels.iter_mut().enumerate() {
                    if (1..=height).contains(&(top + row)) && (1..=width).contains(&(left + column)) {
                        *pixel = &x[((batch_row + row - 1) * width + left + column - 1) * vectors..][..vectors];
                    }
                }
            }
            for vector in 0..vectors {
                transform(
                    simd,
                    #[inline(always)]
                    |[a, b, c, d]| [simd.sub_f32s(a, c), simd.add_f32s(b, c), simd.sub_f32s(c, b), simd.sub_f32s(b, d)],
                    #[inline(always)]
                    |row, column| pixels[row][column][vector],
                    #[inline(always)]
                    |row, column, value| places[(4 * row + column) * stride + tile * vectors + vector] = value,
                );
            }
        }
    }
}

/// Aᵀ m A plus the bias, less what lies outside the image. `y` is the chunk's part.
struct Outputs<'a> {
    chunk: &'a Chunk,
    sums: &'a Places,
    bias: &'a [f32],
    y: &'a mut [f32],
}

impl pulp::WithSimd for Outputs<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let ConvShape { height, width, .. } = self.chunk.conv;
        let stride = self.sums.stride() / S::F32_LANES;
        let (sums, _) = S::as_simd_f32s(self.sums.values());
        let (biases, _) = S::as_simd_f32s(self.bias);
        let (y, _) = S::as_mut_simd_f32s(self.y);
        let vectors = biases.len();
        for (tile, [batch_row, top, left]) in self.chunk.tiles().into_iter().enumerate() {
            let corner = (batch_row - self.chunk.rows.start) * width + left;
            for (vector, &bias) in biases.iter().enumerate() {
                transform(
                    simd,
                    #[inline(always)]
                    |[a, b, c, d]| [simd.add_f32s(simd.add_f32s(a, b), c), simd.sub_f32s(simd.sub_f32s(b, c), d)],
                    #[inline(always)]
                    |row, column| sums[(4 * row + column) * stride + tile * vectors + vector],
                    #[inline(always)]
                    |row, column, value| {
                        if top + row < height && left + column < width {
                            y[(corner + row * width + column) * vectors + vector] = simd.add_f32s(value, bias);
                        }
                    },
                );
            }
        }
    }
}

/// A dy Aᵀ, which takes a gradient back through [`Outputs`].
struct OutputGradients<'a> {
    chunk: &'a Chunk,
    dy: &'a [f32],
    places: &'a mut Places,
}

impl pulp::WithSimd for OutputGradients<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let ConvShape { height, width, outputs, .. } = self.chunk.conv;
        let vectors = outputs / S::F32_LANES;
        let stride = self.places.stride() / S::F32_LANES;
        let (dy, _) = S::as_simd_f32s(self.dy);
        let (places, _) = S::as_mut_simd_f32s(self.places.values_mut());
        let zero = simd.splat_f32s(0.0);
        for (tile, [batch_row, top, left]) in self.chunk.tiles().into_iter().enumerate() {
            for vector in 0..vectors {
                transform(
                    simd,
                    #[inline(always)]
                    |[a, b]| [a, simd.add_f32s(a, b), simd.sub_f32s(a, b), simd.sub_f32s(zero, b)],
                    #[inline(always)]
                    |row, column| {
                        let is_inside = top + row < height && left + column < width;
                        if is_inside {
                            dy[((batch_row + row) * width + left + column) * vectors + vector]
                        } else {
                            zero
                        }
                    },
                    #[inline(always)]
                    |row, column, value| places[(4 * row + column) * stride + tile * vectors + vector] = value,
                );
            }
        }
    }
}
