// Trades each 2x2 block of pixels for 4 channels, or back, in the order of PyTorch's pixel_unshuffle.
{% include "prelude.wgsl" %}
{{ bind.x }}: array<{{ "f32" if forward else "vec4f" }}>;
{{ bind.y }}: array<{{ "vec4f" if forward else "f32" }}>;

// Of the unfolded image.
const HEIGHT = {{ height }}u;
const WIDTH = {{ width }}u;
const CHANNELS = {{ channels }}u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    if at >= uniforms.items * HEIGHT * WIDTH * CHANNELS / 4u { return; }
    let block = at / CHANNELS;
    let corner = block / (WIDTH / 2u) * 2u * WIDTH + block % (WIDTH / 2u) * 2u;
    let spread = (corner + vec4u(0u, 1u, WIDTH, WIDTH + 1u)) * CHANNELS + at % CHANNELS;
    {% if forward %}
    y[at] = vec4f(x[spread.x], x[spread.y], x[spread.z], x[spread.w]);
    {% else %}
    let values = x[at];
    {% for i in range(4) %}
    y[spread[{{ i }}]] = values[{{ i }}];
    {% endfor %}
    {% endif %}
}
