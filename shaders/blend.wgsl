// The exact estimate of x_0 for images: the data, averaged by the softmax of their distances.
// Images of no weight are never read, and at small t that is nearly all of them.
{% include "prelude.wgsl" %}
{% include "exact.wgsl" %}
{{ bind.distances }}: array<f32>;
{{ bind.data }}: array<u32>;
{{ bind.y }}: array<vec4f>;

const VECTORS = {{ len // 4 }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    if at >= uniforms.items * VECTORS { return; }
    let first = at / VECTORS * uniforms.data_count;
    var nearest = FAR;
    for (var i = 0u; i < uniforms.data_count; i++) { nearest = min(nearest, distances[first + i]); }
    var sum = vec4f();
    var total = 0.0;
    for (var i = 0u; i < uniforms.data_count; i++) {
        let weight = relative_weight(distances[first + i], nearest);
        if weight == 0.0 { continue; }
        sum += weight * unpack4x8unorm(data[i * VECTORS + at % VECTORS]);
        total += weight;
    }
    y[at] = 2.0 * sum / total - 1.0;
}
