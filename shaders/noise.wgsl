// Standard normal noise. An item's values depend on its number, not on the batch that holds it.
{% include "prelude.wgsl" %}
{% include "random.wgsl" %}
{{ bind.y }}: array<vec2f>;

const PAIRS = {{ len // 2 }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    if at < uniforms.items * PAIRS { y[at] = normal_pair(uniforms.random.purpose, uniforms.random.first_item * PAIRS + at); }
}
