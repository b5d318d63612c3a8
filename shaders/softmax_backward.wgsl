// dx = y (dy - sum of y dy) along each row, where y is the softmax. One thread a row.
{% include "prelude.wgsl" %}
{{ bind.softmax }}: array<vec4f>;
{{ bind.dy }}: array<vec4f>;
{{ bind.dx }}: array<vec4f>;

const VECTORS = {{ (len + 3) // 4 }}u;

fn run(group: u32, lane: u32) {
    let row = group * WORKGROUP + lane;
    if row >= uniforms.items * {{ rows }}u { return; }
    var mean = 0.0;
    for (var at = row * VECTORS; at < (row + 1u) * VECTORS; at++) { mean += dot(softmax[at], dy[at]); }
    for (var at = row * VECTORS; at < (row + 1u) * VECTORS; at++) { dx[at] = softmax[at] * (dy[at] - mean); }
}
