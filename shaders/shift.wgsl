// y = x + bias, with a bias for each item and channel.
{% include "prelude.wgsl" %}
{% include "epilogue.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.bias }}: array<vec4f>;

const VECTORS = {{ channels // 4 }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let item = at / ({{ height * width }}u * VECTORS);
    if item < uniforms.items { finish(at, x[at] + bias[item * VECTORS + at % VECTORS]); }
}
