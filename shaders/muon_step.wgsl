// Each of Muon's matrices times its orthogonalising factor, at the size of a step.
{% include "prelude.wgsl" %}
{% include "muon.wgsl" %}
{{ bind.y }}: array<vec4f>;

fn left_block(i: u32, k: u32) -> mat4x4f { return tall_block(i, k); }
fn right_block(k: u32, j: u32) -> mat4x4f { return square_block(factor_after({{ iterations }}u), k, j); }

fn store(i: u32, j: u32, sum: mat4x4f) {
    let block = as_tall(sum * ({{ step_size }} * sqrt(f32(4u * max(matrix.rows, matrix.columns)))));
    let at = tall_at(i, j);
    {% for r in range(4) %}
    y[at + {{ r }}u * matrix.columns] = block[{{ r }}];
    {% endfor %}
}

fn run(group: u32, lane: u32) {
    if group / {{ groups }}u >= arrayLength(&shapes) { return; }
    choose_matrix(group / {{ groups }}u);
    let tile = group % {{ groups }}u * WORKGROUP + lane;
    if TILE * TILE * tile < matrix.rows * matrix.columns { multiply(tile, matrix.rank); }
}
