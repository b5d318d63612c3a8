// y = scale a b for each item's matrices. A thread sums `tile` x `tile` blocks of 4x4.
{% include "prelude.wgsl" %}
{{ bind.a }}: array<vec4f>;
{{ bind.b }}: array<vec4f>;
{{ bind.y }}: array<vec4f>;

// In fours.
const ROWS = {{ rows // 4 }}u;
const DEPTH = {{ depth // 4 }}u;
const COLUMNS = {{ columns // 4 }}u;
const TILE = {{ tile }}u;

// Block (i, j) of a matrix of height x width blocks, as its four rows.
{% for name, height, width, transposed in [["a", "ROWS", "DEPTH", transpose_a], ["b", "DEPTH", "COLUMNS", transpose_b]] %}
fn block_of_{{ name }}(matrix: u32, i: u32, j: u32) -> mat4x4f {
    let stride = {{ height if transposed else width }};
    let at = matrix * 4u * {{ height }} * {{ width }} + {{ "4u * j * stride + i" if transposed else "4u * i * stride + j" }};
    let block = mat4x4f({% for r in range(4) %}{{ name }}[at + {{ r }}u * stride], {% endfor %});
    return {{ "transpose(block)" if transposed else "block" }};
}
{% endfor %}

fn store(matrix: u32, i: u32, j: u32, sum: mat4x4f) {
    let block = sum * {{ scale }};
    {% for r in range(4) %}
    y[(4u * (matrix * ROWS + i) + {{ r }}u) * COLUMNS + j] = block[{{ r }}];
    {% endfor %}
}

fn run(group: u32, lane: u32) {
    let thread = group * WORKGROUP + lane;
    let left = thread % (COLUMNS / TILE) * TILE;
    let top = thread / (COLUMNS / TILE) % (ROWS / TILE) * TILE;
    let matrix = thread / (COLUMNS / TILE * ROWS / TILE);
    if matrix >= {{ batch }}u * uniforms.items { return; }
    {% for i in range(tile) %}{% for j in range(tile) %}
    var sum_{{ i }}_{{ j }} = mat4x4f();
    {% endfor %}{% endfor %}
    for (var k = 0u; k < DEPTH; k++) {
        {% for i in range(tile) %}
        let a_{{ i }} = block_of_a(matrix, top + {{ i }}u, k);
        let b_{{ i }} = block_of_b(matrix, k, left + {{ i }}u);
        {% endfor %}
        // WGSL reads the rows as columns, which swaps the factors.
        {% for i in range(tile) %}{% for j in range(tile) %}
        sum_{{ i }}_{{ j }} += b_{{ j }} * a_{{ i }};
        {% endfor %}{% endfor %}
    }
    {% for i in range(tile) %}{% for j in range(tile) %}
    store(matrix, top + {{ i }}u, left + {{ j }}u, sum_{{ i }}_{{ j }});
    {% endfor %}{% endfor %}
}
