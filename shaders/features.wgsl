// A network's input features. For a point: x, then the sines and cosines of x at 15 frequencies.
// Then, for any item, its row of the time table.
{% include "prelude.wgsl" %}
{{ bind.time_table }}: array<vec4f>;
{{ bind.y }}: array<vec4f>;
{% if bind.times %}
{{ bind.times }}: array<u32>;
{% endif %}
{% if bind.x %}
{{ bind.x }}: array<vec2f>;
{{ bind.frequencies }}: array<f32>;

fn point_feature(point: vec2f, index: u32) -> f32 {
    let wave = (index + 13u) % 15u;
    let turns = dot(point, vec2f(frequencies[wave], frequencies[15u + wave])) / 6.283185307179586;
    // WGSL specifies sin and cos only between -pi and pi.
    let angle = 6.283185307179586 * (turns - round(turns));
    return select(select(cos(angle), sin(angle), index < 17u), point[index % 2u], index < 2u);
}
{% endif %}

const VECTORS = {{ 16 if bind.x else 8 }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let item = at / VECTORS;
    if item >= uniforms.items { return; }
    {% if bind.x %}
    if at % VECTORS < 8u {
        let first = at % VECTORS * 4u;
        let point = x[item];
        y[at] = vec4f({% for i in range(4) %}point_feature(point, first + {{ i }}u), {% endfor %});
        return;
    }
    {% endif %}
    y[at] = time_table[{{ "times[item]" if bind.times else "uniforms.level.time_row" }} * 8u + at % 8u];
}
