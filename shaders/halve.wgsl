// Each 2x2 of pixels becomes one: a pixel on its diagonal, or else the sum of the four.
{% include "prelude.wgsl" %}
{{ bind.x }}: array<vec4f>;
{{ bind.y }}: array<vec4f>;

// Of the small image.
const WIDTH = {{ width }}u;
const VECTORS = {{ channels // 4 }}u;
const LINE = 2u * WIDTH * VECTORS;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    let pixel = at / VECTORS;
    if pixel >= uniforms.items * {{ height }}u * WIDTH { return; }
    let first = pixel / WIDTH * 2u * LINE + pixel % WIDTH * 2u * VECTORS + at % VECTORS;
    {% if corner is none %}
    y[at] = x[first] + x[first + VECTORS] + x[first + LINE] + x[first + LINE + VECTORS];
    {% else %}
    y[at] = x[first + {{ corner }}u * (LINE + VECTORS)];
    {% endif %}
}
