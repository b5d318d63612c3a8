// X^T X for each of Muon's matrices, left where its polynomial will go.
{% include "prelude.wgsl" %}
{% include "muon.wgsl" %}

fn left_block(i: u32, k: u32) -> mat4x4f { return transpose(tall_block(k, i)); }
fn right_block(k: u32, j: u32) -> mat4x4f { return tall_block(k, j); }
fn store(i: u32, j: u32, block: mat4x4f) { store_square(POLYNOMIAL, i, j, block); }

fn run(group: u32, lane: u32) {
    if group / {{ groups }}u >= arrayLength(&shapes) { return; }
    choose_matrix(group / {{ groups }}u);
    let tile = group % {{ groups }}u * WORKGROUP + lane;
    if TILE * TILE * tile < matrix.rank * matrix.rank { multiply(tile, max(matrix.rows, matrix.columns)); }
}
