// Crops each item's values, or pads them with zeros.
{% include "prelude.wgsl" %}
{{ bind.x }}: array<f32>;
{{ bind.y }}: array<f32>;

const OLD = {{ old }}u;
const NEW = {{ new }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    if at >= uniforms.items * NEW { return; }
    y[at] = select(0.0, x[at / NEW * OLD + min(at % NEW, OLD - 1u)], at % NEW < OLD);
}
