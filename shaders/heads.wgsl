// From [pixel, head, channel] to a matrix of pixels and channels for each head, or back. Padding becomes zero.
{% include "prelude.wgsl" %}
{{ bind.x }}: array<f32>;
{{ bind.y }}: array<f32>;

const PIXELS = {{ pixels }}u;
const STORED = {{ stored }}u;
const HEADS = {{ heads }}u;
const DEPTH = {{ depth }}u;
const ROWS = (PIXELS + 3u) / 4u * 4u;
const COLUMNS = (DEPTH + 3u) / 4u * 4u;

fn run(group: u32, lane: u32) {
    let at = group * WORKGROUP + lane;
    var value = 0.0;
    {% if split %}
    let item = at / (HEADS * ROWS * COLUMNS);
    if item >= uniforms.items { return; }
    let head = at / (ROWS * COLUMNS) % HEADS;
    let pixel = at / COLUMNS % ROWS;
    let channel = at % COLUMNS;
    if pixel < PIXELS && channel < DEPTH { value = x[(item * PIXELS + pixel) * STORED + head * DEPTH + channel]; }
    {% else %}
    let item = at / (PIXELS * STORED);
    if item >= uniforms.items { return; }
    let head = at % STORED / DEPTH;
    let pixel = at / STORED % PIXELS;
    if head < HEADS { value = x[((item * HEADS + head) * ROWS + pixel) * COLUMNS + at % STORED % DEPTH]; }
    {% endif %}
    y[at] = value;
}
