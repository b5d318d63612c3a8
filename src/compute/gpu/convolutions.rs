//! How a convolution and its gradients are cut into threads, by each tile set.

use minijinja::{Value, context};

use super::launch::{Binding, Launch};
use super::tiles::{LARGEST_SPLIT_LAYER, dividing};
use super::{Design, Tiles};
use crate::compute::{ConvShape, Kernel, Op, Operand};

/// How much of a sum is in workgroup memory at a time. A browser zeroes that memory, and Firefox on Windows is slow to
/// compile the zeroing of a large array.
const STAGED_VECTORS: usize = 4;
/// The side of an image tile, and its vectors of channels.
const IMAGE_TILE: usize = 8;

/// The share of one dispatch that computes either the weights' gradient or an image.
struct Part {
    values: Value,
    groups: usize,
    /// Vectors of workgroup memory.
    staged: usize,
}

pub fn launches(op: &Op, conv: ConvShape, items: usize, design: Design) -> Vec<Launch> {
    let tiles = design.tiles;
    let backward = !matches!(op.kernel, Kernel::Conv(_));
    let has_image = !matches!(op.kernel, Kernel::ConvWeightGradient(_));
    let computed = if backward { conv.reversed() } else { conv };
    let image = has_image.then(|| image_part(tiles, computed, items));
    let (gradient, splits) = op.operand(Operand::DWeight).map(|_| gradient_part(tiles, conv, items)).unzip();
    let splits = splits.map(|splits| (splits, conv.weight_len() + conv.outputs));

    let ConvShape { height, width, size, .. } = conv;
    let source = if backward { "dy" } else { "x" };
    let shape =
        context! { height, width, size, inputs => conv.inputs / 4, outputs => conv.outputs / 4, backward, source };
    let launch = |shader, values, image: Option<&Part>, gradient: Option<&Part>| {
        let splits = gradient.and(splits);
        let is_used = |binding: &Binding| match binding.name {
            "d_weight" | "d_bias" => false,
            "dy" => true,
            "x" => gradient.is_some() || !backward,
            _ => image.is_some(),
        };
        let partials = splits.map(|(count, len)| Binding::scratch("partials", count * len, true));
        Launch {
            shader,
            values: context! { ..values, ..shape.clone() },
            workgroup: tiles.tiled_workgroup(),
            groups: image.iter().chain(&gradient).map(|part| part.groups).sum(),
            bindings: Binding::all_of(op).into_iter().filter(is_used).chain(partials).collect(),
            splits,
        }
    };
    if !tiles.stages() {
        let gradient = gradient.iter().map(|it| launch("weight_gradient_register", it.values.clone(), None, Some(it)));
        let image = image.iter().map(|it| launch("conv_register", it.values.clone(), Some(it), None));
        return gradient.chain(image).collect();
    }
    let values = context! {
        conv => image.as_ref().map(|part| &part.values),
        gradient => gradient.as_ref().map(|part| &part.values),
        staged => image.iter().chain(&gradient).map(|part| part.staged).max(),
        half => design.half && !backward && has_image_tiles(tiles, conv),
    };
    vec![launch("conv_workgroup", values, image.as_ref(), gradient.as_ref())]
}

/// The size of the fewest equal pieces, of at most `most`, that cover `count`.
fn even_piece(count: usize, most: usize) -> usize {
    count.div_ceil(count.div_ceil(most))
}

/// Whether the shape fills enough of them.
pub fn has_image_tiles(tiles: Tiles, conv: ConvShape) -> bool {
    let is_filled = 2 * conv.height.min(conv.width) > IMAGE_TILE && conv.outputs.is_multiple_of(4 * IMAGE_TILE);
    tiles == Tiles::ImageTile && conv.size == 3 && is_filled
}

fn image_part(tiles: Tiles, conv: ConvShape, items: usize) -> Part {
    let outputs = conv.outputs / 4;
    let workgroup = tiles.tiled_workgroup();
    if has_image_tiles(tiles, conv) {
        return Part {
            values: context! { image_tile => true },
            groups: items * conv.height.div_ceil(IMAGE_TILE) * conv.width.div_ceil(IMAGE_TILE) * outputs / IMAGE_TILE,
            staged: (IMAGE_TILE + 2).pow(2) + 9 * 4 * IMAGE_TILE,
        };
    }
    let [rows, columns, vectors] = match tiles {
        Tiles::LargeRegister if conv.size == 1 => [1, 32, dividing(outputs, 4)],
        // A whole small image in one tile skips every product with its zero border.
        Tiles::LargeRegister if conv.pixels() <= 64 => [conv.height, conv.width, 1],
        Tiles::LargeRegister => [2, even_piece(conv.width, 16), dividing(outputs, 2)],
        Tiles::SmallRegister => [1, if conv.size == 1 { 4 } else { even_piece(conv.width, 4) }, dividing(outputs, 2)],
        Tiles::SmallWorkgroup | Tiles::LargeWorkgroup | Tiles::ImageTile => {
            let vectors = dividing(outputs, 8);
            let wanted_pixels = if tiles == Tiles::LargeWorkgroup { 64 } else { 32 };
            let pixels = (wanted_pixels * vectors / workgroup).max(1);
            let tile_pixels = pixels * workgroup / vectors;
            return Part {
                values: context! { pixels, vectors, depth => STAGED_VECTORS },
                groups: (items * conv.pixels()).div_ceil(tile_pixels) * outputs / vectors,
                staged: tile_pixels * (STAGED_VECTORS + 1) + 4 * STAGED_VECTORS * vectors,
            };
        }
    };
    let count = match conv.size {
        1 => (items * conv.pixels()).div_ceil(columns),
        _ => items * conv.height.div_ceil(rows) * conv.width.div_ceil(columns),
    };
    let groups = count.div_ceil(workgroup) * outputs / vectors;
    Part { values: context! { rows, columns, vectors }, groups, staged: 0 }
}

/// With the number of splits between which the pixels are shared.
fn gradient_part(tiles: Tiles, conv: ConvShape, items: usize) -> (Part, usize) {
    let inputs = conv.inputs / 4;
    let outputs = conv.outputs / 4;
    let workgroup = tiles.tiled_workgroup();
    // Each split has its own copy of the gradient, so a large layer takes fewer.
    let longer = (conv.weight_len() as u64 * conv.pixels() as u64).div_ceil(LARGEST_SPLIT_LAYER) as usize;
    let [depth, vectors, longest_run, pixels_in_split] = match tiles {
        Tiles::LargeRegister if conv.size == 1 => [dividing(inputs, 4), dividing(outputs, 4), 8, 512],
        Tiles::LargeRegister => [dividing(inputs, 2), dividing(outputs, 2), 16, 1568],
        Tiles::SmallRegister if conv.size == 1 => [1, dividing(outputs, 2), 4, 64],
        Tiles::SmallRegister => [1, 1, 4, 128],
        Tiles::SmallWorkgroup | Tiles::LargeWorkgroup | Tiles::ImageTile => {
            let vectors = dividing(outputs, 8);
            let pixels_in_split = longer * if tiles == Tiles::LargeWorkgroup { 256 } else { 128 };
            let splits = (items * conv.pixels()).div_ceil(pixels_in_split);
            let stage = if vectors == 1 { STAGED_VECTORS } else { 2 * STAGED_VECTORS };
            let part = Part {
                values: context! { vectors, stage, pixels_in_split },
                groups: splits * (conv.patch_len() / 4).div_ceil(workgroup / vectors) * outputs / vectors,
                staged: stage * (workgroup / vectors + vectors),
            };
            return (part, splits);
        }
    };
    let run = if conv.size == 1 { longest_run } else { even_piece(conv.width, longest_run) };
    let runs_in_split = longer * pixels_in_split / run;
    let runs = match conv.size {
        1 => (items * conv.pixels()).div_ceil(run),
        _ => items * conv.height * conv.width.div_ceil(run),
    };
    let splits = runs.div_ceil(runs_in_split);
    let groups = (splits * conv.size * (inputs / depth) * (outputs / vectors)).div_ceil(workgroup);
    (Part { values: context! { depth, vectors, run, runs_in_split }, groups, staged: 0 }, splits)
}
