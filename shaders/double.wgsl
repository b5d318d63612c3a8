// Each pixel becomes 2x2: it goes to one corner on the diagonal among zeros, or else to all four.
{% include "prelude.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.y }}: array<vec4f>;

// Of the small image.
const WIDTH = {{ width }}u;
const VECTORS = {{ channels // 4 }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let row = at / (2u * WIDTH * VECTORS);
    if row >= uniforms.items * {{ 2 * height }}u { return; }
    let column = at / VECTORS % (2u * WIDTH);
    let value = x[(row / 2u * WIDTH + column / 2u) * VECTORS + at % VECTORS];
    {% if corner is none %}
    y[at] = value;
    {% else %}
    y[at] = select(vec4f(), value, all(vec2u(row, column) % 2u == vec2u({{ corner }}u)));
    {% endif %}
}
