// A label as a row with a single 1, so that the class embedding is an ordinary layer.
{% include "prelude.wgsl" %}
{{ bind.labels }}: array<u32>;
{{ bind.y }}: array<f32>;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let item = at / {{ len }}u;
    if item < uniforms.items { y[at] = f32(labels[item] == at % {{ len }}u); }
}
