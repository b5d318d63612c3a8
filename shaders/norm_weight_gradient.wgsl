// Adds up the items' parts of the gradients of a norm's weight and bias.
{% include "prelude.wgsl" %}
{{ bind.sums }}: array<vec4f>;
{{ bind.d_weight }}: array<vec4f>;
{{ bind.d_bias }}: array<vec4f>;

const VECTORS = {{ stored // 4 }}u;

fn run(group: u32, lane: u32) {
    let vector = group * WORKGROUP + lane;
    if vector >= VECTORS { return; }
    var weights = vec4f();
    var biases = vec4f();
    for (var item = 0u; item < uniforms.items; item++) {
        weights += sums[2u * item * VECTORS + vector];
        biases += sums[(2u * item + 1u) * VECTORS + vector];
    }
    d_weight[vector] = weights;
    d_bias[vector] = biases;
}
