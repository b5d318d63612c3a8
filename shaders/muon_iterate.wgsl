// Stages of the Newton-Schulz iteration. Stage 0 scales G to a trace of 1, and each later one is a
// product. A small matrix has one workgroup, which can wait for itself and so takes them all.
{% include "prelude.wgsl" %}
{% include "muon.wgsl" %}

const GROUPS = {{ groups }}u;

// The squares of the product under way: its two factors and its result.
var<private> operands: vec3u;

fn left_block(i: u32, k: u32) -> mat4x4f {
    // Rounding leaves P a little asymmetric, and P^T G P keeps that from growing.
    if operands.x == POLYNOMIAL { return transpose(square_block(POLYNOMIAL, k, i)); }
    return square_block(operands.x, i, k);
}

fn right_block(k: u32, j: u32) -> mat4x4f { return square_block(operands.y, k, j); }

fn identity_block(i: u32, j: u32, scale: f32) -> mat4x4f {
    let d = select(0.0, scale, i == j);
    return mat4x4f(d, 0.0, 0.0, 0.0, 0.0, d, 0.0, 0.0, 0.0, 0.0, d, 0.0, 0.0, 0.0, 0.0, d);
}

fn store(i: u32, j: u32, product: mat4x4f) {
    var block = product;
    if operands.z == POLYNOMIAL {
        block = product * f32({{ polynomial[2] }}) + square_block(GRAM, i, j) * f32({{ polynomial[1] }}) + identity_block(i, j, {{ polynomial[0] }});
    }
    store_square(operands.z, i, j, block);
}

fn normalise(thread: u32) {
    var trace = 0.0;
    for (var i = 0u; i < matrix.rank; i++) {
        let block = square_block(POLYNOMIAL, i, i);
        trace += block[0].x + block[1].y + block[2].z + block[3].w;
    }
    let scale = 1.0 / (sqrt(trace) + {{ epsilon }});
    for (var at = thread; at < matrix.rank * matrix.rank; at += GROUPS * WORKGROUP) {
        let i = at / matrix.rank;
        let j = at % matrix.rank;
        store_square(GRAM, i, j, square_block(POLYNOMIAL, i, j) * scale * scale);
        store_square(factor_after(0u), i, j, identity_block(i, j, scale));
    }
}

fn take_product(number: u32, thread: u32) {
    let factor = factor_after(number / 4u);
    switch number % 4u {
        case 0u: { operands = vec3u(GRAM, GRAM, POLYNOMIAL); }
        case 1u: { operands = vec3u(factor, POLYNOMIAL, factor_after(number / 4u + 1u)); }
        // The old factor's square is free for G P.
        case 2u: { operands = vec3u(GRAM, POLYNOMIAL, factor); }
        default: { operands = vec3u(POLYNOMIAL, factor, GRAM); }
    }
    for (var tile = thread; TILE * TILE * tile < matrix.rank * matrix.rank; tile += GROUPS * WORKGROUP) {
        multiply(tile, matrix.rank);
    }
}

fn run(group: u32, lane: u32) {
    {% if last == first %}
    if group / GROUPS >= arrayLength(&shapes) { return; }
    {% endif %}
    choose_matrix(group / GROUPS);
    let thread = group % GROUPS * WORKGROUP + lane;
    for (var stage = {{ first }}u; stage <= {{ last }}u; stage++) {
        if stage == 0u { normalise(thread); } else { take_product(stage - 1u, thread); }
        {% if last > first %}
        storageBarrier();
        {% endif %}
    }
}
