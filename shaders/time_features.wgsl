// Each item's row of the time table.
{% include "prelude.wgsl" %}
{{ bind.time_table }}: array<vec4f>;
{{ bind.y }}: array<vec4f>;
{% if bind.times %}
{{ bind.times }}: array<u32>;
{% endif %}

const VECTORS = {{ len // 4 }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let item = at / VECTORS;
    if item >= uniforms.items { return; }
    y[at] = time_table[{{ "times[item]" if bind.times else "uniforms.level.time_row" }} * VECTORS + at % VECTORS];
}
