// y = exp(x) / sum of exp(x), along each row. One thread a row. Its padding becomes zero.
{% include "prelude.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.y }}: array<vec4f>;

const VECTORS = {{ (len + 3) // 4 }}u;

fn is_value(vector: u32) -> vec4<bool> {
    return 4u * vector + vec4u(0u, 1u, 2u, 3u) < vec4u({{ len }}u);
}

// Relative to the largest, whose weight is 1, so the sum neither overflows nor vanishes.
fn weights(first: u32, vector: u32, largest: f32) -> vec4f {
    return select(vec4f(), exp(clamp(x[first + vector] - largest, vec4f(-60.0), vec4f())), is_value(vector));
}

fn run(group: u32, lane: u32) {
    let row = group * WORKGROUP + lane;
    if row >= uniforms.items * {{ rows }}u { return; }
    let first = row * VECTORS;
    var most = vec4f(x[first].x);
    for (var i = 0u; i < VECTORS; i++) { most = select(most, max(most, x[first + i]), is_value(i)); }
    let largest = max(max(most.x, most.y), max(most.z, most.w));
    var sum = vec4f();
    for (var i = 0u; i < VECTORS; i++) { sum += weights(first, i, largest); }
    let factor = 1.0 / dot(sum, vec4f(1.0));
    for (var i = 0u; i < VECTORS; i++) { y[first + i] = weights(first, i, largest) * factor; }
}
