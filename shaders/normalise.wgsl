// y = weight (x - mean) / deviation + bias, with a weight and a bias for each channel.
{% include "prelude.wgsl" %}
{% include "norm.wgsl" %}
{% include "epilogue.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.weight }}: array<vec4f>;
{{ bind.bias }}: array<vec4f>;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let item = at / (PIXELS * VECTORS);
    if item >= uniforms.items { return; }
    let vector = at % VECTORS;
    let own = statistics_of(item, vector);
    finish(at, (x[at] - own.mean) * own.factor * weight[vector] + bias[vector]);
}
